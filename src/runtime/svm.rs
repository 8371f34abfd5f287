//! Shared virtual memory: allocations that the host and all devices of a context address alike.

use std::collections::BTreeMap;
use std::sync::Arc;

use opencl_sys::*;
use parking_lot::Mutex;

use super::memory::flags;
use super::{Context, Result};
use crate::backend::{ALIGNMENT, Address, Allocation, Placement};

/// A command that names a shared pointer holds its block, so freeing early cannot pull it away.
pub type SharedBlock = Arc<dyn Allocation>;

/// The blocks and their sizes, by address.
#[derive(Default)]
pub(super) struct SharedMemory(Mutex<BTreeMap<usize, (SharedBlock, usize)>>);

impl Context {
    pub fn allocate_shared(
        &self,
        mode: cl_svm_mem_flags,
        size: usize,
        align: usize,
    ) -> Result<Address> {
        ensure!(
            mode & !(flags::KERNEL_ACCESS | CL_MEM_SVM_FINE_GRAIN_BUFFER) == 0
                && (mode & flags::KERNEL_ACCESS).count_ones() <= 1,
            CL_INVALID_VALUE,
            "the flags {mode:#x} are invalid or not supported"
        );
        ensure!(
            mode & CL_MEM_SVM_FINE_GRAIN_BUFFER == 0
                || self.devices.iter().all(|device| device.info().fine_grained_sharing),
            CL_INVALID_VALUE,
            "a device of the context has no fine-grained sharing"
        );
        ensure!(
            align == 0 || (align.is_power_of_two() && align <= ALIGNMENT),
            CL_INVALID_VALUE,
            "the alignment {align} is not a power of two up to {ALIGNMENT}"
        );
        self.check_allocation(size)?;
        let device = self.home();
        let block = device.with_room(|| device.backend.allocate(size, Placement::Shared))?;
        let address = block.address();
        self.shared_memory.0.lock().insert(address.value(), (block.into(), size));
        Ok(address)
    }

    pub fn free_shared(&self, pointer: usize) {
        let _block = self.shared_memory.0.lock().remove(&pointer);
    }

    /// The block that `pointer` is in, if any. It fails if `size` bytes would pass the block's end.
    pub(super) fn shared_block(&self, pointer: usize, size: usize) -> Result<Option<SharedBlock>> {
        let blocks = self.shared_memory.0.lock();
        let found = blocks.range(..=pointer).next_back();
        let found = found.filter(|(start, (_, length))| pointer - *start < *length);
        let Some((start, (block, length))) = found else { return Ok(None) };
        ensure!(
            size <= length - (pointer - start),
            CL_INVALID_VALUE,
            "{size} bytes at {pointer:#x} pass the end of their shared allocation"
        );
        Ok(Some(block.clone()))
    }

    /// Like [`Self::shared_block`], for a pointer that must be shared.
    pub fn require_shared(&self, pointer: usize, size: usize) -> Result<SharedBlock> {
        self.shared_block(pointer, size)?.ok_or_else(|| {
            error!(CL_INVALID_VALUE, "{pointer:#x} is not in a shared allocation of the context")
        })
    }

    pub(super) fn check_allocation(&self, size: usize) -> Result<()> {
        let limit = self.max_allocation();
        ensure!(
            size > 0 && size as u64 <= limit,
            CL_INVALID_BUFFER_SIZE,
            "the size {size} is not between 1 and {limit}"
        );
        Ok(())
    }
}
