//! Writes the merged body of a kernel in front of the old one, which nothing reaches afterwards.
//!
//! Each value that leaves its block gets a slot in memory for each work-item, so any copy of a block
//! can follow any other. The optimiser turns the slots back into registers.

use std::collections::HashMap;

use inkwell::module::Module;

use super::variance::{Fork, Variance, outlives_block};
use crate::compiler::llvm::Opcode::*;
use crate::compiler::llvm::{Block, Builder, ModuleExt, Predicate, Value, space};
use crate::compiler::passes::local_memory;

struct Emitter<'a, 'c> {
    module: &'a Module<'c>,
    kernel: Value,
    variance: &'a Variance,
    /// The calls that give a work-item's number.
    seeds: &'a [Value],
    copies: usize,
    slots: HashMap<(Slot, usize), Value>,
    /// Each work-item's own copy of a `local` variable.
    variables: HashMap<(Value, usize), Value>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Slot {
    Result(Value),
    /// What a phi is about to become. Its old value may still be needed.
    Incoming(Value),
}

/// The values that the block being written has at hand, by original and work-item.
type Known = HashMap<(Value, usize), Value>;

/// The copies of original blocks in one stretch of code, and the originals that are still to write.
#[derive(Default)]
struct Blocks {
    copies: HashMap<Block, Block>,
    pending: Vec<Block>,
}

impl Blocks {
    fn copy_of(&mut self, kernel: Value, original: Block) -> Block {
        *self.copies.entry(original).or_insert_with(|| {
            self.pending.push(original);
            kernel.append_block()
        })
    }
}

pub fn run(module: &Module, kernel: Value, variance: &Variance, seeds: &[Value], copies: usize) {
    let mut variables = HashMap::new();
    for variable in
        local_memory::variables(module).into_iter().filter(|at| variance.varying.contains(at))
    {
        for copy in 1..copies {
            let contents = variable.content_type().undefined();
            let own = module.define_variable(
                &variable.name(),
                contents,
                space::LOCAL,
                variable.alignment(),
            );
            variables.insert((variable, copy), own);
        }
    }
    let mut emitter =
        Emitter { module, kernel, variance, seeds, copies, slots: HashMap::new(), variables };

    let (first, entry, mut blocks) = (kernel.blocks()[0], kernel.append_block(), Blocks::default());
    entry.move_before(first);
    Builder::at_end(entry).jump(blocks.copy_of(kernel, first));
    while let Some(original) = blocks.pending.pop() {
        emitter.together(original, &mut blocks);
    }
}

impl Emitter<'_, '_> {
    /// Writes a block for all the work-items.
    fn together(&mut self, original: Block, blocks: &mut Blocks) {
        let (kernel, mut known) = (self.kernel, Known::new());
        let builder = Builder::at_end(blocks.copies[&original]);
        let all: Vec<_> = (0..self.copies).collect();
        self.body(&builder, original, &all, &mut known);
        let Some(fork) = self.variance.forks.get(&original) else {
            return self
                .leave(&builder, original, 0, &mut known, |next| blocks.copy_of(kernel, next));
        };

        let condition = original.terminator().operand(0);
        let conditions: Vec<_> =
            all.iter().map(|&copy| self.value(&builder, condition, copy, &mut known)).collect();
        let mut apart = blocks.copy_of(kernel, fork.join);
        for &copy in all.iter().rev() {
            apart = self.alone(original, fork, copy, conditions[copy], apart);
        }
        if !fork.repays_merging() {
            return builder.jump(apart);
        }
        let same =
            conditions.iter().map(|&own| builder.compare(Predicate::LLVMIntEQ, own, conditions[0]));
        let agree =
            same.reduce(|all, one| builder.binary(LLVMAnd, all, one)).expect("there are copies");
        let agreed = kernel.append_block();
        builder.branch(agree, agreed, apart);
        self.leave(&Builder::at_end(agreed), original, 0, &mut known, |next| {
            blocks.copy_of(kernel, next)
        });
    }

