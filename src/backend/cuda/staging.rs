//! Copies to and from pageable memory, which the copy engines cannot reach.
//!
//! A small copy goes through one pinned block and never blocks: a write fills the block at once, and
//! a read empties it when the command is retired. A large copy keeps several threads busy, each
//! moving pieces through two blocks, because one thread's `memcpy` is a fraction of PCIe's speed.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::copy::{by_device, by_host, stage};
use super::fence::Event;
use super::memory::{Block, is_pageable};
use super::stream::RawStream;
use crate::backend::{Address, Allocation, Epilogue, Piece, Place, Placement, Result, pieces};
use crate::process;

pub const SMALL_BYTES: usize = 512 << 10;
const SMALL_WRITE_BYTES: usize = 2 << 20;
const WRITE_PIECE_BYTES: usize = 256 << 10;
/// The most that small copies in flight may hold, counting each as at least `MIN_CHARGE`.
const BUDGET_BYTES: usize = 32 << 20;
const MIN_CHARGE: usize = 16 << 10;
const PIECE_BYTES: std::ops::RangeInclusive<usize> = 128 << 10..=2 << 20;

static CHARGED: AtomicUsize = AtomicUsize::new(0);
/// Reads whose data has not reached the application's memory, oldest first.
static PENDING_READS: Mutex<Vec<Arc<PendingRead>>> = Mutex::new(Vec::new());

/// The pinned block of a small copy.
struct Staged {
    block: Block,
    charge: usize,
}

impl Staged {
    fn new(stream: &RawStream, size: usize, limit: usize) -> Option<Self> {
        let charge = size.max(MIN_CHARGE);
        let fits = size <= limit && CHARGED.load(Relaxed) + charge <= BUDGET_BYTES;
        let block = fits.then(|| Block::new(&stream.gpu, size, Placement::Pinned))?.ok()?;
        CHARGED.fetch_add(charge, Relaxed);
        Some(Self { block, charge })
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        CHARGED.fetch_sub(self.charge, Relaxed);
    }
}

/// A box in pageable memory.
#[derive(Clone, Copy)]
struct Pageable {
    address: Address,
    pitch: [usize; 2],
    extent: [usize; 3],
}

impl Pageable {
    fn new(place: Place, extent: [usize; 3]) -> Option<Self> {
        let Place::Linear { address, row_pitch, slice_pitch } = place else { return None };
        is_pageable(address).then_some(Self { address, pitch: [row_pitch, slice_pitch], extent })
    }

    fn place(self) -> Place<'static> {
        Place::Linear {
            address: self.address,
            row_pitch: self.pitch[0],
            slice_pitch: self.pitch[1],
        }
    }

    fn bytes(self) -> Range<usize> {
        let ([width, rows, slices], start) = (self.extent, self.address.value());
        start..start + width + (rows - 1) * self.pitch[0] + (slices - 1) * self.pitch[1]
    }
}

struct PendingRead {
    stream: Arc<RawStream>,
    to: Pageable,
    data: Mutex<Option<Staged>>,
}

impl PendingRead {
    /// The device has filled the block.
    fn deliver(&self) {
        let mut data = self.data.lock();
        if let Some(staged) = data.take() {
            by_host(
                Place::packed(staged.block.address(), self.to.extent),
                self.to.place(),
                self.to.extent,
            );
        }
    }
}

/// Keeps a read in the list until its command is retired or fails.
struct Listed(Arc<PendingRead>);

impl Drop for Listed {
    fn drop(&mut self) {
        let mut reads = PENDING_READS.lock();
        if let Some(index) = reads.iter().position(|read| Arc::ptr_eq(read, &self.0)) {
            reads.remove(index);
        }
    }
}

/// Completes earlier reads into `host`, which a new copy is about to touch. Those of the stream
/// `in_order` are left, as they are delivered before the new one anyway.
fn settle(host: Pageable, in_order: Option<&Arc<RawStream>>) -> Result<()> {
    let reads = PENDING_READS.lock();
    let meets = |a: &Range<usize>, b: &Range<usize>| a.start < b.end && b.start < a.end;
    let exempt =
        |read: &PendingRead| in_order.is_some_and(|stream| Arc::ptr_eq(stream, &read.stream));
    // An older read that overlaps one of these has to land before it, so the search runs backwards.
    let (mut wanted, mut due) = (host.bytes(), Vec::new());
    for read in reads.iter().rev() {
        let bytes = read.to.bytes();
        if meets(&bytes, &wanted) && (!due.is_empty() || !exempt(read)) {
            wanted = wanted.start.min(bytes.start)..wanted.end.max(bytes.end);
            due.push(read.clone());
        }
    }
    drop(reads);
    for read in due.iter().rev().filter(|read| read.data.lock().is_some()) {
        let _current = read.stream.gpu.enter()?;
        read.stream.drain()?;
        read.deliver();
    }
    Ok(())
}

