//! Keeps the 64-bit product of two 32-bit numbers one instruction.
//!
//! The code generator sees one block at a time. If a factor was extended in another, it multiplies
//! all 64 bits, which takes four instructions.

use inkwell::module::Module;

use crate::compiler::llvm::Opcode::{LLVMGetElementPtr, LLVMMul, LLVMSExt, LLVMTrunc, LLVMZExt};
use crate::compiler::llvm::{Builder, ModuleExt, Value};

pub fn keep_narrow(module: &Module) {
    let is_wide_product = |at: &Value| at.is(LLVMMul) && at.ty() == module.int(64);
    for product in module.instructions().into_iter().filter(is_wide_product) {
        let factors = [product.operand(0), product.operand(1)];
        let is_plain = |factor: &Value| {
            !factor.is_instruction()
                || (factor.is(LLVMSExt) || factor.is(LLVMZExt)) && factor.block() == product.block()
        };
        // The code generator has better ways to step an address through a loop.
        if factors.iter().all(is_plain)
            || product.users().iter().any(|user| user.is(LLVMGetElementPtr))
        {
            continue;
        }
        let fit =
            |&(is_signed, _): &(bool, _)| factors.iter().all(|factor| factor.fits(32, is_signed));
        let forms = [(false, "mul.wide.u32 $0, $1, $2;"), (true, "mul.wide.s32 $0, $1, $2;")];
        if let Some((_, text)) = forms.into_iter().find(fit) {
            let builder = Builder::before(product);
            let narrow = factors.map(|factor| builder.cast(LLVMTrunc, factor, module.int(32)));
            product.replace(builder.inline_ptx([text, "=l,r,r"], false, product.ty(), &narrow));
        }
    }
}
