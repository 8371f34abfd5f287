//! Constants, with the values that the application gave to specialisation constants.

use half::f16;
use rspirv::spirv::{Decoration, Op};

use super::reader::Instruction;
use super::translator::{Known, Translator, Value};
use super::types::Type;
use super::{Result, list};

impl Translator<'_> {
    pub fn declare_constant(&mut self) -> Result<Value> {
        let (this, ty) = (self.this, self.result_type()?);
        let id = self.binary.number(this.result, Decoration::SpecId);
        let chosen = self.request.constants.iter().rfind(|constant| Some(constant.0) == id);
        let chosen = chosen.map(|(_, bytes)| bytes.iter().rfold(0, |n, &b| n << 8 | u64::from(b)));
        Ok(match (this.op, &ty) {
            (Op::ConstantTrue | Op::SpecConstantTrue, Type::Bool) => {
                Value::number(&ty, (chosen != Some(0)).into())
            }
            (Op::ConstantFalse | Op::SpecConstantFalse, Type::Bool) => {
                Value::number(&ty, (chosen.unwrap_or(0) != 0).into())
            }
            (Op::Constant | Op::SpecConstant, Type::Int(_) | Type::Float(_)) => {
                let high = if ty.bits() == 64 { this.word(1)? } else { 0 };
                let default = u64::from(high) << 32 | u64::from(this.word(0)?);
                Value::number(&ty, chosen.unwrap_or(default))
            }
            (Op::ConstantNull, _) => zero(&ty),
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => {
                self.aggregate(&ty, self.operands_from(0)?)?
            }
            (Op::SpecConstantOp, _) => {
                let op = this.choice(0, Op::from_u32)?;
                self.this = Instruction { op, operands: this.words_from(1), ..this };
                self.fold(&ty)?
            }
            _ => return Err(format!("this constant cannot have the type {ty}")),
        })
    }

    fn aggregate(&mut self, ty: &Type, parts: Vec<Value>) -> Result<Value> {
        let (open, close) = match ty {
            _ if ty.count() != Some(parts.len() as u64) => {
                return Err(format!("the type {ty} does not have {} members", parts.len()));
            }
            Type::Vector(..) => ("<", ">"),
            Type::Array(..) => ("[", "]"),
            Type::Struct { packed: true, .. } => ("<{", "}>"),
            _ => ("{", "}"),
        };
        self.spend(parts.iter().map(|part| part.text.len()).sum())?;
        let value = Value::new(ty, format!("{open} {} {close}", list(&parts)));
        Ok(Value { known: Known::Parts(parts.into()), ..value })
    }

    /// LLVM has constant expressions for addresses only, and an array's length is needed now.
    fn fold(&mut self, ty: &Type) -> Result<Value> {
        let this = self.this;
        match this.op {
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain => self.access_chain(),
            Op::ConvertPtrToU | Op::ConvertUToPtr | Op::PtrCastToGeneric | Op::GenericCastToPtr => {
                self.convert()
            }
            Op::Bitcast => match self.operand(0)?.known {
                Known::Bits(bits) if matches!(ty, Type::Int(_) | Type::Float(_)) => {
                    Ok(Value::number(ty, bits))
                }
                _ => self.convert(),
            },
            Op::CompositeExtract => {
                this.words_from(1).iter().try_fold(self.operand(0)?, |whole, &at| part(&whole, at))
            }
            Op::CompositeInsert => {
                let [new, whole] = self.operands()?;
                self.replace(&whole, this.words_from(2), new)
            }
            Op::VectorShuffle => {
                let [first, second] = self.operands()?;
                let lanes =
                    this.words_from(2).iter().map(|&at| match at.checked_sub(first.ty.lanes()) {
                        _ if at == u32::MAX => Ok(zero(ty.scalar())),
                        None => part(&first, at),
                        Some(at) => part(&second, at),
                    });
                self.aggregate(ty, lanes.collect::<Result<_>>()?)
            }
            Op::Select if self.operand(0)?.ty.lanes() == 1 => {
                self.operand(if self.constant(0)? != 0 { 1 } else { 2 })
            }
            op if ty.lanes() == 1 => fold_scalar(op, ty, &self.operands_from(0)?),
            op => {
                let operands = self.operands_from(0)?;
                let lanes = (0..ty.lanes()).map(|lane| {
                    let operands = operands.iter().map(|operand| part(operand, lane));
                    fold_scalar(op, ty.scalar(), &operands.collect::<Result<Vec<_>>>()?)
                });
                self.aggregate(ty, lanes.collect::<Result<_>>()?)
            }
        }
    }

    fn replace(&mut self, whole: &Value, path: &[u32], new: Value) -> Result<Value> {
        let Some((&index, rest)) = path.split_first() else { return Ok(new) };
        let count = u32::try_from(whole.ty.count().unwrap_or(0)).unwrap_or(u32::MAX);
        self.spend(count as usize * size_of::<Value>())?;
        let changed = self.replace(&part(whole, index)?, rest, new)?;
        let parts =
            (0..count).map(|at| if at == index { Ok(changed.clone()) } else { part(whole, at) });
        self.aggregate(&whole.ty, parts.collect::<Result<_>>()?)
    }
}

