//! `constant` memory is read-only global memory: CUDA's constant bank cannot reach a buffer.

use inkwell::module::Module;

use super::aliasing;
use crate::compiler::llvm::{ModuleExt, Opcode, space};

pub fn make_global(module: &Module) {
    for load in module.instructions() {
        let reads_constant = load.is(Opcode::LLVMLoad)
            && load.is_plain_access()
            && load.operand(0).ty().space() == Some(space::CONSTANT);
        if reads_constant {
            load.set_metadata("invariant.load", &[]);
        }
    }
    for variable in module.variables() {
        if variable.ty().space() == Some(space::CONSTANT) {
            variable.set_read_only();
        }
    }
    module.merge_address_space(space::CONSTANT, space::GLOBAL);
}

/// Marks the program-scope variables that nothing writes, such as libdevice's tables.
pub fn find_tables(module: &Module) {
    for variable in module.variables() {
        let is_global = variable.ty().space() == Some(space::GLOBAL) && !variable.is_declaration();
        if is_global && aliasing::is_only_read(variable) {
            variable.set_read_only();
        }
    }
}
