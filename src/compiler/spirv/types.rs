//! SPIR-V's types. Each displays as the LLVM type that clang uses for it on nvptx64.

use std::fmt;
use std::rc::Rc;

use rspirv::spirv::{AccessQualifier, Decoration, Dim, Op, StorageClass};

use super::Result;
use super::translator::Translator;

/// SPIR-V's own limit for structs. It bounds every recursion over a type.
const MAX_DEPTH: u32 = 255;

#[derive(Clone)]
pub enum Type {
    Void,
    Bool,
    Int(u32),
    Float(u32),
    Vector(Rc<Type>, u32),
    Array(Rc<Type>, u64),
    Struct {
        id: u32,
        members: Rc<[Type]>,
        packed: bool,
    },
    /// `pointee` is an id, because a struct may point to itself.
    Pointer {
        storage: StorageClass,
        pointee: u32,
    },
    Image(Image),
    Sampler,
    SampledImage,
    Event,
}

pub const INT: Type = Type::Int(32);
pub const SIZE: Type = Type::Int(64);

#[derive(Clone, Copy)]
pub struct Image {
    /// OpenCL C's name, without the `_t`.
    pub name: &'static str,
    pub dimensions: u32,
    pub arrayed: bool,
    pub access: AccessQualifier,
}

/// Private and generic pointers share NVPTX's address space 0.
pub fn address_space(storage: StorageClass) -> u32 {
    match storage {
        StorageClass::CrossWorkgroup => 1,
        StorageClass::Workgroup => 3,
        StorageClass::UniformConstant => 4,
        _ => 0,
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Void | Self::SampledImage => formatter.write_str("void"),
            Self::Bool => formatter.write_str("i1"),
            Self::Int(bits) => write!(formatter, "i{bits}"),
            Self::Float(16) => formatter.write_str("half"),
            Self::Float(32) => formatter.write_str("float"),
            Self::Float(_) => formatter.write_str("double"),
            Self::Vector(element, count) => write!(formatter, "<{count} x {element}>"),
            Self::Array(element, count) => write!(formatter, "[{count} x {element}]"),
            Self::Struct { id, .. } => write!(formatter, "%struct.{id}"),
            Self::Pointer { storage, .. } => {
                write!(formatter, "ptr addrspace({})", address_space(*storage))
            }
            Self::Image(_) => formatter.write_str("ptr addrspace(1)"),
            Self::Sampler => formatter.write_str("ptr addrspace(4)"),
            Self::Event => formatter.write_str("ptr"),
        }
    }
}

impl Type {
    pub fn scalar(&self) -> &Type {
        if let Self::Vector(element, _) = self { element } else { self }
    }

    pub fn lanes(&self) -> u32 {
        if let Self::Vector(_, count) = self { *count } else { 1 }
    }

    /// The width of a number, or of each number of a vector.
    pub fn bits(&self) -> u32 {
        match self.scalar() {
            Self::Int(bits) | Self::Float(bits) => *bits,
            Self::Bool => 1,
            _ => 64,
        }
    }

    pub fn is_float(&self) -> bool {
        matches!(self.scalar(), Self::Float(_))
    }

    pub fn times(&self, lanes: u32) -> Type {
        if lanes == 1 { self.clone() } else { Self::Vector(Rc::new(self.clone()), lanes) }
    }

    /// The number of members of a composite.
    pub fn count(&self) -> Option<u64> {
        match self {
            Self::Vector(_, count) => Some((*count).into()),
            Self::Array(_, count) => Some(*count),
            Self::Struct { members, .. } => Some(members.len() as u64),
            _ => None,
        }
    }

    pub fn member(&self, index: u64) -> Result<Type> {
        match self {
            Self::Vector(element, _) | Self::Array(element, _) => Some(&**element),
            Self::Struct { members, .. } => members.get(index as usize),
            _ => None,
        }
        .cloned()
        .ok_or_else(|| format!("the type {self} has no member {index}"))
    }

    /// OpenCL C's name for a number or a vector. SPIR-V's integers have no sign of their own.
    pub fn source_name(&self, signed: bool) -> Result<String> {
        let name = match self.scalar() {
            Self::Int(8) => "char",
            Self::Int(16) => "short",
            Self::Int(32) => "int",
            Self::Int(_) => "long",
            Self::Float(_) => &self.scalar().to_string(),
            _ => return Err(format!("the type {self} is not a number")),
        };
        let sign = if signed || self.is_float() { "" } else { "u" };
        Ok(format!("{sign}{name}{}", self.width_suffix()))
    }

