//! The local size for a launch that gives none.

use super::executable::Entry;
use crate::backend::DeviceInfo;

const PREFERRED_GROUP_SIZE: usize = 256;

/// The largest divisors of `global` that fit a group, filling x first so that accesses coalesce.
pub(super) fn choose(
    global: [usize; 3],
    entry: &Entry,
    device: &DeviceInfo,
    _local_bytes: usize,
) -> [usize; 3] {
    let mut room = PREFERRED_GROUP_SIZE.min(entry.resources.max_group_size);
    [0, 1, 2].map(|axis| {
        let limit = room.min(device.max_block[axis]).min(global[axis]);
        let size = (1..=limit).rev().find(|size| global[axis].is_multiple_of(*size)).unwrap_or(1);
        room /= size;
        size
    })
}
