//! `verdigris doctor`.

use std::ffi::{CStr, c_void};
use std::ptr::null_mut;
use std::sync::Arc;

use opencl_sys::*;

use super::{Result, cache, library};
use crate::abi::Target;
use crate::backend::{HostBuffer, cuda};
use crate::compiler::target::nvvm;
use crate::runtime::command::{Launch, Work};
use crate::runtime::memory::{Rectangle, Region};
use crate::runtime::{
    self, Argument, Context, Device, Kernel, Memory, Origin, Platform, Program, Queue,
    RangeRequest, Request,
};
use crate::settings::{self, Codegen};

const LOADER: &str = "libOpenCL.so.1";
const KERNEL: &str =
    "kernel void squares(global uint *out) { uint i = get_global_id(0); out[i] = i * i; }";
const ITEMS: usize = 4096;

enum Finding {
    Fine(String),
    /// Something that works without, and what could be done about it.
    Note(String, &'static str),
    Problem(String, &'static str),
}

use Finding::*;

/// Returns 1 if there is a problem.
pub fn run() -> Result<u8> {
    let mut problems = 0;
    let mut show = |subject: &str, finding| {
        let (verdict, text, advice) = match finding {
            Fine(text) => ("ok", text, None),
            Note(text, advice) => ("note", text, Some(advice)),
            Problem(text, advice) => {
                problems += 1;
                ("PROBLEM", text, Some(advice))
            }
        };
        println!("{verdict:8} {subject:9} {text}");
        advice.inspect(|advice| println!("{:18} {advice}", ""));
    };

    show("driver", Fine(format!("{} at {}", env!("CARGO_PKG_VERSION"), library()?.display())));
    show("loader", loader());
    let cuda = cuda::count().map_err(|error| error.message);
    show("libcuda", libcuda(&cuda));
    let platform = Platform::get();
    for problem in platform.problems().iter().filter(|&problem| Err(problem) != cuda.as_ref()) {
        let advice = "`verdigris --help` lists the settings. A GPU needs compute capability 7.0.";
        show("set-up", Problem(problem.clone(), advice));
    }
    platform.devices().iter().for_each(|device| show("device", examine(device)));
    show("cache", disk_cache());
    if settings::get().codegen == Some(Codegen::Nvvm) {
        let missing = |cause| Problem(cause, "Or unset VERDIGRIS_CODEGEN: only that asks for it.");
        show(
            "libNVVM",
            nvvm::version().map_or_else(missing, |version| Fine(format!("version {version}"))),
        );
    }
    Ok((problems > 0).into())
}

fn loader() -> Finding {
    let Ok(names) = platform_names() else {
        return Problem(
            format!("{LOADER} cannot be loaded, and programs reach every driver through it"),
            "Install it: ocl-icd-libopencl1 on Debian and Ubuntu, ocl-icd on Fedora and Arch.",
        );
    };
    let listed = if names.is_empty() { "no platform".into() } else { names.join(", ") };
    let text = format!("{LOADER} lists {listed}");
    match names.iter().position(|name| name == Platform::NAME) {
        Some(0) => Fine(text),
        Some(_) => {
            Note(text, "Many programs take the first. `verdigris run PROGRAM` hides the others.")
        }
        None => Note(
            text,
            "Register Verdigris with `sudo verdigris install`, or use `verdigris run PROGRAM`.",
        ),
    }
}

/// The platforms that a program would see.
fn platform_names() -> std::result::Result<Vec<String>, libloading::Error> {
    type List = unsafe extern "C" fn(cl_uint, *mut cl_platform_id, *mut cl_uint) -> cl_int;
    type Ask = unsafe extern "C" fn(
        cl_platform_id,
        cl_platform_info,
        usize,
        *mut c_void,
        *mut usize,
    ) -> cl_int;
    // SAFETY: these are OpenCL's signatures, and each buffer has the size given. The loader stays
    // loaded, as in any program, since drivers do not expect to be unloaded.
    unsafe {
        let loader = std::mem::ManuallyDrop::new(libloading::Library::new(LOADER)?);
        let (list, ask) =
            (loader.get::<List>("clGetPlatformIDs")?, loader.get::<Ask>("clGetPlatformInfo")?);
        let mut platforms = [null_mut(); 64];
        list(platforms.len() as cl_uint, platforms.as_mut_ptr(), &mut 0);
        let name = |platform| {
            let mut name = [0u8; 256];
            ask(platform, CL_PLATFORM_NAME, name.len() - 1, name.as_mut_ptr().cast(), null_mut());
            CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned()
        };
        Ok(platforms.into_iter().take_while(|platform| !platform.is_null()).map(name).collect())
    }
}

fn libcuda(count: &Result<u32>) -> Finding {
    const ADVICE: &str = "Install NVIDIA's driver, release 525 or later, until `nvidia-smi` lists \
        the GPU. Check CUDA_VISIBLE_DEVICES, and give a container the GPU (docker run --gpus all).";
    let devices = settings::get().devices.as_deref();
    let is_wanted = devices.is_none_or(|list| list.contains("cuda"));
    match count {
        Ok(1) => Fine("it shows 1 GPU".into()),
        Ok(count @ 2..) => Fine(format!("it shows {count} GPUs")),
        _ => {
            let text = count.clone().err().unwrap_or("it shows no GPU".into());
            if is_wanted {
                Problem(text, ADVICE)
            } else {
                Note(text, "VERDIGRIS_DEVICES asks for no GPU.")
            }
        }
    }
}

fn examine(device: &Arc<Device>) -> Finding {
    let info = device.info();
    let about = match (info.target, &info.gpu) {
        (Target::Cuda { sm, driver }, Some(gpu)) => format!(
            "{} (sm_{sm}, {} MiB, driver {}, CUDA {}.{})",
            info.name,
            info.memory_bytes >> 20,
            gpu.driver_version,
            driver / 1000,
            driver % 1000 / 10
        ),
        _ => format!("{} (the slow device for tests)", info.name),
    };
    let squares: Vec<u8> = (0..ITEMS as u32).flat_map(|item| (item * item).to_ne_bytes()).collect();
    match run_kernel(device) {
        Ok(results) if results == squares => Fine(format!("{about} ran a kernel")),
        Ok(_) => Problem(
            format!("{about} computed wrong results"),
            "Please report this, with all of this output.",
        ),
        Err(error) => Problem(
            format!("{about} cannot run a kernel: {}", error.message),
            "See whether `nvidia-smi` shows the GPU as full, or as held by one process.",
        ),
    }
}

fn run_kernel(device: &Arc<Device>) -> runtime::Result<Vec<u8>> {
    let context = Context::new(vec![device.clone()], Vec::new(), None);
    let queue = Queue::new(context.clone(), device.clone(), 0, Vec::new())?;
    let program = Program::new(context.clone(), Origin::Source(KERNEL.as_bytes().into()));
    program.build(&[0], "")?;
    let (kernel, size) = (Kernel::new(program, "squares")?, ITEMS * size_of::<u32>());
    let buffer = Memory::buffer(context.clone(), CL_MEM_READ_WRITE, size, None, Vec::new())?;
    kernel.set(0, Argument::Object(&buffer, 0))?;

    let results = HostBuffer::pageable(size)?;
    let range = RangeRequest { dimensions: 1, offset: [0; 3], global: [ITEMS, 1, 1], local: None };
    let launch = Work::Launch(Launch::new(&queue, &kernel, &range)?);
    let from = Region::buffer(buffer, Rectangle::at(0), [size, 1, 1])?;
    let read = Work::copy(
        &context,
        from,
        Region::host(results.address(), Rectangle::TIGHT, [size, 1, 1])?,
    )?;
    for (command_type, work) in
        [(CL_COMMAND_NDRANGE_KERNEL, launch), (CL_COMMAND_READ_BUFFER, read)]
    {
        queue.enqueue(
            Request { command_type, wait_list: Vec::new(), wants_event: false, blocking: true },
            work,
        )?;
    }
    Ok(results.read(size))
}

fn disk_cache() -> Finding {
    const ADVICE: &str =
        "Point VERDIGRIS_CACHE_DIR at a folder that only you can write to (chmod 700).";
    let key = crate::compiler::cache::Key::new(&[b"doctor"]);
    crate::compiler::cache::put(&key, b"probe");
    let works = crate::compiler::cache::get(&key).is_some();
    match cache::summary() {
        Ok(text) if works || !settings::get().cache => Fine(text),
        Ok(text) => {
            Problem(format!("{text}; it cannot be used, so every build starts afresh"), ADVICE)
        }
        Err(cause) => Problem(cause, ADVICE),
    }
}
