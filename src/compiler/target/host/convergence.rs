//! Numbers the places that ask which lanes are active.
//!
//! The back end runs the lanes at the lowest number first. Numbers follow the order of the source,
//! so lanes that took a branch catch up with those that skipped it. A loop's back edge is a place
//! too, which keeps lanes from starting the next iteration without the others.

use std::collections::HashMap;

use inkwell::builder::BuilderError;
use inkwell::module::{Linkage, Module};
use inkwell::values::Operand;

use super::{callee, force_inline};
use crate::abi::host::CONVERGE;

/// Says whether the module has such places. If so, it is marked to be inlined in full, since a
/// function's place depends on where it is called.
pub fn prepare(module: &Module) -> bool {
    let converges = module.get_function(CONVERGE).is_some();
    if converges {
        module
            .get_functions()
            .filter(|f| f.get_linkage() == Linkage::Private)
            .for_each(force_inline);
    }
    converges
}

pub fn number_places(module: &Module) -> Result<(), BuilderError> {
    let Some(converge) = module.get_function(CONVERGE) else { return Ok(()) };
    let context = module.get_context();
    let builder = context.create_builder();
    let number = |place| context.i32_type().const_int(place, false);
    let mut place = 0;
    for function in module.get_functions() {
        let mut place_at_start = HashMap::new();
        for block in function.get_basic_block_iter() {
            place_at_start.insert(block, place);
            for call in block.get_instructions().filter(|&call| callee(call) == Some(converge)) {
                call.set_operand(0, number(place));
                place += 1;
            }
            let Some(branch) = block.get_terminator() else { continue };
            let repeats_a_place = |operand| match operand {
                Some(Operand::Block(to)) => place_at_start.get(&to).is_some_and(|&at| at < place),
                _ => false,
            };
            if branch.get_operands().any(repeats_a_place) {
                builder.position_before(&branch);
                builder.build_call(converge, &[number(place).into()], "")?;
                place += 1;
            }
        }
    }
    Ok(())
}
