//! The facts about a device that the runtime reports and enforces.

use crate::abi::Target;

#[derive(Clone, Debug)]
pub struct DeviceInfo {
    pub target: Target,
    pub name: String,
    pub vendor: String,
    pub vendor_id: u32,
    pub compute_units: u32,
    pub clock_mhz: u32,
    pub memory_bytes: u64,
    pub max_allocation_bytes: u64,
    pub cache_bytes: u64,
    /// The most local memory that one work-group can have.
    pub local_memory_bytes: usize,
    pub max_parameter_bytes: usize,
    pub max_group_size: usize,
    pub max_block: [usize; 3],
    pub max_grid: [usize; 3],
    pub max_image_2d: [usize; 2],
    pub max_image_3d: [usize; 3],
    pub max_image_layers: usize,
    pub max_image_buffer_pixels: usize,
    /// Whether the host may touch shared memory while kernels run.
    pub fine_grained_sharing: bool,
    pub gpu: Option<GpuInfo>,
}

#[derive(Clone, Debug)]
pub struct GpuInfo {
    /// The display driver's version, such as `580.178.04`.
    pub driver_version: String,
    pub compute_capability: [u32; 2],
    pub registers_per_block: u32,
    pub threads_per_unit: usize,
    pub copy_engines: u32,
    pub has_watchdog: bool,
    pub integrated: bool,
    pub error_correction: bool,
    pub uuid: [u8; 16],
    /// Domain, bus, device and function.
    pub pci: [u32; 4],
}
