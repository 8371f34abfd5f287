//! LLVM in this process: starting it, surviving it, and small handles for writing passes.
//!
//! [`Value`] and [`Type`] are plain pointers into a module. A pass keeps none beyond its own run,
//! and none to a value that it has erased. That is the whole of this module's safety contract.

/// Calls a function of LLVM's C interface.
macro_rules! llvm {
    ($function:ident($($argument:expr),*)) => {{
        // SAFETY: handles are live, by this module's contract, and each caller passes the kind of
        // value that the function takes.
        unsafe { llvm_sys::core::$function($($argument),*) }
    }};
}

mod builder;
mod details;
mod function;
mod module;
mod types;
mod value;

use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::Once;

use inkwell::context::Context;
use llvm_sys::LLVMDiagnosticSeverity::LLVMDSError;
use llvm_sys::prelude::LLVMDiagnosticInfoRef;
use llvm_sys::support::LLVMParseCommandLineOptions;

pub use builder::Builder;
pub use function::{Block, Site};
pub use llvm_sys::{LLVMIntPredicate as Predicate, LLVMLinkage as Linkage, LLVMOpcode as Opcode};
pub use module::{ModuleExt, read_bitcode, read_text};
pub use types::Type;
pub use value::Value;

use crate::process;

/// Only the pages that a compilation touches take memory.
pub const STACK_BYTES: usize = 512 << 20;

/// `ptxas` unrolls short loops further by itself, and knows better how far. What is left over after
/// an unrolled loop is straight code, so that its loads overlap.
const TUNING: [&CStr; 4] =
    [c"verdigris", c"-unroll-max-count=4", c"-unroll-partial-threshold=160", c"-unroll-remainder"];

/// The address spaces of NVPTX.
pub mod space {
    pub const GENERIC: u32 = 0;
    pub const GLOBAL: u32 = 1;
    pub const LOCAL: u32 = 3;
    pub const CONSTANT: u32 = 4;
}

unsafe extern "C" {
    safe fn vg_initialize_targets();
    fn vg_guard(work: extern "C" fn(*mut c_void), data: *mut c_void) -> *mut c_char;
    fn vg_demangle(name: *const c_char) -> *mut c_char;
}

thread_local! {
    /// The errors that LLVM has reported on this thread. It carries on after reporting one.
    static ERRORS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Registers NVPTX and the host's target. Call it in place of inkwell's `Target::initialize_*`.
pub fn initialize() {
    static TUNED: Once = Once::new();
    vg_initialize_targets();
    TUNED.call_once(|| {
        let words = TUNING.map(CStr::as_ptr);
        // SAFETY: the words are C strings, and no other thread is in LLVM yet.
        unsafe {
            LLVMParseCommandLineOptions(words.len() as i32, words.as_ptr(), std::ptr::null())
        };
    });
}

/// Runs `work` on a thread with a large stack, where a panic or a fatal error of LLVM becomes an
/// `Err`. A fatal error leaks what `work` held, so it must hold no lock.
pub fn isolate<T: Send>(
    work: impl FnOnce(&Context) -> Result<T, String> + Send,
) -> Result<T, String> {
    if process::exiting() {
        return Err("the process is exiting".into());
    }
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().name("verdigris-llvm".into());
        let thread = thread.stack_size(STACK_BYTES).spawn_scoped(scope, || {
            initialize();
            let result = guard(|| {
                let context = Context::create();
                let no_data = std::ptr::null_mut();
                llvm!(LLVMContextSetDiagnosticHandler(context.raw(), Some(diagnose), no_data));
                work(&context)
            });
            let reported = ERRORS.take();
            if reported.is_empty() { result? } else { Err(reported.join("\n")) }
        });
        let thread = thread.map_err(|error| format!("cannot start the compiler: {error}"))?;
        thread.join().unwrap_or_else(|_| Err("the compiler's thread failed".into()))
    })
}

fn guard<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    extern "C" fn call(data: *mut c_void) {
        // SAFETY: `data` is the closure below, which outlives `vg_guard`.
        unsafe { (*data.cast::<&mut dyn FnMut()>())() }
    }
    let (mut work, mut result) = (Some(work), None);
    let mut closure: &mut dyn FnMut() = &mut || result = work.take().map(process::contain);
    // SAFETY: `call` gets the type it expects. An abandoned `work` skips its destructors, and
    // nothing refers to its frames afterwards: it owns its context, and its thread then ends.
    let reason = unsafe { take_string(vg_guard(call, (&raw mut closure).cast())) };
    result.unwrap_or_else(|| Err(reason))
}

extern "C" fn diagnose(diagnostic: LLVMDiagnosticInfoRef, _: *mut c_void) {
    if llvm!(LLVMGetDiagInfoSeverity(diagnostic)) == LLVMDSError {
        let text = llvm!(LLVMGetDiagInfoDescription(diagnostic));
        // SAFETY: LLVM allocates its messages with `malloc`.
        let text = unsafe { take_string(text) };
        // What LLVM calls the line of inline assembly is clang's private code for a place.
        let place = text.rsplit_once(" at line ").filter(|(_, code)| code.parse::<u64>().is_ok());
        ERRORS
            .with_borrow_mut(|errors| errors.push(place.map_or(&*text, |(cause, _)| cause).into()));
    }
}

/// A string or a name in LLVM's text form.
pub fn quote(text: &str) -> String {
    let escape = |byte: u8| match byte {
        b' '..=b'~' if byte != b'"' && byte != b'\\' => char::from(byte).to_string(),
        _ => format!("\\{byte:02X}"),
    };
    format!("\"{}\"", text.bytes().map(escape).collect::<String>())
}

/// The name as the source spells it, with its parameter types if it is overloaded.
pub fn demangle(name: &str) -> String {
    let name = CString::new(name).unwrap_or_default();
    // SAFETY: the glue returns a string from `malloc`.
    unsafe { take_string(vg_demangle(name.as_ptr())) }
}

/// # Safety
/// `text` is null, or a C string from `malloc` that nothing else frees.
unsafe fn take_string(text: *mut c_char) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: by the caller's promise.
    unsafe {
        let string = CStr::from_ptr(text).to_string_lossy().into_owned();
        libc::free(text.cast());
        string
    }
}

/// Copies a string that `get` returns as a pointer and a length.
fn copy_string<N: Default + TryInto<usize>>(get: impl FnOnce(*mut N) -> *const c_char) -> String {
    let mut length = N::default();
    let start = get(&mut length);
    let length = length.try_into().unwrap_or(0);
    if start.is_null() {
        return String::new();
    }
    // SAFETY: LLVM returned this many bytes at `start`.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) })
        .into_owned()
}

/// Collects one of LLVM's linked lists, so that the caller may change the list as it goes.
fn list<T, R>(first: *mut T, next: impl Fn(*mut T) -> *mut T, wrap: fn(*mut T) -> R) -> Vec<R> {
    let present = |item: *mut T| (!item.is_null()).then_some(item);
    std::iter::successors(present(first), |&item| present(next(item))).map(wrap).collect()
}
