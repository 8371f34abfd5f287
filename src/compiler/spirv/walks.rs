//! Turns a pointer that walks through local memory back into a start and a counter.
//!
//! An optimising producer makes such pointers out of indices. LLVM cannot tell how they are aligned,
//! so it would not merge neighbouring loads as it does for the same loop from source.

use inkwell::module::Module;

use crate::compiler::llvm::{Builder, ModuleExt, Opcode, Value, space};

pub fn count(module: &Module) {
    for pointer in module.instructions() {
        if pointer.is(Opcode::LLVMPHI) && pointer.ty().space() == Some(space::LOCAL) {
            replace(module, pointer);
        }
    }
}

fn replace(module: &Module, pointer: Value) -> Option<()> {
    let edges: Vec<_> = pointer.operands().zip(pointer.origins()).collect();
    let is_step = |next: Value| {
        next.is(Opcode::LLVMGetElementPtr)
            && next.operands().count() == 2
            && next.operand(0) == pointer
    };
    let [(start, entry), (next, latch)] = match edges[..] {
        [first, second] if is_step(second.0) && !is_step(first.0) => [first, second],
        [first, second] if is_step(first.0) && !is_step(second.0) => [second, first],
        _ => return None,
    };
    // The latch lies behind the loop's header, so `start` is defined on every way into the loop.
    let steps = next.operand(1).as_integer().filter(|&steps| steps < 128)?;
    let (counter_type, element) = (module.int(32), next.step().0);
    let counter = Builder::before(pointer).phi(counter_type);
    let advanced =
        Builder::before(next).binary(Opcode::LLVMAdd, counter, counter_type.integer(steps));
    counter.add_edge(counter_type.zero(), entry);
    counter.add_edge(advanced, latch);

    let body = pointer.block().instructions().into_iter().find(|at| !at.is(Opcode::LLVMPHI))?;
    let builder = Builder::before(body);
    let index = builder.cast(Opcode::LLVMZExt, counter, module.int(64));
    pointer.replace(builder.advance(start, element, index));
    Some(())
}
