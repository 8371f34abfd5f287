//! Functions: their blocks, parameters and attributes.

use llvm_sys::LLVMCallConv::{LLVMCCallConv, LLVMPTXKernelCallConv};
use llvm_sys::prelude::{LLVMAttributeRef, LLVMBasicBlockRef, LLVMValueRef};

use super::{Opcode, Type, Value, copy_string, list};

unsafe extern "C" {
    fn vg_trip_counts(function: LLVMValueRef, blocks: *const Block, trips: *mut u32, count: usize);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Block(pub(super) LLVMBasicBlockRef);

impl Block {
    pub fn instructions(self) -> Vec<Value> {
        list(llvm!(LLVMGetFirstInstruction(self.0)), |at| llvm!(LLVMGetNextInstruction(at)), Value)
    }

    pub fn terminator(self) -> Value {
        Value(llvm!(LLVMGetBasicBlockTerminator(self.0)))
    }

    pub fn successors(self) -> impl Iterator<Item = Block> {
        self.terminator().destinations().into_iter()
    }

    pub fn phis(self) -> impl Iterator<Item = Value> {
        self.instructions().into_iter().take_while(|at| at.is(Opcode::LLVMPHI))
    }

    pub fn move_before(self, other: Block) {
        llvm!(LLVMMoveBasicBlockBefore(self.0, other.0));
    }
}

/// Where on a function or a call an attribute sits.
#[derive(Clone, Copy)]
pub enum Site {
    Function,
    Parameter(usize),
}

impl Site {
    fn index(self) -> u32 {
        match self {
            Site::Function => llvm_sys::LLVMAttributeFunctionIndex,
            Site::Parameter(index) => index as u32 + 1,
        }
    }
}

fn attribute_kind(name: &str) -> u32 {
    llvm!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

impl Value {
    pub fn is_kernel(self) -> bool {
        llvm!(LLVMGetFunctionCallConv(self.0)) == LLVMPTXKernelCallConv as u32
    }

    pub fn make_kernel(self) {
        llvm!(LLVMSetFunctionCallConv(self.0, LLVMPTXKernelCallConv as u32));
    }

    pub fn make_ordinary(self) {
        llvm!(LLVMSetFunctionCallConv(self.0, LLVMCCallConv as u32));
    }

    pub fn parameters(self) -> Vec<Value> {
        list(llvm!(LLVMGetFirstParam(self.0)), |at| llvm!(LLVMGetNextParam(at)), Value)
    }

    pub fn blocks(self) -> Vec<Block> {
        list(llvm!(LLVMGetFirstBasicBlock(self.0)), |at| llvm!(LLVMGetNextBasicBlock(at)), Block)
    }

    pub fn instructions(self) -> Vec<Value> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    /// For the innermost loop around each of these blocks: a constant that limits its trips, or 0.
    pub fn trip_counts(self, blocks: &[Block]) -> Vec<u32> {
        let mut trips = vec![0; blocks.len()];
        // SAFETY: both arrays have this length.
        unsafe { vg_trip_counts(self.0, blocks.as_ptr(), trips.as_mut_ptr(), blocks.len()) };
        trips
    }

    /// The calls of this function.
    pub fn calls(self) -> Vec<Value> {
        self.users().into_iter().filter(|user| user.callee() == Some(self)).collect()
    }

    pub fn append_block(self) -> Block {
        Block(llvm!(LLVMAppendBasicBlockInContext(self.ty().context(), self.0, c"".as_ptr())))
    }

    /// Takes the blocks, function attributes and debug information of `other`.
    pub fn take_body(self, other: Value) {
        for block in other.blocks() {
            llvm!(LLVMRemoveBasicBlockFromParent(block.0));
            llvm!(LLVMAppendExistingBasicBlock(self.0, block.0));
        }
        self.copy_attributes(other, Site::Function);
        // SAFETY: as for `llvm!`; a null subprogram is allowed.
        unsafe {
            let subprogram = llvm_sys::debuginfo::LLVMGetSubprogram(other.0);
            if !subprogram.is_null() {
                llvm_sys::debuginfo::LLVMSetSubprogram(self.0, subprogram);
            }
        }
    }

    pub fn copy_attributes(self, other: Value, site: Site) {
        let count = llvm!(LLVMGetAttributeCountAtIndex(other.0, site.index()));
        let mut attributes = vec![std::ptr::null_mut(); count as usize];
        llvm!(LLVMGetAttributesAtIndex(other.0, site.index(), attributes.as_mut_ptr()));
        attributes.into_iter().for_each(|attribute| self.attach(site, attribute));
    }

    fn attach(self, site: Site, attribute: LLVMAttributeRef) {
        if self.is_function() {
            llvm!(LLVMAddAttributeAtIndex(self.0, site.index(), attribute));
        } else {
            llvm!(LLVMAddCallSiteAttribute(self.0, site.index(), attribute));
        }
    }

    fn attribute(self, site: Site, name: &str) -> Option<LLVMAttributeRef> {
        let found = llvm!(LLVMGetEnumAttributeAtIndex(self.0, site.index(), attribute_kind(name)));
        (!found.is_null()).then_some(found)
    }

    /// The number of one of LLVM's own attributes, such as `align`; 0 if it takes none.
    pub fn attribute_value(self, site: Site, name: &str) -> Option<u64> {
        self.attribute(site, name).map(|found| llvm!(LLVMGetEnumAttributeValue(found)))
    }

    pub fn has_attribute(self, site: Site, name: &str) -> bool {
        self.attribute(site, name).is_some()
    }

    pub fn add_attribute(self, site: Site, name: &str, value: u64) {
        let context = self.ty().context();
        self.attach(site, llvm!(LLVMCreateEnumAttribute(context, attribute_kind(name), value)));
    }

    pub fn remove_attribute(self, site: Site, name: &str) {
        if self.is_function() {
            llvm!(LLVMRemoveEnumAttributeAtIndex(self.0, site.index(), attribute_kind(name)));
        } else {
            llvm!(LLVMRemoveCallSiteEnumAttribute(self.0, site.index(), attribute_kind(name)));
        }
    }

    /// Promises that this function's result depends on its arguments alone, and that it has no effect.
    pub fn make_pure(self) {
        for site in self.calls().into_iter().chain([self]) {
            site.remove_attribute(Site::Function, "convergent");
        }
        for attribute in ["memory", "nounwind", "willreturn", "speculatable"] {
            self.add_attribute(Site::Function, attribute, 0);
        }
    }

    /// Promises that the result of this call is less than `bound`.
    pub fn set_bound(self, bound: u64) {
        let (ty, kind) = (self.ty(), attribute_kind("range"));
        let bits = ty.integer_bits().unwrap_or(64);
        let range = llvm!(LLVMCreateConstantRangeAttribute(ty.context(), kind, bits, &0, &bound));
        llvm!(LLVMAddCallSiteAttribute(self.0, llvm_sys::LLVMAttributeReturnIndex, range));
    }

    /// The type of a parameter that is passed by value through a pointer.
    pub fn by_value_type(self, index: usize) -> Option<Type> {
        let attribute = self.attribute(Site::Parameter(index), "byval")?;
        Some(Type(llvm!(LLVMGetTypeAttributeValue(attribute))))
    }

    pub fn pass_by_value(self, index: usize, ty: Type) {
        let attribute = llvm!(LLVMCreateTypeAttribute(ty.context(), attribute_kind("byval"), ty.0));
        self.attach(Site::Parameter(index), attribute);
    }

    /// A function attribute of the form `"key"="value"`.
    pub fn property(self, key: &str) -> Option<String> {
        let (site, start) = (Site::Function.index(), key.as_ptr().cast());
        let found = llvm!(LLVMGetStringAttributeAtIndex(self.0, site, start, key.len() as u32));
        (!found.is_null())
            .then(|| copy_string(|length| llvm!(LLVMGetStringAttributeValue(found, length))))
    }

    pub fn set_property(self, key: &str, value: &str) {
        let attribute = llvm!(LLVMCreateStringAttribute(
            self.ty().context(),
            key.as_ptr().cast(),
            key.len() as u32,
            value.as_ptr().cast(),
            value.len() as u32
        ));
        self.attach(Site::Function, attribute);
    }
}
