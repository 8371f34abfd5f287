//! Moves integer sums to the multiplier, in code that is mostly bit operations, as hashes are.
//!
//! One unit does logic, shifts and sums, and takes an instruction in every other cycle. The
//! multiplier beside it is as fast, and `a * 1 + b` is a sum. `ptxas` uses that too, but first joins
//! sums into ones of three terms, which the multiplier cannot take. So the 1 here is hidden from it.

use inkwell::module::Module;

use crate::compiler::llvm::Opcode::*;
use crate::compiler::llvm::{Builder, ModuleExt, Value, space};

/// With fewer bit operations in a block, or for each access to memory, they seldom set the pace.
const LEAST_IN_A_BLOCK: usize = 24;
const LEAST_FOR_AN_ACCESS: usize = 8;

/// Runs after the optimiser.
pub fn move_to_multiplier(module: &Module) {
    let (word, mut one) = (module.int(32), None);
    for block in module.definitions().into_iter().flat_map(Value::blocks) {
        let body = block.instructions();
        let count = |is_counted: fn(Value) -> bool| -> usize {
            body.iter().filter(|&&at| is_counted(at)).map(|at| lanes(*at)).sum()
        };
        let bit_operations = count(ends_bit_operation);
        let accesses = body.iter().filter(|at| at.address().is_some()).count();
        if bit_operations < LEAST_IN_A_BLOCK.max(LEAST_FOR_AN_ACCESS * accesses) {
            continue;
        }
        // The multiplier gets no more than the other unit keeps, spread evenly over the block.
        let (room, all) = (bit_operations.saturating_sub(count(multiplies)), count(can_move));
        let (mut seen, mut moved) = (0, 0);
        for sum in body.iter().copied().filter(|&at| can_move(at)).collect::<Vec<_>>() {
            seen += lanes(sum);
            if moved * all >= seen * room {
                continue;
            }
            moved += lanes(sum);
            let one = *one.get_or_insert_with(|| {
                module.define_variable("__vg_one", word.integer(1), space::CONSTANT, 4)
            });
            let builder = Builder::before(sum);
            let one = builder.load(word, one, 4);
            sum.replace(builder.per_lane(&[sum.operand(0), sum.operand(1)], |terms| {
                let text = ["mad.lo.u32 $0, $1, $2, $3;", "=r,r,r,r"];
                builder.inline_ptx(text, false, word, &[terms[0], one, terms[1]])
            }));
        }
    }
}

fn lanes(value: Value) -> usize {
    value.ty().lanes().unwrap_or(1) as usize
}

fn is_on_words(value: Value) -> bool {
    value.ty().scalar().integer_bits() == Some(32)
}

fn is_logic(value: Value) -> bool {
    matches!(value.opcode(), Some(LLVMAnd | LLVMOr | LLVMXor))
}

fn is_shift(value: Value) -> bool {
    matches!(value.opcode(), Some(LLVMShl | LLVMLShr | LLVMAShr))
        || value.callee().is_some_and(|callee| callee.name().starts_with("llvm.fsh"))
}

/// Logic that feeds only more logic is mostly part of the same instruction.
fn ends_bit_operation(value: Value) -> bool {
    let ends_logic = || is_logic(value) && !value.users().into_iter().all(is_logic);
    is_on_words(value) && (is_shift(value) && !multiplies(value) || ends_logic())
}

/// `ptxas` makes a product of a shift to the left.
fn multiplies(value: Value) -> bool {
    value.is(LLVMMul) || value.is(LLVMShl) || value.ty().scalar().float_bits().is_some()
}

/// A sum with a shift is one instruction already, and one with a constant joins no other.
fn can_move(sum: Value) -> bool {
    let is_free = |term: Value| term.is_constant() || is_shift(term) && !term.is_shared();
    sum.is(LLVMAdd) && is_on_words(sum) && !sum.operands().any(is_free)
}
