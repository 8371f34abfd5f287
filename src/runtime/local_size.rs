//! The local size for a launch that gives none.

use super::SUB_GROUP_SIZE;
use super::executable::Entry;
use crate::backend::DeviceInfo;

/// Smaller groups cost more to start, and larger ones wait longer for their slowest warp.
const PREFERRED_GROUP_SIZE: usize = 256;
/// What a last, smaller group costs as a share of the speed: it takes a launch of its own.
const UNEVEN_SCORE: f64 = 0.7;
/// Up to this many work-items, that launch costs more than any poor size.
const FEW_ITEMS: usize = 4096;

pub(super) fn choose(global: [usize; 3], entry: &Entry, device: &DeviceInfo) -> [usize; 3] {
    // A kernel that cannot see its groups cannot mind a smaller last one.
    let may_be_uneven = !entry.info.uniform_groups || !entry.info.sees_groups;
    let (items, units) = (global.iter().product::<usize>(), device.compute_units as usize);
    // A small range is spread over all the multiprocessors, unless its work-items share something.
    let spread = (items / units).next_power_of_two().max(2 * SUB_GROUP_SIZE);
    let room = if entry.info.sees_groups { usize::MAX } else { spread };
    let room = room.min(PREFERRED_GROUP_SIZE).min(entry.resources.max_group_size);
    best(global, room, device.max_block, may_be_uneven && items > FEW_ITEMS)
}

/// Fills x first, so that accesses coalesce.
fn best(global: [usize; 3], room: usize, limits: [usize; 3], may_be_uneven: bool) -> [usize; 3] {
    let around = |x: usize| {
        let y = largest_divisor(global[1], (room / x).min(limits[1]));
        [x, y, largest_divisor(global[2], (room / (x * y)).min(limits[2]))]
    };
    let widest = room.min(limits[0]).min(global[0]);
    if global[0].is_multiple_of(widest) && widest == room {
        return around(widest);
    }
    let mut choice = (0.0, [1; 3]);
    for x in (1..=widest).rev().filter(|&x| global[0].is_multiple_of(x)) {
        let local = around(x);
        let score = score(local, global, room);
        if score > choice.0 {
            choice = (score, local);
        }
    }
    if !may_be_uneven || choice.0 >= UNEVEN_SCORE {
        return choice.1;
    }
    let mut room = room;
    [0, 1, 2].map(|axis| {
        let size = room.min(limits[axis]).min(global[axis]);
        room /= size;
        size
    })
}

fn largest_divisor(number: usize, limit: usize) -> usize {
    (1..=limit.min(number)).rev().find(|&size| number.is_multiple_of(size)).unwrap_or(1)
}

/// An estimate of the speed, where 1 is the best.
fn score(local: [usize; 3], global: [usize; 3], room: usize) -> f64 {
    let size: usize = local.iter().product();
    let lanes_used = size as f64 / size.next_multiple_of(SUB_GROUP_SIZE) as f64;
    let fullness = (size as f64 / room as f64).powf(0.25);
    let row = if local[0] == global[0] { SUB_GROUP_SIZE } else { local[0] };
    let coalescing =
        if row.is_multiple_of(SUB_GROUP_SIZE) { 1.0 } else { row as f64 / (row + 4) as f64 };
    lanes_used * fullness * coalescing
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMITS: [usize; 3] = [1024, 1024, 64];

    #[test]
    fn shapes_that_programs_use() {
        for (global, even, uneven) in [
            ([1 << 20, 1, 1], [256, 1, 1], [256, 1, 1]),
            ([1_000_000, 1, 1], [250, 1, 1], [250, 1, 1]),
            ([1_000_003, 1, 1], [1, 1, 1], [256, 1, 1]),
            ([1920, 1080, 1], [128, 2, 1], [128, 2, 1]),
            ([3, 100_003, 1], [3, 1, 1], [3, 85, 1]),
            ([16, 16, 512], [16, 16, 1], [16, 16, 1]),
        ] {
            assert_eq!(best(global, 256, LIMITS, false), even);
            assert_eq!(best(global, 256, LIMITS, true), uneven);
        }
    }

    #[test]
    fn every_choice_is_allowed() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..3000 {
            let global = [0; 3].map(|_| 1 + random.usize(..5000) * random.usize(..2));
            let (room, may_be_uneven) = (random.usize(1..=256), random.bool());
            let local = best(global, room, LIMITS, may_be_uneven);
            assert!((1..=room).contains(&local.iter().product()), "{local:?} for {global:?}");
            for axis in 0..3 {
                assert!(local[axis] <= LIMITS[axis].min(global[axis]));
                assert!(may_be_uneven || global[axis].is_multiple_of(local[axis]));
            }
        }
    }
}
