//! Images and samplers as kernels and back ends see them.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageKind {
    D1,
    D1Buffer,
    D1Array,
    D2,
    D2Array,
    D3,
}

impl ImageKind {
    /// Whether it has a depth or layers.
    pub fn has_slices(self) -> bool {
        matches!(self, Self::D1Array | Self::D2Array | Self::D3)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Access {
    Read,
    Write,
    ReadWrite,
}

/// The values are OpenCL's, so that kernels return them unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelOrder {
    R = 0x10B0,
    A = 0x10B1,
    Rg = 0x10B2,
    Ra = 0x10B3,
    Rgba = 0x10B5,
    Bgra = 0x10B6,
    Argb = 0x10B7,
    Intensity = 0x10B8,
    Luminance = 0x10B9,
}

/// The values are OpenCL's, so that kernels return them unchanged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelType {
    Snorm8 = 0x10D0,
    Snorm16 = 0x10D1,
    Unorm8 = 0x10D2,
    Unorm16 = 0x10D3,
    Int8 = 0x10D7,
    Int16 = 0x10D8,
    Int32 = 0x10D9,
    Uint8 = 0x10DA,
    Uint16 = 0x10DB,
    Uint32 = 0x10DC,
    Half = 0x10DD,
    Float = 0x10DE,
}

impl ChannelOrder {
    /// For each stored channel, the component of the colour (r, g, b, a) that it holds.
    pub fn components(self) -> &'static [usize] {
        match self {
            Self::R | Self::Intensity | Self::Luminance => &[0],
            Self::A => &[3],
            Self::Rg => &[0, 1],
            Self::Ra => &[0, 3],
            Self::Rgba => &[0, 1, 2, 3],
            Self::Bgra => &[2, 1, 0, 3],
            Self::Argb => &[3, 0, 1, 2],
        }
    }
}

impl ChannelType {
    pub fn size(self) -> usize {
        match self {
            Self::Snorm8 | Self::Unorm8 | Self::Int8 | Self::Uint8 => 1,
            Self::Snorm16 | Self::Unorm16 | Self::Int16 | Self::Uint16 | Self::Half => 2,
            Self::Int32 | Self::Uint32 | Self::Float => 4,
        }
    }

    /// Whether kernels read it as integers, which cannot be filtered.
    pub fn is_integer(self) -> bool {
        (Self::Int8 as u32..=Self::Uint32 as u32).contains(&(self as u32))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageFormat {
    pub order: ChannelOrder,
    pub data_type: ChannelType,
}

impl ImageFormat {
    pub fn pixel_size(self) -> usize {
        self.order.components().len() * self.data_type.size()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ImageShape {
    pub kind: ImageKind,
    pub format: ImageFormat,
    /// Width, height, and depth or layers. Unused ones are 1; a 1D array has its layers last too.
    pub extent: [usize; 3],
}

/// An image in the parameter block: 32 bytes, aligned to 8.
///
/// | Offset | Field |
/// |---|---|
/// | 0 | `u64` storage |
/// | 8, 12, 16 | `u32` width, height, and depth or layers |
/// | 20, 24, 28 | `u32` channel order, channel type, bytes per pixel |
pub struct ImageParameter {
    /// A CUDA surface object. For a 1D buffer image, and on the host, the address of the pixels,
    /// which have no padding between rows or slices.
    pub storage: u64,
    pub shape: ImageShape,
}

impl ImageParameter {
    pub const SIZE: usize = 32;
    /// Where the order, the type and the pixel size are.
    pub const FORMAT_OFFSET: usize = 20;

    pub fn to_bytes(&self) -> [u8; Self::SIZE] {
        let ImageShape { format, extent: [x, y, z], .. } = self.shape;
        let words =
            [x, y, z, format.order as usize, format.data_type as usize, format.pixel_size()];
        let mut bytes = [0; Self::SIZE];
        bytes[..8].copy_from_slice(&self.storage.to_le_bytes());
        for (slot, word) in bytes[8..].chunks_mut(4).zip(words) {
            slot.copy_from_slice(&(word as u32).to_le_bytes());
        }
        bytes
    }
}

/// A sampler as OpenCL C writes it: an OR of `CLK_*` constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Sampler(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    None = 0,
    ClampToEdge = 2,
    Clamp = 4,
    Repeat = 6,
    MirroredRepeat = 8,
}

impl Sampler {
    const NORMALIZED: u32 = 1;
    const NEAREST: u32 = 0x10;
    const LINEAR: u32 = 0x20;

    pub fn new(normalized: bool, addressing: Addressing, linear: bool) -> Self {
        let filter = if linear { Self::LINEAR } else { Self::NEAREST };
        Self(u32::from(normalized) | addressing as u32 | filter)
    }

    pub fn normalized(self) -> bool {
        self.0 & Self::NORMALIZED != 0
    }

    pub fn linear(self) -> bool {
        self.0 & Self::LINEAR != 0
    }

    pub fn addressing(self) -> Addressing {
        match self.0 & 0xE {
            2 => Addressing::ClampToEdge,
            4 => Addressing::Clamp,
            6 => Addressing::Repeat,
            8 => Addressing::MirroredRepeat,
            _ => Addressing::None,
        }
    }
}
