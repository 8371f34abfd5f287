//! Keeps an `int` counter that is stepped by a `size_t`, as in `i += get_global_size(0)`, at 32 bits.
//!
//! The optimiser would widen it, and could then no longer count the loop's trips.

use inkwell::module::Module;

use crate::compiler::llvm::Opcode::{LLVMAdd, LLVMPHI, LLVMSExt, LLVMTrunc, LLVMZExt};
use crate::compiler::llvm::{Builder, ModuleExt, Value};

pub fn keep_narrow(module: &Module) {
    for next in
        module.instructions().into_iter().filter(|at| at.is(LLVMTrunc) && at.operand(0).is(LLVMAdd))
    {
        let (sum, ty) = (next.operand(0), next.ty());
        let is_counter = |wide: Value| {
            (wide.is(LLVMSExt) || wide.is(LLVMZExt))
                && wide.operand(0).is(LLVMPHI)
                && wide.operand(0).ty() == ty
        };
        if let Some(side) = (0..2).find(|&side| is_counter(sum.operand(side))) {
            let builder = Builder::before(next);
            let step = builder.cast(LLVMTrunc, sum.operand(1 - side), ty);
            next.replace(builder.binary(LLVMAdd, sum.operand(side).operand(0), step));
        }
    }
}
