//! Any value: an instruction, a constant, an argument, a variable or a function.

use llvm_sys::LLVMValueKind::{self, *};
use llvm_sys::prelude::{LLVMMetadataRef, LLVMValueRef};

use super::{Block, Linkage, Opcode, Predicate, Type, copy_string, list};

unsafe extern "C" {
    fn vg_forbid_contraction(instruction: LLVMValueRef);
    fn vg_significant_bits(instruction: LLVMValueRef, is_signed: bool) -> u32;
    fn vg_expand_constant_users(constant: LLVMValueRef);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Value(pub(super) LLVMValueRef);

impl Value {
    pub(super) fn present(raw: LLVMValueRef) -> Option<Value> {
        (!raw.is_null()).then_some(Value(raw))
    }

    fn kind(self) -> LLVMValueKind {
        llvm!(LLVMGetValueKind(self.0))
    }

    pub fn is_function(self) -> bool {
        self.kind() == LLVMFunctionValueKind
    }

    pub fn is_variable(self) -> bool {
        self.kind() == LLVMGlobalVariableValueKind
    }

    pub fn is_argument(self) -> bool {
        self.kind() == LLVMArgumentValueKind
    }

    pub fn is_instruction(self) -> bool {
        self.kind() == LLVMInstructionValueKind
    }

    pub fn is_constant(self) -> bool {
        llvm!(LLVMIsConstant(self.0)) != 0
    }

    pub fn ty(self) -> Type {
        Type(llvm!(LLVMTypeOf(self.0)))
    }

    pub fn name(self) -> String {
        copy_string(|length| llvm!(LLVMGetValueName2(self.0, length)))
    }

    pub fn set_name(self, name: &str) {
        llvm!(LLVMSetValueName2(self.0, name.as_ptr().cast(), name.len()));
    }

    /// The operation of an instruction or of a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        match self.kind() {
            LLVMInstructionValueKind => Some(llvm!(LLVMGetInstructionOpcode(self.0))),
            LLVMConstantExprValueKind => Some(llvm!(LLVMGetConstOpcode(self.0))),
            _ => None,
        }
    }

    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    pub fn operand(self, index: usize) -> Value {
        Value(llvm!(LLVMGetOperand(self.0, index as u32)))
    }

    /// The operands of an instruction, a constant or a metadata node. A call's callee comes last.
    pub fn operands(self) -> impl Iterator<Item = Value> {
        (0..llvm!(LLVMGetNumOperands(self.0)) as usize).map(move |index| self.operand(index))
    }

    pub fn set_operand(self, index: usize, value: Value) {
        llvm!(LLVMSetOperand(self.0, index as u32, value.0));
    }

    /// One entry for each use.
    pub fn users(self) -> Vec<Value> {
        let first = llvm!(LLVMGetFirstUse(self.0));
        list(first, |at| llvm!(LLVMGetNextUse(at)), |at| Value(llvm!(LLVMGetUser(at))))
    }

    pub fn is_used(self) -> bool {
        !llvm!(LLVMGetFirstUse(self.0)).is_null()
    }

    /// Whether it has more than one use.
    pub fn is_shared(self) -> bool {
        self.is_used() && !llvm!(LLVMGetNextUse(llvm_sys::core::LLVMGetFirstUse(self.0))).is_null()
    }

    pub fn replace_uses(self, replacement: Value) {
        llvm!(LLVMReplaceAllUsesWith(self.0, replacement.0));
    }

    /// Erases this instruction, function or variable, and gives its uses to `replacement`.
    pub fn replace(self, replacement: Value) {
        self.replace_uses(replacement);
        self.erase();
    }

    /// Erases an instruction, function or variable that has no uses.
    pub fn erase(self) {
        match self.kind() {
            LLVMFunctionValueKind => llvm!(LLVMDeleteFunction(self.0)),
            LLVMGlobalVariableValueKind => llvm!(LLVMDeleteGlobal(self.0)),
            _ => llvm!(LLVMInstructionEraseFromParent(self.0)),
        }
    }

    /// The value of an integer constant, zero-extended.
    pub fn as_integer(self) -> Option<u64> {
        let fits = self.ty().integer_bits().is_some_and(|bits| bits <= 64);
        (fits && self.kind() == LLVMConstantIntValueKind)
            .then(|| llvm!(LLVMConstIntGetZExtValue(self.0)))
    }

    pub fn as_float(self) -> Option<f64> {
        (self.kind() == LLVMConstantFPValueKind && !self.ty().is_vector())
            .then(|| llvm!(LLVMConstRealGetDouble(self.0, &mut 0)))
    }

    /// The text of a metadata string, or of a constant C string.
    pub fn as_text(self) -> Option<String> {
        if !llvm!(LLVMIsAMDString(self.0)).is_null() {
            return Some(copy_string(|length| llvm!(LLVMGetMDString(self.0, length))));
        }
        let is_string = self.kind() == LLVMConstantDataArrayValueKind
            && llvm!(LLVMIsConstantString(self.0)) != 0;
        let text =
            is_string.then(|| copy_string(|length| llvm!(LLVMGetAsString(self.0, length))))?;
        Some(text.trim_end_matches('\0').to_owned())
    }

    /// The alignment of a variable or a memory instruction.
    pub fn alignment(self) -> usize {
        llvm!(LLVMGetAlignment(self.0)) as usize
    }

    pub fn set_alignment(self, bytes: usize) {
        llvm!(LLVMSetAlignment(self.0, bytes as u32));
    }

    fn metadata_kind(self, name: &str) -> u32 {
        let context = self.ty().context();
        llvm!(LLVMGetMDKindIDInContext(context, name.as_ptr().cast(), name.len() as u32))
    }

    /// The operands of the named metadata of an instruction, function or variable.
    pub fn metadata(self, name: &str) -> Option<Vec<Value>> {
        let kind = self.metadata_kind(name);
        let node = if self.is_instruction() {
            Value::present(llvm!(LLVMGetMetadata(self.0, kind)))?
        } else {
            let mut count = 0;
            let entries = llvm!(LLVMGlobalCopyAllMetadata(self.0, &mut count));
            let found = (0..count as u32)
                .find(|&index| llvm!(LLVMValueMetadataEntriesGetKind(entries, index)) == kind)
                .map(|index| llvm!(LLVMValueMetadataEntriesGetMetadata(entries, index)));
            llvm!(LLVMDisposeValueMetadataEntries(entries));
            Value(llvm!(LLVMMetadataAsValue(self.ty().context(), found?)))
        };
        Some(node.operands().collect())
    }

    /// Sets an instruction's metadata to a node of `operands`.
    pub fn set_metadata(self, name: &str, operands: &[Value]) {
        llvm!(LLVMSetMetadata(self.0, self.metadata_kind(name), self.node(operands).0));
    }

    pub fn remove_metadata(self, name: &str) {
        llvm!(LLVMSetMetadata(self.0, self.metadata_kind(name), std::ptr::null_mut()));
    }

    /// A metadata node in this value's context.
    pub fn node(self, operands: &[Value]) -> Value {
        let context = self.ty().context();
        let mut operands: Vec<LLVMMetadataRef> =
            operands.iter().map(|operand| llvm!(LLVMValueAsMetadata(operand.0))).collect();
        let node = llvm!(LLVMMDNodeInContext2(context, operands.as_mut_ptr(), operands.len()));
        Value(llvm!(LLVMMetadataAsValue(context, node)))
    }

    /// Adds a property to the loop that this branch closes.
    pub fn add_loop_property(self, property: &[Value]) {
        let context = self.ty().context();
        let old = self.metadata("llvm.loop").unwrap_or_default();
        // SAFETY: the temporary node stands for the loop's own node, and is freed when replaced.
        unsafe {
            let own = llvm_sys::debuginfo::LLVMTemporaryMDNode(context, std::ptr::null_mut(), 0);
            let rest = old.into_iter().skip(1).chain([self.node(property)]);
            let rest = rest.map(|operand| llvm_sys::core::LLVMValueAsMetadata(operand.0));
            let mut operands: Vec<_> = [own].into_iter().chain(rest).collect();
            let node = llvm_sys::core::LLVMMDNodeInContext2(
                context,
                operands.as_mut_ptr(),
                operands.len(),
            );
            llvm_sys::debuginfo::LLVMMetadataReplaceAllUsesWith(own, node);
            let node = llvm_sys::core::LLVMMetadataAsValue(context, node);
            llvm_sys::core::LLVMSetMetadata(self.0, self.metadata_kind("llvm.loop"), node);
        }
    }

    /// A metadata string in this value's context.
    pub fn string(self, text: &str) -> Value {
        let context = self.ty().context();
        let string = llvm!(LLVMMDStringInContext2(context, text.as_ptr().cast(), text.len()));
        Value(llvm!(LLVMMetadataAsValue(context, string)))
    }
}

