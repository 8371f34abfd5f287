//! NVIDIA GPUs, on the CUDA driver API, which is loaded at run time.
//!
//! Everything runs in the device's primary context, so pointers and streams can be shared with CUDA
//! code in the same process. A thread's current context is the same after each call as before it.

#[macro_use]
mod driver;

mod batch;
mod copy;
mod fence;
mod fill;
mod graph;
mod image;
mod memory;
mod module;
mod pinning;
mod probe;
mod staging;
mod stream;

use std::sync::Arc;

use cudarc::driver::sys::*;
use once_cell::sync::OnceCell;

pub use driver::count;
use driver::{Current, Raw};

use super::{
    Address, Allocation, Assembly, Device, DeviceInfo, Function, Image, Module, Placement, Result,
    Stream,
};
use crate::abi::{AssemblyOptions, ImageShape};

/// One GPU, and what its objects share.
struct Gpu {
    device: CUdevice,
    info: DeviceInfo,
    takes_own_pages: bool,
    /// Retained at first use, so that listing devices stays cheap, and never released.
    context: OnceCell<Raw<CUcontext>>,
    pools: memory::Pools,
    events: fence::Events,
    fill_kernel: OnceCell<Arc<dyn Function>>,
}

struct Cuda(Arc<Gpu>);

pub fn open(ordinal: u32) -> Result<Arc<dyn Device>> {
    let (device, info) = probe::describe(ordinal)?;
    Ok(Arc::new(Cuda(Arc::new(Gpu {
        device,
        info,
        takes_own_pages: pinning::takes_own_pages(device),
        context: OnceCell::new(),
        pools: memory::Pools::default(),
        events: fence::Events::default(),
        fill_kernel: OnceCell::new(),
    }))))
}

impl Gpu {
    /// Makes the GPU's context current until the result is dropped.
    fn enter(&self) -> Result<Current> {
        let retain = || {
            // SAFETY: the device exists.
            unsafe { create!(cuDevicePrimaryCtxRetain(self.device)) }.map(Raw)
        };
        Current::enter(self.context.get_or_try_init(retain)?.0)
    }

    /// Destroys something. Nobody could act on a failure, and at exit CUDA does it for us.
    fn dispose(&self, destroy: impl FnOnce() -> Result<()>) {
        if !crate::process::exiting() {
            let _ = self.enter().and_then(|_current| destroy());
        }
    }
}

impl Device for Cuda {
    fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    fn allocate(&self, size: usize, placement: Placement) -> Result<Box<dyn Allocation>> {
        Ok(Box::new(memory::Block::new(&self.0, size, placement)?))
    }

    fn create_image(&self, shape: ImageShape, buffer: Option<Address>) -> Result<Box<dyn Image>> {
        Ok(Box::new(image::CudaImage::new(&self.0, shape, buffer)?))
    }

    fn assemble(&self, module: &[u8], options: &AssemblyOptions) -> Result<Assembly> {
        module::assemble(&self.0, module, options)
    }

    fn load(&self, code: &[u8]) -> Result<Box<dyn Module>> {
        Ok(Box::new(module::load(&self.0, code)?))
    }

    fn create_stream(&self) -> Result<Box<dyn Stream>> {
        Ok(Box::new(stream::CudaStream::new(&self.0)?))
    }

    fn copy_blocks(&self, host: Address, size: usize) -> bool {
        size > staging::SMALL_BYTES
            && self.0.enter().is_ok_and(|_current| memory::is_pageable(host))
    }

    fn connect(&self, peer: &dyn Device) {
        let Some(Cuda(peer)) = (peer as &dyn std::any::Any).downcast_ref() else { return };
        let (Some(context), Ok(_current)) = (peer.context.get(), self.0.enter()) else { return };
        // SAFETY: both devices exist and both contexts are live. If access is refused or is on
        // already, copies work as before.
        unsafe {
            if create!(cuDeviceCanAccessPeer(self.0.device, peer.device)).is_ok_and(|can| can != 0)
            {
                cuCtxEnablePeerAccess(context.0, 0);
            }
        }
    }

    fn adopt(&self, pointer: u64, size: usize) -> Result<Address> {
        memory::adopt(&self.0, pointer, size)
    }
}
