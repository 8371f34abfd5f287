//! Finds accesses whose addresses differ by a constant, and writes them that way.
//!
//! The constant then goes into the instruction, equal loads merge, and neighbours become one wide
//! access. The optimiser alone hides such relations behind extensions, bitwise forms and clamps.

use std::collections::{BTreeMap, HashMap};

use inkwell::module::Module;

use super::flow::Flow;
use crate::compiler::llvm::Opcode::*;
use crate::compiler::llvm::{Builder, ModuleExt, Site, Value};

/// The largest offset that an instruction holds.
const MAX_OFFSET: u64 = (1 << 23) - 1;
const MAX_DEPTH: usize = 12;
/// How many earlier accesses with the same terms are looked at.
const MAX_LOOK_BACK: usize = 8;
const WIDEST_ACCESS: u32 = 16;

/// How the bits of a narrow integer are read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Reading {
    Signed,
    Unsigned,
    /// It has an address's 64 bits, so wrapping does not matter.
    Modular,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Term {
    Value(Value, Reading),
    Least(Terms, i64),
    Greatest(Terms, i64),
}

/// Each with its factor.
type Terms = BTreeMap<Term, i64>;

#[derive(Default)]
struct Sum {
    terms: Terms,
    constant: i64,
}

impl Sum {
    fn add_term(&mut self, term: Term, factor: i64) {
        let total = self.terms.entry(term).or_default();
        *total = total.wrapping_add(factor);
    }

    fn add_constant(&mut self, constant: i64, factor: i64) {
        self.constant = self.constant.wrapping_add(constant.wrapping_mul(factor));
    }

    fn add(&mut self, value: Value, reading: Reading, factor: i64, depth: usize) {
        if let Some(constant) = number(value, reading) {
            self.add_constant(constant, factor);
        } else if depth == 0
            || !value.is_instruction()
            || self.add_parts(value, reading, factor, depth - 1).is_none()
        {
            self.add_term(Term::Value(value, reading), factor);
        }
    }

    /// Adds nothing, and returns `None`, if `value` cannot be taken apart.
    fn add_parts(
        &mut self,
        value: Value,
        reading: Reading,
        factor: i64,
        depth: usize,
    ) -> Option<()> {
        let is_exact = || match reading {
            Reading::Unsigned => value.cannot_wrap()[0],
            Reading::Signed => value.cannot_wrap()[1],
            Reading::Modular => true,
        };
        let mut add =
            |index, reading, factor| self.add(value.operand(index), reading, factor, depth);
        match value.opcode()? {
            LLVMOr if value.is_disjoint() => (0..2).for_each(|index| add(index, reading, factor)),
            LLVMAdd if is_exact() => (0..2).for_each(|index| add(index, reading, factor)),
            LLVMSub if is_exact() => [(0, factor), (1, factor.wrapping_neg())]
                .into_iter()
                .for_each(|(index, factor)| add(index, reading, factor)),
            LLVMMul if is_exact() => {
                add(0, reading, factor.wrapping_mul(number(value.operand(1), reading)?))
            }
            LLVMShl if is_exact() => {
                add(0, reading, factor.checked_shl(value.operand(1).as_integer()? as u32)?)
            }
            LLVMZExt if value.is_never_negative() => add(0, Reading::Signed, factor),
            LLVMZExt => add(0, Reading::Unsigned, factor),
            LLVMSExt if reading != Reading::Unsigned => add(0, Reading::Signed, factor),
            LLVMCall => self.add_clamp(value, reading, factor, depth)?,
            _ => return None,
        }
        Some(())
    }

    /// `min(x + k, c)` is `min(x, c - k) + k`, which is the same term for every `k` that matters.
    fn add_clamp(
        &mut self,
        call: Value,
        reading: Reading,
        factor: i64,
        depth: usize,
    ) -> Option<()> {
        let name = call.callee()?.name();
        let (own, is_least, subtracts) = match name.strip_prefix("llvm.")?.strip_suffix(".i32")? {
            "smin" => (Reading::Signed, true, false),
            "smax" => (Reading::Signed, false, false),
            "umin" => (Reading::Unsigned, true, false),
            "umax" => (Reading::Unsigned, false, false),
            "usub.sat" => (Reading::Unsigned, false, true),
            _ => return None,
        };
        let bound = number(call.operand(1), own)?;
        // The two readings agree below 2^31.
        let is_small = own == Reading::Unsigned && is_least && bound <= i32::MAX.into();
        if own != reading && !is_small && !(subtracts && is_id_sum(call.operand(0))) {
            return None;
        }
        let mut inner = Sum::default();
        inner.add(call.operand(0), own, 1, depth);
        let term = if is_least { Term::Least } else { Term::Greatest };
        self.add_term(term(inner.terms, bound.checked_sub(inner.constant)?), factor);
        self.add_constant(inner.constant.wrapping_sub(if subtracts { bound } else { 0 }), factor);
        Some(())
    }

