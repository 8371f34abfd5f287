//! Calls to the kernel library, under the names that clang gives OpenCL C's overloads.

use rspirv::spirv::{AccessQualifier, StorageClass};

use super::translator::{Translator, Value};
use super::types::{Type, address_space};
use super::{Result, list};
use crate::compiler::{library, llvm};

/// A parameter's type, in the parts that the Itanium C++ ABI can refer back to.
#[derive(Clone, PartialEq)]
pub enum Shape {
    Builtin(&'static str),
    Named(String),
    Prefixed(String, Box<Shape>),
}

impl Shape {
    pub fn of(ty: &Type, signed: bool) -> Result<Self> {
        let by_sign = |names: [&'static str; 2]| Self::Builtin(names[usize::from(signed)]);
        Ok(match ty {
            Type::Void => Self::Builtin("v"),
            Type::Int(8) => by_sign(["h", "c"]),
            Type::Int(16) => by_sign(["t", "s"]),
            Type::Int(32) => by_sign(["j", "i"]),
            Type::Int(_) => by_sign(["m", "l"]),
            Type::Float(16) => Self::Builtin("Dh"),
            Type::Float(32) => Self::Builtin("f"),
            Type::Float(_) => Self::Builtin("d"),
            Type::Vector(element, count) => Self::of(element, signed)?.after(format!("Dv{count}_")),
            Type::Sampler => Self::Named("ocl_sampler".into()),
            Type::Event => Self::Named("ocl_event".into()),
            Type::Image(image) => {
                let access = match image.access {
                    AccessQualifier::ReadOnly => "ro",
                    AccessQualifier::WriteOnly => "wo",
                    AccessQualifier::ReadWrite => "rw",
                };
                Self::Named(format!("ocl_{}_{access}", image.name))
            }
            other => return Err(format!("no builtin function takes the type {other}")),
        })
    }

    pub fn after(self, prefix: impl Into<String>) -> Self {
        Self::Prefixed(prefix.into(), Box::new(self))
    }

    /// The generic address space has no letters, but it counts as a qualifier all the same.
    pub fn pointer(self, storage: StorageClass, qualifiers: &str) -> Self {
        match address_space(storage) {
            0 => self.after(qualifiers),
            space => self.after(format!("U3AS{space}{qualifiers}")),
        }
        .after("P")
    }

    fn write<'s>(&'s self, name: &mut String, seen: &mut Vec<&'s Self>) {
        match (self, seen.iter().position(|&other| other == self)) {
            (Self::Builtin(code), _) => return name.push_str(code),
            (_, Some(0)) => return name.push_str("S_"),
            (_, Some(index)) => return name.push_str(&format!("S{:X}_", index - 1)),
            (Self::Named(text), None) => name.push_str(&format!("{}{text}", text.len())),
            (Self::Prefixed(prefix, inner), None) => {
                name.push_str(prefix);
                inner.write(name, seen);
            }
        }
        seen.push(self);
    }
}

pub struct Argument(pub Value, pub Shape);

impl Value {
    pub fn with_sign(&self, signed: bool) -> Result<Argument> {
        Ok(Argument(self.clone(), Shape::of(&self.ty, signed)?))
    }

    pub fn signed(&self) -> Result<Argument> {
        self.with_sign(true)
    }

    pub fn unsigned(&self) -> Result<Argument> {
        self.with_sign(false)
    }
}

impl Translator<'_> {
    pub fn builtin(&mut self, name: &str, result: &Type, arguments: &[Argument]) -> Result<Value> {
        self.builtin_with(name, result, arguments, "")
    }

    /// `suffix` is metadata for the call.
    pub fn builtin_with(
        &mut self,
        name: &str,
        result: &Type,
        arguments: &[Argument],
        suffix: &str,
    ) -> Result<Value> {
        let (mut symbol, mut seen) = (format!("_Z{}{name}", name.len()), Vec::new());
        arguments.iter().for_each(|argument| argument.1.write(&mut symbol, &mut seen));
        if arguments.is_empty() {
            symbol.push('v');
        }
        if !library::defines(&symbol, self.request.target) {
            return Err(format!("OpenCL has no function {}", llvm::demangle(&symbol)));
        }
        let values: Vec<_> = arguments.iter().map(|argument| &argument.0).collect();
        self.external(&symbol, result, &values, suffix)
    }

    /// Calls a function of the library by its symbol.
    pub fn external(
        &mut self,
        symbol: &str,
        result: &Type,
        values: &[&Value],
        suffix: &str,
    ) -> Result<Value> {
        let parameters = list(values.iter().map(|value| &value.ty));
        self.declare(symbol, format!("{result} @{symbol}({parameters})"))?;
        self.emit(result, format!("call {result} @{symbol}({}){suffix}", list(values)))
    }

    /// LLVM would take a call that disagrees with the declaration, and make it undefined behaviour.
    pub fn declare(&mut self, symbol: &str, signature: String) -> Result<()> {
        let line = format!("declare {signature} convergent nounwind\n");
        if *self.builtins.entry(symbol.into()).or_insert_with(|| line.clone()) != line {
            return Err(format!("the types do not fit the builtin function {symbol}"));
        }
        Ok(())
    }

    /// A pointer as the overloads that take any address space want it.
    pub fn generic(
        &mut self,
        pointer: &Value,
        pointee: Shape,
        qualifiers: &str,
    ) -> Result<Argument> {
        let storage = match pointer.ty {
            Type::Pointer { storage: StorageClass::UniformConstant, .. } => {
                StorageClass::UniformConstant
            }
            _ => StorageClass::Generic,
        };
        let pointer =
            self.cast("addrspacecast", pointer, &Type::Pointer { storage, pointee: 0 })?;
        Ok(Argument(pointer, pointee.pointer(storage, qualifiers)))
    }

    /// A pointer in its own address space.
    pub fn pointer_argument(&self, pointer: &Value, qualifiers: &str) -> Result<Argument> {
        let pointee = Shape::of(&self.pointee(&pointer.ty)?, true)?;
        let Type::Pointer { storage, .. } = pointer.ty else { return Err("not a pointer".into()) };
        Ok(Argument(pointer.clone(), pointee.pointer(storage, qualifiers)))
    }

    /// An integer of any width, as the `uint` or `size_t` that a builtin takes.
    pub fn count_argument(&mut self, value: &Value, ty: &Type) -> Result<Argument> {
        self.resize(value, ty, false)?.unsigned()
    }
}
