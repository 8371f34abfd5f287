//! The rules for reads, writes, copies, fills and migrations.

use std::sync::Arc;

use opencl_sys::*;

use super::Work;
use crate::backend::Address;
use crate::runtime::memory::{Rectangle, Region, flags, format};
use crate::runtime::{Context, Memory, Result};

const MAX_PATTERN_BYTES: usize = 128;

fn check_context(context: &Context, region: &Region) -> Result<()> {
    region.memory().map_or(Ok(()), |memory| context.owns(&memory.context, "memory object"))
}

impl Work {
    /// A read, a write or a copy, between regions of the same number of bytes.
    pub fn copy(context: &Context, from: Region, to: Region) -> Result<Self> {
        check_context(context, &from)?;
        check_context(context, &to)?;
        match (from.memory(), to.memory()) {
            (Some(source), None) => flags::check_host_access(source.flags, true, false)?,
            (None, Some(target)) => flags::check_host_access(target.flags, false, true)?,
            _ => {}
        }
        ensure!(from.extent == to.extent, CL_INVALID_VALUE, "the region does not suit both images");
        ensure!(!from.overlaps(&to), CL_MEM_COPY_OVERLAP, "the source and the destination overlap");
        Ok(Self::Copy { from, to })
    }

    pub fn copy_image(
        context: &Context,
        images: [Arc<Memory>; 2],
        origins: [[usize; 3]; 2],
        size: [usize; 3],
    ) -> Result<Self> {
        let [source, target] = images;
        let formats = [source.layout()?.shape.format, target.layout()?.shape.format];
        ensure!(
            formats[0] == formats[1],
            CL_IMAGE_FORMAT_MISMATCH,
            "the formats differ: {formats:?}"
        );
        let (from, to) =
            (Region::image(source, origins[0], size)?, Region::image(target, origins[1], size)?);
        if from.extent == to.extent {
            return Self::copy(context, from, to);
        }
        // The layers of a 1D array pair with the rows of the other image, so each goes on its own.
        let row = |region: &Region, [x, y, z]: [usize; 3], index: usize| {
            let memory = region.memory().cloned().expect("an image region has an object");
            Region::image(memory, [x, y + index, z], [size[0], 1, 1])
        };
        let copy = |index| {
            Self::copy(context, row(&from, origins[0], index)?, row(&to, origins[1], index)?)
        };
        (0..size[1]).map(copy).collect::<Result<_>>().map(Self::Sequence)
    }

    /// A copy between any two pointers, shared or not.
    pub fn copy_pointers(
        context: &Context,
        from: Address,
        to: Address,
        size: usize,
    ) -> Result<Self> {
        let region = |address: Address| -> Result<Region> {
            let block = context.shared_block(address.value(), size)?;
            Ok(Region::host(address, Rectangle::TIGHT, [size, 1, 1])?.owned_by(block))
        };
        Self::copy(context, region(from)?, region(to)?)
    }

    pub fn fill_buffer(
        context: &Context,
        buffer: Arc<Memory>,
        pattern: &[u8],
        offset: usize,
        size: usize,
    ) -> Result<Self> {
        context.owns(&buffer.context, "buffer")?;
        Self::fill(pattern, offset, size, || {
            Region::buffer(buffer, Rectangle::at(offset), [size, 1, 1])
        })
    }

    pub fn fill_shared(
        context: &Context,
        to: Address,
        pattern: &[u8],
        size: usize,
    ) -> Result<Self> {
        Self::fill(pattern, to.value(), size, || {
            let block = context.require_shared(to.value(), size)?;
            Ok(Region::host(to, Rectangle::TIGHT, [size, 1, 1])?.owned_by(block))
        })
    }

    pub fn check_pattern_size(size: usize) -> Result<()> {
        ensure!(
            size.is_power_of_two() && size <= MAX_PATTERN_BYTES,
            CL_INVALID_VALUE,
            "the pattern's size, {size}, is not a power of two up to {MAX_PATTERN_BYTES}"
        );
        Ok(())
    }

    fn fill(
        pattern: &[u8],
        start: usize,
        size: usize,
        region: impl FnOnce() -> Result<Region>,
    ) -> Result<Self> {
        Self::check_pattern_size(pattern.len())?;
        ensure!(
            (start | size).is_multiple_of(pattern.len()),
            CL_INVALID_VALUE,
            "the start and the size are not both multiples of the pattern's {} bytes",
            pattern.len()
        );
        if size == 0 {
            return Ok(Self::Nothing);
        }
        Ok(Self::Fill { to: region()?, pattern: pattern.to_vec(), source: None })
    }

    pub fn fill_image(
        context: &Context,
        image: Arc<Memory>,
        color: [u32; 4],
        origin: [usize; 3],
        size: [usize; 3],
    ) -> Result<Self> {
        context.owns(&image.context, "image")?;
        let pattern = format::pack(image.layout()?.shape.format, color);
        Ok(Self::Fill { to: Region::image(image, origin, size)?, pattern, source: None })
    }

    pub fn migrate(
        context: &Context,
        objects: Vec<Arc<Memory>>,
        mode: cl_mem_migration_flags,
    ) -> Result<Self> {
        objects.iter().try_for_each(|memory| context.owns(&memory.context, "memory object"))?;
        Self::check_migration_flags(mode)?;
        // The host has no copy to move to, and undefined contents need not move.
        Ok(if mode == 0 { Self::Migrate(objects) } else { Self::Nothing })
    }

    pub fn check_migration_flags(mode: cl_mem_migration_flags) -> Result<()> {
        let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
        ensure!(mode & !known == 0, CL_INVALID_VALUE, "the migration flags {mode:#x} are unknown");
        Ok(())
    }
}
