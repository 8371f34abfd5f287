//! Moves `local` variables into the running work-group's memory, below its dynamic region.

use std::collections::HashMap;

use inkwell::AddressSpace;
use inkwell::module::Module;
use inkwell::targets::TargetData;
use inkwell::values::AsValueRef;
use llvm_sys::LLVMOpcode;
use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMBuilderRef, LLVMValueRef};

use super::{declare, instructions_of};
use crate::abi::host::ITEM;

const LOCAL: u16 = 3;

/// The room that all of a module's variables take.
#[derive(Clone, Copy)]
pub struct Region {
    pub size: u64,
    pub alignment: u64,
}

pub fn relocate(module: &Module, data: &TargetData) -> Result<Region, String> {
    let context = module.get_context();
    let mut region = Region { size: 0, alignment: 1 };
    let mut depths = HashMap::new();
    for global in module.get_globals() {
        if global.as_pointer_value().get_type().get_address_space() == AddressSpace::from(LOCAL) {
            let alignment = u64::from(data.get_preferred_alignment_of_global(&global));
            region.alignment = region.alignment.max(alignment);
            // The one variable that is only declared is the dynamic region itself.
            let mut depth = 0;
            if !global.is_declaration() {
                let end = region.size.saturating_add(data.get_abi_size(&global.get_value_type()));
                depth = end.checked_next_multiple_of(alignment).ok_or("too much local memory")?;
                region.size = depth;
            }
            depths.insert(global.as_value_ref(), depth);
        }
    }
    if depths.is_empty() {
        return Ok(region);
    }

    let builder = context.create_builder();
    let item = declare(module, ITEM, context.ptr_type(AddressSpace::default()).fn_type(&[], false));
    for function in module.get_functions() {
        let instructions = instructions_of(function);
        let Some(first) = instructions.first() else { continue };
        builder.position_before(first);
        let mut rewriter = Rewriter {
            builder: builder.as_mut_ptr(),
            item: item.as_value_ref(),
            depths: &depths,
            done: HashMap::new(),
        };
        for instruction in &instructions {
            let raw = instruction.as_value_ref();
            for index in 0..instruction.get_num_operands() {
                // SAFETY: the operand exists. Its replacement has its type, and is computed at the
                // top of the function, before every use.
                unsafe { LLVMSetOperand(raw, index, rewriter.rewrite(LLVMGetOperand(raw, index))?) }
            }
        }
    }
    Ok(region)
}

/// Rebuilds as instructions the constants that mention a `local` variable's address.
struct Rewriter<'a> {
    builder: LLVMBuilderRef,
    item: LLVMValueRef,
    /// How far below the dynamic region each variable starts.
    depths: &'a HashMap<LLVMValueRef, u64>,
    done: HashMap<LLVMValueRef, LLVMValueRef>,
}

impl Rewriter<'_> {
    /// # Safety
    /// `value` is an operand in the builder's function, or part of one.
    unsafe fn rewrite(&mut self, value: LLVMValueRef) -> Result<LLVMValueRef, String> {
        if let Some(&done) = self.done.get(&value) {
            return Ok(done);
        }
        // SAFETY: the caller vouches for the value, and its kind decides what is asked of it.
        let result = unsafe {
            let is_composite = !LLVMIsAConstant(value).is_null()
                && LLVMIsAGlobalValue(value).is_null()
                && LLVMGetNumOperands(value) > 0;
            if let Some(&depth) = self.depths.get(&value) {
                self.address(value, depth)
            } else if is_composite {
                let old = (0..LLVMGetNumOperands(value) as u32).map(|i| LLVMGetOperand(value, i));
                let new = old.clone().map(|part| self.rewrite(part));
                let new = new.collect::<Result<Vec<_>, _>>()?;
                if old.eq(new.iter().copied()) { value } else { self.rebuild(value, new)? }
            } else {
                return Ok(value);
            }
        };
        self.done.insert(value, result);
        Ok(result)
    }

    /// # Safety
    /// `variable` is a global.
    unsafe fn address(&self, variable: LLVMValueRef, depth: u64) -> LLVMValueRef {
        let (builder, name) = (self.builder, c"".as_ptr());
        // SAFETY: the function takes nothing, and its result points at the region's address.
        unsafe {
            let context = LLVMGetTypeContext(LLVMTypeOf(variable));
            let signature = LLVMGlobalGetValueType(self.item);
            let item = LLVMBuildCall2(builder, signature, self.item, [].as_mut_ptr(), 0, name);
            let base = LLVMBuildLoad2(builder, LLVMTypeOf(variable), item, name);
            let mut offset = LLVMConstInt(LLVMInt64TypeInContext(context), depth.wrapping_neg(), 1);
            LLVMBuildGEP2(builder, LLVMInt8TypeInContext(context), base, &mut offset, 1, name)
        }
    }

    /// # Safety
    /// `parts` have the types of the constant's operands.
    unsafe fn rebuild(
        &self,
        constant: LLVMValueRef,
        mut parts: Vec<LLVMValueRef>,
    ) -> Result<LLVMValueRef, String> {
        use LLVMOpcode::*;
        let (builder, name) = (self.builder, c"".as_ptr());
        // SAFETY: each instruction gets the operands that its constant form had.
        unsafe {
            let result = LLVMTypeOf(constant);
            if LLVMIsAConstantExpr(constant).is_null() {
                let number = LLVMInt32TypeInContext(LLVMGetTypeContext(result));
                let is_vector = !LLVMIsAConstantVector(constant).is_null();
                return Ok((0..).zip(parts).fold(LLVMGetPoison(result), |whole, (index, part)| {
                    if is_vector {
                        let index = LLVMConstInt(number, index.into(), 0);
                        LLVMBuildInsertElement(builder, whole, part, index, name)
                    } else {
                        LLVMBuildInsertValue(builder, whole, part, index, name)
                    }
                }));
            }
            Ok(match (LLVMGetConstOpcode(constant), parts.as_mut_slice()) {
                (LLVMGetElementPtr, [base, indices @ ..]) => {
                    let (element, count) = (LLVMGetGEPSourceElementType(constant), indices.len());
                    LLVMBuildGEP2(builder, element, *base, indices.as_mut_ptr(), count as u32, name)
                }
                (cast, [value]) => LLVMBuildCast(builder, cast, *value, result, name),
                (operation @ (LLVMAdd | LLVMSub | LLVMXor), [left, right]) => {
                    LLVMBuildBinOp(builder, operation, *left, *right, name)
                }
                (other, _) => return Err(format!("internal error: a local address in {other:?}")),
            })
        }
    }
}
