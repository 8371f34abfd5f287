//! Shares a large program's kernels out among modules, which are optimised and assembled in parallel.

use std::cmp::Reverse;

use inkwell::module::Module;

use super::call_graph;
use crate::abi::KernelInfo;
use crate::compiler::llvm::{Linkage, ModuleExt};
use crate::process;

/// A module has fixed costs, which this many instructions repay.
const INSTRUCTIONS_PER_MODULE: usize = 400;

/// Gives each kernel its module, and returns how many there are.
pub fn assign(module: &Module, kernels: &mut [KernelInfo]) -> usize {
    let size = |kernel: &KernelInfo| {
        module.function(&kernel.symbol).map_or(0, |at| call_graph::reached_instructions(at).len())
    };
    let mut kernels: Vec<_> = kernels.iter_mut().map(|kernel| (size(kernel), kernel)).collect();
    let total: usize = kernels.iter().map(|(size, _)| size).sum();
    let count =
        (total / INSTRUCTIONS_PER_MODULE).min(kernels.len()).min(process::cores()).clamp(1, 16);
    kernels.sort_by_key(|(size, _)| Reverse(*size));
    let mut loads = vec![0; count];
    for (size, kernel) in kernels {
        kernel.module = (0..count).min_by_key(|&index| loads[index]).unwrap_or(0);
        loads[kernel.module] += size;
    }
    count
}

/// Leaves all other kernels unused.
pub fn keep(module: &Module, kernels: &[KernelInfo]) {
    for function in module.kernels() {
        let name = function.name();
        if !kernels.iter().any(|kernel| kernel.symbol == name) {
            function.set_linkage(Linkage::LLVMInternalLinkage);
        }
    }
}

/// Keeps the names of a module's own functions and variables apart from the other modules', so
/// that the listing of them all is valid PTX.
pub fn mark_names(module: &Module, index: usize) {
    let values = module.functions().into_iter().chain(module.variables());
    for value in values.filter(|value| index > 0 && value.linkage() != Linkage::LLVMExternalLinkage)
    {
        value.set_name(&format!("{}${index}", value.name()));
    }
}
