//! A device, and the services on it that belong to no queue.

use std::sync::{Arc, Weak};

use opencl_sys::*;
use parking_lot::Mutex;

use super::{Header, Kind, Queue, Result};
use crate::abi::{Target, capabilities};
use crate::backend::{self, DeviceInfo, Epilogue, ErrorKind, HostBuffer, Place, Stream};

/// Limits that are the same on every device.
pub mod limits {
    pub const READ_IMAGES: usize = 256;
    pub const WRITE_IMAGES: usize = 64;
    pub const SAMPLERS: usize = 32;
    pub const CONSTANT_ARGUMENTS: usize = 64;
    /// Larger `constant` buffers work, since they are read as global memory. Programs size their
    /// program-scope tables by this figure too, and those may go to the 64 KiB constant bank.
    pub const CONSTANT_BYTES: usize = 64 << 10;
    pub const GLOBAL_VARIABLE_BYTES: usize = 16 << 20;
    /// The part of the parameter space that is kept for hidden values.
    pub const HIDDEN_PARAMETER_BYTES: usize = 256;
}

#[repr(C)]
pub struct Device {
    pub header: Header,
    pub(super) backend: Arc<dyn backend::Device>,
    info: DeviceInfo,
    /// Idle streams for [`Self::run_now`].
    streams: Mutex<Vec<Box<dyn Stream>>>,
    queues: Mutex<Vec<Weak<Queue>>>,
}

impl Device {
    pub(super) fn new(backend: Arc<dyn backend::Device>) -> Arc<Self> {
        let header = Header::new(Kind::Device);
        let mut info = backend.info().clone();
        if let Some(megabytes) = crate::settings::get().memory_megabytes {
            info.memory_bytes = info.memory_bytes.min(megabytes.max(1).saturating_mul(1 << 20));
            info.max_allocation_bytes = info.max_allocation_bytes.min(info.memory_bytes);
        }
        Arc::new(Self {
            header,
            backend,
            info,
            streams: Mutex::default(),
            queues: Mutex::default(),
        })
    }

    pub fn info(&self) -> &DeviceInfo {
        &self.info
    }

    pub fn target(&self) -> Target {
        self.info().target
    }

    pub fn supports(&self, capability: &str) -> bool {
        capabilities::has(self.target(), capability)
    }

    pub fn is_gpu(&self) -> bool {
        self.info().gpu.is_some()
    }

    pub fn device_type(&self) -> cl_device_type {
        if self.is_gpu() { CL_DEVICE_TYPE_GPU } else { CL_DEVICE_TYPE_CPU }
    }

    pub(super) fn register(&self, queue: &Arc<Queue>) {
        let mut queues = self.queues.lock();
        queues.retain(|queue| queue.strong_count() > 0);
        queues.push(Arc::downgrade(queue));
    }

    pub(super) fn queues(&self) -> Vec<Arc<Queue>> {
        self.queues.lock().iter().filter_map(Weak::upgrade).collect()
    }

    /// Allocates. When memory is short, it waits for the work that keeps released objects alive,
    /// and tries once more. The caller holds no lock.
    pub(super) fn with_room<T>(&self, allocate: impl Fn() -> backend::Result<T>) -> Result<T> {
        match allocate() {
            Err(error) if error.kind != ErrorKind::Failed => {
                // A queue's failure reaches its own events, and is no concern of this allocation.
                self.queues().iter().for_each(|queue| drop(queue.drain()));
                Ok(allocate()?)
            }
            result => Ok(result?),
        }
    }

    /// Host memory to copy through: pinned, while the system has some to give.
    pub(super) fn host_buffer(&self, size: usize) -> Result<HostBuffer> {
        Ok(HostBuffer::pinned(&*self.backend, size).or_else(|_| HostBuffer::pageable(size))?)
    }

    /// Runs work outside every queue, and waits for it.
    pub(super) fn run_now(
        &self,
        work: impl FnOnce(&mut dyn Stream) -> backend::Result<Option<Epilogue>>,
    ) -> Result<()> {
        let idle = self.streams.lock().pop();
        let mut stream = idle.map_or_else(|| self.backend.create_stream(), Ok)?;
        let epilogue = work(&mut *stream)?;
        stream.fence(backend::Purpose::Wait)?.wait()?;
        epilogue.into_iter().for_each(|epilogue| epilogue());
        self.streams.lock().push(stream);
        Ok(())
    }

    pub(super) fn copy_now(&self, from: Place, to: Place, extent: [usize; 3]) -> Result<()> {
        self.run_now(|stream| stream.copy(from, to, extent))
    }
}
