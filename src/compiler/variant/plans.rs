//! Chooses the plans that are worth a trial.

use inkwell::module::Module;

use crate::abi::{Facts, Plan};
use crate::compiler::llvm::Value;
use crate::compiler::passes::cooperation::{self, Cooperation};
use crate::compiler::passes::strides::{self, Access};
use crate::compiler::passes::{merge, unrolling};

/// The work that the variants are for.
pub struct Demand {
    /// A typical global size.
    pub global: [u32; 3],
    /// The multiprocessors to keep busy. With 0, no launch is too small for a plan.
    pub units: u32,
}

/// Each costs a compilation and a few launches.
const MOST_PLANS: usize = 12;
const WARP: u32 = 32;
/// Blocks start at a fixed rate, which holds back short work-items in smaller blocks than this.
const USUAL_BLOCK: u32 = 256;
/// Merging leaves each multiprocessor at least this many threads.
const LEAST_THREADS: u64 = 192;
/// With this few threads on a multiprocessor, each can have 128 registers.
const ROOMY_THREADS: u32 = 512;

/// What decides which plans can help.
struct Traits {
    can_merge: bool,
    /// Its work-items share nothing, so they can go on any thread.
    is_free: bool,
    has_loops: bool,
    /// Whether most of its accesses are to 1 or 2 bytes.
    is_narrow: bool,
}

pub fn suggest(module: &Module, kernel: Value, facts: &Facts, demand: &Demand) -> Vec<Plan> {
    let (direct, cooperation) = (Plan::direct(facts.local), cooperation::of(kernel));
    let accesses = strides::accesses(module, kernel);
    let traits = Traits {
        can_merge: merge::is_possible(module, kernel),
        is_free: cooperation == Cooperation::None,
        has_loops: !unrolling::candidates(kernel).is_empty(),
        is_narrow: 2 * accesses.iter().filter(|access| access.bytes < 4).count() > accesses.len(),
    };
    let is_flat = demand.global[1] == 1;

    let mut bases = vec![direct];
    if traits.is_free && is_poor(facts.local) {
        let block = if is_flat { [USUAL_BLOCK, 1, 1] } else { [WARP, USUAL_BLOCK / WARP, 1] };
        bases.push(Plan { block, ..direct });
    }
    // Work-items that share memory with no barrier may rely on which of them form a warp.
    if matches!(cooperation, Cooperation::None | Cooperation::Barriers) && prefers_y(&accesses) {
        let [x, y, z] = facts.local;
        let block = if traits.is_free { [WARP, USUAL_BLOCK / WARP, 1] } else { [y, x, z] };
        bases.push(Plan { block, transposed: true, ..direct });
    }
    let may_trim = traits.is_free && facts.global.iter().all(Option::is_some);
    let trim = |plan: Plan| Plan {
        trimmed: may_trim && plan != direct && (plan.adjacent || plan.merged == [1; 3]),
        ..plan
    };
    bases.iter_mut().for_each(|plan| *plan = trim(*plan));
    bases.retain(|plan| *plan == direct || demand.suits(plan, facts));
    let base = bases[bases.len() - 1];

    let mut others = Vec::new();
    if traits.has_loops {
        others.push(Plan { unroll: Some(32), ..base });
    }
    if traits.is_free && demand.blocks_per_unit(&base) <= 1 {
        others.push(Plan { block: [WARP, 1, 1], unroll: traits.has_loops.then_some(32), ..base });
    } else if traits.is_free && traits.has_loops && is_flat {
        // Neighbours that gather from the same places then share a cache.
        others.push(Plan { block: [1024, 1, 1], ..base });
    }
    if traits.can_merge {
        if traits.is_free && demand.global[2] > 1 {
            let deep = |merged| Plan {
                merged,
                adjacent: true,
                unroll: traits.has_loops.then_some(2),
                ..base
            };
            others.extend([deep([1, 1, 8]), deep([1, 2, 4])]);
        }
        others.extend(mergings(base, &traits, is_flat));
    }

    let mut plans = bases;
    for plan in others.into_iter().map(trim).filter(|plan| demand.suits(plan, facts)) {
        let plan = demand.with_registers(plan);
        if plans.len() < MOST_PLANS && !plans.contains(&plan) {
            plans.push(plan);
        }
    }
    plans
}

