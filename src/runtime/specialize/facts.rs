//! What a launch shows, and the guard that compares it with what a variant assumes.

use std::ops::Range as Span;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::abi::{
    ArgumentKind, Fact, Facts, ID_LIMIT, ImageParameter, KernelInfo, LOCAL_ARGUMENT_ALIGNMENT,
};
use crate::runtime::{Memory, Range};

/// It leaves room for the spare threads of a last block.
const MAX_END: usize = ID_LIMIT - (1 << 16);

/// A launch whose parameter block is complete.
pub struct Sighting<'a> {
    pub info: &'a KernelInfo,
    pub range: &'a Range,
    pub parameters: &'a [u8],
    pub local_bytes: usize,
    /// The buffers and images, each with its argument's index.
    pub objects: &'a [(usize, Arc<Memory>)],
    pub slot: usize,
}

impl Sighting<'_> {
    pub(super) fn items(&self) -> u64 {
        self.range.global.iter().product::<usize>() as u64
    }

    /// `None` if no variant could serve it.
    pub(super) fn facts(&self) -> Option<Facts> {
        let Range { offset, global, local, .. } = *self.range;
        if (0..3).any(|axis| global[axis] < local[axis] || offset[axis] + global[axis] > MAX_END) {
            return None;
        }
        let spans: SmallVec<[_; 16]> =
            (0..self.info.arguments.len()).map(|at| self.span(at)).collect();
        let fact = |(index, span): (usize, &Span<u64>)| match self.info.arguments[index].kind {
            ArgumentKind::Value { size } if self.info.arguments[index].is_integer && size <= 8 => {
                Fact::Integer(self.number(index, size))
            }
            ArgumentKind::Local => Fact::LocalBytes(self.local_room(index)),
            ArgumentKind::Global | ArgumentKind::Constant => {
                let overlaps =
                    |other: &&Span<u64>| other.start < span.end && span.start < other.end;
                let aligned = self.number(index, 8).is_multiple_of(Fact::ALIGNMENT as u64);
                Fact::Buffer { apart: spans.iter().filter(overlaps).count() <= 1, aligned }
            }
            ArgumentKind::Image { .. } => {
                let word = |at| {
                    self.read(
                        self.info.arguments[index].offset + ImageParameter::FORMAT_OFFSET + at,
                        4,
                    )
                };
                Fact::Format([0, 4, 8].map(|at| word(at) as u32))
            }
            _ => Fact::Unknown,
        };
        Some(Facts {
            local: local.map(|size| size as u32),
            global: global.map(|size| Some(size as u32)),
            offset_is_zero: offset == [0; 3],
            arguments: spans.iter().enumerate().map(fact).collect(),
        })
    }

    fn number(&self, index: usize, size: usize) -> u64 {
        self.read(self.info.arguments[index].offset, size)
    }

    fn read(&self, offset: usize, size: usize) -> u64 {
        let mut bytes = [0; 8];
        bytes[..size].copy_from_slice(&self.parameters[offset..][..size]);
        u64::from_le_bytes(bytes)
    }

    /// The addresses that an argument leads to. A bare pointer could lead anywhere.
    fn span(&self, index: usize) -> Span<u64> {
        let is_pointer = matches!(
            self.info.arguments[index].kind,
            ArgumentKind::Global | ArgumentKind::Constant
        );
        if !is_pointer || self.number(index, 8) == 0 {
            return 0..0;
        }
        self.objects.iter().find(|(at, _)| *at == index).map_or(0..u64::MAX, |(_, memory)| {
            let start = memory.address(self.slot).value() as u64;
            start..start + memory.size as u64
        })
    }

    /// From a `local` argument's offset to where the next one starts, or would start.
    fn local_room(&self, index: usize) -> u32 {
        let arguments = &self.info.arguments;
        let next =
            (index + 1..arguments.len()).find(|&at| arguments[at].kind == ArgumentKind::Local);
        let end = next.map_or(self.local_bytes as u64, |next| self.number(next, 4));
        (end - self.number(index, 4)).next_multiple_of(LOCAL_ARGUMENT_ALIGNMENT as u64) as u32
    }
}

fn common_fact(first: Fact, second: Fact) -> Fact {
    match (first, second) {
        (
            Fact::Buffer { apart, aligned },
            Fact::Buffer { apart: also_apart, aligned: also_aligned },
        ) => Fact::Buffer { apart: apart && also_apart, aligned: aligned && also_aligned },
        _ if first == second => first,
        _ => Fact::Unknown,
    }
}

/// The guard: whether all that is `assumed` is true of the launch that was `seen`.
pub(super) fn hold(assumed: &Facts, seen: &Facts) -> bool {
    let arguments = assumed.arguments.iter().zip(&seen.arguments);
    assumed.local == seen.local
        && (seen.offset_is_zero || !assumed.offset_is_zero)
        && (0..3)
            .all(|axis| assumed.global[axis].is_none() || assumed.global[axis] == seen.global[axis])
        && arguments.into_iter().all(|(&assumed, &seen)| common_fact(assumed, seen) == assumed)
}

/// Drops from `assumed` what is not true of `seen`, which has the same local size.
pub(super) fn widen(assumed: &mut Facts, seen: &Facts) {
    assumed.offset_is_zero &= seen.offset_is_zero;
    for (assumed, seen) in assumed.global.iter_mut().zip(seen.global) {
        assumed.take_if(|size| Some(*size) != seen);
    }
    for (assumed, &seen) in assumed.arguments.iter_mut().zip(&seen.arguments) {
        *assumed = common_fact(*assumed, seen);
    }
}
