//! What the compiler, the back ends and the runtime agree on. Plain data, with no behaviour of a
//! device or of OpenCL's objects.

#![forbid(unsafe_code)]

mod artifact;
pub mod capabilities;
pub mod host;
mod image;
mod kernel;
pub mod printf;
mod variant;

pub use artifact::*;
pub use image::*;
pub use kernel::*;
pub use variant::*;
