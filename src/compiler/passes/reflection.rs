//! Answers the questions that the library and libdevice ask about this build.

use inkwell::module::Module;

use crate::compiler::llvm::{Builder, ModuleExt, Opcode, Value};
use crate::compiler::options::CodeOptions;

/// `sm` is 0 on the host.
pub fn run(module: &Module, options: &CodeOptions, sm: u32) {
    let answer = |call: Value, number: u32| call.replace(call.ty().integer(number.into()));
    for (question, number) in [
        ("__vg_option_fast_math", options.fast_math.into()),
        ("__vg_option_finite_math", options.finite_math.into()),
        ("__vg_option_unsafe_math", options.unsafe_math.into()),
        ("__vg_option_denorms_are_zero", options.denorms_are_zero.into()),
        ("__vg_option_precise_divide_sqrt", options.precise_divide_sqrt.into()),
        ("__vg_sm", sm),
    ] {
        module.calls_of(question).into_iter().for_each(|call| answer(call, number));
    }

    for call in
        ["__nvvm_reflect", "llvm.nvvm.reflect"].into_iter().flat_map(|name| module.calls_of(name))
    {
        let number = match text_at(call.operand(0)).as_deref() {
            Some("__CUDA_ARCH") => sm * 10,
            Some("__CUDA_FTZ") => options.denorms_are_zero.into(),
            Some("__CUDA_PREC_DIV" | "__CUDA_PREC_SQRT") => options.precise_divide_sqrt.into(),
            _ => 0,
        };
        answer(call, number);
    }

    // A sampler is its bits, dressed as the pointer that clang wants.
    for (name, cast) in [
        ("__translate_sampler_initializer", Opcode::LLVMIntToPtr),
        ("__vg_sampler_bits", Opcode::LLVMPtrToInt),
    ] {
        for call in module.calls_of(name) {
            call.replace(Builder::before(call).cast(cast, call.operand(0), call.ty()));
        }
    }
}

fn text_at(pointer: Value) -> Option<String> {
    match pointer.opcode() {
        Some(Opcode::LLVMAddrSpaceCast) => text_at(pointer.operand(0)),
        _ => pointer.initializer()?.as_text(),
    }
}
