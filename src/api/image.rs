//! Creating and describing images.

use super::prelude::*;
use crate::abi::ImageKind;
use crate::runtime::memory::{ImageLayout, ImageRequest, flags, format};

/// A `cl_image_desc`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Descriptor {
    object_type: cl_mem_object_type,
    size: [usize; 3],
    layers: usize,
    pitch: [usize; 2],
    mip_levels: cl_uint,
    samples: cl_uint,
    buffer: Handle<Memory>,
}

const _: () = assert!(size_of::<Descriptor>() == size_of::<cl_image_desc>());

fn new_image(
    context: &Arc<Context>,
    properties: Vec<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    descriptor: Option<Descriptor>,
    host: HostPointer,
) -> Result<Handle<Memory>> {
    ensure!(
        properties.len() <= 1,
        CL_INVALID_PROPERTY,
        "the image property {:#x} is not supported",
        properties[0]
    );
    let Some(format) = format.get() else {
        fail!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "`image_format` is null")
    };
    let Some(Descriptor { object_type, size, layers, pitch, mip_levels, samples, buffer }) =
        descriptor
    else {
        fail!(CL_INVALID_IMAGE_DESCRIPTOR, "`image_desc` is null");
    };
    ensure!(
        mip_levels == 0 && samples == 0,
        CL_INVALID_IMAGE_DESCRIPTOR,
        "mipmaps and multisampling are not supported"
    );
    let buffer =
        buffer.optional().map_err(|error| Error { code: CL_INVALID_IMAGE_DESCRIPTOR, ..error })?;
    let request = ImageRequest { format, object_type, size, layers, pitch, buffer };
    Memory::new_image(context.clone(), flags, request, host.address(), properties).map(Handle::give)
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateImage(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    descriptor: In<Descriptor>,
    host: HostPointer,
    status: Out<cl_int>,
) -> Handle<Memory> {
    create(context, status, |context| {
        new_image(context, Vec::new(), flags, format, descriptor.get(), host)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateImageWithProperties(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    descriptor: In<Descriptor>,
    host: HostPointer,
    status: Out<cl_int>,
) -> Handle<Memory> {
    create(context, status, |context| {
        new_image(context, properties.properties(), flags, format, descriptor.get(), host)
    })
}

/// OpenCL 1.1 has no descriptor, so it calls each fault in one a wrong size.
fn as_in_1_1(error: Error) -> Error {
    let code =
        if error.code == CL_INVALID_IMAGE_DESCRIPTOR { CL_INVALID_IMAGE_SIZE } else { error.code };
    Error { code, ..error }
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateImage2D(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: HostPointer,
    status: Out<cl_int>,
) -> Handle<Memory> {
    let descriptor = Descriptor {
        object_type: CL_MEM_OBJECT_IMAGE2D,
        size: [width, height, 1],
        pitch: [row_pitch, 0],
        ..Descriptor::default()
    };
    create(context, status, |context| {
        new_image(context, Vec::new(), flags, format, Some(descriptor), host).map_err(as_in_1_1)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateImage3D(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: HostPointer,
    status: Out<cl_int>,
) -> Handle<Memory> {
    let descriptor = Descriptor {
        object_type: CL_MEM_OBJECT_IMAGE3D,
        size: [width, height, depth],
        pitch: [row_pitch, slice_pitch],
        ..Descriptor::default()
    };
    create(context, status, |context| {
        ensure!(depth > 1, CL_INVALID_IMAGE_SIZE, "the depth, {depth}, is not over 1");
        new_image(context, Vec::new(), flags, format, Some(descriptor), host).map_err(as_in_1_1)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetSupportedImageFormats(
    context: Handle<Context>,
    mode: cl_mem_flags,
    object_type: cl_mem_object_type,
    room: cl_uint,
    formats: Out<cl_image_format>,
    count: Out<cl_uint>,
) -> cl_int {
    call(context, |context| {
        flags::check(mode & !CL_MEM_KERNEL_READ_AND_WRITE)?;
        ensure!(
            ImageLayout::kind_of(object_type).is_some(),
            CL_INVALID_VALUE,
            "{object_type:#x} is no image type"
        );
        let possible = mode & CL_MEM_KERNEL_READ_AND_WRITE == 0
            || context.devices.iter().all(|device| device.supports("__opencl_c_read_write_images"));
        let all = format::supported().filter(|_| possible).map(|format| cl_image_format {
            image_channel_order: format.order as cl_channel_order,
            image_channel_data_type: format.data_type as cl_channel_type,
        });
        formats.set_list(room, all, count)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetImageInfo(
    image: Handle<Memory>,
    name: cl_image_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    use ImageKind::*;
    Reply(room, value, size).answer(image, |image| {
        let layout = image.layout()?;
        let (format, [width, height, depth]) = (layout.shape.format, layout.shape.extent);
        let only_for = |kinds: &[ImageKind], size| {
            Answer::of(if kinds.contains(&layout.shape.kind) { size } else { 0 })
        };
        Ok(match name {
            CL_IMAGE_FORMAT => Answer::list([
                format.order as cl_channel_order,
                format.data_type as cl_channel_type,
            ]),
            CL_IMAGE_ELEMENT_SIZE => Answer::of(format.pixel_size()),
            CL_IMAGE_ROW_PITCH => Answer::of(layout.pitch[0]),
            CL_IMAGE_SLICE_PITCH => {
                Answer::of(if layout.has_slices() { layout.pitch[1] } else { 0 })
            }
            CL_IMAGE_WIDTH => Answer::of(width),
            CL_IMAGE_HEIGHT => only_for(&[D2, D2Array, D3], height),
            CL_IMAGE_DEPTH => only_for(&[D3], depth),
            CL_IMAGE_ARRAY_SIZE => only_for(&[D1Array, D2Array], depth),
            CL_IMAGE_BUFFER => {
                Answer::of(image.parent.as_ref().map(Handle::of).unwrap_or_default())
            }
            CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => Answer::of::<cl_uint>(0),
            _ => return Err(unknown(name)),
        })
    })
}
