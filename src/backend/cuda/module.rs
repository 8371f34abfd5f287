//! PTX to machine code, loaded modules, and their kernels.
//!
//! `cuLink` assembles relocatable code, which is slower in a few kernels. `docs/compiler.md` says why
//! CUDA's other two ways do not serve.

use std::any::Any;
use std::ffi::{CStr, CString, c_void};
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
use crate::backend::{Assembly, Error, Function, Module, Resources, Result};
use crate::process;

const LOG_BYTES: usize = 64 << 10;

/// The assembler is a library that CUDA loads late. It registers destructors as it loads and as it
/// first runs, and `exit` must not run them under a build.
pub fn assemble(gpu: &Gpu, ptx: &[u8], options: &AssemblyOptions) -> Result<Assembly> {
    static LOADED: Once = Once::new();
    static HAS_RUN: Once = Once::new();
    LOADED.call_once(|| {
        // SAFETY: CUDA would load it next. If it is missing, CUDA says so.
        unsafe { libc::dlopen(c"libnvidia-ptxjitcompiler.so.1".as_ptr(), libc::RTLD_LAZY) };
        process::wait_at_exit();
    });
    let _busy = process::busy().ok_or_else(|| failure("the process is exiting"))?;
    let assembly = link(gpu, ptx, options);
    HAS_RUN.call_once(process::wait_at_exit);
    assembly
}

fn link(gpu: &Gpu, ptx: &[u8], options: &AssemblyOptions) -> Result<Assembly> {
    let _current = gpu.enter()?;
    // Code that comes from CUDA's own cache has no report.
    let novelty = if options.verbose { format!("// {}\n", process::now()) } else { String::new() };
    let mut ptx = [ptx, novelty.as_bytes(), b"\0"].concat();
    let (mut errors, mut report) = (vec![0u8; LOG_BYTES], vec![0u8; LOG_BYTES]);
    let settings = [
        (CU_JIT_ERROR_LOG_BUFFER, Some(errors.as_mut_ptr() as usize)),
        (CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, Some(LOG_BYTES - 1)),
        (CU_JIT_INFO_LOG_BUFFER, Some(report.as_mut_ptr() as usize)),
        (CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, Some(LOG_BYTES - 1)),
        (CU_JIT_LOG_VERBOSE, options.verbose.then_some(1)),
        (CU_JIT_MAX_REGISTERS, options.max_registers.map(|count| count as usize)),
        (CU_JIT_OPTIMIZATION_LEVEL, options.optimization_level.map(|level| level as usize)),
        (CU_JIT_GENERATE_DEBUG_INFO, options.debug_info.then_some(1)),
        (CU_JIT_GENERATE_LINE_INFO, (options.line_info && !options.debug_info).then_some(1)),
    ];
    let given =
        settings.into_iter().filter_map(|(name, value)| Some((name, value? as *mut c_void)));
    let (mut names, mut values): (Vec<_>, Vec<_>) = given.unzip();
    let (mut state, mut cubin, mut size) = (null_mut(), null_mut(), 0);
    // SAFETY: the options and logs outlive the linker, and the cubin is copied before that is destroyed.
    let code = unsafe {
        call!(cuLinkCreate_v2(
            names.len() as u32,
            names.as_mut_ptr(),
            values.as_mut_ptr(),
            &mut state
        ))?;
        let (kind, text, name) =
            (CUjitInputType::CU_JIT_INPUT_PTX, ptx.as_mut_ptr().cast(), c"program.ptx");
        let code = call!(cuLinkAddData_v2(
            state,
            kind,
            text,
            ptx.len(),
            name.as_ptr(),
            0,
            null_mut(),
            null_mut()
        ))
        .and_then(|()| call!(cuLinkComplete(state, &mut cubin, &mut size)))
        .map(|()| std::slice::from_raw_parts(cubin.cast::<u8>(), size).to_vec());
        cuLinkDestroy(state);
        code
    };
    let text = |log: &[u8]| {
        CStr::from_bytes_until_nul(log).unwrap_or_default().to_string_lossy().into_owned()
    };
    let code =
        code.map_err(|error| Error::new(error.kind, format!("{error}\n{}", text(&errors))))?;
    Ok(Assembly { code, log: if options.verbose { text(&report) + "\n" } else { String::new() } })
}

struct Loaded {
    gpu: Arc<Gpu>,
    raw: Raw<CUmodule>,
}

impl Drop for Loaded {
    fn drop(&mut self) {
        // SAFETY: the last function of the module is gone, and its launches have ended.
        self.gpu.dispose(|| unsafe { call!(cuModuleUnload(self.raw.0)) });
    }
}

pub struct CudaModule(Arc<Loaded>);

/// `code` is a cubin, or PTX that ends with a NUL.
pub fn load(gpu: &Arc<Gpu>, code: &[u8]) -> Result<CudaModule> {
    // SAFETY: the code is complete, and CUDA copies it.
    let raw =
        with_pool_emptied(gpu, || unsafe { create!(cuModuleLoadData(code.as_ptr().cast())) })?;
    Ok(CudaModule(Arc::new(Loaded { gpu: gpu.clone(), raw: Raw(raw) })))
}

impl Module for CudaModule {
    fn function(&self, kernel: &KernelInfo) -> Result<Arc<dyn Function>> {
        let Loaded { gpu, raw } = &*self.0;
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
        let (_module, brief_items) = (self.0.clone(), AtomicU64::new(0));
        Ok(Arc::new(CudaFunction { _module, raw: Raw(function), resources, brief_items }))
    }
}

pub struct CudaFunction {
    _module: Arc<Loaded>,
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
