//! Commands on images.

use super::prelude::*;
use super::transfer::Triple;
use crate::runtime::memory::{Rectangle, Region};

fn part(image: Handle<Memory>, origin: Triple, region: Triple) -> Result<Region> {
    Region::image(image.get()?, origin.required("origin")?, region.required("region")?)
}

/// A part of an image, and the host memory that it is read to or written from.
fn with_host(
    image: Handle<Memory>,
    origin: Triple,
    region: Triple,
    mut pitch: [usize; 2],
    host: HostPointer,
) -> Result<[Region; 2]> {
    let part = part(image, origin, region)?;
    if !image.borrow()?.layout()?.has_slices() {
        pitch[1] = 0;
    }
    let host =
        Region::host(host.required("ptr")?, Rectangle { pitch, ..Rectangle::TIGHT }, part.extent)?;
    Ok([part, host])
}

/// A part of an image, and as many bytes of a buffer.
pub fn with_buffer(
    image: Handle<Memory>,
    origin: Triple,
    region: Triple,
    buffer: Handle<Memory>,
    offset: usize,
) -> Result<[Region; 2]> {
    let (buffer, part) = (buffer.get()?, part(image, origin, region)?);
    let own = image.borrow()?.parent.as_ref().is_some_and(|parent| Arc::ptr_eq(parent, &buffer));
    ensure!(!own, CL_INVALID_MEM_OBJECT, "the image is made from this buffer");
    let bytes = Region::buffer(buffer, Rectangle::at(offset), part.extent)?;
    Ok([part, bytes])
}

pub fn copy_image(
    queue: &Queue,
    images: [Handle<Memory>; 2],
    origins: [Triple; 2],
    region: Triple,
) -> Result<Work> {
    let images = [images[0].get()?, images[1].get()?];
    let origins = [origins[0].required("src_origin")?, origins[1].required("dst_origin")?];
    Work::copy_image(&queue.context, images, origins, region.required("region")?)
}

pub fn fill_image(
    queue: &Queue,
    image: Handle<Memory>,
    color: In<[u32; 4]>,
    origin: Triple,
    region: Triple,
) -> Result<Work> {
    Work::fill_image(
        &queue.context,
        image.get()?,
        color.required("fill_color")?,
        origin.required("origin")?,
        region.required("region")?,
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueReadImage(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    host: HostPointer,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, CL_COMMAND_READ_IMAGE, blocking, Events(waits, wait_list, event), |queue| {
        let [image, host] = with_host(image, origin, region, [row_pitch, slice_pitch], host)?;
        Work::copy(&queue.context, image, host)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueWriteImage(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: cl_bool,
    origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    host: HostPointer,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, CL_COMMAND_WRITE_IMAGE, blocking, Events(waits, wait_list, event), |queue| {
        let [image, host] = with_host(image, origin, region, [row_pitch, slice_pitch], host)?;
        Work::copy(&queue.context, host, image)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCopyImage(
    queue: Handle<Queue>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_origin: Triple,
    to_origin: Triple,
    region: Triple,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, CL_COMMAND_COPY_IMAGE, CL_FALSE, Events(waits, wait_list, event), |queue| {
        copy_image(queue, [from, to], [from_origin, to_origin], region)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCopyImageToBuffer(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    buffer: Handle<Memory>,
    origin: Triple,
    region: Triple,
    offset: usize,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(
        queue,
        CL_COMMAND_COPY_IMAGE_TO_BUFFER,
        CL_FALSE,
        Events(waits, wait_list, event),
        |queue| {
            let [image, buffer] = with_buffer(image, origin, region, buffer, offset)?;
            Work::copy(&queue.context, image, buffer)
        },
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCopyBufferToImage(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    origin: Triple,
    region: Triple,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(
        queue,
        CL_COMMAND_COPY_BUFFER_TO_IMAGE,
        CL_FALSE,
        Events(waits, wait_list, event),
        |queue| {
            let [image, buffer] = with_buffer(image, origin, region, buffer, offset)?;
            Work::copy(&queue.context, buffer, image)
        },
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueFillImage(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    color: In<[u32; 4]>,
    origin: Triple,
    region: Triple,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, CL_COMMAND_FILL_IMAGE, CL_FALSE, Events(waits, wait_list, event), |queue| {
        fill_image(queue, image, color, origin, region)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueMapImage(
    queue: Handle<Queue>,
    handle: Handle<Memory>,
    blocking: cl_bool,
    mode: cl_map_flags,
    origin: Triple,
    region: Triple,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
    status: Out<cl_int>,
) -> usize {
    create(queue, status, |queue| {
        let image = handle.borrow()?;
        let has_slices = image.layout()?.has_slices();
        ensure!(
            !(row_pitch.is_null() || has_slices && slice_pitch.is_null()),
            CL_INVALID_VALUE,
            "the place for a pitch is null"
        );
        let submit = |work| {
            Events(waits, wait_list, event).submit(queue, CL_COMMAND_MAP_IMAGE, blocking, work)
        };
        let mapped = image.map(queue, part(handle, origin, region)?, mode, submit)?;
        row_pitch.set(mapped.pitch[0]);
        slice_pitch.set(if has_slices { mapped.pitch[1] } else { 0 });
        Ok(mapped.address.value())
    })
}
