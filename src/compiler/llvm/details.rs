//! The finer points of types and instructions, which few passes need.

use llvm_sys::LLVMTypeKind::{LLVMStructTypeKind, LLVMVoidTypeKind};
use llvm_sys::prelude::LLVMAttributeRef;
use llvm_sys::{LLVMInlineAsmDialect, LLVMRealPredicate};

use super::{Block, Builder, Opcode, Type, Value, take_string};

impl Type {
    pub fn is_void(self) -> bool {
        llvm!(LLVMGetTypeKind(self.0)) == LLVMVoidTypeKind
    }

    pub fn fields(self) -> Option<Vec<Type>> {
        let field = |index| Type(llvm!(LLVMStructGetTypeAtIndex(self.0, index)));
        (llvm!(LLVMGetTypeKind(self.0)) == LLVMStructTypeKind)
            .then(|| (0..llvm!(LLVMCountStructElementTypes(self.0))).map(field).collect())
    }

    pub fn is_packed(self) -> bool {
        self.fields().is_some() && llvm!(LLVMIsPackedStruct(self.0)) != 0
    }

    /// The length and the element of an array.
    pub fn elements(self) -> Option<(u64, Type)> {
        self.is_array()
            .then(|| (llvm!(LLVMGetArrayLength2(self.0)), Type(llvm!(LLVMGetElementType(self.0)))))
    }

    /// A struct of `fields`, in this type's context.
    pub fn tuple(self, fields: &[Type]) -> Type {
        let (start, count) = (fields.as_ptr().cast_mut().cast(), fields.len() as u32);
        Type(llvm!(LLVMStructTypeInContext(self.context(), start, count, 0)))
    }

    /// What a function of this type returns.
    pub fn result(self) -> Type {
        Type(llvm!(LLVMGetReturnType(self.0)))
    }
}

impl Value {
    /// As LLVM prints it. For an instruction, that takes time in proportion to its module.
    pub fn printed(self) -> String {
        let text = llvm!(LLVMPrintValueToString(self.0));
        // SAFETY: LLVM allocates its messages with `malloc`.
        unsafe { take_string(text) }
    }

    /// Whether it is undefined or poison.
    pub fn is_undefined(self) -> bool {
        llvm!(LLVMIsUndef(self.0)) != 0
    }

    pub fn is_zero(self) -> bool {
        llvm!(LLVMIsNull(self.0)) != 0
    }

    /// The parts of a constant vector, array or struct.
    pub fn parts(self) -> Vec<Value> {
        (0..)
            .map_while(|index| Value::present(llvm!(LLVMGetAggregateElement(self.0, index))))
            .collect()
    }

    pub fn is_node(self) -> bool {
        !llvm!(LLVMIsAMDNode(self.0)).is_null()
    }

    pub fn is_volatile(self) -> bool {
        llvm!(LLVMGetVolatile(self.0)) != 0
    }

    /// Whether this instruction is a fence or an atomic access.
    pub fn is_atomic(self) -> bool {
        llvm!(LLVMIsAtomic(self.0)) != 0
    }

    /// Whether an addition, subtraction, product or left shift cannot wrap: unsigned, and signed.
    pub fn cannot_wrap(self) -> [bool; 2] {
        [llvm!(LLVMGetNUW(self.0)) != 0, llvm!(LLVMGetNSW(self.0)) != 0]
    }

    pub fn float_predicate(self) -> Option<LLVMRealPredicate> {
        self.is(Opcode::LLVMFCmp).then(|| llvm!(LLVMGetFCmpPredicate(self.0)))
    }

    /// The type that a `getelementptr` steps through, and whether it stays in bounds.
    pub fn step(self) -> (Type, bool) {
        (Type(llvm!(LLVMGetGEPSourceElementType(self.0))), llvm!(LLVMIsInBounds(self.0)) != 0)
    }

