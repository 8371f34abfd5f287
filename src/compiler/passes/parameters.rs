//! Gives each kernel the parameter block of [`abi::KernelInfo`](KernelInfo).
//!
//! The library asks for hidden values and for facts about images by calling undefined functions.
//! Inlining has brought all those calls into the kernels, where they become parameters.

use std::collections::BTreeMap;

use inkwell::module::Module;

use super::{local_memory, places};
use crate::abi::{ArgumentKind, Hidden, ImageParameter, KernelInfo, Sampler, SamplerSource};
use crate::compiler::llvm::{Builder, ModuleExt, Opcode, Site, Type, Value, space};

const HIDDEN: &str = "__vg_hidden_";
const IMAGE: &str = "__vg_image_";
const TEXTURE: &str = "__vg_texture";

/// CUDA aligns a parameter by its address, and the block's own address is only this aligned.
const MAX_ALIGNMENT: usize = 16;

/// The offsets of [`ImageParameter`].
const IMAGE_FIELDS: [(&str, usize); 7] = [
    ("storage", 0),
    ("width", 8),
    ("height", 12),
    ("depth", 16),
    ("order", 20),
    ("type", 24),
    ("pixel_size", 28),
];

/// Whether calls of `function` are among those that this pass resolves.
pub fn reads_a_parameter(function: Value) -> bool {
    let is_ours =
        |name: String| [HIDDEN, IMAGE, TEXTURE].iter().any(|start| name.starts_with(start));
    function.is_function() && function.is_declaration() && is_ours(function.name())
}

/// Lets LLVM drop the calls whose result is not needed, so that they take no room in the block.
pub fn declare_pure(module: &Module) {
    let asks = |&function: &Value| reads_a_parameter(function) || places::is_place(function);
    module.functions().into_iter().filter(asks).for_each(Value::make_pure);
}

pub fn lower(module: &Module, kernels: &mut [KernelInfo]) -> Result<(), String> {
    for kernel in kernels {
        lower_kernel(module, kernel)
            .map_err(|cause| format!("in kernel '{}': {cause}", kernel.name))?;
    }
    let unresolved = |&function: &Value| reads_a_parameter(function) && function.is_used();
    match module.functions().iter().any(unresolved) {
        true => Err("a work-item, image or printf function is used outside any kernel".into()),
        false => Ok(()),
    }
}

/// One parameter of the new kernel.
struct Slot {
    ty: Type,
    size: usize,
    alignment: usize,
    /// Whether it is passed as an array of bytes, through a pointer.
    by_value: bool,
}

impl Slot {
    fn scalar(module: &Module, ty: Type) -> Self {
        Self { ty, size: module.size_of(ty), alignment: module.size_of(ty), by_value: false }
    }

    fn bytes(module: &Module, size: usize, alignment: usize) -> Self {
        let (ty, alignment) = (module.pointer(space::GENERIC), alignment.min(MAX_ALIGNMENT));
        Self { ty, size: size.max(1), alignment, by_value: true }
    }
}

fn lower_kernel(module: &Module, kernel: &mut KernelInfo) -> Result<(), String> {
    let old = module.function(&kernel.symbol).ok_or("it has vanished")?;
    let declared = old.parameters();
    let Requests { hidden, image_fields } = Requests::of(old)?;

    let arguments =
        kernel.arguments.iter().enumerate().map(|(index, argument)| match argument.kind {
            ArgumentKind::Value { size } if is_aggregate(old, index) => {
                Slot::bytes(module, size, alignment_of(module, old, index))
            }
            ArgumentKind::Image { .. } => Slot::bytes(module, ImageParameter::SIZE, 8),
            ArgumentKind::Local | ArgumentKind::Sampler => Slot::scalar(module, module.int(32)),
            _ => Slot::scalar(module, declared[index].ty()),
        });
    let extras = hidden.values().map(|calls| Slot::scalar(module, calls[0].ty()));
    let slots: Vec<_> = arguments.chain(extras).collect();

    let types: Vec<_> = slots.iter().map(|slot| slot.ty).collect();
    let new = module.new_function("", module.void().function(&types));
    new.make_kernel();
    new.take_body(old);
    let mut offsets = Vec::new();
    for (index, slot) in slots.iter().enumerate() {
        offsets.push(kernel.parameter_bytes.next_multiple_of(slot.alignment));
        kernel.parameter_bytes = offsets[index] + slot.size;
        if slot.by_value {
            new.pass_by_value(index, module.int(8).array(slot.size));
            new.add_attribute(Site::Parameter(index), "align", slot.alignment as u64);
        }
    }

    let parameters = new.parameters();
    for (call, image, offset) in image_fields {
        let builder = Builder::before(call);
        let field = builder.offset(parameters[image], offset);
        call.replace(builder.load(call.ty(), field, module.size_of(call.ty())));
    }
    for (index, (value, calls)) in (declared.len()..).zip(hidden) {
        calls.into_iter().for_each(|call| call.replace(parameters[index]));
        kernel.hidden.push((value, offsets[index]));
    }
    let builder = Builder::at_entry(new);
    for (index, argument) in kernel.arguments.iter_mut().enumerate() {
        argument.offset = offsets[index];
        let (parameter, slot, ty) = (parameters[index], &slots[index], declared[index].ty());
        declared[index].replace_uses(match argument.kind {
            ArgumentKind::Value { .. } if ty.is_vector() => {
                builder.load(ty, parameter, slot.alignment)
            }
            ArgumentKind::Value { size } if alignment_of(module, old, index) > MAX_ALIGNMENT => {
                let copy =
                    builder.alloca(module.int(8).array(size), alignment_of(module, old, index));
                builder.copy(copy, parameter, module.int(64).integer(size as u64), slot.alignment);
                copy
            }
            ArgumentKind::Local => local_memory::argument(module, &builder, parameter),
            ArgumentKind::Sampler => builder.cast(Opcode::LLVMIntToPtr, parameter, ty),
            ArgumentKind::Image { .. } => ty.zero(),
            _ => parameter,
        });
    }
    if let Some([x, y, z]) = kernel.required_local_size {
        // A last, smaller group is a launch with a smaller block.
        let bound = if kernel.uniform_groups { "nvvm.reqntid" } else { "nvvm.maxntid" };
        new.set_property(bound, &format!("{x},{y},{z}"));
    }
    old.replace(new);
    new.set_name(&kernel.symbol);
    Ok(())
}

