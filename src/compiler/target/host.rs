//! Turns the lowered nvptx64 module into an object file for the processor that we run on.
//!
//! x86 treats NVPTX's address spaces as one, so pointers keep their types. [`crate::abi::host`]
//! describes the result.

mod convergence;
mod entry;
mod instructions;
mod locals;

use inkwell::OptimizationLevel;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::module::{Linkage, Module};
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, FileType, RelocMode, Target, TargetMachine};
use inkwell::types::FunctionType;
use inkwell::values::{AsValueRef, FunctionValue, InstructionValue};
use llvm_sys::comdat::LLVMSetComdat;

use crate::abi::KernelInfo;

/// Launches are short and programs many, so compile time counts for more than the last percent.
const OPTIMIZATION: &str = "always-inline,globaldce,function(sroa,early-cse,simplifycfg),\
    cgscc(inline),globaldce,function(sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,\
    simplifycfg,loop-mssa(licm),adce)";

/// Names the instruction set that [`emit`] uses, for the key of a cache.
pub fn processor() -> String {
    let (name, features) =
        (TargetMachine::get_host_cpu_name(), TargetMachine::get_host_cpu_features());
    format!("{} {}", name.to_string_lossy(), features.to_string_lossy())
}

/// `module` is linked with the library and not yet optimised.
pub fn emit(module: &Module, kernels: &[KernelInfo]) -> Result<Vec<u8>, String> {
    let machine = machine()?;
    let run = |passes: &str| {
        let outcome = module.run_passes(passes, &machine, PassBuilderOptions::create());
        outcome.map_err(|message| message.to_string())
    };
    module.strip_debug_info();
    module.set_triple(&machine.get_triple());
    module.set_data_layout(&machine.get_target_data().get_data_layout());

    hide_definitions(module);
    let entries = entry::wrap_kernels(module, kernels).map_err(|error| error.to_string())?;
    run("globaldce")?;
    instructions::reject_ptx(module)?;
    let layout = machine.get_target_data();
    let locals = locals::relocate(module, &layout)?;
    instructions::retarget(module).map_err(|error| error.to_string())?;
    if convergence::prepare(module) {
        run("always-inline,globaldce")?;
        convergence::number_places(module).map_err(|error| error.to_string())?;
    }
    let verify = || module.verify().map_err(|text| format!("internal error: {}", text.to_string()));
    verify()?;

    run(OPTIMIZATION)?;
    instructions::add_polls(module).map_err(|error| error.to_string())?;
    entry::export(module, &entries, locals, &layout);
    verify()?;
    let object = machine.write_to_memory_buffer(module, FileType::Object);
    Ok(object.map_err(|message| message.to_string())?.as_slice().to_vec())
}

fn machine() -> Result<TargetMachine, String> {
    crate::compiler::llvm::initialize();
    let triple = TargetMachine::get_default_triple();
    let target = Target::from_triple(&triple).map_err(|message| message.to_string())?;
    let machine = target.create_target_machine(
        &triple,
        &TargetMachine::get_host_cpu_name().to_string_lossy(),
        &TargetMachine::get_host_cpu_features().to_string_lossy(),
        OptimizationLevel::Less,
        RelocMode::PIC,
        CodeModel::Small,
    );
    machine.ok_or_else(|| "LLVM cannot generate code for this processor".into())
}

/// Makes every definition private, so that a program's `memcpy` is not taken for the C library's,
/// and drops what describes the GPU. Flushing denormals is only a permission, which goes unused.
fn hide_definitions(module: &Module) {
    let functions = module.get_functions().map(FunctionValue::as_global_value);
    for global in functions.chain(module.get_globals()) {
        if !global.is_declaration() && global.get_linkage() != Linkage::Appending {
            global.set_linkage(Linkage::Private);
            // SAFETY: the value is a global object, and null means no comdat.
            unsafe { LLVMSetComdat(global.as_value_ref(), std::ptr::null_mut()) };
        }
    }
    for function in module.get_functions().filter(|function| function.get_intrinsic_id() == 0) {
        for name in ["target-cpu", "target-features", "denormal-fp-math", "denormal-fp-math-f32"] {
            function.remove_string_attribute(AttributeLoc::Function, name);
        }
        add_attribute(function, "nounwind");
    }
}

fn add_attribute(function: FunctionValue, name: &str) {
    let context = function.get_type().get_context();
    let attribute = context.create_enum_attribute(Attribute::get_named_enum_kind_id(name), 0);
    function.add_attribute(AttributeLoc::Function, attribute);
}

fn force_inline(function: FunctionValue) {
    for name in ["noinline", "optnone"] {
        let kind = Attribute::get_named_enum_kind_id(name);
        function.remove_enum_attribute(AttributeLoc::Function, kind);
    }
    add_attribute(function, "alwaysinline");
}

fn declare<'c>(module: &Module<'c>, name: &str, signature: FunctionType<'c>) -> FunctionValue<'c> {
    module.get_function(name).unwrap_or_else(|| {
        let function = module.add_function(name, signature, None);
        add_attribute(function, "nounwind");
        function
    })
}

/// A snapshot, so that the caller may add and remove instructions.
fn instructions_of(function: FunctionValue) -> Vec<InstructionValue> {
    function.get_basic_block_iter().flat_map(|block| block.get_instructions()).collect()
}

/// The function that `instruction` calls, if it is a direct call.
fn callee(instruction: InstructionValue) -> Option<FunctionValue> {
    inkwell::values::CallSiteValue::try_from(instruction).ok()?.get_called_fn_value()
}
