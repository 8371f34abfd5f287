//! A checked part of a buffer, an image or host memory: one side of a transfer.

use std::any::Any;
use std::sync::Arc;

use opencl_sys::*;

use super::Memory;
use crate::abi::ImageKind;
use crate::backend::{Address, Place};
use crate::runtime::Result;

/// The start and pitches of a box in linear memory, as the API gives them. A pitch of 0 is tight.
#[derive(Clone, Copy)]
pub struct Rectangle {
    pub origin: [usize; 3],
    pub pitch: [usize; 2],
}

#[derive(Clone)]
pub struct Region {
    pub(super) location: Location,
    /// In bytes, rows and slices.
    pub extent: [usize; 3],
}

#[derive(Clone)]
pub(super) enum Location {
    Host {
        address: Address,
        pitch: [usize; 2],
        _owner: Option<Arc<dyn Any + Send + Sync>>,
    },
    /// `offset` counts from the start of the store.
    Buffer {
        memory: Arc<Memory>,
        offset: usize,
        pitch: [usize; 2],
    },
    Image {
        memory: Arc<Memory>,
        origin: [usize; 3],
    },
}

/// The bytes from a box's first to its last, or `None` on overflow. No extent is 0.
pub(super) fn span([width, rows, slices]: [usize; 3], pitch: [usize; 2]) -> Option<usize> {
    distance([width, rows - 1, slices - 1], pitch)
}

pub(super) fn distance([x, y, z]: [usize; 3], [row, slice]: [usize; 2]) -> Option<usize> {
    x.checked_add(y.checked_mul(row)?)?.checked_add(z.checked_mul(slice)?)
}

impl Rectangle {
    pub const TIGHT: Self = Self { origin: [0; 3], pitch: [0; 2] };

    pub fn at(offset: usize) -> Self {
        Self { origin: [offset, 0, 0], ..Self::TIGHT }
    }

    /// The offset, pitches and span of a box of `extent`.
    fn resolve(self, extent: [usize; 3]) -> Result<(usize, [usize; 2], usize)> {
        ensure!(!extent.contains(&0), CL_INVALID_VALUE, "the size {extent:?} has a 0");
        let row = if self.pitch[0] == 0 { extent[0] } else { self.pitch[0] };
        let tight = row.saturating_mul(extent[1]);
        let slice = if self.pitch[1] == 0 { tight } else { self.pitch[1] };
        ensure!(
            row >= extent[0] && slice >= tight,
            CL_INVALID_VALUE,
            "the pitches {:?} are too small for a region of {extent:?}",
            self.pitch
        );
        let pitch = [row, slice];
        match (distance(self.origin, pitch), span(extent, pitch)) {
            (Some(offset), Some(span)) if offset.saturating_add(span) <= isize::MAX as usize => {
                Ok((offset, pitch, span))
            }
            _ => fail!(CL_INVALID_VALUE, "the region's offset or size overflows"),
        }
    }
}

impl Region {
    pub fn host(base: Address, rectangle: Rectangle, extent: [usize; 3]) -> Result<Self> {
        let (offset, pitch, span) = rectangle.resolve(extent)?;
        let fits = base.value().checked_add(offset + span).is_some();
        ensure!(fits, CL_INVALID_VALUE, "the region passes the end of the address space");
        Ok(Self {
            location: Location::Host { address: base.offset(offset), pitch, _owner: None },
            extent,
        })
    }

    /// Keeps `owner` alive for as long as a command uses this host memory.
    pub fn owned_by(mut self, owner: impl Any + Send + Sync) -> Self {
        if let Location::Host { _owner, .. } = &mut self.location {
            *_owner = Some(Arc::new(owner));
        }
        self
    }

    pub fn buffer(memory: Arc<Memory>, rectangle: Rectangle, extent: [usize; 3]) -> Result<Self> {
        ensure!(memory.image.is_none(), CL_INVALID_MEM_OBJECT, "the object is no buffer");
        let (offset, pitch, span) = rectangle.resolve(extent)?;
        memory.check_bounds(offset, span)?;
        Ok(Self {
            location: Location::Buffer { offset: memory.offset + offset, memory, pitch },
            extent,
        })
    }

    /// `origin` and `size` are in pixels, as the API orders them.
    pub fn image(
        memory: Arc<Memory>,
        mut origin: [usize; 3],
        mut size: [usize; 3],
    ) -> Result<Self> {
        let shape = memory.layout()?.shape;
        if shape.kind == ImageKind::D1Array {
            origin.swap(1, 2);
            size.swap(1, 2);
        }
        let inside = |axis: usize| {
            size[axis] > 0 && origin[axis].saturating_add(size[axis]) <= shape.extent[axis]
        };
        ensure!(
            (0..3).all(inside),
            CL_INVALID_VALUE,
            "a region of {size:?} at {origin:?} is empty or outside an image of {:?}",
            shape.extent
        );
        origin[0] *= shape.format.pixel_size();
        size[0] *= shape.format.pixel_size();
        let location = match shape.kind {
            ImageKind::D1Buffer => {
                Location::Buffer { offset: memory.offset + origin[0], memory, pitch: [size[0]; 2] }
            }
            _ => Location::Image { memory, origin },
        };
        Ok(Self { location, extent: size })
    }

