//! The `OpenCL.std` instructions. Each is a builtin function of nearly the same name.

use rspirv::spirv::{Op, OpenclStd100Op as Std};

use super::arithmetic::rounding_suffix;
use super::mangle::Shape;
use super::translator::{Translator, Value};
use super::types::{INT, SIZE, Type};
use super::{Result, list, reader};

/// The error that OpenCL allows by default, which clang notes on the square root of a float.
const ROOT_ERROR: &str = ", !fpmath !{float 3.0}";

/// Whether a set only describes the program, so that its instructions can be left out.
pub fn is_description(set: &str) -> bool {
    set.starts_with("NonSemantic.")
        || ["OpenCL.DebugInfo.100", "DebugInfo", "SPIRV.debug"].contains(&set)
}

impl Translator<'_> {
    pub fn extended(&mut self) -> Result<Value> {
        let (this, ty) = (self.this, self.result_type()?);
        let set = self.binary.from(this.word(0)?, Op::ExtInstImport)?[0];
        if is_description(&reader::string(set.operands)?.0) {
            return Ok(Value::new(&ty, "undef"));
        }
        let op = this.choice(1, Std::from_u32)?;
        let name = format!("{op:?}");
        if name.starts_with("vload") || name.starts_with("vstore") {
            return self.vector_access(&name, &ty);
        }
        let operands = self.operands_from(2)?;
        let name = match op {
            Std::printf => return self.printf(&operands),
            Std::prefetch => {
                let pointer = self.pointer_argument(&self.operand(2)?, "K")?;
                let count = self.count_argument(&self.operand(3)?, &SIZE)?;
                return self.builtin("prefetch", &ty, &[pointer, count]);
            }
            Std::fclamp => "clamp",
            Std::fmax_common => "max",
            Std::fmin_common => "min",
            _ => &name,
        };
        let mut arguments = Vec::new();
        for (index, operand) in operands.iter().enumerate() {
            let is_last = index + 1 == operands.len();
            let unsigned = name.starts_with("u_")
                || is_last
                    && matches!(op, Std::nan | Std::s_upsample | Std::shuffle | Std::shuffle2);
            arguments.push(match operand.ty {
                Type::Pointer { .. } => {
                    self.generic(operand, Shape::of(&self.pointee(&operand.ty)?, true)?, "")?
                }
                _ => operand.with_sign(!unsigned)?,
            });
        }
        let name = name.strip_prefix("s_").or(name.strip_prefix("u_")).unwrap_or(name);
        let error = if op == Std::sqrt { self.inexact(&ty, ROOT_ERROR) } else { "" };
        self.builtin_with(name, &ty, &arguments, error)
    }

    /// A load takes an offset and a pointer. A store takes its data first, and a rounding mode last.
    fn vector_access(&mut self, name: &str, ty: &Type) -> Result<Value> {
        let is_store = name.starts_with("vstore");
        let data = if is_store { Some(self.operand(2)?) } else { None };
        let first = 2 + usize::from(is_store);
        let (offset, pointer) = (self.operand(first)?, self.operand(first + 1)?);
        let (stem, rounding) = match name.strip_suffix("_r") {
            Some(stem) => (stem, rounding_suffix(self.this.word(first + 2)?)?),
            None => (name, ""),
        };
        let vector = data.as_ref().map_or(ty, |data| &data.ty);
        let element = if name.contains("half") { &Type::Float(16) } else { vector.scalar() };
        let mut stem = stem.trim_end_matches('n').to_owned();
        if vector.lanes() == 1 {
            stem = stem.replace("a_half", "_half");
        }
        let name = format!("{stem}{}{rounding}", vector.width_suffix());
        let pointer =
            self.generic(&pointer, Shape::of(element, true)?, if is_store { "" } else { "K" })?;
        let mut arguments = Vec::from_iter(data.map(|data| data.signed()).transpose()?);
        arguments.extend([self.count_argument(&offset, &SIZE)?, pointer]);
        self.builtin(&name, ty, &arguments)
    }

    /// SPIR-V leaves out C's promotions of small arguments.
    fn printf(&mut self, operands: &[Value]) -> Result<Value> {
        let promote = |operand: &Value| match operand.ty {
            Type::Bool | Type::Int(8 | 16) => self.resize(operand, &INT, false),
            Type::Float(_) => self.cast("fpext", operand, &Type::Float(64)),
            _ => Ok(operand.clone()),
        };
        let arguments = list(operands.iter().map(promote).collect::<Result<Vec<_>>>()?);
        self.declare("printf", "i32 @printf(ptr addrspace(4), ...)".into())?;
        self.emit(&INT, format!("call i32 (ptr addrspace(4), ...) @printf({arguments})"))
    }
}
