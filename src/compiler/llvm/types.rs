//! Types, and the constants made from them.

use llvm_sys::LLVMTypeKind::*;
use llvm_sys::prelude::{LLVMContextRef, LLVMTypeRef};

use super::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Type(pub(super) LLVMTypeRef);

impl Type {
    pub(super) fn context(self) -> LLVMContextRef {
        llvm!(LLVMGetTypeContext(self.0))
    }

    pub fn array(self, length: usize) -> Type {
        Type(llvm!(LLVMArrayType2(self.0, length as u64)))
    }

    /// The type of a function that returns this type.
    pub fn function(self, parameters: &[Type]) -> Type {
        let (start, count) = (parameters.as_ptr().cast_mut().cast(), parameters.len() as u32);
        Type(llvm!(LLVMFunctionType(self.0, start, count, 0)))
    }

    pub fn is_vector(self) -> bool {
        llvm!(LLVMGetTypeKind(self.0)) == LLVMVectorTypeKind
    }

    pub fn is_array(self) -> bool {
        llvm!(LLVMGetTypeKind(self.0)) == LLVMArrayTypeKind
    }

    /// The number of elements of a vector.
    pub fn lanes(self) -> Option<u32> {
        self.is_vector().then(|| llvm!(LLVMGetVectorSize(self.0)))
    }

    /// The element of a vector, or the type itself.
    pub fn scalar(self) -> Type {
        if self.is_vector() { Type(llvm!(LLVMGetElementType(self.0))) } else { self }
    }

    /// A vector of `element` with as many lanes as this type, or `element` if this is a scalar.
    pub fn with_scalar(self, element: Type) -> Type {
        self.lanes().map_or(element, |lanes| Type(llvm!(LLVMVectorType(element.0, lanes))))
    }

    pub fn integer_bits(self) -> Option<u32> {
        let is_integer = llvm!(LLVMGetTypeKind(self.0)) == LLVMIntegerTypeKind;
        is_integer.then(|| llvm!(LLVMGetIntTypeWidth(self.0)))
    }

    pub fn float_bits(self) -> Option<u32> {
        match llvm!(LLVMGetTypeKind(self.0)) {
            LLVMHalfTypeKind => Some(16),
            LLVMFloatTypeKind => Some(32),
            LLVMDoubleTypeKind => Some(64),
            _ => None,
        }
    }

    /// The address space of a pointer.
    pub fn space(self) -> Option<u32> {
        let is_pointer = llvm!(LLVMGetTypeKind(self.0)) == LLVMPointerTypeKind;
        is_pointer.then(|| llvm!(LLVMGetPointerAddressSpace(self.0)))
    }

    pub fn integer(self, value: u64) -> Value {
        let bits = self.scalar().integer_bits().unwrap_or(64).min(64);
        Value(llvm!(LLVMConstInt(self.0, value & u64::MAX >> (64 - bits), 0)))
    }

    pub fn float(self, value: f64) -> Value {
        Value(llvm!(LLVMConstReal(self.0, value)))
    }

    pub fn zero(self) -> Value {
        Value(llvm!(LLVMConstNull(self.0)))
    }

    pub fn undefined(self) -> Value {
        Value(llvm!(LLVMGetUndef(self.0)))
    }

    pub fn poison(self) -> Value {
        Value(llvm!(LLVMGetPoison(self.0)))
    }
}