    /// The indices of an `extractvalue` or an `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        let (start, count) = (llvm!(LLVMGetIndices(self.0)), llvm!(LLVMGetNumIndices(self.0)));
        // SAFETY: the instruction has this many, and at least one.
        unsafe { std::slice::from_raw_parts(start, count as usize) }.to_vec()
    }

    /// The lanes that a `shufflevector` takes; a negative one is undefined.
    pub fn mask(self) -> Vec<i32> {
        let lanes = 0..llvm!(LLVMGetNumMaskElements(self.0));
        lanes.map(|lane| llvm!(LLVMGetMaskValue(self.0, lane))).collect()
    }

    /// The block that each operand of a `phi` comes from.
    pub fn origins(self) -> Vec<Block> {
        let operands = 0..llvm!(LLVMCountIncoming(self.0));
        operands.map(|index| Block(llvm!(LLVMGetIncomingBlock(self.0, index)))).collect()
    }

    /// Gives a `phi` the value that it takes after `origin`.
    pub fn add_edge(self, mut value: Value, mut origin: Block) {
        llvm!(LLVMAddIncoming(self.0, &mut value.0, &mut origin.0, 1));
    }

    /// Where a terminator may go. A `switch` has its default first.
    pub fn destinations(self) -> Vec<Block> {
        let successors = 0..llvm!(LLVMGetNumSuccessors(self.0));
        successors.map(|index| Block(llvm!(LLVMGetSuccessor(self.0, index)))).collect()
    }

    /// The value for which a `switch` goes to this one of its destinations.
    pub fn case(self, destination: usize) -> Value {
        Value(llvm!(LLVMGetSwitchCaseValue(self.0, destination as u32)))
    }

    /// The alignment that a call promises for an argument.
    pub fn call_alignment(self, index: usize) -> Option<u64> {
        let found = self.call_attribute(index as u32 + 1, "align")?;
        Some(llvm!(LLVMGetEnumAttributeValue(found)))
    }

    pub fn is_convergent_call(self) -> bool {
        self.call_attribute(llvm_sys::LLVMAttributeFunctionIndex, "convergent").is_some()
    }

    fn call_attribute(self, site: u32, name: &str) -> Option<LLVMAttributeRef> {
        let kind = llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()));
        Some(llvm!(LLVMGetCallSiteEnumAttribute(self.0, site, kind)))
            .filter(|found| !found.is_null())
    }

    /// Whether the inline assembly that this calls is `volatile`.
    pub fn has_side_effects(self) -> bool {
        self.callee().is_some_and(|callee| llvm!(LLVMGetInlineAsmHasSideEffects(callee.0)) != 0)
    }
}

impl Builder {
    /// Inserts a copy of `instruction`, with the same operands.
    pub fn duplicate(&self, instruction: Value) -> Value {
        let copy = Value(llvm!(LLVMInstructionClone(instruction.0)));
        llvm!(LLVMInsertIntoBuilder(self.0, copy.0));
        copy
    }

    pub fn phi(&self, ty: Type) -> Value {
        Value(llvm!(LLVMBuildPhi(self.0, ty.0, c"".as_ptr())))
    }

    pub fn choose(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        Value(llvm!(LLVMBuildSelect(self.0, condition.0, then.0, otherwise.0, c"".as_ptr())))
    }

    /// The lanes of a vector, or the scalar itself.
    pub fn lanes(&self, value: Value) -> Vec<Value> {
        let index = Type(llvm!(LLVMInt32TypeInContext(value.ty().context())));
        let lane = |lane: u32| {
            Value(llvm!(LLVMBuildExtractElement(
                self.0,
                value.0,
                index.integer(lane.into()).0,
                c"".as_ptr()
            )))
        };
        value.ty().lanes().map_or(vec![value], |count| (0..count).map(lane).collect())
    }

    pub fn field(&self, aggregate: Value, index: usize) -> Value {
        Value(llvm!(LLVMBuildExtractValue(self.0, aggregate.0, index as u32, c"".as_ptr())))
    }

    pub fn with_field(&self, aggregate: Value, index: usize, field: Value) -> Value {
        Value(llvm!(LLVMBuildInsertValue(self.0, aggregate.0, field.0, index as u32, c"".as_ptr())))
    }

    /// Calls inline assembly, given as its text and its constraints.
    pub fn inline_ptx(
        &self,
        code: [&str; 2],
        volatile: bool,
        result: Type,
        operands: &[Value],
    ) -> Value {
        let signature =
            result.function(&operands.iter().map(|operand| operand.ty()).collect::<Vec<_>>()).0;
        let [text, constraints] = code;
        let callee = llvm!(LLVMGetInlineAsm(
            signature,
            text.as_ptr().cast(),
            text.len(),
            constraints.as_ptr().cast(),
            constraints.len(),
            volatile.into(),
            0,
            LLVMInlineAsmDialect::LLVMInlineAsmDialectATT,
            0
        ));
        let (start, count) = (operands.as_ptr().cast_mut().cast(), operands.len() as u32);
        Value(llvm!(LLVMBuildCall2(self.0, signature, callee, start, count, c"".as_ptr())))
    }
}
