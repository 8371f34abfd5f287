//! Loading libcuda, checking its calls, and the current context.

use std::ffi::{CStr, c_char};
use std::ptr::null;

use cudarc::driver::sys::*;
use once_cell::sync::Lazy;

use crate::backend::{Error, ErrorKind, Result};

const OLDEST_DRIVER: i32 = 12_000;

/// Calls a CUDA function and checks its result.
macro_rules! call {
    ($function:ident($($argument:expr),* $(,)?)) => {
        $crate::backend::cuda::driver::check(stringify!($function), $function($($argument),*))
    };
}

/// Calls a CUDA function whose first parameter receives its result, a number or a handle.
macro_rules! create {
    ($function:ident($($argument:expr),* $(,)?)) => {{
        let mut value = std::mem::MaybeUninit::zeroed();
        call!($function(value.as_mut_ptr(), $($argument),*)).map(|()| value.assume_init())
    }};
}

/// A CUDA handle.
#[derive(Clone, Copy, PartialEq)]
pub struct Raw<T>(pub T);

// SAFETY: the driver API may be called from any thread, with any handle.
unsafe impl<T> Send for Raw<*mut T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Raw<*mut T> {}

pub fn failure(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Failed, message)
}

#[inline]
pub fn check(function: &str, result: CUresult) -> Result<()> {
    if result == CUresult::CUDA_SUCCESS { Ok(()) } else { Err(describe(function, result)) }
}

#[cold]
fn describe(function: &str, result: CUresult) -> Error {
    let mut text: *const c_char = null();
    // SAFETY: on success, `text` points to a static string.
    let text = unsafe {
        cuGetErrorString(result, &mut text);
        if text.is_null() { c"unknown error" } else { CStr::from_ptr(text) }
    };
    let message =
        format!("{} (CUDA error {} in {function})", text.to_string_lossy(), result as u32);
    match result {
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => Error::new(ErrorKind::OutOfDeviceMemory, message),
        _ => failure(message),
    }
}

/// Starts CUDA, and returns the driver's CUDA version.
pub fn start() -> Result<u32> {
    static VERSION: Lazy<Result<u32>> = Lazy::new(|| {
        // SAFETY: libcuda's initialisers are safe to run, and it is loaded before it is called.
        unsafe {
            // The handle is kept: `cudarc`'s own check unloads the library, which then loads twice.
            if libc::dlopen(c"libcuda.so.1".as_ptr(), libc::RTLD_LAZY).is_null() {
                return Err(failure(
                    "libcuda is not installed; it comes with NVIDIA's display driver",
                ));
            }
            let version = create!(cuDriverGetVersion())?;
            if version < OLDEST_DRIVER {
                return Err(failure("NVIDIA's driver is older than CUDA 12 (release 525)"));
            }
            call!(cuInit(0))?;
            Ok(version as u32)
        }
    });
    VERSION.clone()
}

/// How many GPUs CUDA shows this process.
pub fn count() -> Result<u32> {
    start()?;
    // SAFETY: CUDA has started.
    unsafe { create!(cuDeviceGetCount()) }.map(|count| count as u32)
}

/// Restores the thread's context when dropped.
pub struct Current {
    pushed: bool,
}

impl Current {
    pub fn enter(context: CUcontext) -> Result<Self> {
        if crate::process::forked() {
            return Err(failure("CUDA cannot be used in a child forked after its first use"));
        }
        // SAFETY: the context is retained for the life of the process.
        unsafe {
            let pushed = create!(cuCtxGetCurrent())? != context;
            if pushed {
                call!(cuCtxPushCurrent_v2(context))?;
            }
            Ok(Self { pushed })
        }
    }
}

impl Drop for Current {
    fn drop(&mut self) {
        if self.pushed {
            // SAFETY: this pops what `enter` pushed on this thread.
            let _ = unsafe { create!(cuCtxPopCurrent_v2()) };
        }
    }
}
