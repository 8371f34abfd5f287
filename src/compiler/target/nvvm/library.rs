//! Loading and calling libNVVM.

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::path::PathBuf;

use once_cell::sync::Lazy;

type Program = *mut c_void;
type Status = c_int;

/// A toolkit's name for it, and the display driver's.
const NAMES: [&str; 2] = ["libnvvm.so.4", "libnvidia-nvvm.so.4"];

/// A pair of functions that give the size of a text and then copy it.
type Text = (
    unsafe extern "C" fn(Program, *mut usize) -> Status,
    unsafe extern "C" fn(Program, *mut u8) -> Status,
);

pub struct Library {
    version: unsafe extern "C" fn(*mut c_int, *mut c_int) -> Status,
    describe: unsafe extern "C" fn(Status) -> *const c_char,
    create: unsafe extern "C" fn(*mut Program) -> Status,
    destroy: unsafe extern "C" fn(*mut Program) -> Status,
    add: unsafe extern "C" fn(Program, *const u8, usize, *const c_char) -> Status,
    compile: unsafe extern "C" fn(Program, c_int, *const *const c_char) -> Status,
    result: Text,
    log: Text,
    _file: libloading::Library,
}

pub fn get() -> Result<&'static Library, String> {
    static LIBRARY: Lazy<Result<Library, String>> = Lazy::new(|| {
        // A toolkit keeps it in nvvm/lib64, and NVIDIA's Python package in lib.
        let places: Vec<PathBuf> =
            match std::env::var_os("CUDA_HOME").filter(|home| !home.is_empty()) {
                Some(home) => ["nvvm/lib64", "lib"]
                    .map(|folder| PathBuf::from(&home).join(folder).join(NAMES[0]))
                    .into(),
                None => NAMES.map(PathBuf::from).into(),
            };
        places.iter().find_map(|place| open(place).ok()).ok_or_else(|| {
            format!(
                "libNVVM was not found as {} or {}. Set CUDA_HOME to a CUDA toolkit; PyPI's \
                 nvidia-nvvm has it too",
                places[0].display(),
                places[1].display()
            )
        })
    });
    LIBRARY.as_ref().map_err(String::clone)
}

pub fn version() -> Result<String, String> {
    let (mut major, mut minor) = (0, 0);
    // SAFETY: both are valid places for a number.
    unsafe { (get()?.version)(&mut major, &mut minor) };
    Ok(format!("{major}.{minor}"))
}

fn open(place: &PathBuf) -> Result<Library, libloading::Error> {
    // SAFETY: libNVVM's initialisers are safe to run, and the signatures are those of `nvvm.h`.
    unsafe {
        let file = libloading::Library::new(place)?;
        Ok(Library {
            version: *file.get("nvvmVersion")?,
            describe: *file.get("nvvmGetErrorString")?,
            create: *file.get("nvvmCreateProgram")?,
            destroy: *file.get("nvvmDestroyProgram")?,
            add: *file.get("nvvmAddModuleToProgram")?,
            compile: *file.get("nvvmCompileProgram")?,
            result: (*file.get("nvvmGetCompiledResultSize")?, *file.get("nvvmGetCompiledResult")?),
            log: (*file.get("nvvmGetProgramLogSize")?, *file.get("nvvmGetProgramLog")?),
            _file: file,
        })
    }
}

impl Library {
    pub fn compile(&self, module: &str, switches: &[String]) -> Result<Vec<u8>, String> {
        let _busy = crate::process::busy().ok_or("the process is exiting")?;
        let switches: Vec<_> =
            switches.iter().filter_map(|switch| CString::new(&**switch).ok()).collect();
        let pointers: Vec<_> = switches.iter().map(|switch| switch.as_ptr()).collect();
        let mut program = std::ptr::null_mut();
        // SAFETY: each buffer has the size that goes with it, and outlives the program. The
        // functions refuse a program that was not created.
        unsafe {
            let read = |program, (size_of, copy): Text| {
                let mut size = 0;
                size_of(program, &mut size);
                let mut text = vec![0; size + 1];
                copy(program, text.as_mut_ptr());
                CStr::from_bytes_until_nul(&text).unwrap_or_default().to_bytes().to_vec()
            };
            let mut status = (self.create)(&mut program);
            if status == 0 {
                status = (self.add)(program, module.as_ptr(), module.len(), c"program".as_ptr());
            }
            if status == 0 {
                status = (self.compile)(program, pointers.len() as c_int, pointers.as_ptr());
            }
            let outcome = match status {
                0 => Ok(read(program, self.result)),
                _ => Err(format!(
                    "{}\n{}",
                    CStr::from_ptr((self.describe)(status)).to_string_lossy(),
                    String::from_utf8_lossy(&read(program, self.log))
                )),
            };
            (self.destroy)(&mut program);
            outcome
        }
    }
}
