//! One kind of launch of a kernel, from its first sighting to its fastest variant.

use std::sync::Arc;

use super::trial::Trial;
use super::variants::{Stock, Variant};
use crate::abi::Facts;

/// While it is watched, launches are timed at each power of two, and then this often.
const LAUNCHES_BETWEEN_TIMES: u64 = 256;
/// Beside a launch this long, a cold start and the host's delays are nothing.
const LONG_NS: u64 = 1_000_000;

pub struct Profile {
    /// What all its launches have had in common.
    pub facts: Facts,
    /// The global size of its first launch.
    pub global: [u32; 3],
    pub launches: u64,
    /// The general kernel's last two times, in nanoseconds.
    times: [Option<u64>; 2],
    pub stage: Stage,
    /// Those that lost stay loaded too, since unloading code waits for the device.
    pub variants: Vec<Arc<Variant>>,
}

pub enum Stage {
    /// The general kernel runs, and the facts give way to each launch that contradicts them.
    /// `is_uncached` says that the disk cache is known to have nothing for it.
    Watching { is_uncached: bool },
    /// Another thread is fetching, compiling or loading variants.
    Preparing,
    /// Loading stalls the device, so new variants wait here until the kernel is launched again.
    Compiled(Stock),
    /// The candidates are the variants, and then the general kernel.
    Trying(Trial),
    /// The index of the winner.
    Settled(usize),
}

impl Profile {
    pub fn new(facts: Facts, global: [u32; 3]) -> Self {
        let stage = Stage::Watching { is_uncached: false };
        Self { facts, global, launches: 0, times: [None; 2], stage, variants: Vec::new() }
    }

    pub fn is_watching(&self) -> bool {
        matches!(self.stage, Stage::Watching { .. })
    }

    pub fn record(&mut self, time: u64) {
        self.times = [Some(time), self.times[0]];
    }

    /// How long a launch takes. One time alone may be a cold start's, unless it is long.
    pub fn duration(&self) -> u64 {
        match self.times {
            [Some(last), Some(before)] => last.min(before),
            [Some(only), None] if only > LONG_NS => only,
            _ => 0,
        }
    }

    /// `is_tried` says that `variants` holds the winner of an earlier trial.
    pub fn receive(&mut self, variants: Vec<Arc<Variant>>, is_tried: bool) {
        let is_close = |time: &u64| time - self.duration() <= self.duration() / 16;
        let is_steady = self.duration() > LONG_NS && self.times.iter().flatten().all(is_close);
        self.stage = match is_tried || variants.is_empty() {
            true => Stage::Settled(0),
            false => Stage::Trying(Trial::new(variants.len() + 1, is_steady, self.launches)),
        };
        self.variants = variants;
    }

    /// Whether a launch has its local size and about its number of work-items. What is fastest
    /// depends on both.
    pub fn resembles(&self, local: [u32; 3], items: u64) -> bool {
        let own: u64 = self.global.iter().map(|&size| u64::from(size)).product();
        self.facts.local == local && items / 2 < own && own / 2 < items
    }

    /// Counts a launch, and returns the candidate that is to run it and whether to time it.
    pub fn admit(&mut self) -> (usize, bool) {
        self.launches += 1;
        let general = self.variants.len();
        match &mut self.stage {
            Stage::Watching { .. } => (general, is_due(self.launches, LAUNCHES_BETWEEN_TIMES)),
            Stage::Preparing | Stage::Compiled(_) => (general, false),
            Stage::Trying(trial) => {
                trial.next().map_or_else(|| (trial.leader(), false), |next| (next, true))
            }
            Stage::Settled(winner) => (*winner, false),
        }
    }
}

/// True ever more rarely as `count` grows, down to once in `period`.
pub fn is_due(count: u64, period: u64) -> bool {
    count.is_power_of_two() || count.is_multiple_of(period)
}
