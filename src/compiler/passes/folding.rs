//! Keeps operations from giving other results when their operands turn into constants.

use std::collections::HashSet;

use inkwell::module::Module;

use super::{aliasing, flow};
use crate::compiler::llvm::Opcode::*;
use crate::compiler::llvm::{Builder, ModuleExt, Predicate, Value, space};

/// `ptxas` computes an approximate instruction exactly if it knows the operand, and the hardware does
/// not. So such an operand is combined with a zero that only the hardware reads. This runs last.
pub fn hide_from_approximations(module: &Module) {
    let mut zero = None;
    for function in module.definitions() {
        let calls: Vec<_> = function.instructions().into_iter().filter(is_approximate).collect();
        let unknowable = if calls.is_empty() { HashSet::new() } else { unknowable(function) };
        for call in calls {
            // Of a division's operands, only the divisor is approximated.
            let index = call.call_arguments().len() - 1;
            let operand = call.operand(index);
            let is_exact = index == 1 && operand.as_float().is_some_and(|x| x.to_bits() << 12 == 0);
            if is_exact || unknowable.contains(&operand) {
                continue;
            }
            let zero = *zero.get_or_insert_with(|| {
                module.define_variable("__vg_zero", module.int(64).zero(), space::CONSTANT, 8)
            });
            let (builder, bits) = (Builder::before(call), module.size_of(operand.ty()) as u32 * 8);
            let number = builder.cast(LLVMBitCast, operand, module.int(bits));
            let hidden = builder.binary(LLVMOr, number, builder.load(number.ty(), zero, 8));
            call.set_operand(index, builder.cast(LLVMBitCast, hidden, operand.ty()));
        }
    }
}

fn is_approximate(call: &Value) -> bool {
    let intrinsic = || call.callee().map(Value::name).filter(|name| name.starts_with("llvm.nvvm."));
    let text = call.assembly().map(|(text, _)| text).or_else(intrinsic).unwrap_or_default();
    let takes_float =
        || call.call_arguments().last().is_some_and(|last| last.ty().float_bits().is_some());
    (text.contains(".approx") || text.contains("div.full")) && takes_float()
}

/// LLVM takes a division by a known zero for a sign that the code never runs. In OpenCL only the
/// result is open, and a GPU gives all ones.
pub fn survive_zero_divisors(function: Value) {
    let unknowable = unknowable(function);
    for division in function.instructions() {
        if !matches!(division.opcode(), Some(LLVMSDiv | LLVMUDiv | LLVMSRem | LLVMURem)) {
            continue;
        }
        let (divisor, ty) = (division.operand(1), division.ty());
        if ty.is_vector() || unknowable.contains(&divisor) {
            continue;
        }
        let builder = Builder::before(division);
        let is_zero = builder.compare(Predicate::LLVMIntEQ, divisor, ty.zero());
        division.set_operand(1, builder.choose(is_zero, ty.integer(1), divisor));
        let result = builder.duplicate(division);
        division.replace(builder.choose(is_zero, ty.integer(u64::MAX), result));
    }
}

/// The values that no unrolling or folding can turn into constants.
pub fn unknowable(function: Value) -> HashSet<Value> {
    let is_input = |at: &Value| match at.callee() {
        Some(callee) => {
            let is_arithmetic = callee.name().starts_with("llvm.")
                || at.assembly().is_some_and(|(text, _)| !text.contains('['));
            !is_arithmetic || at.call_arguments().is_empty()
        }
        None => at.address().is_some_and(|address| !is_in_table(address)),
    };
    let inputs = function.instructions().into_iter().filter(is_input).chain(function.parameters());
    let is_not_just_condition = |value, user: Value| {
        !user.is(LLVMSelect) || user.operands().skip(1).any(|arm| arm == value)
    };
    flow::dependents(inputs.collect(), is_not_just_condition)
}

pub fn is_in_table(address: Value) -> bool {
    let is_table = |origin: &Value| origin.is_variable() && origin.is_read_only();
    aliasing::origins(address).is_some_and(|origins| origins.iter().all(is_table))
}
