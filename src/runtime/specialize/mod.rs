//! Specialises hot kernels to their launches. `docs/kernel-speed.md` has the overview.
//!
//! Launches that resemble each other share a [`Profile`], which learns the facts that they have in
//! common. Once they have run long enough to repay it, a thread compiles variants that assume those
//! facts, and a [`trial`] finds the fastest. A launch that contradicts them starts another profile.

mod facts;
mod profile;
mod trial;
mod variants;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

pub use self::facts::Sighting;
use self::profile::{Profile, Stage};
use self::variants::{Order, Part, Stock};
use super::Device;
use crate::abi::{Artifact, Facts};
use crate::backend::Fence;
use crate::settings::Specialize;
use crate::{process, settings};

/// Below this, a launch's time is mostly that of starting it.
const BRIEF_NS: u64 = 10_000;
const BRIEF_LAUNCHES_BETWEEN_TIMES: u64 = 4096;
/// A profile is hot after this much run time, or after more if its kernel is slow to compile.
const HOT_NS: u64 = 2_000_000;
const MAX_PROFILES: usize = 24;
/// How many of a kernel's profiles get variants.
const MAX_SPECIALIZED: usize = 8;
/// Facts that held for this many launches were a phase of the program, and the next may be one too.
const LAUNCHES_OF_A_PHASE: u64 = 64;
const MAX_PHASES: usize = 3;

pub struct Specializer(Arc<Shared>);

struct Shared {
    artifact: Arc<Artifact>,
    kernel: usize,
    /// Launches of up to this many work-items were seen to be brief, and get no closer look.
    brief_items: AtomicU64,
    brief_launches: AtomicU64,
    profiles: Mutex<Vec<Profile>>,
}

/// How to run one launch.
#[derive(Clone, Default)]
pub struct Choice {
    pub part: Option<Part>,
    pub probe: Option<Probe>,
}

/// Asks for a launch's time.
#[derive(Clone)]
pub struct Probe {
    shared: Arc<Shared>,
    device: Arc<Device>,
    profile: usize,
    /// `None` outside a trial.
    candidate: Option<usize>,
    items: u64,
}

fn is_forced() -> bool {
    matches!(settings::get().specialize, Specialize::Always | Specialize::AtRandom)
}

impl Specializer {
    pub fn new(artifact: &Arc<Artifact>, kernel: usize) -> Option<Self> {
        let is_possible =
            settings::get().specialize != Specialize::Never && !artifact.settled.is_empty();
        is_possible.then(|| {
            let (brief_items, brief_launches, profiles) = Default::default();
            Self(Arc::new(Shared {
                artifact: artifact.clone(),
                kernel,
                brief_items,
                brief_launches,
                profiles,
            }))
        })
    }

    /// The caller holds no lock.
    pub fn choose(&self, device: &Arc<Device>, launch: &Sighting) -> Choice {
        let (shared, items) = (&self.0, launch.items());
        let is_brief = items <= shared.brief_items.load(Relaxed);
        if is_brief {
            // A count that is lost between threads does no harm, and this costs no locked instruction.
            let count = shared.brief_launches.load(Relaxed) + 1;
            shared.brief_launches.store(count, Relaxed);
            if !profile::is_due(count, BRIEF_LAUNCHES_BETWEEN_TIMES) {
                return Choice::default();
            }
        }
        let Some(facts) = launch.facts() else { return Choice::default() };
        let mut profiles = shared.profiles.lock();
        let Some(index) = place(&mut profiles, facts, launch) else { return Choice::default() };
        if is_forced() {
            shared.force(device, &mut profiles, index);
        }
        let (candidate, is_timed) = profiles[index].admit();
        shared.start_if_hot(device, &mut profiles, index);
        shared.load_if_compiled(device, &mut profiles[index], index);

        let profile = &profiles[index];
        let is_trying = matches!(profile.stage, Stage::Trying(_));
        let probe = || {
            let (shared, device) = (shared.clone(), device.clone());
            Probe {
                shared,
                device,
                profile: index,
                candidate: is_trying.then_some(candidate),
                items,
            }
        };
        Choice {
            part: profile.variants.get(candidate).and_then(|variant| variant.part_of(launch.range)),
            probe: (is_timed || is_brief && profile.is_watching()).then(probe),
        }
    }
}

/// The profile that a launch belongs to, if there is room for it.
fn place(profiles: &mut Vec<Profile>, mut seen: Facts, launch: &Sighting) -> Option<usize> {
    let (local, items) = (seen.local, launch.items());
    let similar = |profile: &Profile| profile.resembles(local, items);
    let serves = |profile: &Profile| similar(profile) && facts::hold(&profile.facts, &seen);
    if let Some(index) = profiles.iter().position(serves) {
        return Some(index);
    }
    if let Some(index) =
        profiles.iter().position(|profile| similar(profile) && profile.is_watching())
    {
        facts::widen(&mut profiles[index].facts, &seen);
        return Some(index);
    }
    if profiles.len() == MAX_PROFILES {
        return None;
    }
    // An argument that keeps changing is not assumed again.
    let earlier: Vec<_> = profiles.iter().filter(|profile| similar(profile)).collect();
    let was_a_phase =
        |last: &&&Profile| last.launches >= LAUNCHES_OF_A_PHASE && earlier.len() < MAX_PHASES;
    if let Some(last) = earlier.last().filter(|last| !was_a_phase(last)) {
        facts::widen(&mut seen, &last.facts);
    }
    profiles.push(Profile::new(seen, launch.range.global.map(|size| size as u32)));
    Some(profiles.len() - 1)
}

