//! Tells the optimiser which buffers cannot overlap.
//!
//! LLVM's `noalias` on a parameter also promises that no barrier or fence affects the buffer, which
//! is false when work-items talk through it. Alias scopes on loads and stores promise no such thing.

use std::collections::{BTreeSet, HashMap, HashSet};

use inkwell::module::Module;

use super::call_graph;
use crate::abi::{ArgumentKind, KernelInfo};
use crate::compiler::llvm::{Opcode, Site, Value, space};

/// Takes `noalias` from the parameters of functions that may exchange data with other work-items.
pub fn weaken_restrict(module: &Module) {
    for function in call_graph::reaching(module, communicates) {
        for index in 0..function.parameters().len() {
            function.remove_attribute(Site::Parameter(index), "noalias");
        }
    }
}

fn communicates(instruction: Value) -> bool {
    let waits = |callee: Value| {
        let outside = callee.is_function() && callee.is_declaration();
        outside
            && (callee.has_attribute(Site::Function, "convergent")
                || callee.name().contains("membar"))
    };
    instruction.is(Opcode::LLVMFence)
        || instruction.address().is_some() && !instruction.is_plain_access()
        || instruction.assembly().is_some()
        || instruction.callee().is_some_and(waits)
}

/// A number for each argument that is a buffer. Buffers with different numbers do not overlap.
pub type Classes = Vec<Option<usize>>;

/// A buffer is apart from all the others if the source says `restrict`, or if `seen_apart` says so.
pub fn classes(kernel: &KernelInfo, seen_apart: impl Fn(usize) -> bool) -> Classes {
    let classes =
        kernel.arguments.iter().enumerate().map(|(index, argument)| match argument.kind {
            ArgumentKind::Global if argument.is_restrict || seen_apart(index) => Some(index + 1),
            ArgumentKind::Global => Some(0),
            _ => None,
        });
    classes.collect()
}

/// Marks the accesses of `kernel` with the classes of their buffers. Loads from a class that the
/// kernel never writes can go through the GPU's read-only path.
pub fn separate(kernel: Value, classes: &Classes) {
    let parameters = kernel.parameters().into_iter().zip(classes);
    let class_of: HashMap<_, _> =
        parameters.filter_map(|(value, &class)| Some((value, class?))).collect();
    let all: BTreeSet<_> = class_of.values().copied().collect();
    let domain = kernel.node(&[kernel.string(&kernel.name())]);
    let scope = |class: &usize| kernel.node(&[kernel.string(&format!("buffers {class}")), domain]);

    let mut written: BTreeSet<_> = class_of
        .iter()
        .filter(|(buffer, _)| !is_only_read(**buffer))
        .map(|(_, &class)| class)
        .collect();
    // A pointer that comes from memory or from a number may lead to any buffer.
    let is_stray_source = |at: &Value| {
        (at.is(Opcode::LLVMLoad) || at.is(Opcode::LLVMIntToPtr))
            && matches!(at.ty().space(), Some(space::GLOBAL | space::GENERIC))
    };
    let reads_pointers = call_graph::reached_instructions(kernel).iter().any(is_stray_source);
    let mut loads = Vec::new();
    for access in kernel.instructions() {
        let Some(address) = access.address() else {
            let is_stray =
                |value: &Value| value.ty().space().is_some() && origins(*value).is_none();
            let is_opaque = |callee: Value| !callee.is_function() || !callee.is_declaration();
            let may_write =
                |callee| is_opaque(callee) || access.call_arguments().iter().any(is_stray);
            if reads_pointers && access.callee().is_some_and(may_write) {
                written.extend(&all);
            }
            continue;
        };
        let Some(origins) = origins(address) else {
            if !access.is(Opcode::LLVMLoad) || !access.is_plain_access() {
                written.extend(&all);
            }
            continue;
        };
        let own: Option<BTreeSet<_>> =
            origins.iter().map(|origin| class_of.get(origin).copied()).collect();
        let Some(own) = own.filter(|own| !own.is_empty() && access.is_plain_access()) else {
            continue;
        };
        if all.len() > 1 {
            access.set_metadata("alias.scope", &own.iter().map(scope).collect::<Vec<_>>());
            access.set_metadata("noalias", &all.difference(&own).map(scope).collect::<Vec<_>>());
        }
        if access.is(Opcode::LLVMLoad) {
            loads.push((access, own));
        }
    }
    for (load, _) in loads.into_iter().filter(|(_, own)| own.is_disjoint(&written)) {
        load.set_metadata("invariant.load", &[]);
    }
}

/// The pointers that `pointer` is computed from directly, if it only moves or chooses them.
pub fn sources(pointer: Value) -> Option<Vec<Value>> {
    match pointer.opcode()? {
        Opcode::LLVMGetElementPtr | Opcode::LLVMAddrSpaceCast | Opcode::LLVMFreeze => {
            Some(vec![pointer.operand(0)])
        }
        Opcode::LLVMSelect => Some(vec![pointer.operand(1), pointer.operand(2)]),
        Opcode::LLVMPHI => Some(pointer.operands().collect()),
        _ => None,
    }
}

/// The parameters and variables that `address` may point into, or `None` if it could be any buffer.
pub fn origins(address: Value) -> Option<Vec<Value>> {
    let (mut pending, mut seen, mut origins) = (vec![address], HashSet::new(), Vec::new());
    while let Some(pointer) = pending.pop() {
        if !seen.insert(pointer) {
            continue;
        }
        let is_object =
            pointer.is_argument() || pointer.is_variable() || pointer.allocated_type().is_some();
        match sources(pointer) {
            Some(sources) => pending.extend(sources),
            None if is_object || pointer.ty().space() == Some(space::LOCAL) => {
                origins.push(pointer)
            }
            None => return None,
        }
    }
    Some(origins)
}

/// Whether all that is ever done with `buffer` is to read it.
pub fn is_only_read(buffer: Value) -> bool {
    let (mut pending, mut seen) = (vec![buffer], HashSet::new());
    while let Some(pointer) = pending.pop() {
        for user in
            pointer.users().into_iter().filter(|&user| sources(user).is_none() || seen.insert(user))
        {
            let copies_from = |callee: Value| {
                callee.name().starts_with("llvm.memcpy.") && user.operand(0) != pointer
            };
            let reads = user.is(Opcode::LLVMLoad) && user.is_plain_access()
                || user.is(Opcode::LLVMICmp)
                || user.callee().is_some_and(copies_from);
            match sources(user) {
                Some(_) => pending.push(user),
                None if reads => {}
                None => return false,
            }
        }
    }
    true
}
