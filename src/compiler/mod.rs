//! Source, SPIR-V or a stored binary, with options and a target, becomes an
//! [`Artifact`](crate::abi::Artifact). The compiler knows no OpenCL object.

pub mod library;
pub mod llvm;
pub mod spirv;
pub mod target;
