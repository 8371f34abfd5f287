//! Variants of one kernel, for launches of which some [`Facts`] are known.
//!
//! A [`Draft`] is the kernel with the facts written in. It suggests [`Plan`]s, and makes the code for
//! each. Which of them is fastest is for the runtime to measure.

mod plans;
#[cfg(test)]
mod tests;

use inkwell::module::Module;

pub use self::plans::Demand;
use super::llvm::{self, ModuleExt};
use super::options::CodeOptions;
use super::passes::{addresses, assume, local_memory, merge, places, split, unrolling};
use super::pipeline::{OPTIMIZE, find, flatten, optimize, verify};
use super::target::host;
use super::target::ptx::Machine;
use super::{dump, library};
use crate::abi::{Artifact, Facts, KernelInfo, Plan, Target};

/// All of the optimiser but the steps that make loops and accesses wider.
const NORMALIZE: &str =
    "thinlto-pre-link<O3>,function(simplifycfg<bonus-inst-threshold=8>,mergereturn)";
const TIDY: &str = "function(sroa,simplifycfg,early-cse,instsimplify,adce,mergereturn)";

pub struct Draft<'a> {
    artifact: &'a Artifact,
    kernel: &'a KernelInfo,
    facts: &'a Facts,
    target: Target,
    bitcode: Vec<u8>,
    /// The first is [`Plan::direct`].
    pub plans: Vec<Plan>,
    /// Whether its variants need the launch's dynamic shared region.
    pub has_dynamic_local: bool,
}

impl<'a> Draft<'a> {
    pub fn new(
        artifact: &'a Artifact,
        kernel: &'a KernelInfo,
        facts: &'a Facts,
        demand: &Demand,
        target: Target,
    ) -> Result<Self, String> {
        llvm::isolate(|context| {
            let machine = Machine::new(target, &CodeOptions::default())?;
            let module = llvm::read_bitcode(context, &artifact.settled)?;
            split::keep(&module, std::slice::from_ref(kernel));
            machine.run(&module, "globaldce")?;
            flatten(&module, &machine)?;
            let has_dynamic_local = assume::run(&module, find(&module, kernel)?, kernel, facts);
            verify(&module)?;
            unrolling::request_full(&module);
            machine.run(&module, NORMALIZE)?;
            let plans = plans::suggest(&module, find(&module, kernel)?, facts, demand);
            let bitcode = module.bitcode();
            Ok(Self { artifact, kernel, facts, target, bitcode, plans, has_dynamic_local })
        })
    }

    /// A module with this one kernel, or `None` if the kernel does not allow the plan.
    pub fn generate(&self, plan: &Plan) -> Result<Option<Vec<u8>>, String> {
        llvm::isolate(|context| {
            let machine = Machine::new(self.target, &CodeOptions::default())?;
            let module = llvm::read_bitcode(context, &self.bitcode)?;
            if !self.arrange(&module, plan, &machine)? {
                return Ok(None);
            }
            library::link(&module, self.target)?;
            if self.target == Target::Host {
                // Only here can tests without a GPU run what this pass makes.
                machine.run(&module, OPTIMIZE)?;
                addresses::relate(&module);
                return host::emit(&module, std::slice::from_ref(self.kernel)).map(Some);
            }
            let (title, text) =
                (format!("{} {:?} {plan:?}", self.kernel.name, self.facts), || module.to_string());
            dump::write(title.as_bytes(), "variant.ll", || {
                format!("; {title}\n{}", text()).into_bytes()
            });
            optimize(&module, &machine, OPTIMIZE, self.artifact.unsafe_math)?;
            let ptx = machine.emit(&module)?;
            dump::write(title.as_bytes(), "variant.ptx", || ptx.clone());
            Ok(Some(ptx))
        })
    }

    /// Returns whether the kernel allows the plan.
    fn arrange(&self, module: &Module, plan: &Plan, machine: &Machine) -> Result<bool, String> {
        let kernel = find(module, self.kernel)?;
        places::assign(module, self.facts, plan);
        for (axis, &copies) in plan.merged.iter().enumerate().filter(|(_, copies)| **copies > 1) {
            if merge::run(module, kernel, axis, copies as usize).is_none() {
                return Ok(false);
            }
            machine.run(module, TIDY)?;
        }
        places::trim(module, kernel, self.facts, plan);
        plan.unroll.into_iter().for_each(|count| unrolling::request(module, kernel, count));
        let [x, y, z] = plan.block;
        let bound =
            if kernel.property("nvvm.reqntid").is_some() { "nvvm.reqntid" } else { "nvvm.maxntid" };
        kernel.set_property(bound, &format!("{x},{y},{z}"));
        plan.resident
            .iter()
            .for_each(|count| kernel.set_property("nvvm.minctasm", &count.to_string()));
        verify(module)?;
        Ok(local_memory::fits_statically(module))
    }
}
