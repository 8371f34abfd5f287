//! Loads PTX, and finds its kernels.
//!
//! Of CUDA's three ways to assemble, only its libraries serve. `cuLink` makes relocatable code, which
//! is slower, and `cuModuleLoadData` holds up every launch and every other build until it is done.
//! A library gives no machine code back, so CUDA's own disk cache keeps that.

use std::any::Any;
use std::ffi::{CStr, CString};
use std::ptr::null_mut;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Once};

use cudarc::driver::sys::CUfunction_attribute::*;
use cudarc::driver::sys::CUjit_option::*;
use cudarc::driver::sys::*;

use super::Gpu;
use super::driver::{Raw, failure};
use super::memory::with_pool_emptied;
use crate::abi::{AssemblyOptions, KernelInfo};
use crate::backend::{Error, Function, Module, Resources, Result};
use crate::process;

const ERROR_BYTES: usize = 16 << 10;
const REPORT_BYTES: usize = 64 << 10;

/// The assembler's options and logs. CUDA may use them for as long as the library is loaded.
struct Assembly {
    names: Vec<CUjit_option>,
    values: Vec<usize>,
    errors: Vec<u8>,
    report: Vec<u8>,
}

impl Assembly {
    fn new(options: &AssemblyOptions) -> Self {
        let mut errors = vec![0; ERROR_BYTES];
        let mut report = vec![0; if options.verbose { REPORT_BYTES } else { 0 }];
        let settings = [
            (CU_JIT_ERROR_LOG_BUFFER, Some(errors.as_mut_ptr() as usize)),
            (CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, Some(ERROR_BYTES - 1)),
            (CU_JIT_INFO_LOG_BUFFER, options.verbose.then_some(report.as_mut_ptr() as usize)),
            (CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, options.verbose.then_some(REPORT_BYTES - 1)),
            (CU_JIT_LOG_VERBOSE, options.verbose.then_some(1)),
            (CU_JIT_MAX_REGISTERS, options.max_registers.map(|count| count as usize)),
            (CU_JIT_OPTIMIZATION_LEVEL, options.optimization_level.map(|level| level as usize)),
            (CU_JIT_GENERATE_DEBUG_INFO, options.debug_info.then_some(1)),
            (CU_JIT_GENERATE_LINE_INFO, (options.line_info && !options.debug_info).then_some(1)),
        ];
        let (names, values) =
            settings.into_iter().filter_map(|(name, value)| Some((name, value?))).unzip();
        Self { names, values, errors, report }
    }

    fn explain(&self, error: Error) -> Error {
        Error::new(error.kind, format!("{error}\n{}", text(&self.errors)))
    }
}

fn text(log: &[u8]) -> String {
    CStr::from_bytes_until_nul(log).unwrap_or_default().to_string_lossy().into_owned()
}

struct Library {
    gpu: Arc<Gpu>,
    raw: Raw<CUlibrary>,
    assembly: Assembly,
}

impl Drop for Library {
    fn drop(&mut self) {
        // SAFETY: the last function of the library is gone, and its launches have ended.
        self.gpu.dispose(|| unsafe { call!(cuLibraryUnload(self.raw.0)) });
    }
}

pub struct CudaModule {
    library: Arc<Library>,
    /// The library in the GPU's context.
    raw: Raw<CUmodule>,
}

/// CUDA loads its assembler late. That registers destructors as it loads and as it first runs, and
/// `exit` must not run them under a build.
pub fn load(gpu: &Arc<Gpu>, ptx: &[u8], options: &AssemblyOptions) -> Result<CudaModule> {
    static LOADED: Once = Once::new();
    LOADED.call_once(|| {
        // SAFETY: CUDA would load it next. If it is missing, CUDA says so.
        unsafe { libc::dlopen(c"libnvidia-ptxjitcompiler.so.1".as_ptr(), libc::RTLD_LAZY) };
        process::wait_at_exit();
    });
    static HAS_RUN: Once = Once::new();
    let _busy = process::busy().ok_or_else(|| failure("the process is exiting"))?;
    // Code that comes from CUDA's cache has no report.
    let novelty = if options.verbose { format!("// {}\n", process::now()) } else { String::new() };
    let ptx = [ptx, novelty.as_bytes(), b"\0"].concat();
    let module = with_pool_emptied(gpu, || assemble(gpu, &ptx, Assembly::new(options)));
    HAS_RUN.call_once(process::wait_at_exit);
    module
}

/// The context is current.
fn assemble(gpu: &Arc<Gpu>, ptx: &[u8], mut assembly: Assembly) -> Result<CudaModule> {
    let Assembly { names, values, .. } = &mut assembly;
    // SAFETY: the PTX ends with a NUL, and CUDA copies it. The library keeps its options.
    let loaded = unsafe {
        create!(cuLibraryLoadData(
            ptx.as_ptr().cast(),
            names.as_mut_ptr(),
            values.as_mut_ptr().cast(),
            names.len() as u32,
            null_mut(),
            null_mut(),
            0
        ))
    };
    let raw = Raw(loaded.map_err(|error| assembly.explain(error))?);
    let library = Arc::new(Library { gpu: gpu.clone(), raw, assembly });
    // SAFETY: the library is loaded.
    let module = unsafe { create!(cuLibraryGetModule(raw.0)) };
    let raw = Raw(module.map_err(|error| library.assembly.explain(error))?);
    Ok(CudaModule { library, raw })
}

impl Module for CudaModule {
    fn report(&self) -> String {
        text(&self.library.assembly.report).lines().flat_map(|line| [line, "\n"]).collect()
    }

    fn function(&self, kernel: &KernelInfo) -> Result<Arc<dyn Function>> {
        let (gpu, raw) = (&self.library.gpu, self.raw);
        let _current = gpu.enter()?;
        let symbol =
            CString::new(&*kernel.symbol).map_err(|_| failure("a kernel's name has a NUL"))?;
        // SAFETY: the module is loaded.
        let function = unsafe { create!(cuModuleGetFunction(raw.0, symbol.as_ptr())) }?;
        let attribute = |name| {
            // SAFETY: the function is of a loaded module.
            unsafe { create!(cuFuncGetAttribute(name, function)) }.map(|value| value as usize)
        };
        let resources = Resources {
            max_group_size: attribute(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            registers: attribute(CU_FUNC_ATTRIBUTE_NUM_REGS)?,
            private_bytes: attribute(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)?,
            static_local_bytes: attribute(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?,
        };
        // A launch gets over 48 KiB only after this opt-in, which by itself reserves nothing.
        let dynamic = gpu.info.local_memory_bytes.saturating_sub(resources.static_local_bytes);
        // SAFETY: as above.
        unsafe {
            call!(cuFuncSetAttribute(
                function,
                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                dynamic as i32
            ))
        }?;
        let (_library, brief_items) = (self.library.clone(), AtomicU64::new(0));
        Ok(Arc::new(CudaFunction { _library, raw: Raw(function), resources, brief_items }))
    }
}

pub struct CudaFunction {
    _library: Arc<Library>,
    pub raw: Raw<CUfunction>,
    resources: Resources,
    /// Launches of up to this many work-items were seen to be brief enough to batch.
    pub brief_items: AtomicU64,
}

impl CudaFunction {
    pub fn of(function: &Arc<dyn Function>) -> Result<Arc<Self>> {
        let function: Arc<dyn Any + Send + Sync> = function.clone();
        function.downcast().map_err(|_| failure("the function is not CUDA's"))
    }
}

impl Function for CudaFunction {
    fn resources(&self) -> Resources {
        self.resources
    }
}
