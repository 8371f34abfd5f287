//! Unrolls the inner loops that read global memory, so that more of their loads are in flight.

use inkwell::module::Module;

use super::cooperation::{self, Cooperation};
use super::flow::{Flow, Loop};
use crate::compiler::llvm::{ModuleExt, Opcode, Value, space};

/// The size that unrolling may give a loop.
const MAX_INSTRUCTIONS: usize = 1024;

/// The branch that closes each loop worth unrolling, and the loop's size.
pub fn candidates(kernel: Value) -> Vec<(Value, usize)> {
    let loops = Flow::of(kernel).loops();
    let is_inner =
        |own: &&Loop| loops.iter().filter(|other| own.blocks.contains(&other.latch)).count() == 1;
    let reads =
        |at: &Value| at.is(Opcode::LLVMLoad) && at.operand(0).ty().space() == Some(space::GLOBAL);
    let waits = |at: &Value| cooperation::of_instruction(*at) >= Cooperation::Barriers;
    let measure = |own: &Loop| {
        let body: Vec<_> = own.blocks.iter().flat_map(|block| block.instructions()).collect();
        let branch = own.latch.terminator();
        let fits = body.len() * 4 <= MAX_INSTRUCTIONS && !has_pragma(branch);
        (fits && body.iter().any(reads) && !body.iter().any(waits)).then_some((branch, body.len()))
    };
    loops.iter().filter(is_inner).filter_map(measure).collect()
}

/// `most` is a power of two.
pub fn request(module: &Module, kernel: Value, most: u32) {
    for (branch, size) in candidates(kernel) {
        let count = most.min(1 << (MAX_INSTRUCTIONS / size).ilog2());
        let count = module.int(32).integer(count.into());
        branch.add_loop_property(&[branch.string("llvm.loop.unroll.count"), count]);
    }
}

fn has_pragma(branch: Value) -> bool {
    let properties = branch.metadata("llvm.loop").unwrap_or_default().into_iter().skip(1);
    let mut names = properties.filter_map(|property| property.operands().next()?.as_text());
    names.any(|name| name.starts_with("llvm.loop.unroll."))
}
