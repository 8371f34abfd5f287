//! Decides what to inline beyond the optimiser's own choice, and rules out recursion.

use std::collections::{HashMap, HashSet};

use inkwell::module::Module;

use super::linkage::{KERNEL_BODY, source_name};
use super::{call_graph, parameters};
use crate::compiler::llvm::{ModuleExt, Site, Value};

/// The size that forced inlining may give one kernel.
const MAX_INSTRUCTIONS: u64 = 20_000_000;

/// A kernel that comes to no more than this has all its calls inlined.
const MAX_FLAT_INSTRUCTIONS: u64 = 50_000;

/// Marks the functions that only make sense inside a kernel.
pub fn mark(module: &Module) -> Result<(), String> {
    let forced = call_graph::reaching(module, |instruction| {
        instruction.callee().is_some_and(parameters::reads_a_parameter)
            || needs_constant(instruction)
    });
    for function in module.definitions() {
        if function.is_kernel() {
            function.remove_attribute(Site::Function, "optnone");
        } else if forced.contains(&function) || function.name().starts_with(KERNEL_BODY) {
            for site in function.calls().into_iter().chain([function]) {
                site.remove_attribute(Site::Function, "optnone");
                site.remove_attribute(Site::Function, "noinline");
            }
            function.add_attribute(Site::Function, "alwaysinline", 0);
        }
    }

    let mut sizes = Sizes::new(|callee| callee.has_attribute(Site::Function, "alwaysinline"));
    for kernel in module.kernels() {
        if sizes.after_inlining(kernel)? > MAX_INSTRUCTIONS {
            let name = source_name(kernel);
            return Err(format!("kernel '{name}' inlines to over {MAX_INSTRUCTIONS} instructions"));
        }
    }
    Ok(())
}

/// Marks the calls that kernels make directly, and returns whether there are any. A call on a GPU
/// costs registers, and keeps each array that it is passed in memory.
pub fn mark_calls_of_kernels(module: &Module) -> Result<bool, String> {
    let may_inline = |callee: Value| {
        callee.is_function()
            && !callee.is_declaration()
            && !callee.has_attribute(Site::Function, "noinline")
    };
    let (mut sizes, mut has_marked) = (Sizes::new(may_inline), false);
    for kernel in module.kernels() {
        if sizes.after_inlining(kernel)? <= MAX_FLAT_INSTRUCTIONS {
            for call in
                kernel.instructions().into_iter().filter(|at| at.callee().is_some_and(may_inline))
            {
                call.add_attribute(Site::Function, "alwaysinline", 0);
                has_marked = true;
            }
        }
    }
    Ok(has_marked)
}

/// Inline assembly with an immediate operand, which may be a parameter of its function.
fn needs_constant(instruction: Value) -> bool {
    let constraints = instruction.assembly().map(|(_, constraints)| constraints);
    constraints.is_some_and(|all| all.split(',').any(|one| one == "i" || one == "n"))
}

struct Sizes {
    is_inlined: fn(Value) -> bool,
    known: HashMap<Value, u64>,
    started: HashSet<Value>,
}

impl Sizes {
    fn new(is_inlined: fn(Value) -> bool) -> Self {
        Self { is_inlined, known: HashMap::new(), started: HashSet::new() }
    }

    fn after_inlining(&mut self, function: Value) -> Result<u64, String> {
        if let Some(&size) = self.known.get(&function) {
            return Ok(size);
        }
        if !self.started.insert(function) {
            let name = source_name(function);
            return Err(format!("'{name}' is recursive, which OpenCL does not allow"));
        }
        let mut size = function.instructions().len() as u64;
        for callee in call_graph::callees(function) {
            let added = self.after_inlining(callee)?;
            if (self.is_inlined)(callee) {
                size = size.saturating_add(added);
            }
        }
        self.known.insert(function, size);
        Ok(size)
    }
}
