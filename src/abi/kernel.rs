//! A kernel's description and the layout of its parameter block.
//!
//! The block holds the declared arguments in order, each at its natural alignment, and then the
//! hidden values that this kernel uses. It is the PTX kernel's parameter space, byte for byte.

use serde::{Deserialize, Serialize};

use super::{Access, ImageKind, Sampler};

/// Each `local` argument starts at a multiple of this: the alignment of `long16`.
pub const LOCAL_ARGUMENT_ALIGNMENT: usize = 128;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KernelInfo {
    /// The name in the source.
    pub name: String,
    /// The entry point in the module. It differs from `name` only where PTX forbids that.
    pub symbol: String,
    /// Which of the artifact's modules holds it.
    pub module: usize,
    pub arguments: Vec<ArgumentInfo>,
    /// The hidden values in use, each with its offset in the block.
    pub hidden: Vec<(Hidden, usize)>,
    /// The size of the block: the end of its last parameter.
    pub parameter_bytes: usize,
    pub required_local_size: Option<[usize; 3]>,
    /// The text of `CL_KERNEL_ATTRIBUTES`.
    pub attributes: String,
    /// Whether the local size must divide the global size.
    pub uniform_groups: bool,
    /// The size of the `local` variables that the kernel declares.
    pub static_local_bytes: usize,
    /// Where `local` arguments may start in the dynamic shared region. What lies before is the
    /// compiler's: CUDA allows only 48 KiB of static shared memory, so larger variables live here.
    pub dynamic_local_start: usize,
    /// Whether it could tell how its range is cut into work-groups.
    pub sees_groups: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ArgumentInfo {
    pub kind: ArgumentKind,
    /// Its place in the parameter block.
    pub offset: usize,
    pub name: String,
    /// The text of `CL_KERNEL_ARG_TYPE_NAME`.
    pub type_name: String,
    /// Whether it is a scalar integer.
    pub is_integer: bool,
    pub is_const: bool,
    pub is_restrict: bool,
    pub is_volatile: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArgumentKind {
    /// A scalar, vector or struct: `size` is OpenCL's `sizeof`.
    Value { size: usize },
    /// A 64-bit device address.
    Global,
    /// A 64-bit device address, read as global memory.
    Constant,
    /// A 32-bit byte offset into the dynamic shared region.
    Local,
    /// An [`ImageParameter`](super::ImageParameter).
    Image { kind: ImageKind, access: Access },
    /// The 32 bits of a [`Sampler`].
    Sampler,
}

/// A value that OpenCL has and CUDA lacks. Each takes 64 bits; a `u8` is a dimension.
///
/// One range may take several grids, because CUDA's are limited in size and have uniform blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Hidden {
    WorkDim,
    /// The global id of this grid's first work-item, offset included.
    GlobalBase(u8),
    /// The group id of this grid's first block.
    GroupBase(u8),
    GlobalOffset(u8),
    GlobalSize(u8),
    NumGroups(u8),
    EnqueuedLocalSize(u8),
    /// The address of a [`printf`](super::printf) buffer.
    PrintfBuffer,
    /// The CUDA texture object that reads the image in argument `image` through `sampler`.
    Texture {
        image: usize,
        sampler: SamplerSource,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum SamplerSource {
    Fixed(Sampler),
    Argument(usize),
}
