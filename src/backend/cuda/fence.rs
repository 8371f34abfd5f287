//! Fences on CUDA events, and their times on the host's clock.

use std::any::Any;
use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::time::{Duration, Instant};

use cudarc::driver::sys::*;
use parking_lot::Mutex;

use super::Gpu;
use super::driver::{Raw, check, failure};
use super::memory::Block;
use super::stream::RawStream;
use crate::backend::{Allocation, Fence, Placement, Result};
use crate::process;

/// A wait spins for this long and then sleeps between polls. Waking is up to 100 us late, which from
/// here on is under 2% of the wait.
const SPIN_TIME: Duration = Duration::from_millis(6);
/// After a wait this long, the thread's next is likely to be long too, and spins only briefly.
const LONG_WAIT: Duration = Duration::from_millis(30);
const BRIEF_SPIN_TIME: Duration = Duration::from_micros(300);
const POLITE_PAUSE: Duration = Duration::from_micros(15);
const BEACON_TIME: Duration = Duration::from_micros(50);
/// CUDA gives times as float milliseconds, which over this span still resolve 0.1 us.
const ANCHOR_LIFE_NS: u64 = 1_000_000_000;
const MAX_SPARE_EVENTS: usize = 4096;

#[derive(Default)]
pub struct Events {
    /// Untimed and timed.
    spare: [Mutex<Vec<Raw<CUevent>>>; 2],
    anchor: Mutex<Option<(RawStream, Arc<Anchor>)>>,
}

/// An event whose time on the host's clock is known.
struct Anchor {
    event: Event,
    time: u64,
}

pub struct Event {
    gpu: Arc<Gpu>,
    raw: Raw<CUevent>,
    timed: bool,
}

impl Event {
    /// The context is current.
    pub fn record(gpu: &Arc<Gpu>, stream: &RawStream, timed: bool) -> Result<Self> {
        let flags = if timed {
            CUevent_flags::CU_EVENT_DEFAULT
        } else {
            CUevent_flags::CU_EVENT_DISABLE_TIMING
        };
        let spare = gpu.events.spare[usize::from(timed)].lock().pop();
        // SAFETY: the context is current.
        let raw =
            spare.map_or_else(|| unsafe { create!(cuEventCreate(flags as u32)) }.map(Raw), Ok)?;
        let event = Self { gpu: gpu.clone(), raw, timed };
        // SAFETY: both handles are live.
        unsafe { call!(cuEventRecord(raw.0, stream.handle())) }?;
        Ok(event)
    }

    /// The context is current.
    pub fn is_reached(&self) -> Result<bool> {
        // SAFETY: the event is live.
        match unsafe { cuEventQuery(self.raw.0) } {
            CUresult::CUDA_ERROR_NOT_READY => Ok(false),
            result => check("cuEventQuery", result).map(|()| true),
        }
    }

    /// The context is current.
    pub fn wait(&self) -> Result<()> {
        thread_local!(static SPIN: Cell<Duration> = const { Cell::new(SPIN_TIME) });
        let (start, spin, mut waited) = (Instant::now(), SPIN.get(), Duration::ZERO);
        let mut _punctual = None;
        while !self.is_reached()? {
            waited = start.elapsed();
            if waited > spin {
                _punctual.get_or_insert_with(process::Punctual::begin);
                std::thread::sleep(process::nap(waited));
            }
        }
        if waited > BRIEF_SPIN_TIME {
            SPIN.set(if waited > LONG_WAIT { BRIEF_SPIN_TIME } else { SPIN_TIME });
        }
        Ok(())
    }

    /// Waits beside other threads that feed the stream. Each poll takes a lock of CUDA's that they
    /// need, so it polls seldom. The context is current.
    pub fn wait_politely(&self) -> Result<()> {
        while !self.is_reached()? {
            let polled = Instant::now();
            while polled.elapsed() < POLITE_PAUSE {
                std::hint::spin_loop();
            }
        }
        Ok(())
    }

