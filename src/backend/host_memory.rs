//! The driver's own host memory, whose allocation may fail without aborting.

use std::alloc::{self, Layout};
use std::ffi::c_void;

use super::{ALIGNMENT, Address, Allocation, Error, ErrorKind, Result};

/// From this size a block has pages of its own. Aligned blocks leave holes in glibc's heap that it
/// neither reuses nor returns, so large ones would make the process grow.
const OWN_PAGES_BYTES: usize = 128 << 10;

pub fn exhausted(size: usize) -> Error {
    Error::new(ErrorKind::OutOfHostMemory, format!("cannot allocate {size} bytes of host memory"))
}

/// Fresh pages from the system, which `munmap` gives back.
pub fn map_pages(size: usize) -> Result<*mut c_void> {
    let (access, kind) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the system chooses an address that is not in use.
    let pages = unsafe { libc::mmap(std::ptr::null_mut(), size, access, kind, -1, 0) };
    if pages == libc::MAP_FAILED { Err(exhausted(size)) } else { Ok(pages) }
}

/// Ordinary host memory, aligned to [`ALIGNMENT`].
pub struct HostBlock {
    address: Address,
    layout: Layout,
}

impl HostBlock {
    pub fn new(size: usize) -> Result<Self> {
        let layout =
            Layout::from_size_align(size.max(1), ALIGNMENT).map_err(|_| exhausted(size))?;
        let pointer = match size < OWN_PAGES_BYTES {
            // SAFETY: the layout's size is not zero.
            true => unsafe { alloc::alloc(layout) },
            false => map_pages(size)?.cast(),
        };
        if pointer.is_null() {
            return Err(exhausted(size));
        }
        // SAFETY: the owner keeps the block until its commands have ended.
        Ok(Self { address: unsafe { Address::host(pointer) }, layout })
    }
}

impl Allocation for HostBlock {
    fn address(&self) -> Address {
        self.address
    }
}

impl Drop for HostBlock {
    fn drop(&mut self) {
        let (pointer, size) = (self.address.value() as *mut u8, self.layout.size());
        // SAFETY: `new` allocated this pointer in the same way.
        unsafe {
            match size < OWN_PAGES_BYTES {
                true => alloc::dealloc(pointer, self.layout),
                false => _ = libc::munmap(pointer.cast(), size),
            }
        }
    }
}

/// Memory that safe code can read and write between commands.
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
        unsafe { std::slice::from_raw_parts(self.address().value() as *const u8, size) }.to_vec()
    }

    /// Sets the first bytes.
    pub fn write(&self, bytes: &[u8]) {
        assert!(bytes.len() <= self.size);
        // SAFETY: the allocation is host memory of at least this size, and no slice borrows it.
        unsafe { (self.address().value() as *mut u8).copy_from(bytes.as_ptr(), bytes.len()) }
    }
}