fn zero(ty: &Type) -> Value {
    match ty.scalar() {
        Type::Bool | Type::Int(_) | Type::Float(_) => Value::number(ty, 0),
        _ => Value::new(ty, "zeroinitializer"),
    }
}

fn part(whole: &Value, index: u32) -> Result<Value> {
    let member = whole.ty.member(index.into())?;
    match &whole.known {
        Known::Parts(parts) => parts.get(index as usize).cloned(),
        _ => matches!(&*whole.text, "zeroinitializer" | "undef").then(|| zero(&member)),
    }
    .ok_or_else(|| format!("the constant has no member {index}"))
}

fn signed(value: &Value) -> Result<i64> {
    let unused = 64 - value.ty.bits();
    Ok((value.bits()? << unused) as i64 >> unused)
}

fn real(value: &Value) -> Result<f64> {
    Ok(match (value.ty.bits(), value.bits()?) {
        (16, bits) => f16::from_bits(bits as u16).into(),
        (32, bits) => f32::from_bits(bits as u32).into(),
        (_, bits) => f64::from_bits(bits),
    })
}

/// Results that SPIR-V leaves undefined are 0.
fn fold_scalar(op: Op, ty: &Type, operands: &[Value]) -> Result<Value> {
    let (Some(left), Some(right)) = (operands.first(), operands.last()) else {
        return Err("an operand is missing".into());
    };
    let (a, b, s, t) = (left.bits()?, right.bits()?, signed(left)?, signed(right)?);
    let (x, y) = (real(left)?, real(right)?);
    let rounded = |number: f64| match ty.bits() {
        16 => f16::from_f64(number).to_bits().into(),
        32 => (number as f32).to_bits().into(),
        _ => number.to_bits(),
    };
    let remainder = s.checked_rem(t).unwrap_or(0);
    let bits = match op {
        Op::UConvert => a,
        Op::SConvert => s as u64,
        Op::SNegate => a.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a,
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b).unwrap_or(0),
        Op::UMod => a.checked_rem(b).unwrap_or(0),
        Op::SDiv => s.checked_div(t).unwrap_or(0) as u64,
        Op::SMod if remainder != 0 && (remainder < 0) != (t < 0) => (remainder + t) as u64,
        Op::SRem | Op::SMod => remainder as u64,
        Op::ShiftLeftLogical => a.wrapping_shl(b as u32),
        Op::ShiftRightLogical => a.wrapping_shr(b as u32),
        Op::ShiftRightArithmetic => s.wrapping_shr(b as u32) as u64,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (s < t).into(),
        Op::SGreaterThan => (s > t).into(),
        Op::SLessThanEqual => (s <= t).into(),
        Op::SGreaterThanEqual => (s >= t).into(),
        Op::Select if operands.len() == 3 => operands[if a != 0 { 1 } else { 2 }].bits()?,
        Op::ConvertFToS => x as i64 as u64,
        Op::ConvertFToU => x as u64,
        // Going through a double would round twice.
        Op::ConvertSToF if ty.bits() == 32 => (s as f32).to_bits().into(),
        Op::ConvertUToF if ty.bits() == 32 => (a as f32).to_bits().into(),
        Op::ConvertSToF => rounded(s as f64),
        Op::ConvertUToF => rounded(a as f64),
        Op::FConvert => rounded(x),
        Op::FNegate => rounded(-x),
        Op::FAdd => rounded(x + y),
        Op::FSub => rounded(x - y),
        Op::FMul => rounded(x * y),
        Op::FDiv => rounded(x / y),
        Op::FRem => rounded(x % y),
        Op::FMod if x % y != 0.0 && (x < 0.0) != (y < 0.0) => rounded(x % y + y),
        Op::FMod => rounded((x % y).copysign(y)),
        _ => return Err("it is not allowed in OpSpecConstantOp".into()),
    };
    Ok(Value::number(ty, bits))
}
