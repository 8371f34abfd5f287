//! The device layer: a few traits that `cuda` and `cpu` implement.
//!
//! The runtime has validated everything that arrives here, and it owns all lifetimes: it keeps each
//! allocation, image and module alive until a fence shows that the work on it has finished. Objects
//! of one device are only ever passed to that device, and a stream never waits for the host.

mod address;
pub mod cpu;
pub mod cuda;
mod host_memory;
mod info;
mod place;

use std::any::Any;
use std::fmt;
use std::sync::Arc;

pub use address::Address;
pub use host_memory::{HostBlock, HostBuffer};
pub use info::{DeviceInfo, GpuInfo};
pub use place::{Piece, Place, pieces};

use crate::abi::{AssemblyOptions, ImageShape, KernelInfo, Sampler};

#[derive(Clone, Debug)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    OutOfDeviceMemory,
    OutOfHostMemory,
    /// Anything else: rejected code, a refused launch, a kernel's fault.
    Failed,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

pub trait Device: Any + Send + Sync {
    fn info(&self) -> &DeviceInfo;

    /// Memory aligned to [`ALIGNMENT`], with undefined contents.
    fn allocate(&self, size: usize, placement: Placement) -> Result<Box<dyn Allocation>>;

    /// `buffer` is the storage of a 1D buffer image, and `None` for every other kind.
    fn create_image(&self, shape: ImageShape, buffer: Option<Address>) -> Result<Box<dyn Image>>;

    /// Turns one of an artifact's modules into what [`Device::load`] takes.
    fn assemble(&self, module: &[u8], options: &AssemblyOptions) -> Result<Assembly>;

    fn load(&self, code: &[u8]) -> Result<Box<dyn Module>>;

    fn create_stream(&self) -> Result<Box<dyn Stream>>;

    /// Whether a copy of `size` bytes to or from `host` would keep the calling thread busy until
    /// the stream has caught up.
    fn copy_blocks(&self, _host: Address, _size: usize) -> bool {
        false
    }

    /// Lets copies from `peer` go straight over the link between the two, where there is one.
    fn connect(&self, _peer: &dyn Device) {}

    /// Checks that CUDA code in this process has allocated this range on the device.
    fn adopt(&self, _pointer: u64, _size: usize) -> Result<Address> {
        Err(Error::new(ErrorKind::Failed, "this is not a CUDA device"))
    }
}

/// The alignment of every allocation, and of sub-buffer origins.
pub const ALIGNMENT: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    Device,
    /// Host memory that the device copies to and from at full speed.
    Pinned,
    /// Memory that the host and every device use at the same address.
    Shared,
}

pub struct Assembly {
    pub code: Vec<u8>,
    /// Empty unless there is something to say, or the options ask for a report.
    pub log: String,
}

/// Dropping it frees the memory.
pub trait Allocation: Send + Sync {
    fn address(&self) -> Address;
}

pub trait Image: Any + Send + Sync {
    /// The value of [`ImageParameter::storage`](crate::abi::ImageParameter::storage).
    fn storage(&self) -> u64;

    /// The value of [`Hidden::Texture`](crate::abi::Hidden::Texture). Host code never asks for one.
    fn texture(&self, sampler: Sampler) -> Result<u64>;
}

pub trait Module: Send + Sync {
    /// The function keeps its module loaded.
    fn function(&self, kernel: &KernelInfo) -> Result<Arc<dyn Function>>;
}

pub trait Function: Any + Send + Sync {
    fn resources(&self) -> Resources;
}

/// What a compiled kernel needs of its device.
#[derive(Clone, Copy, Debug, Default)]
pub struct Resources {
    pub max_group_size: usize,
    /// Per work-item; 0 on the host.
    pub registers: usize,
    pub private_bytes: usize,
    /// Local memory outside the dynamic region.
    pub static_local_bytes: usize,
}

/// Runs work in order, asynchronously.
pub trait Stream: Send {
    /// Copies a box of `extent[0]` bytes by `extent[1]` rows by `extent[2]` slices, none of them 0.
    fn copy(&mut self, from: Place, to: Place, extent: [usize; 3]) -> Result<Option<Epilogue>>;

    /// The pattern's length is a power of two up to 128, and divides `size`.
    fn fill(&mut self, to: Address, size: usize, pattern: &[u8]) -> Result<()>;

    fn launch(&mut self, launch: &Launch) -> Result<()>;

    /// Says that the following launches are a recorded sequence, which is likely to come again, and
    /// then that it has ended.
    fn set_replaying(&mut self, _replaying: bool) -> Result<()> {
        Ok(())
    }

    /// If the last launch joined a batch, how many launches wait in it. A fence sends them.
    fn batch(&self) -> Option<usize> {
        None
    }

    /// The `CUstream`, with all work so far submitted to it. From now on nothing is held back.
    fn share(&mut self) -> Result<usize> {
        Err(Error::new(ErrorKind::Failed, "this is not a CUDA device"))
    }

    /// Marks the end of the work so far.
    fn fence(&mut self, purpose: Purpose) -> Result<Arc<dyn Fence>>;

    /// Holds later work until a fence of another stream of this device is reached.
    fn wait(&mut self, fence: &Arc<dyn Fence>) -> Result<()>;
}

/// What a fence is for. Each can be polled and waited for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Order,
    /// The caller waits for it at once.
    Wait,
    /// It can be asked for its time.
    Time,
}

/// The host's share of a copy. The runtime calls it once the copy's fence is reached.
pub type Epilogue = Box<dyn FnOnce() + Send>;

pub trait Fence: Any + Send + Sync {
    /// Whether the fence is reached. An error means that the work before it failed.
    fn poll(&self) -> Result<bool>;

    /// Blocks until the fence is reached.
    fn wait(&self) -> Result<()>;

    /// When `start` and this fence were reached, on the clock of [`crate::process::now`]. Both are
    /// timed, reached, and of one stream.
    fn interval_since(&self, start: &dyn Fence) -> Result<[u64; 2]>;
}

/// One grid of equal blocks, within [`DeviceInfo::max_grid`].
pub struct Launch<'a> {
    pub function: &'a Arc<dyn Function>,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// The size of the dynamic shared region.
    pub local_bytes: u32,
    pub parameters: &'a [u8],
}
