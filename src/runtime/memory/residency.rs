//! Which devices hold the current contents of each part of a store. Parts matter because devices
//! may write different sub-buffers at the same time.

use std::ops::Range;

/// A run of bytes and the devices that hold it, one bit per slot. With none, it was never written.
#[derive(Clone, Debug)]
struct Segment {
    bytes: Range<usize>,
    holders: u64,
}

pub struct Residency(Vec<Segment>);

impl Residency {
    pub fn new(size: usize) -> Self {
        Self(vec![Segment { bytes: 0..size, holders: 0 }])
    }

    /// The parts of `bytes` that `slot` lacks, each with a slot that holds it.
    pub fn missing(&self, slot: usize, bytes: &Range<usize>) -> Vec<(Range<usize>, usize)> {
        let elsewhere =
            self.0.iter().filter(|part| part.holders != 0 && part.holders >> slot & 1 == 0);
        let clipped = elsewhere.map(|part| {
            let range = part.bytes.start.max(bytes.start)..part.bytes.end.min(bytes.end);
            (range, part.holders.trailing_zeros() as usize)
        });
        clipped.filter(|(range, _)| !range.is_empty()).collect()
    }

    /// Records that `slot` holds `bytes`: alone, if it writes them.
    pub fn mark(&mut self, slot: usize, bytes: &Range<usize>, writes: bool) {
        let inside = self.split(bytes.start)..self.split(bytes.end);
        for part in &mut self.0[inside] {
            part.holders = 1 << slot | if writes { 0 } else { part.holders };
        }
        self.0.dedup_by(|next, part| {
            let same = next.holders == part.holders;
            if same {
                part.bytes.end = next.bytes.end;
            }
            same
        });
    }

    /// Makes a segment start at `offset`, and returns its index.
    fn split(&mut self, offset: usize) -> usize {
        let index = self.0.partition_point(|part| part.bytes.end <= offset);
        match self.0.get_mut(index).filter(|part| part.bytes.start < offset) {
            Some(part) => {
                let rest = Segment { bytes: offset..part.bytes.end, holders: part.holders };
                part.bytes.end = offset;
                self.0.insert(index + 1, rest);
                index + 1
            }
            None => index,
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_device_reads_the_last_write() {
        const SIZE: usize = 48;
        let mut random = fastrand::Rng::with_seed(7);
        let mut residency = super::Residency::new(SIZE);
        let (mut truth, mut copies) = ([0; SIZE], [[0; SIZE]; 3]);
        for step in 1..5000 {
            let (slot, start, writes) = (random.usize(..3), random.usize(..SIZE), random.bool());
            let bytes = start..random.usize(start + 1..=SIZE);
            for (part, holder) in residency.missing(slot, &bytes) {
                let source = copies[holder];
                copies[slot][part.clone()].copy_from_slice(&source[part]);
            }
            residency.mark(slot, &bytes, writes);
            assert_eq!(copies[slot][bytes.clone()], truth[bytes.clone()]);
            assert!(residency.missing(slot, &bytes).is_empty());
            if writes {
                truth[bytes.clone()].fill(step);
                copies[slot][bytes].fill(step);
            }
        }
    }
}