    /// Nanoseconds between two timed events that are reached. The context is current.
    pub fn since(&self, start: &Self) -> Result<i64> {
        // SAFETY: both events are live.
        let milliseconds = unsafe { create!(cuEventElapsedTime(start.raw.0, self.raw.0)) }?;
        Ok((f64::from(milliseconds) * 1e6).round() as i64)
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        let mut spare = self.gpu.events.spare[usize::from(self.timed)].lock();
        if spare.len() < MAX_SPARE_EVENTS {
            return spare.push(self.raw);
        }
        // SAFETY: nothing uses the event after this.
        self.gpu.dispose(|| unsafe { call!(cuEventDestroy_v2(self.raw.0)) });
    }
}

/// A recent anchor. The context is current.
fn anchor(gpu: &Arc<Gpu>) -> Result<Arc<Anchor>> {
    let mut latest = gpu.events.anchor.lock();
    let stream = match latest.take() {
        Some((stream, anchor)) if process::now() - anchor.time < ANCHOR_LIFE_NS => {
            return Ok(latest.insert((stream, anchor)).1.clone());
        }
        Some((stream, _)) => stream,
        None => RawStream::new(gpu)?,
    };
    let event = Event::record(gpu, &stream, true)?;
    event.wait()?;
    Ok(latest.insert((stream, Arc::new(Anchor { event, time: process::now() }))).1.clone())
}

/// A pinned counter that a stream raises. After a kernel, the host sees it change most of a
/// microsecond before `cuEventQuery` would return.
pub struct Beacon {
    word: Block,
    raised: AtomicU64,
}

impl Beacon {
    pub fn new(gpu: &Arc<Gpu>) -> Option<Arc<Self>> {
        let beacon = Self {
            word: Block::new(gpu, size_of::<u64>(), Placement::Pinned).ok()?,
            raised: AtomicU64::new(0),
        };
        beacon.word().store(0, Relaxed);
        Some(Arc::new(beacon))
    }

    fn word(&self) -> &AtomicU64 {
        // SAFETY: the block is aligned host memory, which the GPU writes a whole word at a time.
        unsafe { AtomicU64::from_ptr(self.word.address().value() as *mut u64) }
    }

    /// Watches briefly for `value`. A fault, or a longer wait, is left to the fence's event.
    fn reaches(&self, value: u64) -> bool {
        let start = Instant::now();
        while self.word().load(Acquire) < value {
            if start.elapsed() > BEACON_TIME {
                return false;
            }
            std::hint::spin_loop();
        }
        true
    }
}

pub struct CudaFence(Event, Option<(Arc<Beacon>, u64)>);

impl CudaFence {
    /// The stream first raises `beacon`, if it can. The context is current.
    pub fn record(stream: &RawStream, timed: bool, beacon: Option<&Arc<Beacon>>) -> Result<Self> {
        let raise = |beacon: &Arc<Beacon>| {
            let (word, value) =
                (beacon.word().as_ptr() as u64, beacon.raised.fetch_add(1, Relaxed) + 1);
            // SAFETY: the fence holds the word, and is reached only after this write.
            let written =
                unsafe { call!(cuStreamWriteValue64_v2(stream.handle(), word, value, 0)) };
            written.ok().map(|()| (beacon.clone(), value))
        };
        let raised = beacon.and_then(raise);
        Ok(Self(Event::record(&stream.gpu, stream, timed)?, raised))
    }

    pub fn of(fence: &dyn Fence) -> Result<&Self> {
        (fence as &dyn Any).downcast_ref().ok_or_else(|| failure("the fence is not CUDA's"))
    }

    pub fn handle(&self) -> CUevent {
        self.0.raw.0
    }
}

impl Fence for CudaFence {
    fn poll(&self) -> Result<bool> {
        let _current = self.0.gpu.enter()?;
        self.0.is_reached()
    }

    fn wait(&self) -> Result<()> {
        if self.1.as_ref().is_some_and(|(beacon, value)| beacon.reaches(*value)) {
            return Ok(());
        }
        let _current = self.0.gpu.enter()?;
        self.0.wait()
    }

    fn interval_since(&self, start: &dyn Fence) -> Result<[u64; 2]> {
        let _current = self.0.gpu.enter()?;
        let anchor = anchor(&self.0.gpu)?;
        // The duration is measured on its own, so it stays exact however far away the anchor is.
        let end = anchor.time.saturating_add_signed(self.0.since(&anchor.event)?);
        Ok([end.saturating_add_signed(-self.0.since(&Self::of(start)?.0)?), end])
    }
}
