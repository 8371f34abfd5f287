//! An ND-range, and the CUDA-style grids that cover it.

use opencl_sys::*;

use super::executable::Entry;
use super::{Result, local_size};
use crate::abi::Hidden;
use crate::backend::DeviceInfo;

/// Sub-groups are warps, on every device.
pub const SUB_GROUP_SIZE: usize = 32;

/// A range as the application gives it. Unused dimensions have size 1 and offset 0.
#[derive(Clone, Copy, Debug)]
pub struct RangeRequest {
    pub dimensions: usize,
    pub offset: [usize; 3],
    pub global: [usize; 3],
    pub local: Option<[usize; 3]>,
}

#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub dimensions: usize,
    pub offset: [usize; 3],
    pub global: [usize; 3],
    pub local: [usize; 3],
    max_grid: [u32; 3],
}

/// A part of a range whose groups are equal, and few enough for one launch.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grid {
    pub first_group: [usize; 3],
    pub groups: [u32; 3],
    pub block: [u32; 3],
}

impl Range {
    pub(super) fn new(request: &RangeRequest, entry: &Entry, device: &DeviceInfo) -> Result<Self> {
        let RangeRequest { dimensions, offset, global, local } = *request;
        ensure!(
            (0..3).all(|axis| offset[axis].checked_add(global[axis]).is_some()),
            CL_INVALID_GLOBAL_OFFSET,
            "the offset {offset:?} plus the global size {global:?} overflows"
        );
        ensure!(
            global.iter().try_fold(1, |items: usize, &size| items.checked_mul(size)).is_some(),
            CL_INVALID_GLOBAL_WORK_SIZE,
            "the number of work-items in {global:?} overflows"
        );
        let local = match local.or(entry.info.required_local_size) {
            _ if global.contains(&0) => local.unwrap_or([1; 3]).map(|size| size.max(1)),
            Some(local) => check_local(local, global, entry, device)?,
            None => local_size::choose(global, entry, device),
        };
        Ok(Self {
            dimensions,
            offset,
            global,
            local,
            max_grid: device.max_grid.map(|size| size as u32),
        })
    }

    /// Along one axis, from group `start` on: the first group, the number of groups and their size,
    /// of each launch.
    fn runs(&self, axis: usize, start: usize) -> impl Iterator<Item = (usize, u32, u32)> + use<> {
        let (local, limit) = (self.local[axis], self.max_grid[axis] as usize);
        let (whole, rest) = (self.global[axis] / local, self.global[axis] % local);
        let run = move |first: usize| (first, limit.min(whole - first) as u32, local as u32);
        (start..whole).step_by(limit).map(run).chain((rest > 0).then_some((whole, 1, rest as u32)))
    }

    /// The first `head` groups along each axis make the first grid, however many they are.
    pub(super) fn try_for_each_grid(
        &self,
        head: [u32; 3],
        mut visit: impl FnMut(&Grid) -> Result<()>,
    ) -> Result<()> {
        if self.global.contains(&0) {
            return Ok(());
        }
        // Nearly every range is one grid, and this is the path of every launch.
        let groups = [0, 1, 2].map(|axis| self.global[axis] / self.local[axis]);
        let is_whole = |axis: usize| {
            groups[axis] * self.local[axis] == self.global[axis]
                && groups[axis] <= self.max_grid[axis] as usize
        };
        if head == [0; 3] && (0..3).all(is_whole) {
            let [groups, block] = [groups, self.local].map(|sizes| sizes.map(|size| size as u32));
            return visit(&Grid { first_group: [0; 3], groups, block });
        }
        let runs = |axis: usize| {
            let first = (head[axis] > 0).then_some((0, head[axis], self.local[axis] as u32));
            first.into_iter().chain(self.runs(axis, head[axis] as usize))
        };
        for z in runs(2) {
            for y in runs(1) {
                for x in runs(0) {
                    visit(&Grid {
                        first_group: [x.0, y.0, z.0],
                        groups: [x.1, y.1, z.1],
                        block: [x.2, y.2, z.2],
                    })?;
                }
            }
        }
        Ok(())
    }

    /// Whether one launch can have this many blocks.
    pub(super) fn fits_a_grid(&self, blocks: [u32; 3]) -> bool {
        (0..3).all(|axis| (1..=self.max_grid[axis]).contains(&blocks[axis]))
    }

    /// The hidden values that describe the range.
    pub(super) fn hidden(&self, hidden: Hidden, grid: &Grid) -> Option<u64> {
        let along = |values: [usize; 3], axis: u8| values[usize::from(axis)];
        let value = match hidden {
            Hidden::WorkDim => self.dimensions,
            Hidden::GlobalBase(axis) => {
                along(self.offset, axis) + along(grid.first_group, axis) * along(self.local, axis)
            }
            Hidden::GroupBase(axis) => along(grid.first_group, axis),
            Hidden::GlobalOffset(axis) => along(self.offset, axis),
            Hidden::GlobalSize(axis) => along(self.global, axis),
            Hidden::NumGroups(axis) => along(self.global, axis).div_ceil(along(self.local, axis)),
            Hidden::EnqueuedLocalSize(axis) => along(self.local, axis),
            Hidden::PrintfBuffer | Hidden::Texture { .. } => return None,
        };
        Some(value as u64)
    }
}

fn check_local(
    local: [usize; 3],
    global: [usize; 3],
    entry: &Entry,
    device: &DeviceInfo,
) -> Result<[usize; 3]> {
    let (name, limit) = (&entry.info.name, entry.resources.max_group_size);
    if let Some(required) = entry.info.required_local_size {
        ensure!(
            local == required,
            CL_INVALID_WORK_GROUP_SIZE,
            "`{name}` requires the local size {required:?}, not {local:?}"
        );
    }
    let items = local.iter().fold(1, |items: usize, &size| items.saturating_mul(size));
    ensure!(
        (1..=limit).contains(&items),
        CL_INVALID_WORK_GROUP_SIZE,
        "`{name}` runs with 1 to {limit} work-items in a group, not {local:?}"
    );
    ensure!(
        (0..3).all(|axis| local[axis] <= device.max_block[axis]),
        CL_INVALID_WORK_ITEM_SIZE,
        "the local size {local:?} is over the device's {:?}",
        device.max_block
    );
    ensure!(
        !entry.info.uniform_groups || (0..3).all(|axis| global[axis].is_multiple_of(local[axis])),
        CL_INVALID_WORK_GROUP_SIZE,
        "the local size {local:?} does not divide the global size {global:?}"
    );
    Ok(local)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_give_each_work_item_its_id_once() {
        let mut random = fastrand::Rng::with_seed(5);
        for _ in 0..1000 {
            let (offset, global) = (random.usize(..9), random.usize(1..200));
            let range = Range {
                dimensions: 2,
                offset: [0, offset, 0],
                global: [1, global, 1],
                local: [1, random.usize(1..12), 1],
                max_grid: [random.u32(1..6); 3],
            };
            let head = random.u32(..=range.max_grid[1].min((global / range.local[1]) as u32));
            let mut ids = Vec::new();
            let visit = |grid: &Grid| {
                assert!(grid.groups[1] <= range.max_grid[1]);
                let base = range.hidden(Hidden::GlobalBase(1), grid).unwrap() as usize;
                ids.extend(base..base + (grid.groups[1] * grid.block[1]) as usize);
                Ok(())
            };
            range.try_for_each_grid([0, head, 0], visit).unwrap();
            assert_eq!(ids, (offset..offset + global).collect::<Vec<_>>());
        }
    }
}
