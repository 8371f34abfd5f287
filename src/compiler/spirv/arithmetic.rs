//! Arithmetic, comparisons and conversions.

use rspirv::spirv::{Decoration, FPFastMathMode, Op};

use super::Result;
use super::translator::{Translator, Value};
use super::types::{INT, SIZE, Type};

/// The error that OpenCL allows by default, which clang notes on a division of floats.
const DIVISION_ERROR: &str = ", !fpmath !{float 2.5}";

/// The suffix of a builtin function's name for an `FPRoundingMode`.
pub fn rounding_suffix(mode: u32) -> Result<&'static str> {
    let suffix = ["_rte", "_rtz", "_rtp", "_rtn"].get(mode as usize);
    suffix.copied().ok_or_else(|| format!("there is no rounding mode {mode}"))
}

/// LLVM's instruction for each that has two operands and needs nothing more.
fn plain(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IAdd => "add",
        Op::ISub => "sub",
        Op::IMul => "mul",
        Op::UDiv => "udiv",
        Op::SDiv => "sdiv",
        Op::UMod => "urem",
        Op::SRem => "srem",
        Op::ShiftLeftLogical => "shl",
        Op::ShiftRightLogical => "lshr",
        Op::ShiftRightArithmetic => "ashr",
        Op::BitwiseAnd | Op::LogicalAnd => "and",
        Op::BitwiseOr | Op::LogicalOr => "or",
        Op::BitwiseXor => "xor",
        Op::FAdd => "fadd",
        Op::FSub => "fsub",
        Op::FMul => "fmul",
        Op::FDiv => "fdiv",
        _ => return None,
    })
}

fn comparison(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::IEqual | Op::LogicalEqual | Op::PtrEqual => "icmp eq",
        Op::INotEqual | Op::LogicalNotEqual | Op::PtrNotEqual => "icmp ne",
        Op::ULessThan => "icmp ult",
        Op::ULessThanEqual => "icmp ule",
        Op::UGreaterThan => "icmp ugt",
        Op::UGreaterThanEqual => "icmp uge",
        Op::SLessThan => "icmp slt",
        Op::SLessThanEqual => "icmp sle",
        Op::SGreaterThan => "icmp sgt",
        Op::SGreaterThanEqual => "icmp sge",
        Op::FOrdEqual => "fcmp oeq",
        Op::FOrdNotEqual | Op::LessOrGreater => "fcmp one",
        Op::FOrdLessThan => "fcmp olt",
        Op::FOrdLessThanEqual => "fcmp ole",
        Op::FOrdGreaterThan => "fcmp ogt",
        Op::FOrdGreaterThanEqual => "fcmp oge",
        Op::FUnordEqual => "fcmp ueq",
        Op::FUnordNotEqual => "fcmp une",
        Op::FUnordLessThan => "fcmp ult",
        Op::FUnordLessThanEqual => "fcmp ule",
        Op::FUnordGreaterThan => "fcmp ugt",
        Op::FUnordGreaterThanEqual => "fcmp uge",
        Op::Ordered => "fcmp ord",
        Op::Unordered => "fcmp uno",
        _ => return None,
    })
}

