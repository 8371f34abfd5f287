//! Verdigris, an OpenCL driver for NVIDIA GPUs.
//!
//! Imports run one way: `api` -> `runtime` -> {`backend`, `compiler`} -> `abi`. Every layer may use
//! [`settings`] and [`process`]. `docs/architecture.md` has the overview.

// It comes first, since `api` uses its macros for errors.
#[macro_use]
pub mod runtime;

pub mod abi;
mod api;
pub mod backend;
mod cli;
pub mod compiler;
pub mod process;
pub mod settings;
mod stdio;
