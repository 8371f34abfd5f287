//! What commands do. A [`Work`] is checked when it is made, and holds everything that it uses.
//!
//! A queue issues it in two steps. [`Work::prepare`] runs with no lock held, and may allocate, move
//! memory between devices, or wait. [`Work::run`] then only feeds the stream.

mod host;
mod launch;
mod transfer;

use std::sync::Arc;

pub use launch::Launch;
pub(super) use launch::local_start;

use super::memory::Region;
use super::{Memory, Queue, Result};
use crate::backend::{Address, Allocation, Epilogue, Place, Placement, Stream, pieces};

/// An image is filled by copies from a buffer of at most this size.
const IMAGE_FILL_BYTES: usize = 16 << 20;

type HostTask = Arc<dyn Fn(&Queue) -> Result<()> + Send + Sync>;

#[derive(Clone)]
#[allow(clippy::large_enum_variant, reason = "a box would cost each launch an allocation")]
pub enum Work {
    Nothing,
    Copy {
        from: Region,
        to: Region,
    },
    /// A copy for a mapping, which is needless while no device holds contents.
    Download {
        from: Region,
        to: Region,
    },
    Fill {
        to: Region,
        pattern: Vec<u8>,
        source: Option<Arc<dyn Allocation>>,
    },
    Migrate(Vec<Arc<Memory>>),
    Launch(Launch),
    /// Runs on the queue's thread, after all earlier work has ended.
    Host(HostTask),
    Sequence(Vec<Work>),
}

impl Work {
    /// Whether issuing it takes so long that a non-blocking call leaves it to the queue's thread.
    pub(super) fn is_slow(&self, queue: &Queue) -> bool {
        let blocks = |region: &Region| {
            let blocks = |host: Address| queue.device.backend.copy_blocks(host, region.size());
            region.host_address().is_some_and(blocks)
        };
        match self {
            Self::Copy { from, to } | Self::Download { from, to } => blocks(from) || blocks(to),
            Self::Launch(launch) => launch.prints() && queue.printf.is_exhausted(),
            Self::Host(_) => true,
            Self::Sequence(works) => works.iter().any(|work| work.is_slow(queue)),
            _ => false,
        }
    }

    pub(super) fn prepare(&mut self, queue: &Queue) -> Result<()> {
        let slot = queue.slot;
        match self {
            Self::Nothing => {}
            Self::Download { from, .. } if !from.has_contents() => *self = Self::Nothing,
            Self::Copy { from, to } | Self::Download { from, to } => {
                from.acquire(slot, false)?;
                to.acquire(slot, true)?;
            }
            Self::Fill { to, source, .. } => {
                to.acquire(slot, true)?;
                if to.pitch().is_none() {
                    let (device, size) = (&queue.device, to.size().min(IMAGE_FILL_BYTES));
                    let block =
                        device.with_room(|| device.backend.allocate(size, Placement::Device))?;
                    *source = Some(block.into());
                }
            }
            Self::Migrate(objects) => {
                objects.iter().try_for_each(|memory| memory.acquire(slot, false))?
            }
            Self::Launch(launch) => launch.prepare(queue)?,
            Self::Host(task) => task(queue)?,
            Self::Sequence(works) => works.iter_mut().try_for_each(|work| work.prepare(queue))?,
        }
        Ok(())
    }

    pub(super) fn run(
        &mut self,
        slot: usize,
        stream: &mut dyn Stream,
        epilogues: &mut Vec<Epilogue>,
    ) -> Result<()> {
        match self {
            Self::Nothing | Self::Migrate(_) | Self::Host(_) => {}
            Self::Copy { from, to } | Self::Download { from, to } => {
                epilogues.extend(stream.copy(from.place(slot), to.place(slot), from.extent)?);
            }
            Self::Fill { to, pattern, source } => match (to.place(slot), source) {
                (image, Some(source)) => {
                    stream.fill(source.address(), to.size().min(IMAGE_FILL_BYTES), pattern)?;
                    for piece in pieces(to.extent, IMAGE_FILL_BYTES) {
                        let from = Place::packed(source.address(), piece.extent);
                        epilogues.extend(stream.copy(
                            from,
                            image.at(piece.origin),
                            piece.extent,
                        )?);
                    }
                }
                (Place::Linear { address, .. }, None) => {
                    stream.fill(address, to.size(), pattern)?
                }
                (Place::Image { .. }, None) => {
                    unreachable!("`prepare` gives an image fill its source")
                }
            },
            Self::Launch(launch) => launch.run(stream, epilogues)?,
            Self::Sequence(works) => {
                stream.set_replaying(true)?;
                let outcome =
                    works.iter_mut().try_for_each(|work| work.run(slot, stream, epilogues));
                outcome.and(Ok(stream.set_replaying(false)?))?;
            }
        }
        Ok(())
    }

    /// Roughly how much it holds while in flight, where a launch is 1.
    pub(super) fn weight(&self) -> usize {
        match self {
            Self::Copy { from, .. } | Self::Download { from, .. } => 1 + (from.size() >> 14),
            Self::Sequence(works) => 1 + works.len(),
            _ => 1,
        }
    }

    pub(super) fn kernel_names(&self) -> Vec<&str> {
        match self {
            Self::Launch(launch) => vec![launch.name()],
            Self::Sequence(works) => works.iter().flat_map(Self::kernel_names).collect(),
            _ => Vec::new(),
        }
    }
}
