//! The instructions that mean something else on a CPU, or nothing at all.

use inkwell::builder::{Builder, BuilderError};
use inkwell::module::Module;
use inkwell::values::{AsValueRef, InstructionOpcode as Opcode, InstructionValue};
use llvm_sys::LLVMAtomicOrdering::LLVMAtomicOrderingNotAtomic;
use llvm_sys::LLVMIntPredicate::LLVMIntEQ;
use llvm_sys::core::*;

use super::{callee, declare, instructions_of};
use crate::abi::host::{POLL, TRAP};

fn all<'c>(module: &Module<'c>) -> impl Iterator<Item = InstructionValue<'c>> {
    module.get_functions().flat_map(instructions_of)
}

fn callee_is(instruction: InstructionValue, prefix: &str) -> bool {
    callee(instruction).is_some_and(|f| f.get_name().to_bytes().starts_with(prefix.as_bytes()))
}

pub fn reject_ptx(module: &Module) -> Result<(), String> {
    for function in module.get_functions() {
        let is_ptx = |call: &InstructionValue| is_assembly(*call) || callee_is(*call, "llvm.nvvm.");
        if instructions_of(function).iter().any(is_ptx) {
            let name = function.get_name().to_string_lossy();
            return Err(format!("'{name}' uses inline PTX, which the CPU device cannot run"));
        }
    }
    module.set_inline_assembly("");
    Ok(())
}

/// An empty statement with no operands only restrains the optimiser, on any processor.
fn is_assembly(call: InstructionValue) -> bool {
    // SAFETY: each query is made on the kind of value that the one before it established.
    call.get_opcode() == Opcode::Call
        && unsafe {
            let (call, mut length) = (call.as_value_ref(), 0);
            let assembly = LLVMIsAInlineAsm(LLVMGetCalledValue(call));
            !assembly.is_null() && {
                LLVMGetInlineAsmAsmString(assembly, &mut length);
                let has_result =
                    LLVMGetTypeKind(LLVMTypeOf(call)) != llvm_sys::LLVMTypeKind::LLVMVoidTypeKind;
                length > 0 || has_result || LLVMGetNumArgOperands(call) > 0
            }
        }
}

pub fn retarget(module: &Module) -> Result<(), BuilderError> {
    let context = module.get_context();
    let builder = context.create_builder();
    for instruction in all(module) {
        let raw = instruction.as_value_ref();
        match instruction.get_opcode() {
            Opcode::SDiv | Opcode::SRem => guard_division(&builder, instruction, true),
            Opcode::UDiv | Opcode::URem => guard_division(&builder, instruction, false),
            // x86 knows two scopes, and takes a GPU's for the narrow one.
            // SAFETY: these instructions all have a scope.
            Opcode::Fence | Opcode::AtomicRMW | Opcode::AtomicCmpXchg => unsafe {
                LLVMSetAtomicSingleThread(raw, LLVMIsAtomicSingleThread(raw));
            },
            // SAFETY: an atomic load or store has a scope.
            Opcode::Load | Opcode::Store if is_atomic(instruction) => unsafe {
                LLVMSetAtomicSingleThread(raw, 0);
            },
            Opcode::Call if callee_is(instruction, "llvm.trap") => {
                builder.position_before(&instruction);
                let trap = declare(module, TRAP, context.void_type().fn_type(&[], false));
                builder.build_call(trap, &[], "")?;
            }
            _ => {}
        }
    }
    Ok(())
}

fn is_atomic(load_or_store: InstructionValue) -> bool {
    // SAFETY: loads and stores have an ordering.
    unsafe { LLVMGetOrdering(load_or_store.as_value_ref()) != LLVMAtomicOrderingNotAtomic }
}

/// Divides by 1 where x86 would trap: by zero, and the least integer by -1. OpenCL leaves those
/// results open, but they must not raise an exception.
fn guard_division(builder: &Builder, division: InstructionValue, signed: bool) {
    builder.position_before(&division);
    let (builder, division, name) = (builder.as_mut_ptr(), division.as_value_ref(), c"".as_ptr());
    // SAFETY: both operands are integers, or vectors of them, of one type, as is each constant.
    unsafe {
        let [left, right] = [0, 1].map(|index| {
            let frozen = LLVMBuildFreeze(builder, LLVMGetOperand(division, index), name);
            LLVMSetOperand(division, index, frozen);
            frozen
        });
        let ones = LLVMConstAllOnes(LLVMTypeOf(right));
        let (zero, one) = (LLVMConstNull(LLVMTypeOf(right)), LLVMConstNeg(ones));
        let equal = |a, b| LLVMBuildICmp(builder, LLVMIntEQ, a, b, name);
        let mut traps = equal(right, zero);
        if signed {
            let least = LLVMConstNot(LLVMBuildLShr(builder, ones, one, name));
            let overflows = LLVMBuildAnd(builder, equal(left, least), equal(right, ones), name);
            traps = LLVMBuildOr(builder, traps, overflows, name);
        }
        LLVMSetOperand(division, 1, LLVMBuildSelect(builder, traps, one, right, name));
    }
}

/// Calls the scheduler wherever a work-item could be looking for another one's store.
pub fn add_polls(module: &Module) -> Result<(), BuilderError> {
    let context = module.get_context();
    let builder = context.create_builder();
    for instruction in all(module) {
        let watches = match instruction.get_opcode() {
            Opcode::Fence => true,
            Opcode::AtomicRMW | Opcode::AtomicCmpXchg => instruction.get_first_use().is_some(),
            Opcode::Load => is_atomic(instruction) || instruction.get_volatile().unwrap_or(false),
            _ => false,
        };
        if watches {
            builder.position_before(&instruction);
            let poll = declare(module, POLL, context.void_type().fn_type(&[], false));
            builder.build_call(poll, &[], "")?;
        }
    }
    Ok(())
}
