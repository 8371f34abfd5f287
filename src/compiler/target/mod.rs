//! Code generation: the last step of the pipeline, and the only one that knows the device.

pub mod host;
mod latches;
mod narrow_stores;
pub mod nvvm;
pub(crate) mod ptx;