impl Translator<'_> {
    /// `None` means that the instruction is of another kind.
    pub fn arithmetic(&mut self) -> Result<Option<Value>> {
        let op = self.this.op;
        if let Some(name) = comparison(op) {
            let [left, right] = self.operands()?;
            return self.compare(name, &left, &right).map(Some);
        }
        if let Some(name) = plain(op) {
            let [left, mut right] = self.operands()?;
            if name.contains("sh") {
                right = self.resize(&right, &left.ty, false)?;
            }
            let (flags, ty) = (self.flags(&left.ty), &left.ty);
            let error = if op == Op::FDiv { self.inexact(ty, DIVISION_ERROR) } else { "" };
            return self
                .emit(ty, format!("{name} {flags} {left}, {}{error}", right.text))
                .map(Some);
        }
        let (Ok(ty), Ok(first)) = (self.result_type(), self.operand(0)) else { return Ok(None) };
        // These are the masks of `llvm.is.fpclass`.
        let class = |mask| [first.clone(), Value::number(&INT, mask)];
        let value = match op {
            Op::SNegate => {
                self.binary(&format!("sub {}", self.flags(&ty)), &Value::number(&ty, 0), &first)
            }
            Op::FNegate => self.emit(&ty, format!("fneg {first}")),
            Op::Not | Op::LogicalNot => self.with_number("xor", &first, u64::MAX),
            Op::Select => self.select(&first, &self.operand(1)?, &self.operand(2)?),
            Op::SMod | Op::FMod => self.modulo(&first, &self.operand(1)?),
            Op::FRem => self.builtin("fmod", &ty, &[first.signed()?, self.operand(1)?.signed()?]),
            Op::VectorTimesScalar => {
                let factor = self.splat(&self.operand(1)?, ty.lanes())?;
                self.binary(&format!("fmul {}", self.flags(&ty)), &first, &factor)
            }
            Op::Dot if first.ty.lanes() <= 4 => {
                self.builtin("dot", &ty, &[first.signed()?, self.operand(1)?.signed()?])
            }
            Op::Dot => {
                let products = self.binary("fmul", &first, &self.operand(1)?)?;
                self.intrinsic("vector.reduce.fadd", &ty, &[&Value::new(&ty, "-0.0"), &products])
            }
            Op::IAddCarry | Op::ISubBorrow | Op::UMulExtended | Op::SMulExtended => {
                self.double_width(&ty, &first, &self.operand(1)?)
            }
            // LLVM's SPIR-V back end passes integers here, whose top bits count as in OpenCL C.
            Op::Any | Op::All => {
                let tests = self.compare_to_zero("icmp slt", &first)?;
                let name = if op == Op::Any { "vector.reduce.or" } else { "vector.reduce.and" };
                self.intrinsic(name, &ty, &[&tests])
            }
            Op::IsNan => self.intrinsic("is.fpclass", &ty, &class(0x003).each_ref()),
            Op::IsInf => self.intrinsic("is.fpclass", &ty, &class(0x204).each_ref()),
            Op::IsFinite => self.intrinsic("is.fpclass", &ty, &class(0x1F8).each_ref()),
            Op::IsNormal => self.intrinsic("is.fpclass", &ty, &class(0x108).each_ref()),
            Op::SignBitSet => {
                let integers = Type::Int(first.ty.bits()).times(ty.lanes());
                let bits = self.cast("bitcast", &first, &integers)?;
                self.compare_to_zero("icmp slt", &bits)
            }
            Op::BitCount => {
                let count = self.intrinsic("ctpop", &first.ty, &[&first])?;
                self.resize(&count, &ty, false)
            }
            Op::BitReverse => self.intrinsic("bitreverse", &ty, &[&first]),
            Op::BitFieldInsert => self.bit_field("bitfield_insert", 2),
            Op::BitFieldSExtract => self.bit_field("bitfield_extract_signed", 1),
            Op::BitFieldUExtract => self.bit_field("bitfield_extract_unsigned", 1),
            Op::SDot | Op::SDotAccSat => self.integer_dot([true, true]),
            Op::UDot | Op::UDotAccSat => self.integer_dot([false, false]),
            Op::SUDot | Op::SUDotAccSat => self.integer_dot([true, false]),
            _ => return Ok(None),
        };
        value.map(Some)
    }

    /// `metadata`, if the build options let an operation on this type be inexact.
    pub fn inexact(&self, ty: &Type, metadata: &'static str) -> &'static str {
        let allowed =
            matches!(ty.scalar(), Type::Float(32)) && !self.request.options.precise_divide_sqrt;
        if allowed { metadata } else { "" }
    }

    fn flags(&self, ty: &Type) -> String {
        let has = |decoration| self.binary.has(self.this.result, decoration);
        let mode = self.binary.number(self.this.result, Decoration::FPFastMathMode).unwrap_or(0);
        let allows = |flag| FPFastMathMode::from_bits_truncate(mode).contains(flag);
        let flags: &[_] = if ty.is_float() {
            &[
                (self.may_contract || self.request.always_contracts, "contract"),
                (allows(FPFastMathMode::NOT_NAN), "nnan"),
                (allows(FPFastMathMode::NOT_INF), "ninf"),
                (allows(FPFastMathMode::NSZ), "nsz"),
                (allows(FPFastMathMode::ALLOW_RECIP), "arcp"),
                (allows(FPFastMathMode::FAST), "fast"),
                (self.request.options.finite_math, "nnan ninf"),
                (self.request.options.unsafe_math, "reassoc nsz arcp afn contract"),
            ]
        } else {
            &[(has(Decoration::NoSignedWrap), "nsw"), (has(Decoration::NoUnsignedWrap), "nuw")]
        };
        flags.iter().filter(|flag| flag.0).map(|flag| flag.1).collect::<Vec<_>>().join(" ")
    }

    /// The remainder that takes the sign of the divisor.
    fn modulo(&mut self, left: &Value, right: &Value) -> Result<Value> {
        let is_float = left.ty.is_float();
        let (rest, add, negative, nonzero) = if is_float {
            let rest = self.builtin("fmod", &left.ty, &[left.signed()?, right.signed()?])?;
            (rest, "fadd", "fcmp olt", "fcmp one")
        } else {
            (self.binary("srem", left, right)?, "add", "icmp slt", "icmp ne")
        };
        let signs =
            [self.compare_to_zero(negative, &rest)?, self.compare_to_zero(negative, right)?];
        let differ = self.binary("xor", &signs[0], &signs[1])?;
        let nonzero = self.compare_to_zero(nonzero, &rest)?;
        let wraps = self.binary("and", &differ, &nonzero)?;
        let wrapped = self.binary(add, &rest, right)?;
        let result = self.select(&wraps, &wrapped, &rest)?;
        if is_float { self.intrinsic("copysign", &left.ty, &[&result, right]) } else { Ok(result) }
    }

    fn double_width(&mut self, ty: &Type, left: &Value, right: &Value) -> Result<Value> {
        let (low, high) = match self.this.op {
            Op::IAddCarry => {
                let sum = self.binary("add", left, right)?;
                (sum.clone(), self.compare("icmp ult", &sum, left)?)
            }
            Op::ISubBorrow => {
                (self.binary("sub", left, right)?, self.compare("icmp ult", left, right)?)
            }
            op => {
                let signed = op == Op::SMulExtended;
                let arguments = [left.with_sign(signed)?, right.with_sign(signed)?];
                (self.binary("mul", left, right)?, self.builtin("mul_hi", &left.ty, &arguments)?)
            }
        };
        let high = self.resize(&high, &left.ty, false)?;
        self.construct(ty, vec![low, high])
    }

    /// The offset and the count follow `values` operands.
    fn bit_field(&mut self, name: &str, values: usize) -> Result<Value> {
        let mut arguments = Vec::new();
        for (index, operand) in self.operands_from(0)?.iter().enumerate() {
            arguments.push(if index < values {
                operand.signed()?
            } else {
                self.count_argument(operand, &INT)?
            });
        }
        self.builtin(name, &self.result_type()?, &arguments)
    }

    fn integer_dot(&mut self, signs: [bool; 2]) -> Result<Value> {
        let (ty, signed) = (self.result_type()?, signs[0]);
        let mut arguments = Vec::new();
        for (operand, signed) in self.operands::<2>()?.iter().zip(signs) {
            arguments
                .push(self.cast("bitcast", operand, &Type::Int(8).times(4))?.with_sign(signed)?);
        }
        let product = self.builtin("dot", &INT, &arguments)?;
        let product = self.resize(&product, &ty, signed)?;
        match self.this.op {
            Op::SDot | Op::UDot | Op::SUDot => Ok(product),
            _ => {
                let name = if signed { "sadd.sat" } else { "uadd.sat" };
                self.intrinsic(name, &ty, &[&product, &self.operand(2)?])
            }
        }
    }

    pub fn convert(&mut self) -> Result<Value> {
        let (this, value, ty) = (self.this, self.operand(0)?, self.result_type()?);
        let is_pointer = |ty: &Type| matches!(ty, Type::Pointer { .. });
        let narrows = ty.bits() < value.ty.bits();
        let (name, from_signed, to_signed) = match this.op {
            Op::ConvertFToS => ("fptosi", true, true),
            Op::ConvertFToU => ("fptoui", true, false),
            Op::ConvertSToF => ("sitofp", true, true),
            Op::ConvertUToF => ("uitofp", false, true),
            Op::FConvert => (if narrows { "fptrunc" } else { "fpext" }, true, true),
            Op::SConvert => (if narrows { "trunc" } else { "sext" }, true, true),
            Op::UConvert => (if narrows { "trunc" } else { "zext" }, false, false),
            Op::SatConvertSToU => ("", true, false),
            Op::SatConvertUToS => ("", false, true),
            _ => {
                // A pointer and a vector of integers meet in an integer.
                let is_vector = |ty: &Type| ty.lanes() > 1;
                let value = if is_pointer(&value.ty) && is_vector(&ty) {
                    self.cast("ptrtoint", &value, &SIZE)?
                } else if is_vector(&value.ty) && is_pointer(&ty) {
                    self.cast("bitcast", &value, &SIZE)?
                } else {
                    value
                };
                let name = match (is_pointer(&value.ty), is_pointer(&ty)) {
                    (true, true) => "addrspacecast",
                    (true, false) => "ptrtoint",
                    (false, true) => "inttoptr",
                    (false, false) => "bitcast",
                };
                return Ok(Value {
                    known: value.known.after_cast(),
                    ..self.cast(name, &value, &ty)?
                });
            }
        };
        let saturates =
            name.is_empty() || self.binary.has(this.result, Decoration::SaturatedConversion);
        let mode = self.binary.number(this.result, Decoration::FPRoundingMode);
        if !saturates && mode.is_none() {
            return self.cast(name, &value, &ty);
        }
        let (saturation, rounding) =
            (if saturates { "_sat" } else { "" }, mode.map_or(Ok(""), rounding_suffix)?);
        let name = format!("convert_{}{saturation}{rounding}", ty.source_name(to_signed)?);
        self.builtin(&name, &ty, &[value.with_sign(from_signed)?])
    }
}
