//! One kind of launch of a kernel, from its first sighting to its fastest variant.

use std::sync::Arc;

use super::trial::Trial;
use super::variants::Variant;
use crate::abi::Facts;

/// While it is watched, launches are timed at each power of two, and then this often.
const LAUNCHES_BETWEEN_TIMES: u64 = 256;

pub struct Profile {
    /// What all its launches have had in common.
    pub facts: Facts,
    /// The global size of its first launch.
    pub global: [u32; 3],
    pub launches: u64,
    pub stage: Stage,
    /// Those that lost stay loaded too, since unloading code waits for the device.
    pub variants: Vec<Arc<Variant>>,
}

pub enum Stage {
    /// The general kernel runs, and the facts give way to each launch that contradicts them.
    Watching(Watch),
    Compiling,
    /// The candidates are the variants, and then the general kernel.
    Trying(Trial),
    /// The index of the winner.
    Settled(usize),
}

#[derive(Default)]
pub struct Watch {
    /// The last two times, in nanoseconds.
    times: [Option<u64>; 2],
    /// Whether the disk cache is known to have nothing for it.
    pub is_uncached: bool,
}

impl Watch {
    pub fn uncached() -> Self {
        Self { is_uncached: true, ..Self::default() }
    }

    pub fn record(&mut self, time: u64) {
        self.times = [Some(time), self.times[0]];
    }

    /// How long a launch takes. One time alone may be a cold start's, unless it is long.
    pub fn duration(&self) -> u64 {
        match self.times {
            [Some(last), Some(before)] => last.min(before),
            [Some(only), None] if only > 1_000_000 => only,
            _ => 0,
        }
    }
}

impl Profile {
    pub fn new(facts: Facts, global: [u32; 3]) -> Self {
        let stage = Stage::Watching(Watch::default());
        Self { facts, global, launches: 0, stage, variants: Vec::new() }
    }

    pub fn is_watching(&self) -> bool {
        matches!(self.stage, Stage::Watching(_))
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
            Stage::Watching(_) => (general, is_due(self.launches, LAUNCHES_BETWEEN_TIMES)),
            Stage::Compiling => (general, false),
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
