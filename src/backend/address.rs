//! Addresses that safe code can pass around and cannot invent.

use std::alloc::{self, Layout};

use super::{ALIGNMENT, Allocation, Error, ErrorKind, Result};

/// A place in host or device memory. It comes from an [`Allocation`] or from the application.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    value: usize,
    on_host: bool,
}

impl Address {
    /// # Safety
    /// The memory must stay valid for every command that is given this address.
    pub unsafe fn host<T>(pointer: *const T) -> Self {
        Self { value: pointer as usize, on_host: true }
    }

    /// # Safety
    /// The GPU memory must stay valid for every command that is given this address.
    pub unsafe fn device(value: u64) -> Self {
        Self { value: value as usize, on_host: false }
    }

    pub fn value(self) -> usize {
        self.value
    }

    /// Whether the host can dereference it. That includes all memory of the CPU device.
    pub fn on_host(self) -> bool {
        self.on_host
    }

    /// The caller has checked `bytes` against the size of the object.
    pub fn offset(self, bytes: usize) -> Self {
        Self { value: self.value + bytes, ..self }
    }
}

/// Ordinary host memory, aligned to [`ALIGNMENT`], whose allocation may fail without aborting.
pub struct HostBlock {
    address: Address,
    layout: Layout,
}

impl HostBlock {
    pub fn new(size: usize) -> Result<Self> {
        let message = || format!("cannot allocate {size} bytes of host memory");
        let exhausted = || Error::new(ErrorKind::OutOfHostMemory, message());
        let layout = Layout::from_size_align(size.max(1), ALIGNMENT).map_err(|_| exhausted())?;
        // SAFETY: the layout's size is not zero.
        let pointer = unsafe { alloc::alloc(layout) };
        if pointer.is_null() {
            return Err(exhausted());
        }
        Ok(Self { address: Address { value: pointer as usize, on_host: true }, layout })
    }
}

impl Allocation for HostBlock {
    fn address(&self) -> Address {
        self.address
    }
}

impl Drop for HostBlock {
    fn drop(&mut self) {
        // SAFETY: `new` allocated this pointer with this layout.
        unsafe { alloc::dealloc(self.address.value as *mut u8, self.layout) }
    }
}

/// Host memory of the driver's own, which safe code can read and write between commands.
pub struct HostBuffer {
    allocation: Box<dyn Allocation>,
    size: usize,
}

impl HostBuffer {
    pub fn pinned(device: &dyn super::Device, size: usize) -> Result<Self> {
        Ok(Self { allocation: device.allocate(size, super::Placement::Pinned)?, size })
    }

    pub fn pageable(size: usize) -> Result<Self> {
        Ok(Self { allocation: Box::new(HostBlock::new(size)?), size })
    }

    pub fn address(&self) -> Address {
        self.allocation.address()
    }

    /// The first `size` bytes, which the device or [`Self::write`] has set.
    pub fn read(&self, size: usize) -> Vec<u8> {
        assert!(size <= self.size);
        // SAFETY: the allocation is host memory of at least this size.
        unsafe { std::slice::from_raw_parts(self.address().value as *const u8, size) }.to_vec()
    }

    /// Sets the first bytes.
    pub fn write(&self, bytes: &[u8]) {
        assert!(bytes.len() <= self.size);
        // SAFETY: the allocation is host memory of at least this size, and no slice borrows it.
        unsafe { (self.address().value as *mut u8).copy_from(bytes.as_ptr(), bytes.len()) }
    }
}
