//! C++ for OpenCL constructs its program-scope variables in a kernel that the runtime runs once.

use inkwell::module::Module;

use crate::compiler::llvm::{Builder, ModuleExt};

/// Returns the symbols of such kernels.
pub fn run(module: &Module) -> Vec<String> {
    // Destructors never run, which the language allows.
    if let Some(destructors) = module.variable("llvm.global_dtors") {
        destructors.erase();
    }
    let Some(list) = module.variable("llvm.global_ctors") else { return Vec::new() };
    let mut entries: Vec<_> =
        list.initializer().into_iter().flat_map(|all| all.operands()).collect();
    entries.sort_by_key(|entry| entry.operand(0).as_integer());

    let kernel = module.new_function("__vg_construct", module.void().function(&[]));
    kernel.make_kernel();
    let builder = Builder::at_end(kernel.append_block());
    for constructor in entries.into_iter().map(|entry| entry.operand(1)) {
        // Clang makes it a kernel of its own, and a kernel cannot be called.
        constructor.make_ordinary();
        builder.call(constructor, &[]);
    }
    builder.return_void();
    list.erase();
    vec![kernel.name()]
}
