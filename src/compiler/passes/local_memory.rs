//! Measures each kernel's `local` variables, and moves those of a kernel that has more than CUDA's
//! static limit to the start of the dynamic shared region.

use std::collections::HashSet;

use inkwell::module::Module;

use super::call_graph;
use crate::abi::{KernelInfo, LOCAL_ARGUMENT_ALIGNMENT};
use crate::compiler::llvm::{ModuleExt, Value, space};

const DYNAMIC_REGION: &str = "__vg_dynamic_local";
const MAX_STATIC_BYTES: usize = 48 << 10;

/// The widest load and store.
const ARRAY_ALIGNMENT: usize = 16;

pub fn dynamic_region(module: &Module) -> Value {
    module.variable(DYNAMIC_REGION).unwrap_or_else(|| {
        let region = module.new_variable(DYNAMIC_REGION, module.int(8).array(0), space::LOCAL);
        region.set_alignment(LOCAL_ARGUMENT_ALIGNMENT);
        region
    })
}

struct Variable {
    value: Value,
    size: usize,
    /// The functions that can reach it, kernels among them.
    users: HashSet<Value>,
}

pub fn place(module: &Module, kernels: &mut [KernelInfo]) {
    let variables: Vec<_> = (module.variables().into_iter())
        .filter(|value| value.ty().space() == Some(space::LOCAL) && !value.is_declaration())
        .map(|value| {
            let size = module.size_of(value.content_type());
            let least = if size >= ARRAY_ALIGNMENT { ARRAY_ALIGNMENT } else { 1 };
            value.set_alignment(
                value.alignment().max(module.align_of(value.content_type())).max(least),
            );
            let holders = call_graph::instructions_using(value).into_iter().map(Value::function);
            Variable { value, size, users: call_graph::with_callers(holders) }
        })
        .collect();

    let mut kernels: Vec<_> = kernels
        .iter_mut()
        .filter_map(|info| Some((module.function(&info.symbol)?, info)))
        .collect();
    let mut too_large = HashSet::new();
    for (function, info) in &mut kernels {
        let own = || variables.iter().filter(|variable| variable.users.contains(function));
        info.static_local_bytes = own().map(|variable| variable.size).sum();
        let padding: usize = own().map(|variable| variable.value.alignment() - 1).sum();
        if info.static_local_bytes + padding > MAX_STATIC_BYTES {
            too_large.insert(*function);
        }
    }

    // Kernels that share a variable, because one calls the other, all find it at one offset.
    for variable in variables.iter().filter(|variable| !variable.users.is_disjoint(&too_large)) {
        let sharing: Vec<_> =
            kernels.iter_mut().filter(|(function, _)| variable.users.contains(function)).collect();
        let end = sharing.iter().map(|(_, info)| info.dynamic_local_start).max().unwrap_or(0);
        let offset = end.next_multiple_of(variable.value.alignment());
        for (_, info) in sharing {
            info.dynamic_local_start = offset + variable.size;
        }
        variable.value.replace(dynamic_region(module).constant_offset(offset));
    }
}
