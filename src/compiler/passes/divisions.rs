//! Spells out the approximate division of floats.
//!
//! The hardware's reciprocal takes and gives only normal numbers, so a huge or subnormal divisor is
//! scaled first, and the dividend with it. For `div.full`, `ptxas` scales each operand in two steps
//! of up to two instructions. Choosing one factor for both gives the same bits in fewer.

use inkwell::module::Module;
use llvm_sys::LLVMRealPredicate::{LLVMRealOGT, LLVMRealOLT};

use crate::compiler::llvm::Opcode::LLVMFMul;
use crate::compiler::llvm::{Builder, ModuleExt, Value};

/// Runs after the optimiser, to which a division should stay one operation.
pub fn expand(module: &Module) {
    let is_division =
        |at: &Value| at.callee().is_some_and(|callee| callee.name() == "llvm.nvvm.div.full");
    for division in module.instructions().into_iter().filter(is_division) {
        let (dividend, divisor) = (division.operand(0), division.operand(1));
        if divisor.as_float().is_some() {
            continue;
        }
        let (builder, ty) = (Builder::before(division), division.ty());
        let power = |exponent| ty.float(2f64.powi(exponent));
        let size = builder.call(module.intrinsic("llvm.fabs", &[ty]), &[divisor]);
        let is_tiny = builder.compare_floats(LLVMRealOLT, size, power(-126));
        let is_huge = builder.compare_floats(LLVMRealOGT, size, power(126));
        let scale =
            builder.choose(is_huge, power(-2), builder.choose(is_tiny, power(24), power(0)));
        let scaled = |value| builder.binary(LLVMFMul, value, scale);
        let invert = module.intrinsic("llvm.nvvm.rcp.approx.ftz.f", &[]);
        let reciprocal = builder.call(invert, &[scaled(divisor)]);
        division.replace(builder.binary(LLVMFMul, scaled(dividend), reciprocal));
    }
}
