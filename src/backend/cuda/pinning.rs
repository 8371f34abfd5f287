//! Host memory that the copy engines can reach.
//!
//! `cuMemHostAlloc` clears and pins small pages on one thread, which takes thirty times as long as
//! copying them over PCIe. So a large block is made of huge pages, cleared by several threads, and
//! only then given to CUDA.

use std::ffi::c_void;

use cudarc::driver::sys::CUdevice_attribute::*;
use cudarc::driver::sys::*;
use libc::{MADV_COLLAPSE, MADV_POPULATE_WRITE, madvise, munmap};
use rayon::prelude::*;

use super::Gpu;
use crate::backend::host_memory::{exhausted, map_pages};
use crate::backend::{Error, ErrorKind, Result};
use crate::process;

const LARGE_BYTES: usize = 4 << 20;
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// Whether the GPU knows the process's own pages by their address, as it does CUDA's.
pub fn takes_own_pages(device: CUdevice) -> bool {
    let attribute = CU_DEVICE_ATTRIBUTE_CAN_USE_HOST_POINTER_FOR_REGISTERED_MEM;
    // SAFETY: the device exists.
    unsafe { create!(cuDeviceGetAttribute(attribute, device)) }.is_ok_and(|can| can != 0)
}

fn is_own(gpu: &Gpu, size: usize) -> bool {
    gpu.takes_own_pages && size >= LARGE_BYTES
}

/// The context is current.
pub fn allocate(gpu: &Gpu, size: usize) -> Result<*mut c_void> {
    let flags = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP;
    let outcome = match is_own(gpu, size) {
        true => pin_own_pages(size),
        // SAFETY: the context is current.
        false => unsafe { create!(cuMemHostAlloc(size, flags)) },
    };
    outcome.map_err(|error| match error.kind {
        ErrorKind::Failed => error,
        _ => Error::new(ErrorKind::OutOfHostMemory, error.message),
    })
}

/// Pages that start where a huge page can. They are shared, as CUDA's are: before Linux 5.9, a
/// write after `fork` would move a private page from under the GPU.
fn map_shared(size: usize) -> Result<*mut c_void> {
    use libc::{MAP_ANONYMOUS, MAP_FAILED, MAP_FIXED, MAP_SHARED, PROT_READ, PROT_WRITE};
    let room = map_pages(size + HUGE_PAGE_BYTES)?;
    let before = room.align_offset(HUGE_PAGE_BYTES);
    // SAFETY: every range is inside `room`, which nothing else knows of.
    unsafe {
        let (pages, kind) = (room.add(before), MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED);
        if libc::mmap(pages, size, PROT_READ | PROT_WRITE, kind, -1, 0) == MAP_FAILED {
            munmap(room, size + HUGE_PAGE_BYTES);
            return Err(exhausted(size));
        }
        munmap(room, before);
        munmap(pages.add(size), HUGE_PAGE_BYTES - before);
        Ok(pages)
    }
}

fn pin_own_pages(size: usize) -> Result<*mut c_void> {
    let pages = map_shared(size)?;
    let start = pages as usize;
    // SAFETY: the range is in the new mapping. What a system refuses here, CUDA does more slowly.
    let clear = |offset: usize| unsafe {
        let (page, bytes) = ((start + offset) as *mut c_void, HUGE_PAGE_BYTES.min(size - offset));
        // Linux makes a huge page only around a small one that exists.
        madvise(page, 1, MADV_POPULATE_WRITE);
        madvise(page, bytes, MADV_COLLAPSE);
        madvise(page, bytes, MADV_POPULATE_WRITE);
    };
    if let Some(copiers) = process::copiers() {
        copiers.install(|| (0..size).into_par_iter().step_by(HUGE_PAGE_BYTES).for_each(clear));
    }
    let flags = CU_MEMHOSTREGISTER_PORTABLE | CU_MEMHOSTREGISTER_DEVICEMAP;
    // SAFETY: the context is current, and the pages are unmapped only if CUDA does not have them.
    unsafe {
        call!(cuMemHostRegister_v2(pages, size, flags)).inspect_err(|_| _ = munmap(pages, size))
    }?;
    Ok(pages)
}

/// The context is current.
///
/// # Safety
/// `pages` and `size` are those of one call of [`allocate`], and nothing uses the memory any more.
pub unsafe fn free(gpu: &Gpu, pages: *mut c_void, size: usize) -> Result<()> {
    // SAFETY: the caller's promise. Pages that CUDA will not let go of keep their address.
    unsafe {
        match is_own(gpu, size) {
            true => call!(cuMemHostUnregister(pages)).map(|()| _ = munmap(pages, size)),
            false => call!(cuMemFreeHost(pages)),
        }
    }
}
