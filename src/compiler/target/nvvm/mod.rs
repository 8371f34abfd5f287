//! PTX from NVIDIA's libNVVM, in place of LLVM's optimiser and NVPTX back end.
//!
//! Below compute capability 10.0, libNVVM reads only the IR of LLVM 7. [`newer`] rids a module of
//! the operations that came later, and [`text`] writes the rest with typed pointers. Later GPUs
//! take nearly the same text.

mod library;
mod newer;
mod text;

use inkwell::module::Module;

pub use self::library::version;
use super::ptx::Machine;
use crate::compiler::llvm::{ModuleExt, Site};

/// Leaves only scalar operations, and shows each atomic one which memory it works on.
const PREPARE: &str = "function(scalarizer,infer-address-spaces,lower-expect,\
    lower-constant-intrinsics,dce),globaldce";

pub(in crate::compiler) fn input(module: &Module, machine: &Machine) -> Result<String, String> {
    module.strip_debug_info();
    for function in module.definitions() {
        function.remove_attribute(Site::Function, "optnone");
    }
    machine.run(module, PREPARE)?;
    newer::replace(module, machine).and_then(|()| text::write(module, machine.sm)).map_err(refused)
}

pub(in crate::compiler) fn compile(input: &str, machine: &Machine) -> Result<Vec<u8>, String> {
    let Machine { sm, options, .. } = machine;
    // The IR says which products are fused and which divisions are approximate.
    let loose = u8::from(options.unsafe_math);
    let switches = [
        format!("-arch=compute_{sm}"),
        format!("-opt={}", if options.unoptimized { 0 } else { 3 }),
        format!("-ftz={}", u8::from(options.denorms_are_zero)),
        format!("-fma={loose}"),
        format!("-prec-div={}", 1 - loose),
    ];
    library::get()?.compile(input, &switches).map_err(refused)
}

fn refused(cause: String) -> String {
    format!("libNVVM cannot take this program: {}", cause.trim_end())
}
