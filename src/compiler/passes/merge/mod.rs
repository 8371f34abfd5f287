//! Lets one thread run several work-items, instruction by instruction side by side.
//!
//! Their loads are then in flight together, and what they have in common is done once. At a branch
//! that they may take differently, the thread checks whether they agree. If they do not, it runs
//! each alone as far as the join.

mod emit;
mod variance;

use inkwell::module::Module;

use self::variance::Variance;
use super::cooperation::{self, Cooperation};
use super::places::{self, Place};
use super::{call_graph, local_memory};
use crate::compiler::llvm::{ModuleExt, Opcode, Value};

/// The size that merging may give a kernel.
const MAX_INSTRUCTIONS: usize = 12_000;
/// The same for branches on which work-items may disagree, which are slow to compile and to run.
const MAX_FORKS: usize = 64;
/// Private arrays beyond this stay in memory, which merging would only multiply.
const MAX_PRIVATE_BYTES: usize = 256;

/// Whether the kernel's shape allows merging at all.
pub fn is_possible(module: &Module, kernel: Value) -> bool {
    let own = kernel.instructions();
    let private = own.iter().filter_map(|at| at.allocated_type()).map(|ty| module.size_of(ty));
    // A call is made once if its operands are the same for all, so it must depend on nothing else.
    let is_simple = |at: &Value| {
        cooperation::of_instruction(*at) == Cooperation::None
            && places::asked_by(*at).is_none()
            && !at.is(Opcode::LLVMAtomicRMW)
    };
    cooperation::of(kernel) < Cooperation::Unknown
        && private.sum::<usize>() <= MAX_PRIVATE_BYTES
        && call_graph::reached_instructions(kernel)[own.len()..].iter().all(is_simple)
        && !local_memory::variables(module).into_iter().any(Value::is_declaration)
}

/// Merges `copies` work-items along one axis of the grid. The kernel returns in one place, and
/// afterwards keeps its values in memory. `None` means that it cannot be done.
pub fn run(module: &Module, kernel: Value, axis: usize, copies: usize) -> Option<()> {
    let is_seed = |at: &Value| places::asked_by(*at) == Some((Place::Copy, axis));
    let seeds: Vec<_> = kernel.instructions().into_iter().filter(is_seed).collect();
    let variance = Variance::of(module, kernel, seeds.clone())?;
    let forked = variance.forks.values().flat_map(|fork| &fork.blocks);
    let size =
        kernel.instructions().len() + forked.map(|at| at.instructions().len()).sum::<usize>();
    (size * copies <= MAX_INSTRUCTIONS && variance.forks.len() * copies <= MAX_FORKS)
        .then(|| emit::run(module, kernel, &variance, &seeds, copies))
}