/// Instructions.
impl Value {
    pub fn block(self) -> Block {
        Block(llvm!(LLVMGetInstructionParent(self.0)))
    }

    /// The function that holds this instruction.
    pub fn function(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockParent(self.block().0)))
    }

    pub fn set_successor(self, index: usize, block: Block) {
        llvm!(LLVMSetSuccessor(self.0, index as u32, block.0));
    }

    /// Says whether this sum, product or shift may be assumed not to overflow as a signed number.
    pub fn set_never_overflows(self, never: bool) {
        if self.is_instruction() {
            llvm!(LLVMSetNSW(self.0, never.into()));
        }
    }

    /// Whether the operands of this `or` have no bit in common.
    pub fn is_disjoint(self) -> bool {
        llvm!(LLVMGetIsDisjoint(self.0)) != 0
    }

    /// Whether the operand of this `zext` is known not to be negative.
    pub fn is_never_negative(self) -> bool {
        llvm!(LLVMGetNNeg(self.0)) != 0
    }

    /// Whether this is an instruction whose integer result is known to fit in `bits`.
    pub fn fits(self, bits: u32, is_signed: bool) -> bool {
        // SAFETY: it is an instruction.
        self.is_instruction() && unsafe { vg_significant_bits(self.0, is_signed) } <= bits
    }

    /// What this calls, if it is a call: a function, or inline assembly.
    pub fn callee(self) -> Option<Value> {
        self.is(Opcode::LLVMCall).then(|| Value(llvm!(LLVMGetCalledValue(self.0))))
    }

    pub fn call_signature(self) -> Type {
        Type(llvm!(LLVMGetCalledFunctionType(self.0)))
    }

    pub fn call_arguments(self) -> Vec<Value> {
        self.operands().take(llvm!(LLVMGetNumArgOperands(self.0)) as usize).collect()
    }

    /// The text and the constraints of the inline assembly that this calls.
    pub fn assembly(self) -> Option<(String, String)> {
        let callee = self.callee().filter(|callee| callee.kind() == LLVMInlineAsmValueKind)?;
        Some((
            copy_string(|length| llvm!(LLVMGetInlineAsmAsmString(callee.0, length))),
            copy_string(|length| llvm!(LLVMGetInlineAsmConstraintString(callee.0, length))),
        ))
    }

    pub fn predicate(self) -> Option<Predicate> {
        self.is(Opcode::LLVMICmp).then(|| llvm!(LLVMGetICmpPredicate(self.0)))
    }

    /// The address that a load, store or atomic instruction accesses.
    pub fn address(self) -> Option<Value> {
        match self.opcode()? {
            Opcode::LLVMStore => Some(self.operand(1)),
            Opcode::LLVMLoad | Opcode::LLVMAtomicRMW | Opcode::LLVMAtomicCmpXchg => {
                Some(self.operand(0))
            }
            _ => None,
        }
    }

    /// Whether this is a load or a store that is neither volatile nor atomic.
    pub fn is_plain_access(self) -> bool {
        matches!(self.opcode(), Some(Opcode::LLVMLoad | Opcode::LLVMStore))
            && llvm!(LLVMGetVolatile(self.0)) == 0
            && llvm!(LLVMIsAtomic(self.0)) == 0
    }

    pub fn allocated_type(self) -> Option<Type> {
        self.is(Opcode::LLVMAlloca).then(|| Type(llvm!(LLVMGetAllocatedType(self.0))))
    }

    /// An OR of `llvm_sys::LLVMFastMath*`; 0 for what cannot have such flags.
    pub fn math_flags(self) -> u32 {
        let can = self.is_instruction() && llvm!(LLVMCanValueUseFastMathFlags(self.0)) != 0;
        if can { llvm!(LLVMGetFastMathFlags(self.0)) } else { 0 }
    }

    pub fn may_contract(self) -> bool {
        self.math_flags() & llvm_sys::LLVMFastMathAllowContract != 0
    }

    pub fn forbid_contraction(self) {
        if self.may_contract() {
            // SAFETY: only a floating-point instruction has that flag.
            unsafe { vg_forbid_contraction(self.0) }
        }
    }
}

