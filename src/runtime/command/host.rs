//! Commands that run a function of the application on the host.

use std::sync::Arc;

use opencl_sys::*;

use super::Work;
use crate::backend::{Address, HostBuffer, Place};
use crate::runtime::{Context, Memory, Queue, Result};

impl Work {
    pub fn call(function: impl Fn() + Send + Sync + 'static) -> Self {
        Self::Host(Arc::new(move |_| {
            function();
            Ok(())
        }))
    }

    /// A native kernel. `function` gets a host copy of each buffer, which then goes back.
    pub fn native_kernel(
        context: &Context,
        buffers: Vec<Arc<Memory>>,
        function: impl Fn(&[Address]) + Send + Sync + 'static,
    ) -> Result<Self> {
        for buffer in &buffers {
            context.owns(&buffer.context, "buffer")?;
            ensure!(
                buffer.image.is_none(),
                CL_INVALID_MEM_OBJECT,
                "a native kernel takes no image"
            );
        }
        // A buffer that is passed twice has one copy, or one write-back would undo the other.
        let first_use = |buffer| buffers.iter().position(|other| Arc::ptr_eq(buffer, other));
        let uses: Vec<usize> = buffers.iter().filter_map(first_use).collect();
        Ok(Self::Host(Arc::new(move |queue| {
            let distinct =
                || buffers.iter().enumerate().filter(|(index, _)| uses[*index] == *index);
            let copies = buffers.iter().map(|buffer| Ok(HostBuffer::pageable(buffer.size)?));
            let copies = copies.collect::<Result<Vec<_>>>()?;
            distinct()
                .try_for_each(|(index, buffer)| exchange(queue, buffer, &copies[index], false))?;
            function(&uses.iter().map(|&index| copies[index].address()).collect::<Vec<_>>());
            distinct().try_for_each(|(index, buffer)| exchange(queue, buffer, &copies[index], true))
        })))
    }
}

fn exchange(queue: &Queue, buffer: &Memory, copy: &HostBuffer, to_device: bool) -> Result<()> {
    buffer.acquire(queue.slot, to_device)?;
    let extent = [buffer.size, 1, 1];
    let [host, device] =
        [copy.address(), buffer.address(queue.slot)].map(|at| Place::packed(at, extent));
    let (from, to) = if to_device { (host, device) } else { (device, host) };
    queue.device.copy_now(from, to, extent)
}
