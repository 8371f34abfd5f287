//! What the compiler is asked for, and what it produces.

use serde::{Deserialize, Serialize};

use super::KernelInfo;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Target {
    /// An NVIDIA GPU. The compiler picks the newest SM and PTX version that LLVM and the driver share.
    Cuda {
        /// The compute capability: 90 for 9.0.
        sm: u32,
        /// The CUDA version of the driver: 12040 for 12.4.
        driver: u32,
    },
    /// The processor that this process runs on.
    Host,
}

/// A program compiled for one target.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Artifact {
    /// PTX text or host object files. They share nothing, so they can be assembled in parallel.
    pub modules: Vec<Vec<u8>>,
    pub kernels: Vec<KernelInfo>,
    pub assembly: AssemblyOptions,
    /// The size of the program's variables in the global address space.
    pub global_variable_bytes: u64,
    /// Kernel symbols to run once, as one work-item with no parameters, after module 0 is loaded.
    pub initializers: Vec<String>,
    /// The bitcode that variants of its kernels start from. It is empty if there can be none.
    pub settled: Vec<u8>,
    /// Whether the options let variants round differently.
    pub unsafe_math: bool,
}

/// The build options that reach the PTX assembler.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct AssemblyOptions {
    pub max_registers: Option<u32>,
    pub optimization_level: Option<u32>,
    pub debug_info: bool,
    pub line_info: bool,
    /// Put the assembler's report in the build log.
    pub verbose: bool,
}