/// Functions and variables.
impl Value {
    pub fn is_declaration(self) -> bool {
        llvm!(LLVMIsDeclaration(self.0)) != 0
    }

    pub fn linkage(self) -> Linkage {
        llvm!(LLVMGetLinkage(self.0))
    }

    pub fn set_linkage(self, linkage: Linkage) {
        llvm!(LLVMSetLinkage(self.0, linkage));
        // SAFETY: as for `llvm!`. PTX has no comdats, and a whole program needs none.
        unsafe { llvm_sys::comdat::LLVMSetComdat(self.0, std::ptr::null_mut()) };
    }

    /// The type of a variable's contents, or a function's signature.
    pub fn content_type(self) -> Type {
        Type(llvm!(LLVMGlobalGetValueType(self.0)))
    }

    pub fn initializer(self) -> Option<Value> {
        self.is_variable().then(|| Value::present(llvm!(LLVMGetInitializer(self.0))))?
    }

    pub fn set_initializer(self, value: Value) {
        llvm!(LLVMSetInitializer(self.0, value.0));
    }

    pub fn is_read_only(self) -> bool {
        llvm!(LLVMIsGlobalConstant(self.0)) != 0
    }

    pub fn set_read_only(self) {
        llvm!(LLVMSetGlobalConstant(self.0, 1));
    }

    /// Turns the constant expressions that hold this variable's address into instructions.
    pub fn expand_constant_users(self) {
        // SAFETY: a variable is a constant.
        unsafe { vg_expand_constant_users(self.0) }
    }

    /// The constant address `offset` bytes into this variable.
    pub fn constant_offset(self, offset: usize) -> Value {
        let context = self.ty().context();
        let mut offset = Type(llvm!(LLVMInt64TypeInContext(context))).integer(offset as u64).0;
        let byte = llvm!(LLVMInt8TypeInContext(context));
        Value(llvm!(LLVMConstGEP2(byte, self.0, &mut offset, 1)))
    }
}