    /// Writes one work-item's way from the end of `start` to the join, where it goes to `after`.
    fn alone(
        &mut self,
        start: Block,
        fork: &Fork,
        copy: usize,
        condition: Value,
        after: Block,
    ) -> Block {
        let (kernel, mut blocks) = (self.kernel, Blocks::default());
        blocks.copies.insert(fork.join, after);
        let first = kernel.append_block();
        let mut known = Known::from([((start.terminator().operand(0), copy), condition)]);
        self.leave(&Builder::at_end(first), start, copy, &mut known, |next| {
            blocks.copy_of(kernel, next)
        });
        while let Some(original) = blocks.pending.pop() {
            let (builder, mut known) = (Builder::at_end(blocks.copies[&original]), Known::new());
            self.body(&builder, original, &[copy], &mut known);
            self.leave(&builder, original, copy, &mut known, |next| blocks.copy_of(kernel, next));
        }
        first
    }

    /// Writes all of a block but its last instruction, for the work-items in `copies`.
    fn body(&mut self, builder: &Builder, original: Block, copies: &[usize], known: &mut Known) {
        let instructions = original.instructions();
        for &instruction in &instructions[..instructions.len() - 1] {
            let is_varying = self.variance.varying.contains(&instruction);
            let is_kept = outlives_block(instruction);
            let mut common = None;
            for &copy in copies {
                let result = common
                    .unwrap_or_else(|| self.instruction(builder, instruction, copy, copies, known));
                common = Some(result).filter(|_| !is_varying);
                known.insert((instruction, copy), result);
                if is_kept {
                    builder.store(
                        result,
                        self.slot(Slot::Result(instruction), copy),
                        SLOT_ALIGNMENT,
                    );
                }
            }
        }
        for phi in original.successors().flat_map(Block::phis) {
            let (incoming, _) = phi
                .operands()
                .zip(phi.origins())
                .find(|&(_, from)| from == original)
                .expect("the IR is valid");
            for &copy in copies {
                let value =
                    self.value(builder, incoming, self.source(incoming, copy, copies), known);
                builder.store(value, self.slot(Slot::Incoming(phi), copy), SLOT_ALIGNMENT);
            }
        }
    }

    fn instruction(
        &mut self,
        builder: &Builder,
        original: Value,
        copy: usize,
        copies: &[usize],
        known: &mut Known,
    ) -> Value {
        if self.seeds.contains(&original) {
            return original.ty().integer(copy as u64);
        }
        if original.is(LLVMPHI) {
            return builder.load(
                original.ty(),
                self.slot(Slot::Incoming(original), copy),
                SLOT_ALIGNMENT,
            );
        }
        let operands: Vec<_> = (original.operands())
            .map(|operand| self.value(builder, operand, self.source(operand, copy, copies), known))
            .collect();
        let new = match original.is(LLVMAlloca) {
            true => Builder::at_entry(self.kernel).duplicate(original),
            false => builder.duplicate(original),
        };
        operands.into_iter().enumerate().for_each(|(index, value)| new.set_operand(index, value));
        new
    }

    /// Whose `value` a work-item uses: the first's, where all have the same.
    fn source(&self, value: Value, copy: usize, copies: &[usize]) -> usize {
        if self.variance.varying.contains(&value) { copy } else { copies[0] }
    }

    /// Ends a block as `original` ends for one work-item.
    fn leave(
        &mut self,
        builder: &Builder,
        original: Block,
        copy: usize,
        known: &mut Known,
        mut target: impl FnMut(Block) -> Block,
    ) {
        let end = original.terminator();
        let condition = end.operands().next().filter(|operand| operand.is_instruction());
        let condition = condition.map(|condition| self.value(builder, condition, copy, known));
        let new = builder.duplicate(end);
        condition.into_iter().for_each(|condition| new.set_operand(0, condition));
        original
            .successors()
            .enumerate()
            .for_each(|(index, next)| new.set_successor(index, target(next)));
    }

    fn value(
        &mut self,
        builder: &Builder,
        original: Value,
        copy: usize,
        known: &mut Known,
    ) -> Value {
        if !original.is_instruction() {
            return self.variables.get(&(original, copy)).copied().unwrap_or(original);
        }
        let load =
            || builder.load(original.ty(), self.slot(Slot::Result(original), copy), SLOT_ALIGNMENT);
        *known.entry((original, copy)).or_insert_with(load)
    }

    fn slot(&mut self, slot: Slot, copy: usize) -> Value {
        let (Slot::Result(value) | Slot::Incoming(value)) = slot;
        let alignment = self.module.align_of(value.ty());
        let allocate = || Builder::at_entry(self.kernel).alloca(value.ty(), alignment);
        *self.slots.entry((slot, copy)).or_insert_with(allocate)
    }
}

/// No slot outlives the next pass, so what its accesses claim does not matter.
const SLOT_ALIGNMENT: usize = 1;
