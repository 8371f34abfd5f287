//! The geometry of copies.

use super::{Address, Image};

/// One side of a copy.
#[derive(Clone, Copy)]
pub enum Place<'a> {
    Linear {
        address: Address,
        row_pitch: usize,
        slice_pitch: usize,
    },
    /// `origin[0]` is in bytes. Never a 1D buffer image, which is copied as its buffer.
    Image {
        image: &'a dyn Image,
        origin: [usize; 3],
    },
}

impl Place<'_> {
    /// Memory that holds a box of `extent` with no gaps.
    pub fn packed(address: Address, extent: [usize; 3]) -> Self {
        Self::Linear { address, row_pitch: extent[0], slice_pitch: extent[0] * extent[1] }
    }

    /// The same memory, starting further in.
    pub fn at(self, [x, y, z]: [usize; 3]) -> Self {
        match self {
            Self::Linear { address, row_pitch, slice_pitch } => {
                let address = address.offset(x + y * row_pitch + z * slice_pitch);
                Self::Linear { address, row_pitch, slice_pitch }
            }
            Self::Image { image, origin } => {
                Self::Image { image, origin: [origin[0] + x, origin[1] + y, origin[2] + z] }
            }
        }
    }

    /// The address, if a box of `extent` is one run of bytes here.
    pub fn contiguous(self, [width, rows, slices]: [usize; 3]) -> Option<Address> {
        let Self::Linear { address, row_pitch, slice_pitch } = self else { return None };
        let gapless =
            (rows == 1 || row_pitch == width) && (slices == 1 || slice_pitch == width * rows);
        gapless.then_some(address)
    }
}

/// A part of a box.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub origin: [usize; 3],
    pub extent: [usize; 3],
}

/// Cuts a box into pieces of at most `limit` bytes. A power of two keeps pixels whole.
pub fn pieces(extent: [usize; 3], limit: usize) -> impl Iterator<Item = Piece> + Send {
    let [width, rows, _] = extent;
    let step = [limit, (limit / width).max(1), (limit / (width * rows)).max(1)];
    let cuts = move |axis: usize| {
        let starts = (0..extent[axis]).step_by(step[axis]);
        starts.map(move |start| (start, step[axis].min(extent[axis] - start)))
    };
    cuts(2).flat_map(move |(z, depth)| {
        cuts(1).flat_map(move |(y, height)| {
            cuts(0)
                .map(move |(x, width)| Piece { origin: [x, y, z], extent: [width, height, depth] })
        })
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn pieces_cover_a_box_once_within_the_limit() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let extent = [random.usize(1..40), random.usize(1..9), random.usize(1..6)];
            let limit = 1 << random.usize(0..11);
            let mut seen = vec![0; extent.iter().product()];
            for piece in super::pieces(extent, limit) {
                let [width, rows, slices] = piece.extent;
                assert!(width * rows * slices <= limit);
                for index in 0..width * rows * slices {
                    let inside = [index % width, index / width % rows, index / width / rows];
                    let [x, y, z] = [0, 1, 2].map(|axis| piece.origin[axis] + inside[axis]);
                    seen[x + extent[0] * (y + extent[1] * z)] += 1;
                }
            }
            assert!(seen.iter().all(|&count| count == 1), "{extent:?} in {limit}");
        }
    }
}