/// The likeliest come first.
fn mergings(base: Plan, traits: &Traits, is_flat: bool) -> Vec<Plan> {
    let unroll = traits.has_loops.then_some(8);
    let spaced = |x, y| Plan { merged: [x, y, 1], unroll, ..base };
    let adjacent = |x, y| Plan { adjacent: true, ..spaced(x, y) };
    let widest = if traits.is_narrow { 16 } else { 2 };
    match (traits.is_free, is_flat) {
        (false, true) => vec![spaced(4, 1), spaced(8, 1), spaced(2, 1)],
        (false, false) => [(4, 4), (2, 2), (1, 4), (4, 1), (2, 4), (1, 2), (2, 1)]
            .map(|(x, y)| spaced(x, y))
            .into(),
        (true, true) => vec![adjacent(4, 1), spaced(4, 1), adjacent(widest, 1), spaced(8, 1)],
        (true, false) => vec![
            Plan { block: [4 * WARP, 1, 1], ..adjacent(1, 4) },
            Plan { block: [WARP, 4, 1], ..adjacent(4, 1) },
            adjacent(4, 4),
            adjacent(2, 2),
            adjacent(4, 2),
            adjacent(1, 4),
            if traits.is_narrow { adjacent(8, 1) } else { spaced(2, 1) },
        ],
    }
}

impl Demand {
    fn blocks(&self, plan: &Plan) -> u64 {
        (0..3).map(|axis| u64::from(self.global[axis].div_ceil(plan.tile(axis)))).product()
    }

    fn blocks_per_unit(&self, plan: &Plan) -> u64 {
        if self.units == 0 { u64::MAX } else { self.blocks(plan).div_ceil(self.units.into()) }
    }

    /// Whether `plan` covers most of the range, with enough threads.
    fn suits(&self, plan: &Plan, facts: &Facts) -> bool {
        let covers = |axis: usize| {
            let global = self.global[axis];
            plan.covered(axis, global, facts.local[axis]) >= global - global / 4
                && plan.tile(axis) / 2 < global
        };
        let threads = self.blocks(plan) * u64::from(plan.threads());
        (0..3).all(covers)
            && (plan.merged == [1; 3] || threads >= LEAST_THREADS * u64::from(self.units))
    }

    /// Lets long unrolled code have the registers that other threads do not need, or could not use.
    fn with_registers(&self, plan: Plan) -> Plan {
        let roomy = (ROOMY_THREADS / plan.threads()).max(1);
        let is_heavy = plan.merged.iter().product::<u32>() >= 16;
        let present = self.blocks_per_unit(&plan);
        let wants_room = plan.unroll.is_some() && (is_heavy || present <= roomy.into());
        Plan { resident: wants_room.then(|| present.clamp(1, roomy.into()) as u32), ..plan }
    }
}

fn is_poor(local: [u32; 3]) -> bool {
    let size: u32 = local.iter().product();
    size < USUAL_BLOCK / 2 || !size.is_multiple_of(WARP) || local[0] < WARP / 2
}

/// Whether accesses would coalesce better if a warp lay along y.
fn prefers_y(accesses: &[Access]) -> bool {
    let scattered = |axis: usize| -> usize {
        let far = accesses.iter().filter(|access| access.strides[axis] > 8 * access.bytes as u64);
        far.map(|access| {
            if access.in_loop {
                16
            } else if access.is_load {
                1
            } else {
                2
            }
        })
        .sum()
    };
    let uses_y = accesses.iter().any(|access| access.strides[1] != 0);
    uses_y && scattered(1) < scattered(0)
}