    fn of_address(module: &Module, mut pointer: Value) -> (Value, Self) {
        let mut sum = Self::default();
        while pointer.is(LLVMGetElementPtr) {
            let (mut ty, mut steps) = (Some(pointer.step().0), Vec::new());
            for index in pointer.operands().skip(1) {
                let is_wide = index.ty().integer_bits() == Some(64) && !index.ty().is_vector();
                let Some(step) = ty.filter(|_| is_wide) else { return (pointer, sum) };
                steps.push((index, module.size_of(step) as i64));
                ty = step.elements().map(|(_, element)| element);
            }
            steps
                .into_iter()
                .for_each(|(index, size)| sum.add(index, Reading::Modular, size, MAX_DEPTH));
            pointer = pointer.operand(0);
        }
        (pointer, sum)
    }
}

/// Whether this is a sum that wraps in neither reading, of parts of which the same holds, down to ids.
fn is_id_sum(value: Value) -> bool {
    let is_id = |callee: Value| callee.name().starts_with("llvm.nvvm.read.ptx.sreg.");
    match value.opcode() {
        Some(LLVMAdd | LLVMMul | LLVMShl) if value.is_instruction() && value.cannot_wrap()[1] => {
            value.operands().all(is_id_sum)
        }
        Some(LLVMOr) => value.operands().all(is_id_sum),
        _ => {
            number(value, Reading::Signed).is_some_and(|number| number >= 0)
                || value.callee().is_some_and(is_id)
        }
    }
}

fn number(value: Value, reading: Reading) -> Option<i64> {
    let (bits, unused) = (value.as_integer()?, 64 - value.ty().integer_bits()?);
    Some(if reading == Reading::Unsigned { bits as i64 } else { (bits << unused) as i64 >> unused })
}

/// How far `address` is from `start`, if that is a constant.
pub fn constant_offset(module: &Module, address: Value, start: Value) -> Option<i64> {
    let (base, sum) = Sum::of_address(module, address);
    (base == start && sum.terms.is_empty()).then_some(sum.constant)
}

pub fn relate(module: &Module) {
    for function in module.definitions() {
        let (flow, parameters) = (Flow::of(function), function.parameters());
        let mut earlier = HashMap::<_, Vec<(Value, i64)>>::new();
        for access in flow.in_order().into_iter().flat_map(|block| block.instructions()) {
            let Some(address) = access.address() else { continue };
            let (base, Sum { mut terms, constant }) = Sum::of_address(module, address);
            terms.retain(|_, factor| *factor != 0);

            let index = parameters.iter().position(|&parameter| parameter == base);
            let aligned =
                index.and_then(|index| function.attribute_value(Site::Parameter(index), "align"));
            let aligned =
                if base.is_variable() { base.alignment() as u64 } else { aligned.unwrap_or(1) };
            let bits = terms
                .values()
                .fold(aligned.max(1) | constant as u64, |bits, &factor| bits | factor as u64);
            let alignment = 1 << (bits | u64::from(WIDEST_ACCESS)).trailing_zeros();
            access.set_alignment(access.alignment().max(alignment));

            // An access that has run proves that its address did not overflow.
            let leaders = earlier.entry((base, terms)).or_default();
            let leads = |(leader, own): &&(Value, i64)| {
                constant.abs_diff(*own) <= MAX_OFFSET
                    && flow.dominates(leader.block(), access.block())
            };
            match leaders.iter().rev().take(MAX_LOOK_BACK).find(leads) {
                Some((leader, own)) => {
                    let start = leader.address().expect("a leader is an access");
                    let moved = Builder::before(access).offset(start, (constant - own) as usize);
                    access.set_operand(usize::from(access.is(LLVMStore)), moved);
                }
                None => leaders.push((access, constant)),
            }
        }
    }
}
