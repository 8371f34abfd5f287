//! Keeps the 64-bit product of two 32-bit numbers one instruction.
//!
//! The code generator sees one block at a time. If a factor was extended in another, it multiplies
//! all 64 bits, which takes four instructions.

use inkwell::module::Module;

use crate::compiler::llvm::Opcode::{LLVMGetElementPtr, LLVMMul, LLVMSExt, LLVMZExt};
use crate::compiler::llvm::{Builder, ModuleExt, Value};

pub fn keep_narrow(module: &Module) {
    for product in
        module.instructions().into_iter().filter(|at| at.is(LLVMMul) && at.ty() == module.int(64))
    {
        let factors = [product.operand(0), product.operand(1)];
        let is_narrow = |factor: &Value, extension| {
            factor.is_instruction()
                && factor.is(extension)
                && factor.operand(0).ty() == module.int(32)
        };
        let is_signed = |factor: &Value| {
            is_narrow(factor, LLVMSExt) || is_narrow(factor, LLVMZExt) && factor.is_never_negative()
        };
        let sign = match () {
            () if factors.iter().all(|factor| is_narrow(factor, LLVMZExt)) => 'u',
            () if factors.iter().all(is_signed) => 's',
            () => continue,
        };
        // The code generator has better ways to step an address through a loop.
        let is_data = |user: &Value| !user.is(LLVMGetElementPtr);
        if factors.iter().any(|factor| factor.block() != product.block())
            && product.users().iter().all(is_data)
        {
            let text = format!("mul.wide.{sign}32 $0, $1, $2;");
            let narrow = factors.map(|factor| factor.operand(0));
            product.replace(Builder::before(product).inline_ptx(
                [&text, "=l,r,r"],
                false,
                product.ty(),
                &narrow,
            ));
        }
    }
}
