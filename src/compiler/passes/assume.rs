//! Writes what launches have shown into a kernel.

use inkwell::module::Module;

use super::{addresses, aliasing, folding, local_memory, places};
use crate::abi::{ArgumentKind, Fact, Facts, Hidden, ID_LIMIT, ImageParameter, KernelInfo};
use crate::compiler::llvm::{Builder, ModuleExt, Opcode, Site, Value};

/// Returns whether the kernel still needs its dynamic shared region.
pub fn run(module: &Module, function: Value, kernel: &KernelInfo, facts: &Facts) -> bool {
    let parameters = function.parameters();
    let (declared, hidden) = parameters.split_at(kernel.arguments.len());
    let has_fixed_locals = locals_fit(kernel, facts);
    for (index, (&parameter, fact)) in declared.iter().zip(&facts.arguments).enumerate() {
        match *fact {
            Fact::Integer(value) => parameter.replace_uses(parameter.ty().integer(value)),
            Fact::LocalBytes(size) if has_fixed_locals => {
                local_memory::fix_argument(module, parameter, size as usize);
            }
            Fact::Format(words) => fix_format(module, parameter, words),
            Fact::Buffer { aligned: true, .. } => {
                function.add_attribute(Site::Parameter(index), "align", Fact::ALIGNMENT as u64);
            }
            _ => {}
        }
    }
    local_memory::address_arguments(module);

    for (&parameter, &(value, _)) in hidden.iter().zip(&kernel.hidden) {
        match constant(value, facts) {
            Some(number) => parameter.replace_uses(parameter.ty().integer(number.into())),
            None if is_size_or_id(value) => narrow(function, parameter),
            None => {}
        }
    }
    places::bound(module, facts);
    folding::survive_zero_divisors(function);
    let is_apart = |index| matches!(facts.arguments[index], Fact::Buffer { apart: true, .. });
    aliasing::separate(function, &aliasing::classes(kernel, is_apart));
    !has_fixed_locals
}

fn fix_format(module: &Module, image: Value, words: [u32; 3]) {
    let is_word = |at: &Value| at.is(Opcode::LLVMLoad) && at.ty() == module.int(32);
    for load in image.users().into_iter().flat_map(Value::users).filter(is_word) {
        let offset = addresses::constant_offset(module, load.operand(0), image);
        let offsets = (ImageParameter::FORMAT_OFFSET as i64..).step_by(4);
        if let Some((_, word)) = offsets.zip(words).find(|(own, _)| offset == Some(*own)) {
            load.replace(load.ty().integer(word.into()));
        }
    }
}

/// Whether all local memory is of known size, and can be static.
fn locals_fit(kernel: &KernelInfo, facts: &Facts) -> bool {
    let sizes = kernel.arguments.iter().zip(&facts.arguments).map(|pair| match pair {
        (_, Fact::LocalBytes(size)) => Some(*size as usize),
        (argument, _) if argument.kind == ArgumentKind::Local => None,
        _ => Some(0),
    });
    // What is left over allows for padding.
    let fits = |size| kernel.static_local_bytes + size < local_memory::MAX_STATIC_BYTES * 7 / 8;
    kernel.dynamic_local_start == 0 && sizes.sum::<Option<usize>>().is_some_and(fits)
}

/// A variant runs as the first grid of its range.
fn constant(value: Hidden, facts: &Facts) -> Option<u32> {
    let local = |axis: u8| facts.local[usize::from(axis)];
    let global = |axis: u8| facts.global[usize::from(axis)];
    match value {
        Hidden::GroupBase(_) => Some(0),
        Hidden::GlobalBase(_) | Hidden::GlobalOffset(_) => facts.offset_is_zero.then_some(0),
        Hidden::GlobalSize(axis) => global(axis),
        Hidden::NumGroups(axis) => Some(global(axis)?.div_ceil(local(axis))),
        Hidden::EnqueuedLocalSize(axis) => Some(local(axis)),
        Hidden::WorkDim | Hidden::PrintfBuffer | Hidden::Texture { .. } => None,
    }
}

fn is_size_or_id(value: Hidden) -> bool {
    !matches!(value, Hidden::PrintfBuffer | Hidden::Texture { .. })
}

/// The mask changes nothing, and lets arithmetic on the parameter take 32 bits.
fn narrow(function: Value, parameter: Value) {
    let mask = parameter.ty().integer(ID_LIMIT as u64 - 1);
    let narrow = Builder::at_entry(function).binary(Opcode::LLVMAnd, parameter, mask);
    parameter.replace_uses(narrow);
    narrow.set_operand(0, parameter);
}
