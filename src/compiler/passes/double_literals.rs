//! Moves the literals of double arithmetic to the constant bank.
//!
//! An instruction holds only the upper half of a double. `ptxas` builds any other literal with two
//! moves at each use, which in a polynomial outnumber the arithmetic. A value from the constant bank
//! takes at most one load, and that leaves loops.

use std::collections::HashMap;

use inkwell::module::Module;

use super::call_graph;
use super::flow::Flow;
use crate::compiler::llvm::{Builder, ModuleExt, Opcode, Value, space};

/// A quarter of the bank.
const MOST_LITERALS: usize = 2048;
/// The cache in front of the bank is tiny. On an H100, kernels that read 7 of its 64-byte lines
/// gain, and those that read 14 run at half their speed.
const MOST_IN_A_KERNEL: usize = 48;

/// The literals that make a loop's body a polynomial.
const POLYNOMIAL: usize = 8;

/// Interleaved copies of a polynomial over the constant bank run slower than one at a time: by 28%
/// for `exp` on an H100.
pub fn keep_loops_rolled(module: &Module) {
    for own in module.definitions().into_iter().flat_map(|function| Flow::of(function).loops()) {
        let body = own.blocks.iter().flat_map(|block| block.instructions());
        let operands = body.filter(|&at| is_arithmetic(at)).flat_map(Value::operands);
        if operands.filter_map(long_literal).count() >= POLYNOMIAL {
            let branch = own.latch.terminator();
            branch.add_loop_property(&[branch.string("llvm.loop.unroll.runtime.disable")]);
        }
    }
}

/// Runs last, since the optimiser would fold the loads again.
pub fn pool(module: &Module) {
    let mut functions = module.definitions();
    functions.sort_by_key(|function| function.is_kernel());
    let mut counts: HashMap<Value, usize> = HashMap::new();
    for function in functions {
        let callees: Vec<_> = call_graph::callees(function).collect();
        let taken =
            counts.iter().filter(|(other, _)| callees.contains(other)).map(|(_, n)| n).sum();
        let share = if function.is_kernel() { MOST_IN_A_KERNEL } else { MOST_IN_A_KERNEL / 2 };
        let room = share.saturating_sub(taken).min(MOST_LITERALS - counts.values().sum::<usize>());
        counts.insert(function, pool_in(module, function, room));
    }
}

/// Each function has its own copies, which therefore lie together. Returns how many it made.
fn pool_in(module: &Module, function: Value, room: usize) -> usize {
    let mut variables = HashMap::new();
    for instruction in function.instructions().into_iter().filter(|&at| is_arithmetic(at)) {
        for (index, literal) in instruction.operands().enumerate() {
            let has_room = |bits: &u64| variables.len() < room || variables.contains_key(bits);
            let Some(bits) = long_literal(literal).filter(has_room) else { continue };
            let variable = *variables.entry(bits).or_insert_with(|| {
                let name = format!("__vg_double_{bits:016x}");
                module.define_variable(&name, literal, space::CONSTANT, 8)
            });
            let loaded = Builder::before(instruction).load(literal.ty(), variable, 8);
            instruction.set_operand(index, loaded);
        }
    }
    variables.len()
}

/// The bits of a double that does not fit in an instruction.
fn long_literal(value: Value) -> Option<u64> {
    let is_double = value.ty().float_bits() == Some(64) && !value.ty().is_vector();
    value.as_float().map(f64::to_bits).filter(|&bits| is_double && bits as u32 != 0)
}

fn is_arithmetic(instruction: Value) -> bool {
    let prefixes = ["llvm.fma.", "llvm.nvvm.fma.", "llvm.nvvm.mul.", "llvm.nvvm.add."];
    let is_intrinsic = |name: String| prefixes.iter().any(|prefix| name.starts_with(prefix));
    [Opcode::LLVMFAdd, Opcode::LLVMFSub, Opcode::LLVMFMul].into_iter().any(|op| instruction.is(op))
        || instruction.callee().map(Value::name).is_some_and(is_intrinsic)
}
