//! Image formats: which are supported, and how a fill colour is stored in each.

use opencl_sys::*;

use crate::abi::{ChannelOrder, ChannelType, ImageFormat};
use crate::runtime::Result;

/// Every device supports these, for every kind of image and access.
pub fn supported() -> impl Iterator<Item = ImageFormat> {
    use ChannelOrder::*;
    use ChannelType::*;
    let types =
        [Snorm8, Snorm16, Unorm8, Unorm16, Int8, Int16, Int32, Uint8, Uint16, Uint32, Half, Float];
    let orders = [R, A, Rg, Ra, Rgba, Bgra, Argb, Intensity, Luminance].into_iter();
    let all = orders.flat_map(move |order| types.map(|data_type| ImageFormat { order, data_type }));
    all.filter(|format| match format.order {
        Bgra | Argb => format.data_type.size() == 1,
        Intensity | Luminance => !format.data_type.is_integer(),
        _ => true,
    })
}

pub(super) fn parse(order: cl_channel_order, data_type: cl_channel_type) -> Result<ImageFormat> {
    let same =
        |format: &ImageFormat| (format.order as u32, format.data_type as u32) == (order, data_type);
    supported().find(same).ok_or_else(|| {
        let known = (CL_R..=CL_ABGR).contains(&order)
            && (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).contains(&data_type);
        let code =
            if known { CL_IMAGE_FORMAT_NOT_SUPPORTED } else { CL_INVALID_IMAGE_FORMAT_DESCRIPTOR };
        error!(code, "channel order {order:#x} with data type {data_type:#x} is not supported")
    })
}

/// One pixel of `color`, whose components are floats or integers as the format's are.
pub(in crate::runtime) fn pack(format: ImageFormat, color: [u32; 4]) -> Vec<u8> {
    use ChannelType::*;
    let size = format.data_type.size();
    let unsigned_max = u32::MAX >> (32 - 8 * size);
    let signed_max = (unsigned_max >> 1) as i32;
    let channel = |bits: u32| {
        let scaled = |scale: f32| (f32::from_bits(bits) * scale).round_ties_even();
        match format.data_type {
            Unorm8 | Unorm16 => (scaled(unsigned_max as f32) as u32).min(unsigned_max),
            Snorm8 | Snorm16 => {
                (scaled(signed_max as f32) as i32).clamp(-signed_max - 1, signed_max) as u32
            }
            Uint8 | Uint16 | Uint32 => bits.min(unsigned_max),
            Int8 | Int16 | Int32 => (bits as i32).clamp(-signed_max - 1, signed_max) as u32,
            Half => half::f16::from_f32(f32::from_bits(bits)).to_bits().into(),
            Float => bits,
        }
    };
    let components = format.order.components().iter();
    components
        .flat_map(|&index| channel(color[index]).to_le_bytes().into_iter().take(size))
        .collect()
}
