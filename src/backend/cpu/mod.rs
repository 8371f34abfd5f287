//! The CPU device, which lets the driver run and be tested where there is no GPU.
//!
//! It behaves like a GPU, with memory of its own and asynchronous streams, so that a missing copy
//! or wait shows. A [`stream`] hands each launch to [`grid`], which spreads the work-groups over
//! the cores. [`group`] runs one of them on [`fiber`]s, and [`warp`] decides which may go on.

mod fiber;
mod grid;
mod group;
mod jit;
mod memory;
mod stream;
mod warp;

use std::sync::Arc;

use super::{
    Address, Allocation, Assembly, Device, DeviceInfo, Error, ErrorKind, Image, Module, Placement,
    Result, Stream,
};
use crate::abi::{AssemblyOptions, ImageShape, Target};

const MAX_GROUP_SIZE: usize = 1024;

pub fn open() -> Arc<dyn Device> {
    let cpuinfo = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let fact = |name: &str| {
        let line = cpuinfo.lines().find(|line| line.starts_with(name))?;
        Some(line.split_once(':')?.1.trim())
    };
    let info = DeviceInfo {
        target: Target::Host,
        name: format!("Verdigris CPU ({})", fact("model name").unwrap_or(std::env::consts::ARCH)),
        vendor: "Verdigris".into(),
        vendor_id: 0,
        compute_units: grid::thread_count() as u32,
        clock_mhz: fact("cpu MHz").and_then(|text| text.parse().ok()).unwrap_or(0.0) as u32,
        memory_bytes: 4 << 30,
        max_allocation_bytes: 5 << 29,
        cache_bytes: 1 << 20,
        local_memory_bytes: 64 << 10,
        max_parameter_bytes: 4096,
        max_group_size: MAX_GROUP_SIZE,
        // CUDA's limits, so that the runtime splits large ranges here as it does there.
        max_block: [MAX_GROUP_SIZE, MAX_GROUP_SIZE, 64],
        max_grid: [i32::MAX as usize, 65535, 65535],
        max_image_2d: [16384; 2],
        max_image_3d: [2048; 3],
        max_image_layers: 2048,
        max_image_buffer_pixels: 1 << 20,
        fine_grained_sharing: true,
        gpu: None,
    };
    let heap = memory::Heap::new(info.memory_bytes as usize);
    Arc::new(CpuDevice { info, heap })
}

struct CpuDevice {
    info: DeviceInfo,
    heap: memory::Heap,
}

impl Device for CpuDevice {
    fn info(&self) -> &DeviceInfo {
        &self.info
    }

    fn allocate(&self, size: usize, placement: Placement) -> Result<Box<dyn Allocation>> {
        Ok(match placement {
            Placement::Device | Placement::Shared => Box::new(self.heap.allocate(size)?),
            Placement::Pinned => Box::new(super::HostBlock::new(size)?),
        })
    }

    fn create_image(&self, shape: ImageShape, buffer: Option<Address>) -> Result<Box<dyn Image>> {
        Ok(Box::new(memory::PackedImage::new(&self.heap, shape, buffer)?))
    }

    fn assemble(&self, module: &[u8], _options: &AssemblyOptions) -> Result<Assembly> {
        Ok(Assembly { code: module.to_vec(), log: String::new() })
    }

    fn load(&self, code: &[u8]) -> Result<Box<dyn Module>> {
        Ok(Box::new(jit::load(code)?))
    }

    fn create_stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(stream::ThreadStream::default()))
    }
}

fn failure(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Failed, message)
}

/// Recovers this device's own type from an object that it made.
fn own<T: 'static>(object: &dyn std::any::Any) -> Result<&T> {
    object.downcast_ref().ok_or_else(|| failure("the object belongs to another kind of device"))
}
