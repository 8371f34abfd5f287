//! The Rust side of clang.cpp.

use std::ffi::{CStr, CString, OsStr, c_char, c_uint};
use std::os::unix::ffi::OsStrExt;

use inkwell::context::Context;
use inkwell::module::Module;
use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};

use super::files::Files;
use crate::compiler::llvm;

/// Tokens parsed, plus those that macros produce on the way.
const MAX_TOKENS: usize = 30_000_000;
/// Tokens between two separators of one pair of brackets. Clang recurses over such chains.
const MAX_EXPRESSION_TOKENS: usize = 100_000;
/// The parser's share of the stack; later phases take more for the same nesting.
const MAX_STACK_BYTES: usize = llvm::STACK_BYTES / 16;
/// An `if` or a loop opens two scopes, and each use of a name walks through all that are open.
const MAX_SCOPES: usize = 12_000;

#[repr(C)]
struct Found {
    identity: [u64; 2],
    data: *const u8,
    size: usize,
}

#[repr(C)]
struct Job<'a, 'f> {
    arguments: *const *const c_char,
    argument_count: usize,
    name: *const c_char,
    source: *const u8,
    source_size: usize,
    limits: [usize; 4],
    host: &'a mut Host<'f>,
    find: extern "C" fn(&mut Host, *const c_char, *mut Found) -> bool,
    log: extern "C" fn(&mut Host, *const u8, usize),
    is_whole: bool,
    errors: c_uint,
    read_clock: bool,
}

struct Host<'f> {
    files: &'f mut Files,
    log: String,
}

unsafe extern "C" {
    #[expect(improper_ctypes, reason = "C++ only hands `Job::host` back to the callbacks")]
    fn vg_clang(job: &mut Job, context: LLVMContextRef) -> LLVMModuleRef;
}

pub struct Run<'c> {
    /// `None` if the program has errors.
    pub module: Option<Module<'c>>,
    pub log: String,
    pub errors: u32,
    /// Whether the program used `__TIME__` or its like.
    pub read_clock: bool,
}

/// Compiles `source`, which diagnostics call `name`. The arguments are those of `clang -cc1`.
/// `is_whole` says that nothing is linked with it later.
pub fn run<'c>(
    context: &'c Context,
    arguments: &[String],
    name: &str,
    source: &[u8],
    files: &mut Files,
    is_whole: bool,
) -> Run<'c> {
    let c_string = |text: &str| CString::new(text).unwrap_or_default();
    let arguments: Vec<_> = arguments.iter().map(|argument| c_string(argument)).collect();
    let pointers: Vec<_> = arguments.iter().map(|argument| argument.as_ptr()).collect();
    let name = c_string(name);
    let mut host = Host { files, log: String::new() };
    let mut job = Job {
        arguments: pointers.as_ptr(),
        argument_count: pointers.len(),
        name: name.as_ptr(),
        source: source.as_ptr(),
        source_size: source.len(),
        limits: [MAX_TOKENS, MAX_EXPRESSION_TOKENS, MAX_STACK_BYTES, MAX_SCOPES],
        host: &mut host,
        find,
        log,
        is_whole,
        errors: 0,
        read_clock: false,
    };
    // SAFETY: all that `job` points to outlives the call, and we own the module that it returns.
    let module = unsafe {
        let module = vg_clang(&mut job, context.raw());
        (!module.is_null()).then(|| Module::new(module))
    };
    Run { module, errors: job.errors, read_clock: job.read_clock, log: host.log }
}

extern "C" fn find(host: &mut Host, path: *const c_char, found: *mut Found) -> bool {
    // SAFETY: the glue passes a C string.
    let path = OsStr::from_bytes(unsafe { CStr::from_ptr(path) }.to_bytes());
    let Some(entry) = host.files.find(path.as_ref()) else { return false };
    let contents = entry.contents.as_ref();
    let (data, size) = contents.map_or((std::ptr::null(), 0), |text| (text.as_ptr(), text.len()));
    // SAFETY: the glue passes room for the result. `Files` keeps the contents while clang runs.
    unsafe { found.write(Found { identity: entry.identity, data, size }) };
    true
}

extern "C" fn log(host: &mut Host, text: *const u8, size: usize) {
    // SAFETY: the glue passes this many bytes.
    host.log = String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(text, size) }).into();
}
