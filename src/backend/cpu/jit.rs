//! Loads object files with LLVM's ORC JIT.

use std::ffi::{CStr, CString, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy;
use llvm_sys::error::*;
use llvm_sys::orc2::lljit::*;
use llvm_sys::orc2::*;
use once_cell::sync::Lazy;
use parking_lot::Mutex;

use super::{MAX_GROUP_SIZE, failure, fiber};
use crate::abi::KernelInfo;
use crate::abi::host::{Entry, entry_symbol};
use crate::backend::{Function, Module, Resources, Result};
use crate::process;

unsafe extern "C" {
    /// Registers the code generators with LLVM, once, from any thread.
    safe fn vg_initialize_targets();
}

/// A JIT for one object file, so that dropping it frees all of that file's memory.
struct Jit {
    raw: LLVMOrcLLJITRef,
    /// The causes of a failed lookup, which LLVM would otherwise print.
    reports: Box<Mutex<Vec<String>>>,
}

// SAFETY: ORC locks its session.
unsafe impl Send for Jit {}
// SAFETY: as above.
unsafe impl Sync for Jit {}

pub struct HostModule(Arc<Jit>);

pub fn load(object: &[u8]) -> Result<HostModule> {
    vg_initialize_targets();
    let mut raw = null_mut();
    // SAFETY: the JIT takes over the generator and the buffer, and `reports` outlives it.
    unsafe {
        check(LLVMOrcCreateLLJIT(&mut raw, null_mut()))?;
        let jit = Jit { raw, reports: Box::default() };
        let reports = &raw const *jit.reports as *mut c_void;
        LLVMOrcExecutionSessionSetErrorReporter(
            LLVMOrcLLJITGetExecutionSession(raw),
            keep,
            reports,
        );
        let library = LLVMOrcLLJITGetMainJITDylib(raw);
        let generator = LLVMOrcCreateCustomCAPIDefinitionGenerator(define, null_mut(), no_state);
        LLVMOrcJITDylibAddGenerator(library, generator);
        let (start, name) = (object.as_ptr().cast(), c"program".as_ptr());
        let buffer = LLVMCreateMemoryBufferWithMemoryRangeCopy(start, object.len(), name);
        check(LLVMOrcLLJITAddObjectFile(raw, library, buffer))?;
        Ok(HostModule(Arc::new(jit)))
    }
}

impl Drop for Jit {
    fn drop(&mut self) {
        if let Some(_busy) = process::busy() {
            // SAFETY: every function and launch holds the JIT, so none of its code runs.
            let _ = unsafe { check(LLVMOrcDisposeLLJIT(self.raw)) };
        }
    }
}

impl Module for HostModule {
    fn function(&self, kernel: &KernelInfo) -> Result<Arc<dyn Function>> {
        let symbol = CString::new(entry_symbol(&kernel.symbol)).unwrap_or_default();
        let mut address = 0;
        // SAFETY: the JIT is alive, and the compiler exports an `Entry` under this name.
        let entry = unsafe {
            check(LLVMOrcLLJITLookup(self.0.raw, &mut address, symbol.as_ptr()))
                .map_err(|error| failure(format!("{error} {}", self.0.reports.lock().join(" "))))?;
            *(address as *const Entry)
        };
        let resources = Resources {
            max_group_size: MAX_GROUP_SIZE,
            registers: 0,
            private_bytes: entry.private_bytes,
            static_local_bytes: kernel
                .static_local_bytes
                .saturating_sub(kernel.dynamic_local_start),
        };
        let name = kernel.name.as_str().into();
        Ok(Arc::new(HostFunction { name, entry, resources, _code: self.0.clone() }))
    }
}

#[derive(Clone)]
pub struct HostFunction {
    name: Arc<str>,
    entry: Entry,
    resources: Resources,
    _code: Arc<Jit>,
}

impl HostFunction {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn entry(&self) -> Entry {
        self.entry
    }
}

impl Function for HostFunction {
    fn resources(&self) -> Resources {
        self.resources
    }
}

/// # Safety
/// `error` is null or an error that nothing has consumed.
unsafe fn check(error: LLVMErrorRef) -> Result<()> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the message is ours until we dispose of it.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let error = failure(CStr::from_ptr(message).to_string_lossy());
        LLVMDisposeErrorMessage(message);
        Err(error)
    }
}

extern "C" fn keep(reports: *mut c_void, error: LLVMErrorRef) {
    // SAFETY: `load` registered this pointer, and LLVM hands over the error.
    let (reports, outcome) = unsafe { (&*reports.cast::<Mutex<Vec<String>>>(), check(error)) };
    reports.lock().extend(outcome.err().map(|error| error.message));
}

/// Math and memory functions come from libm and the libc behind it, and the code generator's
/// helpers, such as half conversions, from libgcc. The loader opens the driver privately, so
/// neither need be among the process's global symbols.
fn resolve(name: &CStr) -> Option<u64> {
    static LIBRARIES: Lazy<[usize; 2]> = Lazy::new(|| {
        // SAFETY: the driver already depends on both, so this loads nothing.
        let open = |name: &CStr| unsafe { libc::dlopen(name.as_ptr(), libc::RTLD_LAZY) } as usize;
        [c"libm.so.6", c"libgcc_s.so.1"].map(open)
    });
    // The prefix keeps a program's own `sin` from capturing the kernel library's calls.
    let plain = name.to_bytes().strip_prefix(b"__vg_libm_").unwrap_or(name.to_bytes());
    let plain = CString::new(plain).ok()?;
    // SAFETY: the handles are never closed, and a null one searches the global symbols.
    let search = |&library| unsafe { libc::dlsym(library as *mut _, plain.as_ptr()) } as u64;
    let ours = fiber::host_function(name.to_str().ok()?).map(|address| address as u64);
    ours.or_else(|| LIBRARIES.iter().map(search).find(|&address| address != 0))
}

/// Defines the symbols that an object file lacks.
extern "C" fn define(
    _generator: LLVMOrcDefinitionGeneratorRef,
    _state: *mut c_void,
    _lookup: *mut LLVMOrcLookupStateRef,
    _kind: LLVMOrcLookupKind,
    library: LLVMOrcJITDylibRef,
    _flags: LLVMOrcJITDylibLookupFlags,
    wanted: LLVMOrcCLookupSet,
    count: usize,
) -> LLVMErrorRef {
    // SAFETY: LLVM passes `count` names. The new definitions take over one reference to each.
    unsafe {
        let mut symbols = Vec::new();
        for name in (0..count).map(|index| (*wanted.add(index)).Name) {
            if let Some(address) = resolve(CStr::from_ptr(LLVMOrcSymbolStringPoolEntryStr(name))) {
                LLVMOrcRetainSymbolStringPoolEntry(name);
                let exported = LLVMJITSymbolGenericFlags::LLVMJITSymbolGenericFlagsExported as u8;
                let flags = LLVMJITSymbolFlags { GenericFlags: exported, TargetFlags: 0 };
                let symbol = LLVMJITEvaluatedSymbol { Address: address, Flags: flags };
                symbols.push(LLVMOrcCSymbolMapPair { Name: name, Sym: symbol });
            }
        }
        LLVMOrcJITDylibDefine(library, LLVMOrcAbsoluteSymbols(symbols.as_mut_ptr(), symbols.len()))
    }
}

extern "C" fn no_state(_state: *mut c_void) {}
