//! Variants of a kernel: what they assume about a launch, and how they lay its work-items on threads.
//!
//! A variant takes the general kernel's parameter block.

use std::fmt;

use serde::{Deserialize, Serialize};

/// In a launch that a variant serves, offset and global size add up to less than this on each axis.
pub const ID_LIMIT: usize = 1 << 31;

/// What is true of every launch that a variant serves.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Facts {
    pub local: [u32; 3],
    pub global: [Option<u32>; 3],
    pub offset_is_zero: bool,
    pub arguments: Vec<Fact>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Fact {
    Unknown,
    Integer(u64),
    /// The room that a `local` argument has.
    LocalBytes(u32),
    /// The words of an image's parameter from [`FORMAT_OFFSET`](super::ImageParameter::FORMAT_OFFSET) on.
    Format([u32; 3]),
    /// A buffer is `apart` if it overlaps no other argument, and `aligned` to [`Fact::ALIGNMENT`].
    Buffer {
        apart: bool,
        aligned: bool,
    },
}

impl Fact {
    pub const ALIGNMENT: usize = 128;
}

/// One way to run a range. Its axes are the grid's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Plan {
    /// The threads of a block.
    pub block: [u32; 3],
    /// How many work-items each thread runs, side by side.
    pub merged: [u32; 3],
    /// Whether a thread's work-items are neighbours. Otherwise they are a block apart.
    pub adjacent: bool,
    /// Whether the grid's x is the range's y, and its y the range's x.
    pub transposed: bool,
    /// Whether the last blocks may reach past the range, and their spare threads do nothing. It takes
    /// a known global size, and neighbours if any work-items are merged.
    pub trimmed: bool,
    /// How often to unroll inner loops that read memory; `None` leaves it to the optimiser.
    pub unroll: Option<u32>,
    /// How many blocks must fit on a multiprocessor together, which bounds their registers. `None`
    /// leaves it to the assembler, which aims for as many as possible.
    pub resident: Option<u32>,
}

impl Plan {
    /// A block for each work-group, and a thread for each work-item.
    pub fn direct(local: [u32; 3]) -> Self {
        Self {
            block: local,
            merged: [1; 3],
            adjacent: false,
            transposed: false,
            trimmed: false,
            unroll: None,
            resident: None,
        }
    }

    pub fn threads(&self) -> u32 {
        self.block.iter().product()
    }

    /// The grid's axis for one of the range's, and the reverse.
    pub fn axis(&self, axis: usize) -> usize {
        if self.transposed && axis < 2 { 1 - axis } else { axis }
    }

    /// The work-items that a block covers along an axis of the range.
    pub fn tile(&self, axis: usize) -> u32 {
        self.block[self.axis(axis)] * self.merged[self.axis(axis)]
    }

    /// The blocks along an axis of the range.
    pub fn blocks(&self, axis: usize, global: u32, local: u32) -> u32 {
        self.covered(axis, global, local).div_ceil(self.tile(axis))
    }

    /// The work-items that it runs along an axis of the range: whole groups, from the first. The
    /// general kernel runs the rest.
    pub fn covered(&self, axis: usize, global: u32, local: u32) -> u32 {
        let tile = if self.trimmed { self.merged[self.axis(axis)] } else { self.tile(axis) };
        let (mut divisor, mut rest) = (tile, local);
        while rest != 0 {
            (divisor, rest) = (rest, divisor % rest);
        }
        global - global % (tile / divisor * local)
    }
}

impl fmt::Display for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { block: [x, y, z], merged, adjacent, transposed, unroll, resident, .. } = *self;
        write!(formatter, "{x}x{y}x{z} threads")?;
        if let [x, y, z] = merged
            && merged != [1; 3]
        {
            write!(
                formatter,
                " of {x}x{y}x{z} {}",
                if adjacent { "neighbours" } else { "work-items" }
            )?;
        }
        if transposed {
            write!(formatter, ", transposed")?;
        }
        unroll.map_or(Ok(()), |count| write!(formatter, ", unrolled {count} times"))?;
        resident.map_or(Ok(()), |count| write!(formatter, ", {count} resident"))
    }
}
