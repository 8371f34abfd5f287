//! A function's control flow: dominators, joins and loops.

use std::collections::HashSet;

use petgraph::Direction::{self, Incoming, Outgoing};
use petgraph::algo::dominators::{Dominators, simple_fast};
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::{DfsPostOrder, Reversed, Walker};

use crate::compiler::llvm::{Block, Opcode, Value};

pub struct Flow {
    graph: DiGraphMap<Block, ()>,
    dominators: Dominators<Block>,
    /// `None` unless the function returns in exactly one place.
    post_dominators: Option<Dominators<Block>>,
}

pub struct Loop {
    pub header: Block,
    /// The block that jumps back.
    pub latch: Block,
    pub blocks: HashSet<Block>,
}

impl Flow {
    pub fn of(function: Value) -> Self {
        let (blocks, mut graph) = (function.blocks(), DiGraphMap::new());
        for &block in &blocks {
            graph.add_node(block);
            graph.extend(block.successors().map(|next| (block, next)));
        }
        let returns = |block: &&Block| block.terminator().is(Opcode::LLVMRet);
        let post_dominators = match blocks.iter().filter(returns).collect::<Vec<_>>()[..] {
            [&exit] => Some(simple_fast(Reversed(&graph), exit)),
            _ => None,
        };
        Self { dominators: simple_fast(&graph, blocks[0]), post_dominators, graph }
    }

    /// The blocks that can run, each after all that dominate it.
    pub fn in_order(&self) -> Vec<Block> {
        let search = DfsPostOrder::new(&self.graph, self.dominators.root());
        let mut blocks: Vec<_> = search.iter(&self.graph).collect();
        blocks.reverse();
        blocks
    }

    pub fn dominates(&self, first: Block, second: Block) -> bool {
        self.dominators.dominators(second).is_some_and(|mut all| all.any(|block| block == first))
    }

    /// The first block that every way from `block` to the return passes.
    pub fn join(&self, block: Block) -> Option<Block> {
        self.post_dominators.as_ref()?.immediate_dominator(block)
    }

    /// The blocks that can run after `block` and before `join`. In a loop, `block` is one of them.
    pub fn between(&self, block: Block, join: Block) -> HashSet<Block> {
        self.spread(block.successors().collect(), join, Outgoing)
    }

    fn spread(&self, mut pending: Vec<Block>, end: Block, way: Direction) -> HashSet<Block> {
        let mut found = HashSet::new();
        while let Some(block) = pending.pop() {
            if block != end && found.insert(block) {
                pending.extend(self.graph.neighbors_directed(block, way));
            }
        }
        found
    }

    /// One for each jump back.
    pub fn loops(&self) -> Vec<Loop> {
        let back = self.graph.all_edges().filter(|&(from, to, ())| self.dominates(to, from));
        let body = |(latch, header, _)| {
            let mut blocks = self.spread(vec![latch], header, Incoming);
            blocks.insert(header);
            Loop { header, latch, blocks }
        };
        back.map(body).collect()
    }
}

/// `roots`, and all that depend on one of them through uses that `follows` accepts. It is given the
/// value and its user.
pub fn dependents(roots: Vec<Value>, follows: impl Fn(Value, Value) -> bool) -> HashSet<Value> {
    let (mut pending, mut found) = (roots, HashSet::new());
    while let Some(value) = pending.pop() {
        if found.insert(value) {
            pending.extend(value.users().into_iter().filter(|&user| follows(value, user)));
        }
    }
    found
}
