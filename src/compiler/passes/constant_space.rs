//! `constant` memory is read-only global memory: CUDA's constant bank cannot reach a buffer.

use inkwell::module::Module;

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
