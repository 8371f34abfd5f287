//! Our own transformations of the IR, a file each. [`pipeline`](super::pipeline) gives their order.

#![forbid(unsafe_code)]

pub mod addresses;
pub mod aliasing;
pub mod assume;
pub mod block_copies;
pub mod call_graph;
pub mod constant_space;
pub mod constructors;
pub mod cooperation;
pub mod counters;
pub mod describe;
pub mod divisions;
pub mod double_literals;
pub mod floats;
pub mod flow;
pub mod folding;
pub mod inlining;
pub mod limits;
pub mod linkage;
pub mod local_memory;
pub mod merge;
pub mod overflow;
pub mod parameters;
pub mod places;
pub mod printf;
pub mod reflection;
pub mod sign_bits;
pub mod split;
pub mod standalone;
pub mod strides;
pub mod sums;
pub mod tables;
pub mod unrolling;
pub mod wide_products;
