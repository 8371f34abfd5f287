//! Memory objects. A buffer, its sub-buffers and the 1D images over them are views of one [`Store`].

pub mod flags;
pub mod format;
mod image;
mod mapping;
mod region;
mod residency;
mod store;

use std::sync::Arc;

use opencl_sys::*;
use parking_lot::Mutex;

pub use image::{ImageLayout, ImageRequest};
pub use mapping::{Mapped, check_map_flags};
pub use region::{Rectangle, Region};
use store::{Backing, Store};

use super::{Context, Destructors, Error, Header, Kind, Result};
use crate::backend::{ALIGNMENT, Address, Place};

/// From this size, a released object's memory comes back as soon as its commands end, rather than
/// when the application next waits.
const PROMPT_RELEASE_BYTES: usize = 1 << 20;

/// The fields drop in the order that destructor callbacks promise: storage, this object, its parent.
#[repr(C)]
pub struct Memory {
    pub header: Header,
    pub flags: cl_mem_flags,
    pub properties: Vec<cl_mem_properties>,
    pub size: usize,
    /// Where this view starts in the store.
    pub offset: usize,
    pub image: Option<ImageLayout>,
    mappings: Mutex<Vec<mapping::Mapping>>,
    store: Arc<Store>,
    pub destructors: Destructors,
    pub parent: Option<Arc<Memory>>,
    pub context: Arc<Context>,
}

impl Memory {
    pub fn buffer(
        context: Arc<Context>,
        flags: cl_mem_flags,
        size: usize,
        host: Option<Address>,
        properties: Vec<cl_mem_properties>,
    ) -> Result<Arc<Self>> {
        let flags = flags::for_new_object(flags, host.is_some())?;
        context.check_allocation(size)?;
        let extent = [size, 1, 1];
        let backing = match host.filter(|_| flags & CL_MEM_USE_HOST_PTR != 0) {
            Some(address) => match context
                .shared_block(address.value(), size)
                .map_err(|error| Error { code: CL_INVALID_BUFFER_SIZE, ..error })?
            {
                Some(block) => Backing::Fixed { address, _owner: Some(block) },
                None => Backing::Host { address, pitch: [size; 2] },
            },
            None => Backing::Own,
        };
        let store = Store::new(&context, extent, None, backing);
        if let Some(host) = host.filter(|_| flags & CL_MEM_COPY_HOST_PTR != 0) {
            store.initialize(Place::packed(host, extent))?;
        }
        Ok(Arc::new(Self { properties, ..Self::over(store, context, flags, size) }))
    }

    /// A buffer over memory that CUDA code in this process owns.
    pub fn from_cuda(
        context: Arc<Context>,
        flags: cl_mem_flags,
        pointer: u64,
        size: usize,
    ) -> Result<Arc<Self>> {
        ensure!(flags & flags::PLACEMENT == 0, CL_INVALID_VALUE, "host pointer flags do not apply");
        let flags = flags::for_new_object(flags, false)?;
        context.check_allocation(size)?;
        let [device] = &context.devices[..] else {
            fail!(CL_INVALID_CONTEXT, "a CUDA pointer needs a context of one device");
        };
        let address = device.backend.adopt(pointer, size);
        let address = address.map_err(|cause| error!(CL_INVALID_VALUE, "{cause}"))?;
        let store =
            Store::new(&context, [size, 1, 1], None, Backing::Fixed { address, _owner: None });
        Ok(Arc::new(Self::over(store, context, flags, size)))
    }

    pub fn sub_buffer(
        self: &Arc<Self>,
        flags: cl_mem_flags,
        origin: usize,
        size: usize,
    ) -> Result<Arc<Self>> {
        ensure!(
            self.image.is_none() && self.parent.is_none(),
            CL_INVALID_MEM_OBJECT,
            "only a whole buffer can have sub-buffers"
        );
        let flags = flags::for_view(flags, self.flags)?;
        ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "the size is 0");
        self.check_bounds(origin, size)?;
        ensure!(
            origin.is_multiple_of(ALIGNMENT),
            CL_MISALIGNED_SUB_BUFFER_OFFSET,
            "the origin {origin} is not a multiple of {ALIGNMENT}"
        );
        Ok(Arc::new(self.view(flags, origin, size)))
    }

    fn over(store: Arc<Store>, context: Arc<Context>, flags: cl_mem_flags, size: usize) -> Self {
        Self {
            header: Header::new(Kind::Memory),
            flags,
            properties: Vec::new(),
            size,
            offset: 0,
            image: None,
            mappings: Mutex::default(),
            store,
            destructors: Destructors::default(),
            parent: None,
            context,
        }
    }

    fn view(self: &Arc<Self>, flags: cl_mem_flags, origin: usize, size: usize) -> Self {
        let whole = Self::over(self.store.clone(), self.context.clone(), flags, size);
        Self { offset: self.offset + origin, parent: Some(self.clone()), ..whole }
    }

    fn check_bounds(&self, offset: usize, size: usize) -> Result<()> {
        ensure!(
            offset.checked_add(size).is_some_and(|end| end <= self.size),
            CL_INVALID_VALUE,
            "{size} bytes at offset {offset} pass the end of a buffer of {} bytes",
            self.size
        );
        Ok(())
    }

    /// The application's memory behind a `CL_MEM_USE_HOST_PTR` object.
    pub fn host_pointer(&self) -> Option<Address> {
        let base = self.store.host_address().filter(|_| self.flags & CL_MEM_USE_HOST_PTR != 0);
        base.map(|address| address.offset(self.offset))
    }

    pub fn uses_shared_pointer(&self) -> bool {
        self.store.is_shared()
    }

    /// The buffer's address on each device of the context. It never changes.
    pub fn device_addresses(&self) -> Result<Vec<u64>> {
        let address = |slot| {
            self.store.allocate(slot)?;
            Ok(self.address(slot).value() as u64)
        };
        (0..self.context.devices.len()).map(address).collect()
    }

    /// Brings the whole object to the device in `slot`, for a command that is about to be issued.
    pub(super) fn acquire(&self, slot: usize, writes: bool) -> Result<()> {
        self.store.acquire(slot, self.offset..self.offset + self.size, writes)
    }

    /// The address of an acquired buffer.
    pub(super) fn address(&self, slot: usize) -> Address {
        self.store.address(slot).offset(self.offset)
    }

    /// Called when the application lets go. Commands in flight may still hold the object.
    pub fn released(self: &Arc<Self>) {
        let prompt = self.size >= PROMPT_RELEASE_BYTES || !self.destructors.is_empty();
        if prompt && Arc::strong_count(self) > 1 {
            let queues = self.context.devices.iter().flat_map(|device| device.queues());
            queues.for_each(|queue| queue.watch_all());
        }
    }
}
