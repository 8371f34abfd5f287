//! Decides which of a work-group's waiting work-items may go on, and with what answer.

const WARP_SIZE: u32 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wait {
    Barrier,
    /// Gives `value` to the lanes of `mask`, and gets the value of lane `source`. With no source,
    /// it gets a bit for each lane whose value is not zero.
    Exchange {
        mask: u32,
        value: u32,
        source: Option<u8>,
    },
    /// Gets the mask of the lanes that are at this place in the program.
    Converge(u32),
    /// Can go on at any time, but may be waiting for another work-item's store.
    Spin,
    Trap,
    Released(u32),
}

/// A work-item that has not ended.
#[derive(Clone, Copy, Debug)]
pub struct Lane {
    pub linear_id: u32,
    pub wait: Wait,
}

/// Releases what can go on, and says whether anything could. `lanes` is in order of the ids.
pub fn release(lanes: &mut [Lane], ignore_spinners: bool) -> bool {
    if lanes.iter().all(|lane| lane.wait == Wait::Barrier) {
        lanes.iter_mut().for_each(|lane| lane.wait = Wait::Released(0));
        return true;
    }
    let mut released = false;
    for warp in lanes.chunk_by_mut(|a, b| a.linear_id / WARP_SIZE == b.linear_id / WARP_SIZE) {
        // A lane that still runs may yet join those that wait to converge.
        let settled = ignore_spinners || warp.iter().all(|lane| lane.wait != Wait::Spin);
        released |= exchange(warp) || (settled && converge(warp));
    }
    released
}

fn bit(lane: &Lane) -> u32 {
    1 << (lane.linear_id % WARP_SIZE)
}

fn mask_of(warp: &[Lane], test: impl Fn(Wait) -> bool) -> u32 {
    warp.iter().filter(|lane| test(lane.wait)).map(bit).sum()
}

fn exchange(warp: &mut [Lane]) -> bool {
    let alive = mask_of(warp, |_| true);
    let (mut seen, mut released) = (0, false);
    for index in 0..warp.len() {
        let Wait::Exchange { mask, .. } = warp[index].wait else { continue };
        if seen & bit(&warp[index]) != 0 {
            continue;
        }
        let (mut arrived, mut ballot, mut values) = (0, 0, [0; WARP_SIZE as usize]);
        for lane in warp.iter() {
            if let Wait::Exchange { mask: other, value, .. } = lane.wait
                && other == mask
            {
                arrived |= bit(lane);
                ballot |= if value == 0 { 0 } else { bit(lane) };
                values[(lane.linear_id % WARP_SIZE) as usize] = value;
            }
        }
        seen |= arrived;
        if mask & alive & !arrived != 0 {
            continue;
        }
        released = true;
        for lane in warp.iter_mut().filter(|lane| arrived & bit(lane) != 0) {
            if let Wait::Exchange { source, .. } = lane.wait {
                let pick = |source| values[usize::from(source) % values.len()];
                lane.wait = Wait::Released(source.map_or(ballot, pick));
            }
        }
    }
    released
}

/// The lanes that are furthest behind go first, so that they can catch up with the others.
fn converge(warp: &mut [Lane]) -> bool {
    let place =
        |lane: &Lane| if let Wait::Converge(place) = lane.wait { Some(place) } else { None };
    let Some(first) = warp.iter().filter_map(place).min().map(Wait::Converge) else { return false };
    let mask = mask_of(warp, |wait| wait == first);
    for lane in warp.iter_mut().filter(|lane| lane.wait == first) {
        lane.wait = Wait::Released(mask);
    }
    true
}

#[cfg(test)]
mod tests {
    use super::*;

    fn group(size: u32, wait: impl Fn(u32) -> Wait) -> Vec<Lane> {
        (0..size).map(|linear_id| Lane { linear_id, wait: wait(linear_id) }).collect()
    }

    #[test]
    fn divergent_halves_of_short_warps_exchange_among_themselves() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (size, split) = (random.u32(1..100), random.u32(..));
            let side = |id: u32| if split >> (id % 32) & 1 == 1 { split } else { !split };
            let mut lanes = group(size, |id| {
                let source = (side(id) == split).then_some(split.trailing_zeros() as u8);
                Wait::Exchange { mask: side(id), value: id + 1, source }
            });
            assert!(release(&mut lanes, false));
            for Lane { linear_id: id, wait } in lanes {
                let existing = u32::MAX >> (32 - (size - id / 32 * 32).min(32));
                let first = id / 32 * 32 + split.trailing_zeros();
                let expected = if side(id) == split { first + 1 } else { !split & existing };
                assert_eq!(wait, Wait::Released(expected));
            }
        }
    }

    #[test]
    fn the_lanes_behind_converge_first_and_wait_for_spinners() {
        let waits = [Wait::Converge(7), Wait::Converge(3), Wait::Spin, Wait::Converge(3)];
        let mut lanes = group(4, |id| waits[id as usize]);
        assert!(!release(&mut lanes, false));
        assert!(release(&mut lanes, true));
        let after: Vec<_> = lanes.iter().map(|lane| lane.wait).collect();
        assert_eq!(after, [waits[0], Wait::Released(0b1010), waits[2], Wait::Released(0b1010)]);
    }

    #[test]
    fn a_barrier_and_an_exchange_that_need_each_other_release_nothing() {
        let exchange = Wait::Exchange { mask: !0, value: 0, source: None };
        assert!(!release(&mut group(2, |id| [Wait::Barrier, exchange][id as usize]), true));
    }
}
