//! Asks for more unrolling than the optimiser, which is tuned for CPUs, would do by itself.

use std::collections::{HashMap, HashSet};

use inkwell::module::Module;

use super::cooperation::{self, Cooperation};
use super::flow::{self, Flow, Loop};
use super::{aliasing, folding};
use crate::compiler::llvm::{ModuleExt, Opcode, Value, space};

/// The size that unrolling may give a loop.
const MAX_INSTRUCTIONS: usize = 1024;

/// The same, for a loop whose unrolling lets a private array live in registers.
const MAX_INSTRUCTIONS_FOR_ARRAYS: usize = 16_000;
/// A loop over local memory that is this short gets that size too: its addresses become constants.
const MAX_TILE_TRIPS: u32 = 33;
/// A larger array would not fit in registers anyway.
const MAX_ARRAY_BYTES: usize = 1024;
/// The size that a pragma with a count may give a loop. LLVM would follow it to any size.
const MAX_INSTRUCTIONS_ON_DEMAND: usize = 100_000;

/// Unrolls in full the counted loops that are small, or that step through a private array or a tile.
/// It drops the pragmas that ask for too much.
pub fn request_full(module: &Module) {
    for function in module.definitions() {
        let mut loops = Flow::of(function).loops();
        if loops.is_empty() {
            continue;
        }
        loops.sort_by_key(|own| own.blocks.len());
        let headers: Vec<_> = loops.iter().map(|own| own.header).collect();
        let unknowable = folding::unknowable(function);
        let mut sizes: HashMap<_, _> = function
            .blocks()
            .into_iter()
            .map(|block| (block, block.instructions().len()))
            .collect();
        for (own, trips) in loops.iter().zip(function.trip_counts(&headers)) {
            let branch = own.latch.terminator();
            let body: usize = own.blocks.iter().map(|block| sizes[block]).sum();
            let size = |copies: u32| body.saturating_mul(copies as usize);
            let repays = || {
                let is_tile = trips <= MAX_TILE_TRIPS && works_on_tile(own);
                size(trips) <= MAX_INSTRUCTIONS
                    || is_tile
                    || steps_through_array(module, own, &unknowable)
            };
            let is_open = trips > 0
                && size(trips) <= MAX_INSTRUCTIONS_FOR_ARRAYS
                && !limits_unrolling(branch);
            let copies = match demanded_copies(branch, trips) {
                Some(copies) if size(copies) <= MAX_INSTRUCTIONS_ON_DEMAND => copies,
                Some(_) => {
                    branch.remove_metadata("llvm.loop");
                    1
                }
                None if is_open && repays() => {
                    branch.add_loop_property(&[branch.string("llvm.loop.unroll.full")]);
                    trips
                }
                None => 1,
            };
            own.blocks
                .iter()
                .for_each(|block| *sizes.entry(*block).or_default() *= copies.max(1) as usize);
        }
    }
}

/// How many copies of its body a loop's pragma insists on. `trips` is 0 if it is unknown.
fn demanded_copies(branch: Value, trips: u32) -> Option<u32> {
    properties(branch).find_map(|(name, property)| match name.as_str() {
        "llvm.loop.unroll.full" => Some(trips),
        "llvm.loop.unroll.count" => {
            let count = property.operands().nth(1)?.as_integer()? as u32;
            Some(if trips == 0 { count } else { count.min(trips) })
        }
        _ => None,
    })
}

fn works_on_tile(own: &Loop) -> bool {
    let body: Vec<_> = own.blocks.iter().flat_map(|block| block.instructions()).collect();
    let touches = |space| {
        body.iter()
            .any(|at| at.address().is_some_and(|address| address.ty().space() == Some(space)))
    };
    let most = body.iter().map(|&at| cooperation::of_instruction(at)).max();
    touches(space::LOCAL) && !touches(space::GLOBAL) && most == Some(Cooperation::Memory)
}

fn steps_through_array(module: &Module, own: &Loop, unknowable: &HashSet<Value>) -> bool {
    let is_counted =
        |value: &Value| !unknowable.contains(value) && own.blocks.contains(&value.block());
    let counters = own.header.phis().filter(is_counted).collect();
    let is_small = |origin: &Value| {
        origin.allocated_type().is_some_and(|ty| module.size_of(ty) <= MAX_ARRAY_BYTES)
    };
    let is_in_array = |value: Value| {
        value.is(Opcode::LLVMGetElementPtr)
            && aliasing::origins(value).is_some_and(|all| all.iter().any(is_small))
    };
    flow::dependents(counters, |_, user| is_counted(&user)).into_iter().any(is_in_array)
}

/// The branch that closes each inner loop that can be unrolled, and the loop's size.
pub fn candidates(kernel: Value) -> Vec<(Value, usize)> {
    let loops = Flow::of(kernel).loops();
    // A loop that must stay rolled, such as a slow path of libdevice, is just part of its parent.
    let is_open = |own: &&Loop| !limits_unrolling(own.latch.terminator());
    let is_inner = |own: &&Loop| {
        loops.iter().filter(is_open).filter(|other| own.blocks.contains(&other.latch)).count() == 1
    };
    let waits = |at: &Value| cooperation::of_instruction(*at) >= Cooperation::Barriers;
    let measure = |own: &Loop| {
        let body: Vec<_> = own.blocks.iter().flat_map(|block| block.instructions()).collect();
        let branch = own.latch.terminator();
        let fits = body.len() * 4 <= MAX_INSTRUCTIONS;
        (fits && !body.iter().any(waits)).then_some((branch, body.len()))
    };
    loops.iter().filter(is_open).filter(is_inner).filter_map(measure).collect()
}

/// Unrolls the [`candidates`], so that more of their work overlaps. `most` is a power of two.
pub fn request(module: &Module, kernel: Value, most: u32) {
    for (branch, size) in candidates(kernel) {
        let count = most.min(1 << (MAX_INSTRUCTIONS / size).ilog2());
        let count = module.int(32).integer(count.into());
        branch.add_loop_property(&[branch.string("llvm.loop.unroll.count"), count]);
    }
}

/// Whether the source, or an earlier request, has said how far to unroll this loop.
fn limits_unrolling(branch: Value) -> bool {
    properties(branch)
        .any(|(name, _)| name.starts_with("llvm.loop.unroll.") && name != "llvm.loop.unroll.enable")
}

/// The properties of the loop that `branch` closes, each with its name.
fn properties(branch: Value) -> impl Iterator<Item = (String, Value)> {
    let all = branch.metadata("llvm.loop").unwrap_or_default().into_iter().skip(1);
    all.filter_map(|property| Some((property.operands().next()?.as_text()?, property)))
}
