//! Verdigris, an OpenCL driver for NVIDIA GPUs.
//!
//! Imports run one way: `api` -> `runtime` -> {`backend`, `compiler`} -> `abi`. Every layer may use
//! [`settings`] and [`process`]. `docs/architecture.md` has the overview.

pub mod abi;
pub mod backend;
mod cli;
pub mod compiler;
pub mod process;
pub mod settings;
mod stdio;
