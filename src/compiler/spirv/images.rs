//! Images and samplers.

use rspirv::spirv::{ImageOperands, Op};

use super::Result;
use super::mangle::Argument;
use super::translator::{Known, Translator, Value};
use super::types::{INT, Image, SIZE, Type};
use crate::abi::{Addressing, ChannelOrder, ChannelType, Sampler};

fn image_of(value: &Value) -> Result<Image> {
    if let Type::Image(image) = value.ty { Ok(image) } else { Err("an image is expected".into()) }
}

fn halves(sampled: &Value) -> Result<(Value, Value)> {
    match (&sampled.ty, &sampled.known) {
        (Type::SampledImage, Known::Parts(parts)) => Ok((parts[0].clone(), parts[1].clone())),
        _ => Err("the result of an OpSampledImage is expected".into()),
    }
}

impl Translator<'_> {
    pub fn constant_sampler(&mut self) -> Result<Value> {
        use Addressing::*;
        let this = self.this;
        let modes = [None, ClampToEdge, Clamp, Repeat, MirroredRepeat];
        let addressing =
            *modes.get(this.word(0)? as usize).ok_or("the addressing mode is unknown")?;
        let sampler = Sampler::new(this.word(1)? != 0, addressing, this.word(2)? != 0);
        let bits = Value::number(&INT, sampler.0.into());
        self.external("__translate_sampler_initializer", &Type::Sampler, &[&bits], "")
    }

    pub fn image(&mut self) -> Result<Value> {
        let (this, first) = (self.this, self.operand(0)?);
        if this.op == Op::ImageWrite {
            let colour = self.operand(2)?;
            let (suffix, signed) = self.colour_kind(&colour.ty, 3);
            let colour = self.widen(&colour, 4)?.with_sign(signed)?;
            let arguments = [first.signed()?, self.coordinates(&first)?, colour];
            return self.builtin(&format!("write_image{suffix}"), &Type::Void, &arguments);
        }
        let ty = self.result_type()?;
        match this.op {
            Op::SampledImage => {
                let known = Known::Parts(self.operands::<2>()?.into());
                Ok(Value { known, ..Value::new(&Type::SampledImage, "undef") })
            }
            Op::Image => Ok(halves(&first)?.0),
            Op::ImageRead => {
                let arguments = [first.signed()?, self.coordinates(&first)?];
                self.read(&ty, &arguments)
            }
            Op::ImageSampleExplicitLod => {
                let (image, sampler) = halves(&first)?;
                let arguments = [image.signed()?, sampler.signed()?, self.coordinates(&image)?];
                self.read(&ty, &arguments)
            }
            Op::ImageQueryFormat | Op::ImageQueryOrder => {
                let (name, start) = match this.op {
                    Op::ImageQueryFormat => {
                        ("get_image_channel_data_type", ChannelType::Snorm8 as u64)
                    }
                    _ => ("get_image_channel_order", ChannelOrder::R as u64),
                };
                let constant = self.builtin(name, &INT, &[first.signed()?])?;
                let index = self.with_number("sub", &constant, start)?;
                self.resize(&index, &ty, false)
            }
            _ => {
                let image = image_of(&first)?;
                let sides = [("width", INT), ("height", INT), ("depth", INT)];
                let layers = image.arrayed.then_some(("array_size", SIZE));
                let mut sizes = Vec::new();
                for (name, returns) in
                    sides.into_iter().take(image.dimensions as usize).chain(layers)
                {
                    let size =
                        self.builtin(&format!("get_image_{name}"), &returns, &[first.signed()?])?;
                    sizes.push(self.resize(&size, ty.scalar(), false)?);
                }
                self.construct(&ty, sizes)
            }
        }
    }

    fn read(&mut self, ty: &Type, arguments: &[Argument]) -> Result<Value> {
        let name = format!("read_image{}", self.colour_kind(ty, 2).0);
        let colour = self.builtin(&name, &ty.scalar().times(4), arguments)?;
        self.widen(&colour, ty.lanes())
    }

    /// The end of the builtin's name, and whether it takes signed integers. The image operands
    /// are at `index`.
    fn colour_kind(&self, colour: &Type, index: usize) -> (&'static str, bool) {
        let operands = ImageOperands::from_bits_truncate(self.this.word(index).unwrap_or(0));
        match colour.scalar() {
            Type::Float(16) => ("h", true),
            Type::Float(_) => ("f", true),
            _ if operands.contains(ImageOperands::ZERO_EXTEND) => ("ui", false),
            _ => ("i", true),
        }
    }

    /// The second operand. OpenCL C takes four components where three would do.
    fn coordinates(&mut self, image: &Value) -> Result<Argument> {
        let image = image_of(image)?;
        let count = (image.dimensions + u32::from(image.arrayed)).next_power_of_two();
        self.widen(&self.operand(1)?, count)?.signed()
    }
}