    pub fn size(&self) -> usize {
        self.extent.iter().product()
    }

    pub fn memory(&self) -> Option<&Arc<Memory>> {
        match &self.location {
            Location::Host { .. } => None,
            Location::Buffer { memory, .. } | Location::Image { memory, .. } => Some(memory),
        }
    }

    pub(in crate::runtime) fn host_address(&self) -> Option<Address> {
        match self.location {
            Location::Host { address, .. } => Some(address),
            _ => None,
        }
    }

    /// The row and slice pitch, if this is linear memory.
    pub fn pitch(&self) -> Option<[usize; 2]> {
        match self.location {
            Location::Host { pitch, .. } | Location::Buffer { pitch, .. } => Some(pitch),
            Location::Image { .. } => None,
        }
    }

    /// Whether any device holds contents for it.
    pub(in crate::runtime) fn has_contents(&self) -> bool {
        self.memory().is_none_or(|memory| memory.store.is_used() || memory.store.is_fixed())
    }

    pub(in crate::runtime) fn acquire(&self, slot: usize, writes: bool) -> Result<()> {
        match &self.location {
            Location::Host { .. } => Ok(()),
            Location::Image { memory, .. } => memory.acquire(slot, writes),
            Location::Buffer { memory, offset, pitch } => {
                let span = span(self.extent, *pitch).unwrap_or_default();
                memory.store.acquire(slot, *offset..offset + span, writes)
            }
        }
    }

    /// Where an acquired region is.
    pub(in crate::runtime) fn place(&self, slot: usize) -> Place<'_> {
        let (address, [row_pitch, slice_pitch]) = match &self.location {
            Location::Image { memory, origin } => return memory.store.place(slot).at(*origin),
            Location::Host { address, pitch, .. } => (*address, *pitch),
            Location::Buffer { memory, offset, pitch } => {
                (memory.store.address(slot).offset(*offset), *pitch)
            }
        };
        Place::Linear { address, row_pitch, slice_pitch }
    }

    /// Whether it shares a byte with another region of the same extent.
    pub(in crate::runtime) fn overlaps(&self, other: &Self) -> bool {
        use Location::*;
        let stores =
            [self, other].map(|region| region.memory().map(|memory| Arc::as_ptr(&memory.store)));
        match (&self.location, &other.location) {
            _ if stores[0] != stores[1] => false,
            (Image { origin: a, .. }, Image { origin: b, .. }) => {
                (0..3).all(|axis| a[axis].abs_diff(b[axis]) < self.extent[axis])
            }
            (Buffer { offset: a, pitch: p, .. }, Buffer { offset: b, pitch: q, .. }) => {
                rows_meet(self.extent, (*a, *p), (*b, *q))
            }
            (Host { address: a, pitch: p, .. }, Host { address: b, pitch: q, .. }) => {
                rows_meet(self.extent, (a.value(), *p), (b.value(), *q))
            }
            _ => false,
        }
    }
}

/// Walks the rows of two boxes, each given by its start and pitches, in the order of their addresses.
fn rows_meet(extent: [usize; 3], a: (usize, [usize; 2]), b: (usize, [usize; 2])) -> bool {
    let [width, rows, slices] = extent;
    let starts = |(start, [row, slice]): (usize, [usize; 2])| {
        (0..slices)
            .flat_map(move |z| (0..rows).map(move |y| start + y * row + z * slice))
            .peekable()
    };
    let (mut a, mut b) = (starts(a), starts(b));
    while let (Some(&first), Some(&second)) = (a.peek(), b.peek()) {
        if first.abs_diff(second) < width {
            return true;
        }
        if first < second {
            a.next()
        } else {
            b.next()
        };
    }
    false
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    #[test]
    fn boxes_overlap_exactly_when_they_share_a_byte() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..3000 {
            let extent @ [width, rows, slices] = [(); 3].map(|()| random.usize(1..4));
            let [a, b] = [(); 2].map(|()| {
                let row = width + random.usize(..5);
                (random.usize(..40), [row, row * rows + random.usize(..9)])
            });
            let bytes = |(start, [row, slice]): (usize, [usize; 2])| -> HashSet<usize> {
                let offset =
                    |i| start + i % width + i / width % rows * row + i / width / rows * slice;
                (0..width * rows * slices).map(offset).collect()
            };
            assert_eq!(super::rows_meet(extent, a, b), !bytes(a).is_disjoint(&bytes(b)));
        }
    }
}
