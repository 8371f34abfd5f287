//! Device, pinned and managed memory.
//!
//! `cuMemAlloc` and `cuMemFree` take hundreds of microseconds, and the second waits for the whole
//! device. So released blocks wait in a pool, until they are reused, memory is short, or they have
//! been idle for a while. The runtime releases a block only after its last use has ended.

use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::{Duration, Instant};

use cudarc::driver::sys::*;
use once_cell::sync::Lazy;
use parking_lot::Mutex;

use super::driver::failure;
use super::{Gpu, pinning};
use crate::backend::{ALIGNMENT, Address, Allocation, Error, ErrorKind, Placement, Result};
use crate::{process, settings};

const IDLE_TIME: Duration = Duration::from_secs(1);
/// Pinning takes as long for a page as for this much, so smaller blocks are cut from such a slab.
/// They stay in the pool for good.
const SLAB_BYTES: usize = 1 << 20;
/// CUDA's granule for large allocations.
const PAGE_BYTES: usize = 2 << 20;

/// compute-sanitizer finds a stray access only if each buffer is an allocation of its exact size.
static POOLING: Lazy<bool> = Lazy::new(|| {
    let sanitized = || {
        std::env::vars_os().any(|(name, _)| name.as_encoded_bytes().starts_with(b"NV_SANITIZER_"))
    };
    settings::get().pool && !sanitized()
});

/// Free blocks by size, each with its address and the time of its release.
type FreeBlocks = BTreeMap<usize, Vec<(u64, Instant)>>;

#[derive(Default)]
pub struct Pools {
    device: Mutex<FreeBlocks>,
    pinned: Mutex<FreeBlocks>,
    managed_bytes: AtomicUsize,
    has_janitor: AtomicBool,
}

impl Pools {
    fn of(&self, placement: Placement) -> Option<&Mutex<FreeBlocks>> {
        match placement {
            Placement::Device if *POOLING => Some(&self.device),
            Placement::Pinned => Some(&self.pinned),
            _ => None,
        }
    }
}

pub struct Block {
    gpu: Arc<Gpu>,
    placement: Placement,
    address: u64,
    size: usize,
}

/// Sizes are rounded so that blocks can be reused, by at most an eighth unless they are small.
fn size_class(size: usize, placement: Placement) -> usize {
    match placement {
        Placement::Pinned if size < SLAB_BYTES => size.next_power_of_two().max(ALIGNMENT),
        _ => size.next_multiple_of((size.next_power_of_two() / 16).clamp(ALIGNMENT, PAGE_BYTES)),
    }
}

impl Block {
    pub fn new(gpu: &Arc<Gpu>, size: usize, placement: Placement) -> Result<Self> {
        let pool = gpu.pools.of(placement);
        let size = if pool.is_some() { size_class(size, placement) } else { size };
        let reused = pool.and_then(|pool| pool.lock().get_mut(&size)?.pop());
        let address = match reused {
            Some((address, _)) => address,
            None => with_pool_emptied(gpu, || allocate(gpu, size, placement))?,
        };
        Ok(Self { gpu: gpu.clone(), placement, address, size })
    }
}

/// Runs an allocation in the GPU's context, and again with the pools emptied if memory is short.
pub fn with_pool_emptied<T>(gpu: &Gpu, allocate: impl Fn() -> Result<T>) -> Result<T> {
    let _current = gpu.enter()?;
    allocate().or_else(|error| {
        if error.kind == ErrorKind::Failed {
            return Err(error);
        }
        trim(gpu, Duration::ZERO);
        allocate()
    })
}

fn allocate(gpu: &Gpu, size: usize, placement: Placement) -> Result<u64> {
    let outcome = match placement {
        // SAFETY: the context is current.
        Placement::Device => unsafe { create!(cuMemAlloc_v2(size)) },
        Placement::Pinned => allocate_pinned(gpu, size),
        Placement::Shared => allocate_managed(gpu, size),
    };
    outcome
        .map_err(|error| Error::new(error.kind, format!("cannot allocate {size} bytes: {error}")))
}

fn allocate_pinned(gpu: &Gpu, size: usize) -> Result<u64> {
    let slab = pinning::allocate(gpu, size.max(SLAB_BYTES))? as u64;
    let spare =
        (size..SLAB_BYTES).step_by(size).map(|offset| (slab + offset as u64, Instant::now()));
    gpu.pools.pinned.lock().entry(size).or_default().extend(spare);
    Ok(slab)
}

