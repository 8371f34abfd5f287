//! Says which thread is which work-item.
//!
//! The library asks for a work-item's place in its grid by calling undefined functions. Here they
//! become arithmetic on the device's thread and block ids.

use inkwell::module::Module;

use crate::abi::{Facts, ID_LIMIT, Plan};
use crate::compiler::llvm::Opcode::{self, *};
use crate::compiler::llvm::{Builder, ModuleExt, Predicate, Value};

const PREFIX: &str = "__vg_place_";
const AXES: [&str; 3] = ["x", "y", "z"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Item,
    Group,
    LocalId,
    LocalSize,
    /// Which of a thread's merged work-items this is, along an axis of the grid.
    Copy,
}

const NAMES: [(Place, &str); 5] = [
    (Place::Item, "item"),
    (Place::Group, "group"),
    (Place::LocalId, "local_id"),
    (Place::LocalSize, "local_size"),
    (Place::Copy, "copy"),
];

pub fn is_place(function: Value) -> bool {
    function.name().starts_with(PREFIX)
}

/// What a call asks for, and along which axis.
pub fn asked_by(call: Value) -> Option<(Place, usize)> {
    let name = call.callee()?.name();
    let (stem, axis) = name.strip_prefix(PREFIX)?.rsplit_once('_')?;
    let (place, _) = NAMES.iter().find(|(_, known)| *known == stem)?;
    Some((*place, AXES.iter().position(|&known| known == axis)?))
}

fn requests(module: &Module) -> Vec<(Value, Place, usize)> {
    let calls = module.functions().into_iter().filter(|&at| is_place(at)).flat_map(Value::calls);
    calls.filter_map(|call| asked_by(call).map(|(place, axis)| (call, place, axis))).collect()
}

/// Builds arithmetic before one call.
struct Ids<'a, 'c> {
    module: &'a Module<'c>,
    builder: Builder,
}

impl Ids<'_, '_> {
    /// Calls a primitive of the library, or asks for a place.
    fn read(&self, name: &str, axis: usize) -> Value {
        let signature = self.module.int(32).function(&[]);
        let function = self.module.declare(&format!("__vg_{name}_{}", AXES[axis]), signature);
        if !function.is_used() {
            function.make_pure();
        }
        self.builder.call(function, &[])
    }

    fn below(&self, name: &str, axis: usize, bound: u32) -> Value {
        if bound <= 1 {
            return self.number(0);
        }
        let id = self.read(name, axis);
        id.set_bound(bound.into());
        id
    }

    fn number(&self, value: u32) -> Value {
        self.module.int(32).integer(value.into())
    }

    fn apply(&self, opcode: Opcode, left: Value, right: u32) -> Value {
        self.builder.binary(opcode, left, self.number(right))
    }

    /// `outer * size + inner`
    fn nest(&self, outer: Value, size: Value, inner: Value) -> Value {
        let product = self.builder.binary(LLVMMul, outer, size);
        let sum = self.builder.binary(LLVMAdd, product, inner);
        [product, sum].into_iter().for_each(|value| value.set_never_overflows(true));
        sum
    }

    fn wide(&self, value: Value) -> Value {
        self.builder.cast(LLVMZExt, value, self.module.int(64))
    }
}

/// A thread for each work-item, in any grid.
pub fn assign_directly(module: &Module) {
    for (call, place, axis) in requests(module) {
        let ids = Ids { module, builder: Builder::before(call) };
        let wide = |name| ids.wide(ids.read(name, axis));
        call.replace(match place {
            Place::Item => ids.nest(wide("block_id"), wide("block_size"), wide("local_id")),
            Place::Group => ids.read("block_id", axis),
            Place::LocalId => ids.read("local_id", axis),
            Place::LocalSize => ids.read("block_size", axis),
            Place::Copy => ids.number(0),
        });
    }
}

/// Tells the optimiser what `facts` imply for each place.
pub fn bound(module: &Module, facts: &Facts) {
    for (call, place, axis) in requests(module) {
        let (local, global) =
            (facts.local[axis], facts.global[axis].unwrap_or(ID_LIMIT as u32 - 1));
        let bound = match place {
            Place::Item => global,
            Place::Group => global.div_ceil(local),
            Place::LocalId | Place::Copy => local,
            Place::LocalSize => {
                call.replace(call.ty().integer(local.into()));
                continue;
            }
        };
        if bound == 1 { call.replace(call.ty().zero()) } else { call.set_bound(bound.into()) }
    }
}

fn most_blocks(facts: &Facts, plan: &Plan, axis: usize) -> u32 {
    plan.blocks(axis, facts.global[axis].unwrap_or(ID_LIMIT as u32 - 1), facts.local[axis])
}

/// Ends the threads of a [trimmed](Plan::trimmed) plan that have no work-items.
pub fn trim(module: &Module, kernel: Value, facts: &Facts, plan: &Plan) {
    for (axis, global) in facts.global.into_iter().enumerate() {
        let covered = global.map_or(0, |global| plan.covered(axis, global, facts.local[axis]));
        if covered.is_multiple_of(plan.tile(axis)) {
            continue;
        }
        let (body, entry, end) = (kernel.blocks()[0], kernel.append_block(), kernel.append_block());
        entry.move_before(body);
        Builder::at_end(end).return_void();
        let (ids, along) = (Ids { module, builder: Builder::at_end(entry) }, plan.axis(axis));
        for variable in body.instructions().into_iter().filter(|at| at.is(LLVMAlloca)) {
            variable.replace(ids.builder.duplicate(variable));
        }
        let block = ids.below("block_id", along, most_blocks(facts, plan, axis));
        let thread = ids.nest(
            block,
            ids.number(plan.block[along]),
            ids.below("local_id", along, plan.block[along]),
        );
        let has_work = ids.builder.compare(
            Predicate::LLVMIntULT,
            thread,
            ids.number(covered / plan.merged[along]),
        );
        ids.builder.branch(has_work, body, end);
    }
}

/// Lays work-items on threads as `plan` says. Only requests for [`Place::Copy`] remain.
pub fn assign(module: &Module, facts: &Facts, plan: &Plan) {
    for (call, place, axis) in requests(module) {
        let ids = Ids { module, builder: Builder::before(call) };
        let (local, along) = (facts.local[axis], plan.axis(axis));
        let (threads, copies) = (plan.block[along], plan.merged[along]);
        let block = ids.below("block_id", along, most_blocks(facts, plan, axis));
        let thread = ids.below("local_id", along, threads);
        let copy = ids.below("place_copy", along, copies);

        let nest = |outer, size, inner| ids.nest(outer, ids.number(size), inner);
        let is_adjacent = plan.adjacent && copies > 1;
        let group = (threads == local && !is_adjacent).then(|| nest(block, copies, copy));
        let item = match is_adjacent {
            true => nest(nest(block, threads, thread), copies, copy),
            false => nest(nest(block, copies, copy), threads, thread),
        };
        call.replace(match (place, group) {
            (Place::Item, _) => ids.wide(item),
            (Place::Group, Some(group)) => group,
            (Place::Group, None) => ids.apply(LLVMUDiv, item, local),
            (Place::LocalId, Some(_)) => thread,
            (Place::LocalId, None) => ids.apply(LLVMURem, item, local),
            (Place::LocalSize, _) => ids.number(local),
            (Place::Copy, _) => copy,
        });
    }
    for (axis, threads) in AXES.into_iter().zip(plan.block) {
        let calls = module.calls_of(&format!("llvm.nvvm.read.ptx.sreg.ntid.{axis}"));
        calls.into_iter().for_each(|call| call.replace(call.ty().integer(threads.into())));
    }
}