fn has_room(profiles: &[Profile]) -> bool {
    profiles.iter().filter(|profile| !profile.is_watching()).count() < MAX_SPECIALIZED
}

/// If there is no thread, the general kernel goes on serving.
fn in_background(work: impl FnOnce() + Send + 'static) {
    let _ = process::spawn("verdigris-variant", work);
}

impl Shared {
    fn order(&self, device: &Arc<Device>, profile: &Profile) -> Order {
        let (device, artifact) = (device.clone(), self.artifact.clone());
        Order {
            device,
            artifact,
            kernel: self.kernel,
            facts: profile.facts.clone(),
            global: profile.global,
        }
    }

    /// The run time that repays compiling. A short compilation hides on an idle core. A long one
    /// could outlast the program and hold up its exit, so the kernel must have run for as long.
    fn repaying_ns(&self) -> u64 {
        let Artifact { kernels, modules, settled, .. } = &*self.artifact;
        let module = kernels[self.kernel].module;
        let neighbors = kernels.iter().filter(|kernel| kernel.module == module).count();
        let compiling_ns = (modules[module].len() / neighbors * 4000 + settled.len() * 50) as f64;
        (compiling_ns * (compiling_ns / 2e9).min(1.0)) as u64
    }

    fn start_if_hot(
        self: &Arc<Self>,
        device: &Arc<Device>,
        profiles: &mut [Profile],
        index: usize,
    ) {
        let profile = &profiles[index];
        let Stage::Watching { is_uncached } = profile.stage else { return };
        let run_time = profile.duration().saturating_mul(profile.launches);
        if profile.launches < 2
            || profile.duration() < BRIEF_NS
            || run_time < HOT_NS
            || !has_room(profiles)
        {
            return;
        }
        let may_compile = run_time >= self.repaying_ns();
        if is_uncached && !may_compile {
            return;
        }
        let (shared, order) = (self.clone(), self.order(device, &profiles[index]));
        if may_compile {
            settings::log(format_args!("`{}` is hot", order.info().name));
        }
        profiles[index].stage = Stage::Preparing;
        in_background(move || match order.fetch() {
            Some(stock) => shared.load(&order, stock, index),
            None if may_compile => {
                let stock = order.restock();
                shared.profiles.lock()[index].stage = Stage::Compiled(stock);
                settings::log(format_args!("the variants of `{}` are compiled", order.info().name));
            }
            None => shared.profiles.lock()[index].stage = Stage::Watching { is_uncached: true },
        });
    }

    fn load_if_compiled(
        self: &Arc<Self>,
        device: &Arc<Device>,
        profile: &mut Profile,
        index: usize,
    ) {
        let Stage::Compiled(stock) = &mut profile.stage else { return };
        let (shared, stock) = (self.clone(), std::mem::take(stock));
        let order = self.order(device, profile);
        profile.stage = Stage::Preparing;
        in_background(move || shared.load(&order, stock, index));
    }

    fn load(&self, order: &Order, Stock { codes, is_tried }: Stock, index: usize) {
        let variants = order.load_all(codes);
        self.profiles.lock()[index].receive(variants, is_tried);
    }

    /// Compiles on the calling thread.
    fn force(&self, device: &Arc<Device>, profiles: &mut [Profile], index: usize) {
        if profiles[index].is_watching() && has_room(profiles) {
            let order = self.order(device, &profiles[index]);
            let Stock { codes, is_tried } = match settings::get().specialize {
                Specialize::AtRandom => Stock { codes: order.compile_any(), is_tried: true },
                _ => order
                    .fetch()
                    .filter(|stock| !stock.codes.is_empty())
                    .unwrap_or_else(|| order.restock()),
            };
            profiles[index].receive(order.load_all(codes), is_tried);
        }
    }
}

impl Probe {
    /// Both fences are reached. The device may have waited `issuing_ns` for the host between them.
    pub fn report(self, start: &dyn Fence, end: &dyn Fence, issuing_ns: u64) {
        let Ok([start, end]) = end.interval_since(start) else { return };
        let (Self { shared, device, items, .. }, time) = (&self, end.saturating_sub(start).max(1));
        let mut profiles = shared.profiles.lock();
        let profile = &mut profiles[self.profile];
        match (&mut profile.stage, self.candidate) {
            (Stage::Watching { .. }, None) => {
                // An idle GPU waits for the host between the fences, so on a slow host even an empty
                // kernel seems to take a while.
                let is_mostly_host = time < (2 * issuing_ns).min(3 * BRIEF_NS);
                let time = if is_mostly_host { time.min(BRIEF_NS - 1) } else { time };
                profile.record(time);
                if time < BRIEF_NS && !is_forced() {
                    shared.brief_items.fetch_max(*items, Relaxed);
                } else if profile.duration() >= BRIEF_NS {
                    shared.brief_items.fetch_min(items - 1, Relaxed);
                }
                shared.start_if_hot(device, &mut profiles, self.profile);
            }
            (Stage::Trying(trial), Some(candidate)) => {
                let Some(winner) = trial.record(candidate, time as f64 / *items as f64) else {
                    return;
                };
                let times = (0..=profile.variants.len())
                    .map(|index| trial.mean(index).unwrap_or(0.0) * *items as f64);
                let times: Vec<_> = times.collect();
                profile.stage = Stage::Settled(winner);
                let (order, variants) = (shared.order(device, profile), profile.variants.clone());
                drop(profiles);
                order.conclude(&variants, &times, winner);
            }
            _ => {}
        }
    }
}
