//! Names and linkage: only kernels are visible, each under a name that PTX accepts, and all that
//! they call is defined.

use std::collections::BTreeSet;

use inkwell::module::Module;

use crate::abi::{KernelInfo, Target};
use crate::compiler::llvm::{self, Linkage, ModuleExt, Value};

/// Clang puts a kernel's body in a function with this prefix, which other kernels call.
pub const KERNEL_BODY: &str = "__clang_ocl_kern_imp_";

/// The identifiers that PTX keeps for itself; the rest of its keywords start with a dot.
const RESERVED: &[&str] = &["_", "WARP_SZ", "function_name", "inlined_at"];

/// Gives each kernel its symbol, and hides everything else.
pub fn hide(module: &Module, kernels: &mut [KernelInfo]) {
    for kernel in kernels {
        let function = module.function(&kernel.name).expect("the kernel was just described");
        let plain = kernel.name.bytes().all(|c| c.is_ascii_alphanumeric() || c == b'_')
            && !kernel.name.starts_with(|c: char| c.is_ascii_digit());
        if !plain || RESERVED.contains(&kernel.name.as_str()) {
            function.set_name(&format!(
                "kernel_{}",
                &blake3::hash(kernel.name.as_bytes()).to_hex()[..16]
            ));
        }
        function.set_linkage(Linkage::LLVMExternalLinkage);
        kernel.symbol = function.name();
    }
    for name in ["llvm.used", "llvm.compiler.used", "llvm.global.annotations"] {
        module.variable(name).into_iter().for_each(Value::erase);
    }
    let functions = module.definitions().into_iter().filter(|function| !function.is_kernel());
    for value in functions.chain(module.variables()).filter(|value| !value.is_declaration()) {
        value.set_linkage(Linkage::LLVMInternalLinkage);
        // The code generator mends other names that PTX would refuse.
        if RESERVED.contains(&value.name().as_str()) {
            value.set_name("renamed");
        }
    }
}

/// Fails if something in use has no definition, and no later step gives it one.
pub fn check_defined(module: &Module, target: Target) -> Result<(), String> {
    let comes_later = |name: &str| {
        let at_load = target == Target::Host && name.starts_with("__vg_");
        let prefixes = ["llvm.", "__vg_hidden_", "__vg_image_", "__vg_place_", "__vg_texture"];
        at_load || prefixes.iter().any(|prefix| name.starts_with(prefix))
    };
    let missing: BTreeSet<_> = (module.functions().into_iter().chain(module.variables()))
        .filter(|value| value.is_declaration() && value.is_used() && !comes_later(&value.name()))
        .map(|value| {
            let kind = if value.is_function() { "function" } else { "variable" };
            format!("undefined {kind} '{}'", source_name(value))
        })
        .collect();
    if missing.is_empty() {
        check_signatures(module)
    } else {
        Err(Vec::from_iter(missing).join("\nerror: "))
    }
}

/// Two units may disagree about a function, which the linker does not notice.
fn check_signatures(module: &Module) -> Result<(), String> {
    let mut functions = module.definitions().into_iter();
    let misused = functions.find(|function| {
        function.calls().into_iter().any(|call| call.call_signature() != function.content_type())
    });
    misused.map_or(Ok(()), |function| {
        Err(format!(
            "'{}' is called with types that its definition does not have",
            source_name(function)
        ))
    })
}

/// The name of a function or variable as a message should show it.
pub fn source_name(value: Value) -> String {
    let name = value.name();
    llvm::demangle(name.strip_prefix(KERNEL_BODY).unwrap_or(&name))
}
