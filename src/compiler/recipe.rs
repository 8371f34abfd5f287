//! How `verdigris compile` and `VERDIGRIS_CODEGEN` may vary the pipeline.

use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Module;
use serde::{Deserialize, Serialize};

use super::llvm::{self, Linkage, ModuleExt};
use super::passes::standalone;
use super::target::nvvm;
use super::target::ptx::Machine;
use crate::settings::{self, Codegen};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recipe {
    pub generator: Generator,
    /// The code is for CUDA programs: it is one module, and a range is one grid with no offset.
    pub standalone: bool,
    /// The artifact holds the code generator's input in place of PTX.
    pub stops_at_ir: bool,
    /// The optimiser's passes, in the syntax of `opt -passes`.
    pub passes: Option<String>,
    /// The bitcode of a libdevice that replaces the built-in one.
    pub libdevice: Option<Vec<u8>>,
}

/// What turns IR into PTX. The default is what `VERDIGRIS_CODEGEN` says.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Generator(pub Codegen);

impl Default for Generator {
    fn default() -> Self {
        Self(settings::get().codegen.unwrap_or(Codegen::Llvm))
    }
}

impl Recipe {
    /// Whether it varies nothing. Only then is a program split, or a kernel specialised.
    pub(super) fn is_plain(&self) -> bool {
        *self == Self { generator: Generator(Codegen::Llvm), ..Self::default() }
    }

    /// Runs once the builtin library is linked.
    pub(super) fn adapt(&self, module: &Module) -> Result<(), String> {
        if self.standalone {
            standalone::run(module);
        }
        self.libdevice.as_ref().map_or(Ok(()), |bitcode| replace_libdevice(module, bitcode))
    }

    /// The passes to run where the driver would run `usual`.
    pub(super) fn passes<'a>(&'a self, usual: &'a str) -> &'a str {
        // libNVVM has an optimiser of its own.
        let default = if self.generator.0 == Codegen::Nvvm { "no-op-module" } else { usual };
        self.passes.as_deref().unwrap_or(default)
    }

    pub(super) fn emit(&self, module: &Module, machine: &Machine) -> Result<Vec<u8>, String> {
        match (self.generator.0, self.stops_at_ir) {
            (Codegen::Llvm, false) => machine.emit(module),
            (Codegen::Llvm, true) => Ok(module.to_string().into_bytes()),
            (Codegen::Nvvm, false) => nvvm::compile(&nvvm::input(module, machine)?, machine),
            (Codegen::Nvvm, true) => nvvm::input(module, machine).map(String::into_bytes),
        }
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
