//! Computes `fabs` and negation on integers where the result is used as bits.
//!
//! LLVM takes both to change the sign bit alone, and turns integer masks into them. The GPU's
//! instructions give some NaN for a NaN, with any sign and payload.

use inkwell::module::Module;

use crate::compiler::llvm::Opcode::{LLVMAnd, LLVMBitCast, LLVMFNeg, LLVMStore, LLVMXor};
use crate::compiler::llvm::{Builder, ModuleExt, Value};

/// Runs after the optimiser, which would undo it.
pub fn keep_exact(module: &Module) {
    for user in module.instructions() {
        if (user.is(LLVMBitCast) || user.is(LLVMStore)) && changes_sign(user.operand(0)) {
            user.set_operand(0, on_integers(module, &Builder::before(user), user.operand(0)));
        }
    }
}

fn changes_sign(value: Value) -> bool {
    let is_fabs = |callee: Value| callee.name().starts_with("llvm.fabs.");
    value.is(LLVMFNeg) || value.callee().is_some_and(is_fabs)
}

/// The bits of `value`, as an integer for each lane.
fn on_integers(module: &Module, builder: &Builder, value: Value) -> Value {
    let Some(width) = value.ty().scalar().float_bits() else { return value };
    if !changes_sign(value) {
        return builder.cast(LLVMBitCast, value, value.ty().with_scalar(module.int(width)));
    }
    let sign = 1 << (width - 1);
    let (opcode, mask) = if value.is(LLVMFNeg) { (LLVMXor, sign) } else { (LLVMAnd, sign - 1) };
    let bits = on_integers(module, builder, value.operand(0));
    builder.per_lane(&[bits], |lane| builder.binary(opcode, lane[0], lane[0].ty().integer(mask)))
}
