//! Decides, once, how each floating-point operation is rounded: which products are fused and which
//! divisions are approximate. The optimiser is left no choice, so every variant of a kernel
//! computes the same bits.

use inkwell::module::Module;
use llvm_sys::LLVMFastMathApproxFunc;

use crate::compiler::llvm::{Builder, ModuleExt, Opcode, Value};
use crate::compiler::options::CodeOptions;

pub fn set_denormal_mode(module: &Module, options: &CodeOptions) {
    for function in module.definitions().into_iter().filter(|_| options.denorms_are_zero) {
        function.set_property("denormal-fp-math-f32", "preserve-sign,preserve-sign");
    }
}

pub fn fix_rounding(module: &Module, options: &CodeOptions) {
    for division in module.instructions().into_iter().filter(|&at| may_approximate(at)) {
        approximate(module, division, options);
    }
    if options.unsafe_math {
        return;
    }
    for sum in module.instructions() {
        fuse(module, sum);
    }
    forbid_contraction(module);
}

pub fn forbid_contraction(module: &Module) {
    module.instructions().into_iter().for_each(Value::forbid_contraction);
}

/// Clang notes the 2.5 ulp that OpenCL allows.
fn may_approximate(division: Value) -> bool {
    division.is(Opcode::LLVMFDiv)
        && division.ty().scalar().float_bits() == Some(32)
        && division.metadata("fpmath").is_some()
}

fn approximate(module: &Module, division: Value, options: &CodeOptions) {
    let name =
        if options.denorms_are_zero { "llvm.nvvm.div.full.ftz" } else { "llvm.nvvm.div.full" };
    let builder = Builder::before(division);
    let quotient = builder.per_lane(&[division.operand(0), division.operand(1)], |operands| {
        let reciprocal = operands[1].as_float().map(|divisor| (divisor as f32).recip());
        match reciprocal.filter(|reciprocal| reciprocal.is_normal()) {
            Some(reciprocal) => {
                let reciprocal = operands[1].ty().float(reciprocal.into());
                builder.binary(Opcode::LLVMFMul, operands[0], reciprocal)
            }
            // Unsafe math bounds the error only for divisors from 2^-62 to 2^62.
            None if division.math_flags() & LLVMFastMathApproxFunc != 0 => {
                let invert = module.intrinsic("llvm.nvvm.rcp.approx.ftz.f", &[]);
                let reciprocal = builder.call(invert, &operands[1..]);
                builder.binary(Opcode::LLVMFMul, operands[0], reciprocal)
            }
            None => builder.call(module.intrinsic(name, &[]), operands),
        }
    });
    division.replace(quotient);
}

fn fuse(module: &Module, sum: Value) {
    let fma = || module.intrinsic("llvm.fma", &[sum.ty()]);
    if sum.callee().is_some_and(|callee| callee.name().starts_with("llvm.fmuladd.")) {
        return sum.replace(Builder::before(sum).call(fma(), &sum.call_arguments()));
    }
    let subtracts = sum.is(Opcode::LLVMFSub);
    // `p - p` must stay zero, where fusing would give the rounding error of `p`.
    if !(subtracts || sum.is(Opcode::LLVMFAdd))
        || !sum.may_contract()
        || sum.operand(0) == sum.operand(1)
    {
        return;
    }
    let products = (0..2).filter_map(|side| Some((side, product_in(sum.operand(side))?)));
    // Of two products, the one with no other use disappears when fused.
    let best = products.min_by_key(|&(side, _)| sum.operand(side).is_shared());
    let Some((side, product)) = best else { return };

    let builder = Builder::before(sum);
    let [first, second] = [0, 1].map(|index| {
        if sum.operand(side) == product {
            return product.operand(index);
        }
        let lanes = builder.duplicate(sum.operand(side));
        lanes.set_operand(0, product.operand(index));
        lanes
    });
    let signed = |value, negative: bool| if negative { builder.negate_float(value) } else { value };
    let first = signed(first, subtracts && side == 1);
    let addend = signed(sum.operand(1 - side), subtracts && side == 0);
    sum.replace(builder.call(fma(), &[first, second, addend]));
}

/// The multiplication that `term` is, or is some lanes of, if it may be fused.
fn product_in(term: Value) -> Option<Value> {
    let product = if picks_lanes(term) { term.operand(0) } else { term };
    (product.is(Opcode::LLVMFMul) && product.may_contract()).then_some(product)
}

/// Whether all of `value` comes from the vector that is its first operand.
fn picks_lanes(value: Value) -> bool {
    value.is(Opcode::LLVMExtractElement)
        || value.is(Opcode::LLVMShuffleVector) && value.operand(1).is_undefined()
}