/// CUDA grants more managed memory than the card has, and using it all can hang the GPU.
fn allocate_managed(gpu: &Gpu, size: usize) -> Result<u64> {
    let (mut free, mut total) = (0, 0);
    // SAFETY: the context is current.
    unsafe { call!(cuMemGetInfo_v2(&mut free, &mut total)) }?;
    let claim = |managed: usize| managed.checked_add(size).filter(|&sum| sum <= free);
    if gpu.pools.managed_bytes.fetch_update(Relaxed, Relaxed, claim).is_err() {
        return Err(Error::new(
            ErrorKind::OutOfDeviceMemory,
            format!("the GPU has {free} bytes free"),
        ));
    }
    // SAFETY: the context is current.
    let address =
        unsafe { create!(cuMemAllocManaged(size, CUmemAttach_flags::CU_MEM_ATTACH_GLOBAL as u32)) };
    address.inspect_err(|_| _ = gpu.pools.managed_bytes.fetch_sub(size, Relaxed))
}

fn free(gpu: &Gpu, address: u64, size: usize, placement: Placement) {
    // SAFETY: this frees a whole allocation that nothing uses any more.
    gpu.dispose(|| unsafe {
        match placement {
            Placement::Pinned => pinning::free(gpu, address as *mut c_void, size),
            _ => call!(cuMemFree_v2(address)),
        }
    });
}

/// The pools, each with the size from which its blocks are whole allocations.
fn freeable(pools: &Pools) -> [(&Mutex<FreeBlocks>, Placement, usize); 2] {
    [(&pools.device, Placement::Device, 0), (&pools.pinned, Placement::Pinned, SLAB_BYTES)]
}

/// Frees the blocks that have been idle for `age`.
fn trim(gpu: &Gpu, age: Duration) {
    for (pool, placement, smallest) in freeable(&gpu.pools) {
        let mut idle = Vec::new();
        pool.lock().retain(|&size, blocks| {
            let old =
                blocks.extract_if(.., |(_, since)| size >= smallest && since.elapsed() >= age);
            idle.extend(old.map(|(address, _)| (address, size)));
            !blocks.is_empty()
        });
        idle.into_iter().for_each(|(address, size)| free(gpu, address, size, placement));
    }
}

/// Trims the pools until they are empty.
fn janitor(gpu: &Gpu) {
    loop {
        std::thread::sleep(IDLE_TIME / 2);
        let Some(_busy) = process::busy() else { return };
        trim(gpu, IDLE_TIME);
        // The flag goes first, so that a block released meanwhile is seen here or starts a thread.
        gpu.pools.has_janitor.store(false, Relaxed);
        let pools = freeable(&gpu.pools);
        let empty =
            pools.iter().all(|(pool, _, smallest)| pool.lock().range(*smallest..).next().is_none());
        if empty || gpu.pools.has_janitor.swap(true, Relaxed) {
            return;
        }
    }
}

impl Allocation for Block {
    fn address(&self) -> Address {
        // SAFETY: the owner keeps the block until its commands have ended.
        unsafe {
            match self.placement {
                Placement::Device => Address::device(self.address),
                _ => Address::host(self.address as *const u8),
            }
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let (gpu, pools) = (&self.gpu, &self.gpu.pools);
        let in_slab = self.placement == Placement::Pinned && self.size < SLAB_BYTES;
        let Some(pool) = pools.of(self.placement).filter(|_| in_slab || *POOLING) else {
            if self.placement == Placement::Shared {
                pools.managed_bytes.fetch_sub(self.size, Relaxed);
            }
            return free(gpu, self.address, self.size, self.placement);
        };
        pool.lock().entry(self.size).or_default().push((self.address, Instant::now()));
        if !in_slab && !pools.has_janitor.swap(true, Relaxed) {
            let gpu = gpu.clone();
            if process::spawn("verdigris-pool", move || janitor(&gpu)).is_err() {
                pools.has_janitor.store(false, Relaxed);
            }
        }
    }
}

/// An attribute of a pointer, or zero if CUDA does not know the pointer. The context is current.
fn attribute(mut attribute: CUpointer_attribute, pointer: u64) -> u64 {
    let mut value = 0u64;
    let mut target = (&raw mut value).cast::<c_void>();
    // SAFETY: no attribute that is asked for is wider than `value`.
    let _ = unsafe { call!(cuPointerGetAttributes(1, &mut attribute, &mut target, pointer)) };
    value
}

/// Whether the copy engines cannot reach this address. The context is current.
pub fn is_pageable(address: Address) -> bool {
    address.on_host()
        && attribute(CUpointer_attribute::CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address.value() as u64)
            == 0
}

pub fn adopt(gpu: &Gpu, pointer: u64, size: usize) -> Result<Address> {
    use CUpointer_attribute::*;
    let _current = gpu.enter()?;
    let [start, length, reachable] = [
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
        CU_POINTER_ATTRIBUTE_RANGE_SIZE,
        CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
    ]
    .map(|name| attribute(name, pointer));
    if pointer == 0
        || reachable != pointer
        || size as u64 > (start + length).saturating_sub(pointer)
    {
        return Err(failure(format!(
            "{size} bytes at {pointer:#x} are not CUDA memory that this GPU can reach"
        )));
    }
    // SAFETY: the range is allocated, and the application promises to keep it so.
    Ok(unsafe { Address::device(pointer) })
}
