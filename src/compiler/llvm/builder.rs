//! Making instructions. Those on constants fold to constants.

use std::ffi::c_char;

use llvm_sys::prelude::LLVMBuilderRef;

use super::{Block, Opcode, Predicate, Type, Value};

const UNNAMED: *const c_char = c"".as_ptr();

pub struct Builder(pub(super) LLVMBuilderRef);

impl Builder {
    /// New instructions get the source location of `instruction`.
    pub fn before(instruction: Value) -> Self {
        let builder = Self(llvm!(LLVMCreateBuilderInContext(instruction.ty().context())));
        llvm!(LLVMPositionBuilderBefore(builder.0, instruction.0));
        // SAFETY: as for `llvm!`.
        let location = unsafe { llvm_sys::debuginfo::LLVMInstructionGetDebugLoc(instruction.0) };
        llvm!(LLVMSetCurrentDebugLocation2(builder.0, location));
        builder
    }

    pub fn at_entry(function: Value) -> Self {
        let entry = llvm!(LLVMGetEntryBasicBlock(function.0));
        Self::before(Value(llvm!(LLVMGetFirstInstruction(entry))))
    }

    pub fn at_end(block: Block) -> Self {
        let context = Value(llvm!(LLVMBasicBlockAsValue(block.0))).ty().context();
        let builder = Self(llvm!(LLVMCreateBuilderInContext(context)));
        llvm!(LLVMPositionBuilderAtEnd(builder.0, block.0));
        builder
    }

    pub fn binary(&self, opcode: Opcode, left: Value, right: Value) -> Value {
        Value(llvm!(LLVMBuildBinOp(self.0, opcode, left.0, right.0, UNNAMED)))
    }

    pub fn negate_float(&self, value: Value) -> Value {
        Value(llvm!(LLVMBuildFNeg(self.0, value.0, UNNAMED)))
    }

    pub fn compare(&self, predicate: Predicate, left: Value, right: Value) -> Value {
        Value(llvm!(LLVMBuildICmp(self.0, predicate, left.0, right.0, UNNAMED)))
    }

    pub fn compare_floats(
        &self,
        predicate: llvm_sys::LLVMRealPredicate,
        left: Value,
        right: Value,
    ) -> Value {
        Value(llvm!(LLVMBuildFCmp(self.0, predicate, left.0, right.0, UNNAMED)))
    }

    pub fn jump(&self, to: Block) {
        llvm!(LLVMBuildBr(self.0, to.0));
    }

    pub fn branch(&self, condition: Value, taken: Block, otherwise: Block) {
        llvm!(LLVMBuildCondBr(self.0, condition.0, taken.0, otherwise.0));
    }

    /// A cast to the type that `value` has already is `value`.
    pub fn cast(&self, opcode: Opcode, value: Value, to: Type) -> Value {
        Value(llvm!(LLVMBuildCast(self.0, opcode, value.0, to.0, UNNAMED)))
    }

    /// `pointer` advanced by `count` values of type `step`.
    pub fn advance(&self, pointer: Value, step: Type, mut count: Value) -> Value {
        Value(llvm!(LLVMBuildInBoundsGEP2(self.0, step.0, pointer.0, &mut count.0, 1, UNNAMED)))
    }

    pub fn offset(&self, pointer: Value, bytes: usize) -> Value {
        let integer = |bits| Type(llvm!(LLVMIntTypeInContext(pointer.ty().context(), bits)));
        self.advance(pointer, integer(8), integer(64).integer(bytes as u64))
    }

    pub fn alloca(&self, ty: Type, alignment: usize) -> Value {
        aligned(Value(llvm!(LLVMBuildAlloca(self.0, ty.0, UNNAMED))), alignment)
    }

    pub fn load(&self, ty: Type, pointer: Value, alignment: usize) -> Value {
        aligned(Value(llvm!(LLVMBuildLoad2(self.0, ty.0, pointer.0, UNNAMED))), alignment)
    }

    pub fn store(&self, value: Value, pointer: Value, alignment: usize) {
        aligned(Value(llvm!(LLVMBuildStore(self.0, value.0, pointer.0))), alignment);
    }

    pub fn copy(&self, to: Value, from: Value, size: Value, alignment: usize) {
        let alignment = alignment as u32;
        llvm!(LLVMBuildMemCpy(self.0, to.0, alignment, from.0, alignment, size.0));
    }

    pub fn call(&self, function: Value, arguments: &[Value]) -> Value {
        let (start, count) = (arguments.as_ptr().cast_mut().cast(), arguments.len() as u32);
        let signature = function.content_type().0;
        Value(llvm!(LLVMBuildCall2(self.0, signature, function.0, start, count, UNNAMED)))
    }

    pub fn return_void(&self) {
        llvm!(LLVMBuildRetVoid(self.0));
    }

    /// Applies `operation` to scalars, or to each lane of vectors. The result has the first's type.
    pub fn per_lane(&self, operands: &[Value], operation: impl Fn(&[Value]) -> Value) -> Value {
        let ty = operands[0].ty();
        let Some(lanes) = ty.lanes() else { return operation(operands) };
        (0..lanes).fold(ty.poison(), |result, lane| {
            let lane = Type(llvm!(LLVMInt32TypeInContext(ty.context()))).integer(lane.into()).0;
            let extract =
                |from: &Value| llvm!(LLVMBuildExtractElement(self.0, from.0, lane, UNNAMED));
            let scalar = operation(&operands.iter().map(extract).map(Value).collect::<Vec<_>>());
            Value(llvm!(LLVMBuildInsertElement(self.0, result.0, scalar.0, lane, UNNAMED)))
        })
    }
}

fn aligned(instruction: Value, alignment: usize) -> Value {
    instruction.set_alignment(alignment);
    instruction
}

impl Drop for Builder {
    fn drop(&mut self) {
        llvm!(LLVMDisposeBuilder(self.0));
    }
}
