//! Mapping: a copy to host memory, and for a writable mapping a copy back.

use std::sync::Arc;

use opencl_sys::*;

use super::region::{Location, distance};
use super::{Memory, Rectangle, Region, flags};
use crate::backend::Address;
use crate::runtime::command::Work;
use crate::runtime::{Queue, Result};

/// It holds no reference to its object, so releasing a mapped object frees both.
pub(super) struct Mapping {
    host: Region,
    /// The first byte's offset in the store, or its position in an image.
    origin: [usize; 3],
    writes: bool,
}

pub struct Mapped {
    pub address: Address,
    pub pitch: [usize; 2],
}

impl Memory {
    pub fn map_count(&self) -> usize {
        self.mappings.lock().len()
    }

    /// Maps `region` of this object. `submit` enqueues the work that fills the mapping.
    pub fn map(
        &self,
        queue: &Queue,
        region: Region,
        mode: cl_map_flags,
        submit: impl FnOnce(Work) -> Result<()>,
    ) -> Result<Mapped> {
        queue.context.owns(&self.context, "memory object")?;
        let (reads, writes) = check_map_flags(mode)?;
        flags::check_host_access(self.flags, reads, writes)?;
        let (origin, pitch) = match (&region.location, &self.image) {
            (Location::Image { origin, .. }, Some(layout)) => (*origin, layout.pitch),
            (Location::Buffer { offset, pitch, .. }, _) => ([*offset, 0, 0], *pitch),
            _ => fail!(CL_INVALID_MEM_OBJECT, "only a memory object can be mapped"),
        };
        let lasting = match self.store.host_address() {
            None if self.flags & CL_MEM_ALLOC_HOST_PTR != 0 => Some(self.store.pinned_address()?),
            address => address,
        };
        let (address, host) = match lasting {
            Some(base) => {
                let address = base.offset(distance(origin, pitch).unwrap_or_default());
                (
                    address,
                    Region::host(address, Rectangle { pitch, ..Rectangle::TIGHT }, region.extent)?,
                )
            }
            None => {
                let buffer = queue.device.host_buffer(region.size())?;
                let address = buffer.address();
                (address, Region::host(address, Rectangle::TIGHT, region.extent)?.owned_by(buffer))
            }
        };
        let in_place = self.store.is_fixed() && lasting.is_some();
        submit(match in_place || mode == CL_MAP_WRITE_INVALIDATE_REGION {
            true => Work::Nothing,
            false => Work::Download { from: region, to: host.clone() },
        })?;
        let mapped = Mapped { address, pitch: host.pitch().unwrap_or(pitch) };
        // Flags of 0 say nothing of the application's intent, so it may write.
        let writes = (writes || mode == 0) && !in_place;
        self.mappings.lock().push(Mapping { host, origin, writes });
        Ok(mapped)
    }

    pub fn unmap(
        self: &Arc<Self>,
        queue: &Queue,
        pointer: usize,
        submit: impl FnOnce(Work) -> Result<()>,
    ) -> Result<()> {
        queue.context.owns(&self.context, "memory object")?;
        let mapping = {
            let mut mappings = self.mappings.lock();
            let at_pointer = |mapping: &Mapping| {
                mapping.host.host_address().map(Address::value) == Some(pointer)
            };
            let Some(index) = mappings.iter().position(at_pointer) else {
                fail!(CL_INVALID_VALUE, "{pointer:#x} is no mapping of this object");
            };
            mappings.remove(index)
        };
        let (memory, origin, extent) = (self.clone(), mapping.origin, mapping.host.extent);
        let location = match self.image.is_some() && self.parent.is_none() {
            true => Location::Image { memory, origin },
            false => Location::Buffer { memory, offset: origin[0], pitch: [extent[0]; 2] },
        };
        let work = match mapping.writes {
            true => Work::Copy { from: mapping.host.clone(), to: Region { location, extent } },
            false => Work::Nothing,
        };
        submit(work).inspect_err(|_| self.mappings.lock().push(mapping))
    }
}

/// Whether a mapping with these flags is read, and whether it is written.
pub fn check_map_flags(mode: cl_map_flags) -> Result<(bool, bool)> {
    ensure!(
        mode & !(CL_MAP_READ | CL_MAP_WRITE) == 0 || mode == CL_MAP_WRITE_INVALIDATE_REGION,
        CL_INVALID_VALUE,
        "the map flags {mode:#x} are unknown or exclude each other"
    );
    Ok((mode & CL_MAP_READ != 0, mode & !CL_MAP_READ != 0))
}
