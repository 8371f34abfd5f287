//! Finds what differs between the work-items that one thread is to run.

use std::collections::{HashMap, HashSet};

use inkwell::module::Module;

use crate::compiler::llvm::Opcode::*;
use crate::compiler::llvm::{Block, Value, space};
use crate::compiler::passes::cooperation::{self, Cooperation};
use crate::compiler::passes::flow::{self, Flow};
use crate::compiler::passes::{aliasing, folding, local_memory};

/// The code after a branch that the work-items may take differently.
pub struct Fork {
    pub blocks: HashSet<Block>,
    /// Where they are together again.
    pub join: Block,
}

pub struct Variance {
    /// The instructions that each work-item runs for itself, and the `local` variables that each of
    /// their groups needs for itself.
    pub varying: HashSet<Value>,
    /// By the block that ends in the branch.
    pub forks: HashMap<Block, Fork>,
}

impl Variance {
    /// `seeds` differ from the start. It is `None` if the work-items could part ways at a barrier, or
    /// leave a loop at different times: most would then run alone, and slower than before.
    pub fn of(module: &Module, kernel: Value, mut seeds: Vec<Value>) -> Option<Self> {
        let flow = Flow::of(kernel);
        let is_own = |at: &Value| at.is(LLVMAlloca) || at.is(LLVMAtomicRMW);
        seeds.extend(kernel.instructions().into_iter().filter(is_own));
        let mut shared = Vec::new();
        for variable in local_memory::variables(module) {
            variable.expand_constant_users();
            shared.push((variable, stores_to(variable)));
        }

        let mut found = Self { varying: HashSet::new(), forks: HashMap::new() };
        loop {
            let is_new = |_, user| !found.varying.contains(&user);
            let more = flow::dependents(std::mem::take(&mut seeds), is_new);
            found.varying.extend(more);
            for block in kernel.blocks() {
                if found.varying.contains(&block.terminator()) && !found.forks.contains_key(&block)
                {
                    let join = flow.join(block)?;
                    let fork = Fork { blocks: flow.between(block, join), join };
                    if fork.blocks.contains(&block) {
                        return None;
                    }
                    seeds.extend(fork.results(&flow));
                    found.forks.insert(block, fork);
                }
            }
            let differs = |store: &Value| {
                let is_forked = |fork: &Fork| fork.blocks.contains(&store.block());
                found.varying.contains(store) || found.forks.values().any(is_forked)
            };
            for (variable, stores) in &shared {
                if stores.as_ref().is_none_or(|stores| stores.iter().any(differs)) {
                    seeds.push(*variable);
                }
            }
            seeds.retain(|seed| !found.varying.contains(seed));
            if seeds.is_empty() {
                break;
            }
        }
        let waits = |at| cooperation::of_instruction(at) >= Cooperation::Barriers;
        let forked = found.forks.values().flat_map(|fork| &fork.blocks);
        let may_hang = forked.flat_map(|block| block.instructions()).any(waits);
        (!may_hang).then_some(found)
    }
}

impl Fork {
    /// The values that tell, after the join, which way a work-item came.
    fn results(&self, flow: &Flow) -> Vec<Value> {
        let before_join = self.blocks.iter().filter(|&&block| flow.dominates(block, self.join));
        let survivors =
            before_join.flat_map(|block| block.instructions()).filter(|&at| outlives_block(at));
        survivors.chain(self.join.phis()).collect()
    }

    /// Whether running it side by side can overlap any waiting.
    pub fn repays_merging(&self) -> bool {
        let is_in_buffer = |address: Value| {
            address.ty().space() == Some(space::GLOBAL) && !folding::is_in_table(address)
        };
        let reads = |at: Value| {
            at.is(LLVMLoad) && is_in_buffer(at.operand(0))
                || at.assembly().is_some_and(|(text, _)| text.contains('['))
        };
        self.blocks.iter().flat_map(|block| block.instructions()).any(reads)
    }
}

pub fn outlives_block(instruction: Value) -> bool {
    instruction.users().iter().any(|user| user.block() != instruction.block() || user.is(LLVMPHI))
}

/// `None` if something other than a store may change `variable`.
fn stores_to(variable: Value) -> Option<Vec<Value>> {
    let pointers = flow::dependents(vec![variable], |_, user| aliasing::sources(user).is_some());
    let mut stores = Vec::new();
    for &pointer in &pointers {
        // A pointer that may also lead to another variable would tie their fates together.
        if aliasing::origins(pointer).is_none_or(|origins| origins != [variable]) {
            return None;
        }
        for user in pointer.users().into_iter().filter(|user| !pointers.contains(user)) {
            match user.opcode()? {
                LLVMLoad | LLVMICmp => {}
                LLVMStore if user.operand(0) != pointer => stores.push(user),
                _ => return None,
            }
        }
    }
    Some(stores)
}
