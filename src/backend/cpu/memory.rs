//! Device memory, images, and the copies and fills on them.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{failure, own};
use crate::abi::{ImageShape, Sampler};
use crate::backend::{Address, Allocation, Error, ErrorKind, HostBlock, Image, Place, Result};

/// Host memory under a quota, so that the device runs out as a GPU does.
pub struct Heap {
    free: Arc<AtomicUsize>,
}

struct Quota {
    free: Arc<AtomicUsize>,
    size: usize,
}

pub struct DeviceBlock {
    block: HostBlock,
    _quota: Quota,
}

impl Heap {
    pub fn new(size: usize) -> Self {
        Self { free: Arc::new(AtomicUsize::new(size)) }
    }

    pub fn allocate(&self, size: usize) -> Result<DeviceBlock> {
        self.free.fetch_update(Relaxed, Relaxed, |free| free.checked_sub(size)).map_err(
            |free| {
                let message = format!("cannot allocate {size} bytes: the device has {free} free");
                Error::new(ErrorKind::OutOfDeviceMemory, message)
            },
        )?;
        let quota = Quota { free: self.free.clone(), size };
        Ok(DeviceBlock { block: HostBlock::new(size)?, _quota: quota })
    }
}

impl Drop for Quota {
    fn drop(&mut self) {
        self.free.fetch_add(self.size, Relaxed);
    }
}

impl Allocation for DeviceBlock {
    fn address(&self) -> Address {
        self.block.address()
    }
}

pub struct PackedImage {
    pixels: Address,
    shape: ImageShape,
    _storage: Option<DeviceBlock>,
}

impl PackedImage {
    pub fn new(heap: &Heap, shape: ImageShape, buffer: Option<Address>) -> Result<Self> {
        if let Some(pixels) = buffer {
            return Ok(Self { pixels, shape, _storage: None });
        }
        let size = shape.extent.into_iter().fold(shape.format.pixel_size(), usize::saturating_mul);
        let storage = heap.allocate(size)?;
        Ok(Self { pixels: storage.address(), shape, _storage: Some(storage) })
    }
}

impl Image for PackedImage {
    fn storage(&self) -> u64 {
        self.pixels.value() as u64
    }

    fn texture(&self, _sampler: Sampler) -> Result<u64> {
        Err(failure("the CPU device has no texture objects"))
    }
}

/// One side of a copy, with an image resolved to its pixels.
#[derive(Clone, Copy)]
pub struct Rows {
    start: Address,
    row_pitch: usize,
    slice_pitch: usize,
}

impl Rows {
    pub fn of(place: Place) -> Result<Self> {
        match place {
            Place::Linear { address, .. } if !address.on_host() => {
                Err(failure("the CPU device cannot reach GPU memory"))
            }
            Place::Linear { address, row_pitch, slice_pitch } => {
                Ok(Self { start: address, row_pitch, slice_pitch })
            }
            Place::Image { image, origin: [x, y, z] } => {
                let PackedImage { pixels, shape, .. } = own(image)?;
                let row_pitch = shape.extent[0] * shape.format.pixel_size();
                let slice_pitch = row_pitch * shape.extent[1];
                let start = pixels.offset(x + y * row_pitch + z * slice_pitch);
                Ok(Self { start, row_pitch, slice_pitch })
            }
        }
    }

    fn row(self, y: usize, z: usize) -> *mut u8 {
        self.start.offset(y * self.row_pitch + z * self.slice_pitch).value() as *mut u8
    }
}

pub fn copy(from: Rows, to: Rows, [width, height, depth]: [usize; 3]) {
    for z in 0..depth {
        for y in 0..height {
            // SAFETY: the runtime has checked both boxes, and keeps them alive until the fence.
            unsafe { std::ptr::copy(from.row(y, z), to.row(y, z), width) }
        }
    }
}

pub fn fill(to: Address, size: usize, pattern: &[u8]) {
    let piece = pattern.repeat(size.min(16 << 10) / pattern.len());
    for offset in (0..size).step_by(piece.len().max(1)) {
        let (start, length) = (to.offset(offset).value(), piece.len().min(size - offset));
        // SAFETY: the runtime has checked the range, and keeps it alive until the fence.
        unsafe { std::ptr::copy_nonoverlapping(piece.as_ptr(), start as *mut u8, length) }
    }
}