fn is_aggregate(kernel: Value, index: usize) -> bool {
    kernel.by_value_type(index).is_some() || kernel.parameters()[index].ty().is_vector()
}

fn alignment_of(module: &Module, kernel: Value, index: usize) -> usize {
    match (kernel.by_value_type(index), kernel.attribute_value(Site::Parameter(index), "align")) {
        (Some(_), Some(alignment)) => alignment as usize,
        (ty, _) => module.align_of(ty.unwrap_or(kernel.parameters()[index].ty())),
    }
}

/// The calls in one kernel that ask for something in its parameter block.
#[derive(Default)]
struct Requests {
    hidden: BTreeMap<Hidden, Vec<Value>>,
    /// A call, the index of the image that it asks about, and the offset of the field.
    image_fields: Vec<(Value, usize, usize)>,
}

impl Requests {
    fn of(kernel: Value) -> Result<Self, String> {
        let declared = kernel.parameters();
        let index_of = |value: Value| {
            let index = declared.iter().position(|&parameter| parameter == value);
            index.ok_or("an image or a sampler is chosen at run time, which OpenCL does not allow")
        };
        let mut requests = Self::default();
        for call in kernel.instructions() {
            let Some(callee) = call.callee().filter(|&callee| reads_a_parameter(callee)) else {
                continue;
            };
            let name = callee.name();
            let unknown = || format!("undefined function '{name}'");
            if let Some(field) = name.strip_prefix(IMAGE) {
                let (_, offset) =
                    IMAGE_FIELDS.iter().find(|(known, _)| *known == field).ok_or_else(unknown)?;
                requests.image_fields.push((call, index_of(call.operand(0))?, *offset));
                continue;
            }
            let value = if name == TEXTURE {
                let bits = call.operand(1);
                let sampler = match bits.as_integer() {
                    Some(bits) => SamplerSource::Fixed(Sampler(bits as u32)),
                    None if bits.is(Opcode::LLVMPtrToInt) => {
                        SamplerSource::Argument(index_of(bits.operand(0))?)
                    }
                    None => SamplerSource::Argument(index_of(bits)?),
                };
                Hidden::Texture { image: index_of(call.operand(0))?, sampler }
            } else {
                name.strip_prefix(HIDDEN).and_then(hidden_value).ok_or_else(unknown)?
            };
            requests.hidden.entry(value).or_default().push(call);
        }
        Ok(requests)
    }
}

fn hidden_value(name: &str) -> Option<Hidden> {
    let (stem, axis) = match name {
        "work_dim" => return Some(Hidden::WorkDim),
        "printf_buffer" => return Some(Hidden::PrintfBuffer),
        _ => name.rsplit_once('_')?,
    };
    let axis = ["x", "y", "z"].iter().position(|&known| known == axis)? as u8;
    Some(match stem {
        "global_base" => Hidden::GlobalBase(axis),
        "group_base" => Hidden::GroupBase(axis),
        "global_offset" => Hidden::GlobalOffset(axis),
        "global_size" => Hidden::GlobalSize(axis),
        "num_groups" => Hidden::NumGroups(axis),
        "enqueued_local_size" => Hidden::EnqueuedLocalSize(axis),
        _ => return None,
    })
}
