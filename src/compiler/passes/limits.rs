//! Refuses programs that no device could run, before the optimiser spends time on them.

use inkwell::module::Module;

use super::linkage::source_name;
use crate::compiler::llvm::{ModuleExt, space};

/// CUDA's limit for one thread.
const MAX_PRIVATE_BYTES: usize = 512 << 10;
/// Above what any GPU has; the launch checks the device's own limit.
const MAX_LOCAL_BYTES: usize = 1 << 20;
const MAX_PROGRAM_SCOPE_BYTES: usize = 256 << 20;

pub fn check(module: &Module) -> Result<(), String> {
    let excess = |what: String, size: usize, limit: usize| match size > limit {
        true => Err(format!("{what} takes {size} bytes, and the limit is {limit}")),
        false => Ok(()),
    };
    for variable in module.variables().into_iter().filter(|variable| !variable.is_declaration()) {
        let (kind, limit) = match variable.ty().space() {
            Some(space::LOCAL) => ("local", MAX_LOCAL_BYTES),
            _ => ("program-scope", MAX_PROGRAM_SCOPE_BYTES),
        };
        let what = format!("the {kind} variable '{}'", source_name(variable));
        excess(what, module.size_of(variable.content_type()), limit)?;
    }
    for function in module.definitions() {
        let types = function.instructions().into_iter().filter_map(|at| at.allocated_type());
        let largest = types.map(|ty| module.size_of(ty)).max().unwrap_or(0);
        excess(
            format!("a private variable of '{}'", source_name(function)),
            largest,
            MAX_PRIVATE_BYTES,
        )?;
    }
    Ok(())
}