/// The context is current.
pub fn copy(
    stream: &Arc<RawStream>,
    from: Place,
    to: Place,
    extent: [usize; 3],
) -> Result<Option<Epilogue>> {
    let size = extent.iter().product();
    match (Pageable::new(from, extent), Pageable::new(to, extent)) {
        (None, None) => by_device(stream, from, to, extent)?,
        (Some(source), Some(target)) => {
            stream.drain()?;
            settle(source, None).and_then(|()| settle(target, None))?;
            by_host(from, to, extent);
        }
        (Some(source), None) => {
            settle(source, None)?;
            if let Some(staged) = Staged::new(stream, size, SMALL_WRITE_BYTES) {
                // The copy engine takes each piece while the next is staged.
                let mut next = staged.block.address();
                for Piece { origin, extent } in pieces(extent, WRITE_PIECE_BYTES) {
                    let block = Place::packed(next, extent);
                    stage(from.at(origin), block, extent);
                    by_device(stream, block, to.at(origin), extent)
                        .inspect_err(|_| _ = stream.drain())?;
                    next = next.offset(extent.iter().product());
                }
                return Ok(Some(Box::new(move || drop(staged))));
            }
            pipeline(stream, from, to, extent, write_pieces)?;
        }
        (None, Some(target)) => {
            let staged = Staged::new(stream, size, SMALL_BYTES);
            settle(target, staged.as_ref().map(|_| stream))?;
            if let Some(staged) = staged {
                by_device(stream, from, Place::packed(staged.block.address(), extent), extent)?;
                let read = Arc::new(PendingRead {
                    stream: stream.clone(),
                    to: target,
                    data: Mutex::new(Some(staged)),
                });
                PENDING_READS.lock().push(read.clone());
                let listed = Listed(read);
                return Ok(Some(Box::new(move || listed.0.deliver())));
            }
            pipeline(stream, from, to, extent, read_pieces)?;
        }
    }
    Ok(None)
}

/// One thread's share of a large copy.
struct Lane<'a> {
    stream: &'a RawStream,
    from: Place<'a>,
    to: Place<'a>,
    blocks: [Address; 2],
    wait: fn(&Event) -> Result<()>,
    next_piece: &'a (dyn Fn() -> Option<Piece> + Sync),
}

impl Lane<'_> {
    fn block(&self, turn: usize, piece: Piece) -> Place<'static> {
        Place::packed(self.blocks[turn % 2], piece.extent)
    }

    fn mark(&self) -> Result<Event> {
        Event::record(&self.stream.gpu, self.stream, false)
    }
}

fn write_pieces(lane: &Lane) -> Result<()> {
    let mut sent: [Option<Event>; 2] = [None, None];
    for (turn, piece) in std::iter::from_fn(lane.next_piece).enumerate() {
        sent[turn % 2].iter().try_for_each(lane.wait)?;
        stage(lane.from.at(piece.origin), lane.block(turn, piece), piece.extent);
        by_device(lane.stream, lane.block(turn, piece), lane.to.at(piece.origin), piece.extent)?;
        sent[turn % 2] = Some(lane.mark()?);
    }
    Ok(())
}

fn read_pieces(lane: &Lane) -> Result<()> {
    let request = |turn: usize| -> Result<Option<(Piece, Event)>> {
        let Some(piece) = (lane.next_piece)() else { return Ok(None) };
        by_device(lane.stream, lane.from.at(piece.origin), lane.block(turn, piece), piece.extent)?;
        Ok(Some((piece, lane.mark()?)))
    };
    let (mut turn, mut arriving) = (0, request(0)?);
    while let Some((piece, arrived)) = arriving {
        arriving = request(turn + 1)?;
        (lane.wait)(&arrived)?;
        by_host(lane.block(turn, piece), lane.to.at(piece.origin), piece.extent);
        turn += 1;
    }
    Ok(())
}

/// Runs a whole copy, and returns when it has ended.
fn pipeline(
    stream: &RawStream,
    from: Place,
    to: Place,
    extent: [usize; 3],
    run: fn(&Lane) -> Result<()>,
) -> Result<()> {
    let size: usize = extent.iter().product();
    // Waking a thread takes about as long as copying a megabyte.
    let workers = (size >= 2 << 20).then(process::copiers).flatten();
    let threads = workers.map_or(1, |workers| (workers.current_num_threads() + 1).min(size >> 20));
    let piece_bytes =
        (size / threads / 4).next_power_of_two().clamp(*PIECE_BYTES.start(), *PIECE_BYTES.end());
    let Ok(block) = Block::new(&stream.gpu, 2 * threads * piece_bytes, Placement::Pinned) else {
        return by_device(stream, from, to, extent).and_then(|()| stream.drain());
    };
    if threads > 1 {
        // Only one thread should spin while earlier kernels finish.
        stream.drain()?;
    }
    let (remaining, outcome) = (Mutex::new(pieces(extent, piece_bytes)), Mutex::new(Ok(())));
    let work = |index: usize| {
        let blocks = [0, 1].map(|turn| block.address().offset((2 * index + turn) * piece_bytes));
        let wait = if threads > 1 { Event::wait_politely } else { Event::wait };
        let lane = Lane { stream, from, to, blocks, wait, next_piece: &|| remaining.lock().next() };
        if let Err(error) = stream.gpu.enter().and_then(|_current| run(&lane)) {
            *outcome.lock() = Err(error);
        }
    };
    match workers {
        Some(workers) => workers.in_place_scope(|scope| {
            (1..threads).for_each(|index| scope.spawn(move |_| work(index)));
            work(0);
        }),
        None => work(0),
    }
    // The blocks go back to the pool only when the device is done with them.
    stream.drain().and(outcome.into_inner())
}
