//! The C boundary. An entry point converts its arguments, checks them, and calls the runtime.
//!
//! Parameters have the transparent types of [`handle`] and [`pointers`]. Only the application makes
//! values of those, and each stands for its promise, under OpenCL's rules, that the pointer is null
//! or valid for the size passed beside it. All raw access is in those two files.

#![allow(non_snake_case, clippy::too_many_arguments)]

mod command_buffer;
mod context;
mod device;
mod device_info;
mod dispatch;
mod enqueue;
mod event;
mod handle;
mod image;
mod image_transfer;
mod info;
mod kernel;
mod launch;
mod memory;
mod platform;
mod pointers;
mod program;
mod program_info;
mod queue;
mod record;
mod sampler;
mod svm;
mod transfer;
mod unsupported;

/// What every file of entry points uses.
mod prelude {
    pub use std::sync::Arc;

    pub use opencl_sys::*;

    pub(super) use super::enqueue::{Events, enqueue};
    pub(super) use super::handle::{Handle, call, create};
    pub(super) use super::info::{Answer, Reply, unknown};
    pub(super) use super::pointers::{HostPointer, In, Out, UserData, pairs};
    pub use crate::runtime::command::Work;
    pub use crate::runtime::*;
}
