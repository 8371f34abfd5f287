//! Our own transformations of the IR, a file each. [`pipeline`](super::pipeline) gives their order.

#![forbid(unsafe_code)]

pub mod aliasing;
pub mod call_graph;
pub mod constant_space;
pub mod constructors;
pub mod describe;
pub mod double_literals;
pub mod floats;
pub mod inlining;
pub mod limits;
pub mod linkage;
pub mod local_memory;
pub mod parameters;
pub mod printf;
pub mod reflection;
pub mod standalone;
