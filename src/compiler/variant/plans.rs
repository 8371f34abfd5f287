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
    /// Merging stops before there are fewer threads than this.
    pub least_threads: u64,
}

/// Each costs a compilation and a few launches.
const MOST_PLANS: usize = 8;
/// A smaller block leaves a multiprocessor partly empty.
const LEAST_BLOCK: u32 = 128;
const WARP: u32 = 32;

pub fn suggest(module: &Module, kernel: Value, facts: &Facts, demand: &Demand) -> Vec<Plan> {
    let (direct, cooperation) = (Plan::direct(facts.local), cooperation::of(kernel));
    let (can_merge, accesses) =
        (merge::is_possible(module, kernel), strides::accesses(module, kernel));
    // Work-items that share nothing can go on any thread.
    let is_free = can_merge && cooperation == Cooperation::None;
    let mut bases = vec![direct];
    if can_merge && cooperation < Cooperation::Lockstep && prefers_y(&accesses) {
        let [x, y, z] = facts.local;
        let block = if is_free { [WARP, 8, 1] } else { [y, x, z] };
        bases.push(Plan { block, transposed: true, ..direct });
    } else if is_free && is_poor(facts.local) {
        let block = if demand.global[1] > 1 { [WARP, 8, 1] } else { [256, 1, 1] };
        bases.push(Plan { block, ..direct });
    }
    bases.retain(|plan| *plan == direct || demand.suits(plan, facts));

    let base = bases[bases.len() - 1];
    let mut others = Vec::new();
    let has_loops = !unrolling::candidates(kernel).is_empty();
    if has_loops {
        others.push(Plan { unroll: Some(16), ..base });
    }
    if can_merge {
        let merging =
            |merged, adjacent| Plan { merged, adjacent, unroll: has_loops.then_some(4), ..base };
        others.extend(
            [[4, 1, 1], [1, 4, 1], [4, 4, 1], [2, 2, 1], [2, 1, 1]]
                .map(|merged| merging(merged, is_free)),
        );
        others.extend(is_free.then(|| merging([4, 1, 1], false)));
    }
    let others = others.into_iter().filter(|plan| demand.suits(plan, facts));
    bases.into_iter().chain(others).take(MOST_PLANS).collect()
}

impl Demand {
    /// Whether `plan` covers nearly all of the range, with enough threads.
    fn suits(&self, plan: &Plan, facts: &Facts) -> bool {
        let covered = |axis: usize| plan.covered(axis, self.global[axis], facts.local[axis]);
        let items: u64 = (0..3).map(|axis| u64::from(covered(axis))).product();
        let copies = u64::from(plan.merged.iter().product::<u32>());
        (0..3).all(|axis| covered(axis) >= self.global[axis] - self.global[axis] / 4)
            && (copies == 1 || items / copies >= self.least_threads)
    }
}

fn is_poor(local: [u32; 3]) -> bool {
    let size: u32 = local.iter().product();
    size < LEAST_BLOCK || !size.is_multiple_of(WARP) || local[0] < WARP / 2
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