    /// The `n` in the name of a builtin such as `vloadn`.
    pub fn width_suffix(&self) -> String {
        if self.lanes() == 1 { String::new() } else { self.lanes().to_string() }
    }
}

impl Translator<'_> {
    pub fn type_of(&self, id: u32) -> Result<Type> {
        self.types
            .get(&id)
            .map(|known| known.0.clone())
            .ok_or_else(|| format!("%{id} is not a type"))
    }

    pub fn pointee(&self, pointer: &Type) -> Result<Type> {
        match pointer {
            Type::Pointer { pointee, .. } => self.type_of(*pointee),
            other => Err(format!("the type {other} is not a pointer")),
        }
    }

    pub fn declare_type(&mut self) -> Result<()> {
        let this = self.this;
        let (mut id, mut depth) = (this.result, 0);
        let mut inner = |id: u32| {
            depth = depth.max(self.types.get(&id).map_or(0, |known| known.1 + 1));
            self.type_of(id)
        };
        let declared = match (this.op, this.operands) {
            (Op::TypeVoid, _) => Type::Void,
            (Op::TypeBool, _) => Type::Bool,
            (Op::TypeInt, &[bits @ (8 | 16 | 32 | 64), _]) => Type::Int(bits),
            (Op::TypeFloat, &[bits @ (16 | 32 | 64)]) => Type::Float(bits),
            (Op::TypeVector, &[element, count @ (2..=4 | 8 | 16)]) => match inner(element)? {
                element @ (Type::Bool | Type::Int(_) | Type::Float(_)) => element.times(count),
                other => return Err(format!("a vector cannot hold the type {other}")),
            },
            (Op::TypeArray, &[element, _]) => {
                Type::Array(inner(element)?.into(), self.constant(1)?)
            }
            (Op::TypeStruct, members) => {
                let members = members.iter().copied().map(inner).collect::<Result<_>>()?;
                Type::Struct { id, members, packed: self.binary.has(id, Decoration::CPacked) }
            }
            (Op::TypeOpaque, _) => Type::Struct { id, members: Rc::new([]), packed: false },
            (Op::TypePointer | Op::TypeForwardPointer, _) => {
                id = if this.op == Op::TypePointer { id } else { this.word(0)? };
                let pointer = self.binary.from(id, Op::TypePointer)?[0];
                let storage = pointer.choice(0, StorageClass::from_u32)?;
                Type::Pointer { storage, pointee: pointer.word(1)? }
            }
            (Op::TypeImage, _) => Type::Image(self.image_type()?),
            (Op::TypeSampler, _) => Type::Sampler,
            (Op::TypeSampledImage, _) => Type::SampledImage,
            (Op::TypeEvent, _) => Type::Event,
            // A function's own instructions repeat all of this.
            (Op::TypeFunction, _) => return Ok(()),
            _ => return Err("this type is not supported".into()),
        };
        if depth > MAX_DEPTH {
            return Err(format!("types nest more than {MAX_DEPTH} deep"));
        }
        if let Type::Struct { members, packed, .. } = &declared {
            let (open, close) = if *packed { ("<{", "}>") } else { ("{", "}") };
            self.global(format!(
                "{declared} = type {open} {} {close}",
                super::list(members.iter())
            ))?;
        }
        self.types.insert(id, (declared, depth));
        Ok(())
    }

    fn image_type(&self) -> Result<Image> {
        let this = self.this;
        if this.word(2)? == 1 || this.word(4)? != 0 {
            return Err("depth and multisampled images are not supported".into());
        }
        let arrayed = this.word(3)? != 0;
        let (name, dimensions) = match (this.choice(1, Dim::from_u32)?, arrayed) {
            (Dim::Dim1D, false) => ("image1d", 1),
            (Dim::Dim1D, true) => ("image1d_array", 1),
            (Dim::DimBuffer, false) => ("image1d_buffer", 1),
            (Dim::Dim2D, false) => ("image2d", 2),
            (Dim::Dim2D, true) => ("image2d_array", 2),
            (Dim::Dim3D, false) => ("image3d", 3),
            _ => return Err("OpenCL has no image of this shape".into()),
        };
        Ok(Image { name, dimensions, arrayed, access: this.choice(7, AccessQualifier::from_u32)? })
    }
}
