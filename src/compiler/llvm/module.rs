//! A module seen through our handles.

use std::ffi::CString;

use inkwell::context::{AsContextRef, Context};
use inkwell::module::Module;
use llvm_sys::ir_reader::LLVMParseIRInContext2;
use llvm_sys::prelude::LLVMModuleRef;
use llvm_sys::target::{LLVMABIAlignmentOfType, LLVMABISizeOfType, LLVMGetModuleDataLayout};

use super::{Linkage, Type, Value, list, take_string};

unsafe extern "C" {
    fn vg_supervise_passes(module: LLVMModuleRef);
    fn vg_merge_address_space(module: LLVMModuleRef, from: u32, to: u32);
}

pub fn read_bitcode<'c>(context: &'c Context, bitcode: &[u8]) -> Result<Module<'c>, String> {
    let (start, name) = (bitcode.as_ptr().cast(), c"program".as_ptr());
    let buffer = llvm!(LLVMCreateMemoryBufferWithMemoryRange(start, bitcode.len(), name, 0));
    let mut module = std::ptr::null_mut();
    // SAFETY: the reader copies what it needs from the buffer, and we own the module it makes.
    let module = unsafe {
        let failed =
            llvm_sys::bit_reader::LLVMParseBitcodeInContext2(context.raw(), buffer, &mut module);
        (failed == 0).then(|| Module::new(module))
    };
    llvm!(LLVMDisposeMemoryBuffer(buffer));
    module.ok_or_else(|| "the program's IR cannot be read".into())
}

/// inkwell's own reader leaks its copy of the text.
pub fn read_text<'c>(context: impl AsContextRef<'c>, text: &str) -> Result<Module<'c>, String> {
    let (start, name) = (text.as_ptr().cast(), c"text".as_ptr());
    let buffer = llvm!(LLVMCreateMemoryBufferWithMemoryRangeCopy(start, text.len(), name));
    let (mut module, mut error) = (std::ptr::null_mut(), std::ptr::null_mut());
    // SAFETY: the parser borrows the buffer, and we own the module or the message that it makes.
    let module = unsafe {
        match LLVMParseIRInContext2(context.as_ctx_ref(), buffer, &mut module, &mut error) {
            0 => Ok(Module::new(module)),
            _ => Err(take_string(error)),
        }
    };
    llvm!(LLVMDisposeMemoryBuffer(buffer));
    module
}

fn c_name(name: &str) -> CString {
    CString::new(name).unwrap_or_default()
}

pub trait ModuleExt {
    fn raw(&self) -> LLVMModuleRef;

    fn bitcode(&self) -> Vec<u8> {
        // SAFETY: the buffer is ours, and is read before it is freed.
        unsafe {
            let buffer = llvm_sys::bit_writer::LLVMWriteBitcodeToMemoryBuffer(self.raw());
            let start = llvm_sys::core::LLVMGetBufferStart(buffer).cast();
            let bytes =
                std::slice::from_raw_parts(start, llvm_sys::core::LLVMGetBufferSize(buffer));
            let bytes = bytes.to_vec();
            llvm_sys::core::LLVMDisposeMemoryBuffer(buffer);
            bytes
        }
    }

    fn functions(&self) -> Vec<Value> {
        list(llvm!(LLVMGetFirstFunction(self.raw())), |at| llvm!(LLVMGetNextFunction(at)), Value)
    }

    /// The functions that have a body.
    fn definitions(&self) -> Vec<Value> {
        self.functions().into_iter().filter(|function| !function.is_declaration()).collect()
    }

    fn kernels(&self) -> Vec<Value> {
        self.definitions().into_iter().filter(|function| function.is_kernel()).collect()
    }

    fn instructions(&self) -> Vec<Value> {
        self.functions().into_iter().flat_map(Value::instructions).collect()
    }

    fn variables(&self) -> Vec<Value> {
        list(llvm!(LLVMGetFirstGlobal(self.raw())), |at| llvm!(LLVMGetNextGlobal(at)), Value)
    }

    fn function(&self, name: &str) -> Option<Value> {
        Value::present(llvm!(LLVMGetNamedFunction(self.raw(), c_name(name).as_ptr())))
    }

    fn variable(&self, name: &str) -> Option<Value> {
        Value::present(llvm!(LLVMGetNamedGlobal(self.raw(), c_name(name).as_ptr())))
    }

    fn calls_of(&self, name: &str) -> Vec<Value> {
        self.function(name).map(Value::calls).unwrap_or_default()
    }

    /// A new function, renamed if `name` is taken.
    fn new_function(&self, name: &str, signature: Type) -> Value {
        Value(llvm!(LLVMAddFunction(self.raw(), c_name(name).as_ptr(), signature.0)))
    }

    /// The function of this name, declared if it is missing.
    fn declare(&self, name: &str, signature: Type) -> Value {
        self.function(name).unwrap_or_else(|| self.new_function(name, signature))
    }

    /// `overloads` are the types that the intrinsic's full name spells out.
    fn intrinsic(&self, name: &str, overloads: &[Type]) -> Value {
        let id = llvm!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert_ne!(id, 0, "LLVM has no intrinsic {name}");
        let start = overloads.as_ptr().cast_mut().cast();
        Value(llvm!(LLVMGetIntrinsicDeclaration(self.raw(), id, start, overloads.len())))
    }

    fn new_variable(&self, name: &str, ty: Type, space: u32) -> Value {
        Value(llvm!(LLVMAddGlobalInAddressSpace(self.raw(), ty.0, c_name(name).as_ptr(), space)))
    }

    fn int(&self, bits: u32) -> Type {
        let context = llvm!(LLVMGetModuleContext(self.raw()));
        Type(llvm!(LLVMIntTypeInContext(context, bits)))
    }

    /// A variable of this module alone.
    fn define_variable(&self, name: &str, contents: Value, space: u32, alignment: usize) -> Value {
        let variable = self.new_variable(name, contents.ty(), space);
        variable.set_initializer(contents);
        variable.set_linkage(Linkage::LLVMInternalLinkage);
        variable.set_alignment(alignment);
        variable
    }

    fn void(&self) -> Type {
        Type(llvm!(LLVMVoidTypeInContext(self.int(1).context())))
    }

    fn pointer(&self, space: u32) -> Type {
        Type(llvm!(LLVMPointerTypeInContext(self.int(1).context(), space)))
    }

    /// OpenCL's `sizeof`.
    fn size_of(&self, ty: Type) -> usize {
        // SAFETY: as for `llvm!`.
        unsafe { LLVMABISizeOfType(LLVMGetModuleDataLayout(self.raw()), ty.0) as usize }
    }

    fn align_of(&self, ty: Type) -> usize {
        // SAFETY: as for `llvm!`.
        unsafe { LLVMABIAlignmentOfType(LLVMGetModuleDataLayout(self.raw()), ty.0) as usize }
    }

    /// Keeps LLVM's passes from what they get wrong, or take too long over.
    fn supervise_passes(&self) {
        // SAFETY: as for `llvm!`. A context stays on the thread that made it.
        unsafe { vg_supervise_passes(self.raw()) }
    }

    /// Moves every pointer and variable of one address space to another. No handle survives it.
    fn merge_address_space(&self, from: u32, to: u32) {
        // SAFETY: as for `llvm!`.
        unsafe { vg_merge_address_space(self.raw(), from, to) }
    }
}

impl ModuleExt for Module<'_> {
    fn raw(&self) -> LLVMModuleRef {
        self.as_mut_ptr()
    }
}
