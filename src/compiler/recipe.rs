//! How `verdigris compile` may vary the pipeline. The driver follows the default recipe.

use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use serde::{Deserialize, Serialize};

use super::llvm::{self, Linkage, ModuleExt};
use super::passes::standalone;
use super::target::ptx::Machine;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    /// The code is for CUDA programs: it is one module, and a range is one grid with no offset.
    pub standalone: bool,
    /// The artifact holds the code generator's input in place of PTX.
    pub stops_at_ir: bool,
    /// The optimiser's passes, in the syntax of `opt -passes`.
    pub passes: Option<String>,
    /// The bitcode of a libdevice that replaces the built-in one.
    pub libdevice: Option<Vec<u8>>,
}

impl Recipe {
    /// Runs once the builtin library is linked.
    pub(super) fn adapt(&self, module: &Module) -> Result<(), String> {
        if self.standalone {
            standalone::run(module);
        }
        self.libdevice.as_ref().map_or(Ok(()), |bitcode| replace_libdevice(module, bitcode))
    }

    /// The passes to run where the driver would run `usual`.
    pub(super) fn passes<'a>(&'a self, usual: &'a str) -> &'a str {
        self.passes.as_deref().unwrap_or(usual)
    }

    pub(super) fn emit(&self, module: &Module, machine: &Machine) -> Result<Vec<u8>, String> {
        if self.stops_at_ir { Ok(module.to_string().into_bytes()) } else { machine.emit(module) }
    }
}

fn replace_libdevice(module: &Module, bitcode: &[u8]) -> Result<(), String> {
    let buffer = MemoryBuffer::create_from_memory_range_copy(bitcode, "libdevice");
    let libdevice = Module::parse_bitcode_from_buffer(&buffer, module.get_context())
        .map_err(|_| "the given libdevice is not LLVM bitcode")?;
    libdevice.set_triple(&module.get_triple());
    libdevice.set_data_layout(&module.get_data_layout());
    for theirs in libdevice.definitions() {
        let name = theirs.name();
        if let Some(ours) = module.function(&name).filter(|_| name.starts_with("__nv_")) {
            let declaration = module.new_function("", ours.content_type());
            ours.replace(declaration);
            declaration.set_name(&name);
        }
        // The linker takes such a definition only if something calls it.
        theirs.set_linkage(Linkage::LLVMLinkOnceODRLinkage);
    }
    module.link_in_module(libdevice).map_err(|cause| cause.to_string())?;
    let taken = |function: &llvm::Value| function.linkage() == Linkage::LLVMLinkOnceODRLinkage;
    for function in module.definitions().into_iter().filter(taken) {
        function.set_linkage(Linkage::LLVMInternalLinkage);
    }
    Ok(())
}
