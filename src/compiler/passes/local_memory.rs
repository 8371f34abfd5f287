//! Gives `local` variables and arguments their addresses.
//!
//! Arguments lie in the dynamic shared region. So do the variables of a kernel that has more than
//! CUDA's static limit.

use std::collections::HashSet;

use inkwell::module::Module;

use super::call_graph;
use crate::abi::{KernelInfo, LOCAL_ARGUMENT_ALIGNMENT};
use crate::compiler::llvm::{Builder, ModuleExt, Opcode, Value, space};

const DYNAMIC_REGION: &str = "__vg_dynamic_local";
/// Takes an argument's offset and gives its address, until [`address_arguments`] does.
pub const ARGUMENT: &str = "__vg_local_argument";
pub const MAX_STATIC_BYTES: usize = 48 << 10;

/// The widest load and store.
const ARRAY_ALIGNMENT: usize = 16;

fn dynamic_region(module: &Module) -> Value {
    module.variable(DYNAMIC_REGION).unwrap_or_else(|| {
        let region = module.new_variable(DYNAMIC_REGION, module.int(8).array(0), space::LOCAL);
        region.set_alignment(LOCAL_ARGUMENT_ALIGNMENT);
        region
    })
}

/// The address of the `local` argument at `offset`.
pub fn argument(module: &Module, builder: &Builder, offset: Value) -> Value {
    let function = module.declare(ARGUMENT, module.pointer(space::LOCAL).function(&[offset.ty()]));
    function.make_pure();
    builder.call(function, &[offset])
}

/// Replaces the argument whose offset is `parameter` with a variable, which aliases nothing else.
pub fn fix_argument(module: &Module, parameter: Value, size: usize) {
    let contents = module.int(8).array(size).undefined();
    let variable =
        module.define_variable("argument", contents, space::LOCAL, LOCAL_ARGUMENT_ALIGNMENT);
    let calls = module.calls_of(ARGUMENT).into_iter();
    calls.filter(|call| call.operand(0) == parameter).for_each(|call| call.replace(variable));
}

pub fn address_arguments(module: &Module) {
    for call in module.calls_of(ARGUMENT) {
        let (builder, offset) = (Builder::before(call), call.operand(0));
        // The mask changes nothing, and tells the optimiser how aligned the offset is.
        let mask = offset.ty().integer((LOCAL_ARGUMENT_ALIGNMENT as u64).wrapping_neg());
        let offset = builder.binary(Opcode::LLVMAnd, offset, mask);
        let offset = builder.cast(Opcode::LLVMZExt, offset, module.int(64));
        call.replace(builder.advance(dynamic_region(module), module.int(8), offset));
    }
}

/// The `local` variables, with the dynamic region if it is in use.
pub fn variables(module: &Module) -> Vec<Value> {
    let is_local = |value: &Value| value.ty().space() == Some(space::LOCAL) && value.is_used();
    module.variables().into_iter().filter(is_local).collect()
}

/// Whether a module of one kernel stays within CUDA's limit for `local` variables.
pub fn fits_statically(module: &Module) -> bool {
    let room = |variable: Value| module.size_of(variable.content_type()) + variable.alignment() - 1;
    variables(module).into_iter().map(room).sum::<usize>() <= MAX_STATIC_BYTES
}

struct Variable {
    value: Value,
    size: usize,
    /// The functions that can reach it, kernels among them.
    users: HashSet<Value>,
}

pub fn place(module: &Module, kernels: &mut [KernelInfo]) {
    let variables: Vec<_> = (variables(module).into_iter())
        .filter(|value| !value.is_declaration())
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
