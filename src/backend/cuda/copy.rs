//! Copies of boxes, by the copy engines and by the host.

use std::ptr::null_mut;

use cudarc::driver::sys::*;

use super::image::CudaImage;
use super::stream::RawStream;
use crate::backend::{Place, Result};

/// The largest pitch, and the most rows or slices, that one copy takes.
const MAX_PITCH: usize = i32::MAX as usize;
const MAX_COUNT: usize = u16::MAX as usize;

const UNCACHED_BYTES: usize = 128 << 10;

/// One side of a `CUDA_MEMCPY3D`.
struct Side {
    kind: CUmemorytype,
    origin: [usize; 3],
    address: u64,
    array: CUarray,
    pitch: usize,
    rows: usize,
}

impl Side {
    fn new(place: Place, [width, rows, slices]: [usize; 3]) -> Result<Self> {
        Ok(match place {
            Place::Image { image, origin } => {
                let (kind, array) =
                    (CUmemorytype::CU_MEMORYTYPE_ARRAY, CudaImage::array_of(image)?);
                Self { kind, origin, address: 0, array, pitch: 0, rows: 0 }
            }
            Place::Linear { address, row_pitch, slice_pitch } => {
                let pitch = if rows == 1 && slices == 1 { width } else { row_pitch };
                let rows = if slices == 1 { rows } else { slice_pitch / row_pitch };
                let (kind, address) = (CUmemorytype::CU_MEMORYTYPE_UNIFIED, address.value() as u64);
                Self { kind, origin: [0; 3], address, array: null_mut(), pitch, rows }
            }
        })
    }
}

/// How many rows and slices of a box one copy can take on this side.
fn reach(place: Place) -> [usize; 2] {
    match place {
        Place::Linear { row_pitch, .. } if row_pitch > MAX_PITCH => [1, 1],
        Place::Linear { row_pitch, slice_pitch, .. }
            if slice_pitch % row_pitch != 0 || slice_pitch > MAX_PITCH =>
        {
            [MAX_COUNT, 1]
        }
        _ => [MAX_COUNT; 2],
    }
}

/// Enqueues a copy. With pageable memory CUDA may block. The context is current.
pub fn by_device(stream: &RawStream, from: Place, to: Place, extent: [usize; 3]) -> Result<()> {
    let [width, rows, slices] = extent;
    if let (Some(from), Some(to)) = (from.contiguous(extent), to.contiguous(extent)) {
        // SAFETY: the runtime has checked both ranges, and keeps them alive.
        return unsafe {
            call!(cuMemcpyAsync(
                to.value() as u64,
                from.value() as u64,
                width * rows * slices,
                stream.handle()
            ))
        };
    }
    let [row_step, slice_step] = [0, 1].map(|axis| reach(from)[axis].min(reach(to)[axis]));
    if rows > row_step || slices > slice_step {
        for z in (0..slices).step_by(slice_step) {
            for y in (0..rows).step_by(row_step) {
                let part = [width, row_step.min(rows - y), slice_step.min(slices - z)];
                by_device(stream, from.at([0, y, z]), to.at([0, y, z]), part)?;
            }
        }
        return Ok(());
    }
    let (from, to) = (Side::new(from, extent)?, Side::new(to, extent)?);
    let copy = CUDA_MEMCPY3D {
        srcXInBytes: from.origin[0],
        srcY: from.origin[1],
        srcZ: from.origin[2],
        srcLOD: 0,
        srcMemoryType: from.kind,
        srcHost: null_mut(),
        srcDevice: from.address,
        srcArray: from.array,
        reserved0: null_mut(),
        srcPitch: from.pitch,
        srcHeight: from.rows,
        dstXInBytes: to.origin[0],
        dstY: to.origin[1],
        dstZ: to.origin[2],
        dstLOD: 0,
        dstMemoryType: to.kind,
        dstHost: null_mut(),
        dstDevice: to.address,
        dstArray: to.array,
        reserved1: null_mut(),
        dstPitch: to.pitch,
        dstHeight: to.rows,
        WidthInBytes: width,
        Height: rows,
        Depth: slices,
    };
    // SAFETY: as above.
    unsafe { call!(cuMemcpy3DAsync_v2(&copy, stream.handle())) }
}

/// Copies now, between two places in host memory.
pub fn by_host(from: Place, to: Place, extent: [usize; 3]) {
    let [width, rows, slices] = extent;
    match (from.contiguous(extent), to.contiguous(extent)) {
        (Some(from), Some(to)) => {
            assert!(from.on_host() && to.on_host());
            // SAFETY: both are host ranges of this size that no device is using now.
            unsafe {
                (to.value() as *mut u8).copy_from(from.value() as *const u8, width * rows * slices)
            }
        }
        _ => {
            assert!(rows * slices > 1, "an image is not in host memory");
            let starts = (0..slices).flat_map(|z| (0..rows).map(move |y| [0, y, z]));
            starts.for_each(|start| by_host(from.at(start), to.at(start), [width, 1, 1]));
        }
    }
}

/// Like [`by_host`], into a pinned block that the device reads next. Stores that pass by the cache
/// are faster for that, since the copy engine need not fetch dirty lines from it.
pub fn stage(from: Place, block: Place, extent: [usize; 3]) {
    #[cfg(target_arch = "x86_64")]
    if let (Some(from), Some(to)) = (from.contiguous(extent), block.contiguous(extent))
        && let size = extent.iter().product::<usize>()
        && size >= UNCACHED_BYTES
        && to.value().is_multiple_of(16)
    {
        use std::arch::x86_64::*;
        let (from, to) = (from.value() as *const __m128i, to.value() as *mut __m128i);
        // SAFETY: both are host ranges of `size` bytes, the block is aligned, and the fence
        // completes the stores.
        return unsafe {
            (0..size / 16).for_each(|index| {
                _mm_stream_si128(to.add(index), _mm_loadu_si128(from.add(index)))
            });
            _mm_sfence();
            to.add(size / 16).cast::<u8>().copy_from(from.add(size / 16).cast(), size % 16);
        };
    }
    by_host(from, block, extent);
}
