//! Lets signed integers wrap, except in indices and comparisons.
//!
//! Overflow is undefined, but hashes and random generators in real programs rely on it. The more a
//! variant knows about its numbers, the more the optimiser would conclude from "it never overflows",
//! and the answers would change.

use std::collections::HashSet;

use inkwell::module::Module;

use crate::compiler::llvm::Opcode::*;
use crate::compiler::llvm::{ModuleExt, Value};

pub fn allow(module: &Module) {
    let is_harmless =
        |user: Value| passes_on(user) || user.is(LLVMGetElementPtr) || user.is(LLVMICmp);
    let is_data = |value: &Value| passes_on(*value) && !value.users().into_iter().all(is_harmless);
    let mut pending: Vec<_> = module.instructions().into_iter().filter(is_data).collect();
    let mut seen = HashSet::new();
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        if can_overflow(value) {
            value.set_never_overflows(false);
        }
        pending.extend(value.operands().filter(|&operand| passes_on(operand)));
    }
}

fn can_overflow(value: Value) -> bool {
    matches!(value.opcode(), Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl))
}

/// Whether this is a step in computing an index.
fn passes_on(value: Value) -> bool {
    let limits = |callee: Value| {
        ["llvm.smin.", "llvm.smax."].iter().any(|name| callee.name().starts_with(name))
    };
    value.is_instruction()
        && value.ty().scalar().integer_bits().is_some()
        && (can_overflow(value)
            || matches!(value.opcode(), Some(LLVMPHI | LLVMSelect | LLVMSExt | LLVMZExt))
            || value.callee().is_some_and(limits))
}
