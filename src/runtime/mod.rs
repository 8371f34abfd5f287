//! OpenCL's objects and rules, in safe Rust.
//!
//! Objects are `Arc`s, and each holds those that it depends on: a kernel its program, an event its
//! queue, a command its buffers. The application's references are counted apart, in [`Header`].
//! No callback of the application runs while one of our locks is held.

#![forbid(unsafe_code)]

#[macro_use]
mod error;

mod addresses;
mod callbacks;
pub mod command;
mod command_buffer;
mod context;
mod device;
mod event;
mod executable;
mod kernel;
mod local_size;
pub mod memory;
mod object;
mod platform;
mod printf;
pub mod profile;
mod program;
mod queue;
mod range;
mod sampler;
mod specialize;
mod svm;

pub use callbacks::Destructors;
pub use command_buffer::{Command, CommandBuffer, Updates};
pub use context::{Context, Notify};
pub use device::{Device, limits};
pub use error::{Error, Result, error_name};
pub use event::Event;
pub use kernel::{Argument, Kernel};
pub use memory::Memory;
pub use object::{Header, Kind};
pub use platform::Platform;
pub use program::{Origin, Program};
pub use queue::{Queue, Request};
pub use range::{Range, RangeRequest, SUB_GROUP_SIZE};
pub use sampler::Sampler;
