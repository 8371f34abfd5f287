//! Commands on buffers.

use super::prelude::*;
use crate::runtime::memory::{Rectangle, Region};

/// An origin or a region.
pub type Triple = In<[usize; 3]>;

pub fn linear(buffer: Handle<Memory>, offset: usize, size: usize) -> Result<Region> {
    Region::buffer(buffer.get()?, Rectangle::at(offset), [size, 1, 1])
}

fn rectangle(origin: Triple, pitch: [usize; 2]) -> Result<Rectangle> {
    Ok(Rectangle { origin: origin.required("origin")?, pitch })
}

/// The two sides of a read or write. Programs with empty arrays move 0 bytes, which gives `None`.
fn sides(
    queue: &Queue,
    buffer: Handle<Memory>,
    offset: usize,
    size: usize,
    host: HostPointer,
) -> Result<Option<[Region; 2]>> {
    let memory = buffer.borrow()?;
    queue.context.owns(&memory.context, "buffer")?;
    let host = host.required("ptr")?;
    if size == 0 && offset <= memory.size {
        return Ok(None);
    }
    Ok(Some([linear(buffer, offset, size)?, Region::host(host, Rectangle::TIGHT, [size, 1, 1])?]))
}

fn rectangular_sides(
    buffer: Handle<Memory>,
    origins: [Triple; 2],
    region: Triple,
    pitches: [[usize; 2]; 2],
    host: HostPointer,
) -> Result<[Region; 2]> {
    let (buffer, extent) = (buffer.get()?, region.required("region")?);
    Ok([
        Region::buffer(buffer, rectangle(origins[0], pitches[0])?, extent)?,
        Region::host(host.required("ptr")?, rectangle(origins[1], pitches[1])?, extent)?,
    ])
}

pub fn copy_rectangle(
    queue: &Queue,
    buffers: [Handle<Memory>; 2],
    origins: [Triple; 2],
    region: Triple,
    pitches: [[usize; 2]; 2],
) -> Result<Work> {
    let side = |index: usize| {
        Region::buffer(
            buffers[index].get()?,
            rectangle(origins[index], pitches[index])?,
            region.required("region")?,
        )
    };
    let (from, to) = (side(0)?, side(1)?);
    let differ =
        |axis: usize| from.pitch().map(|pitch| pitch[axis]) != to.pitch().map(|pitch| pitch[axis]);
    ensure!(
        buffers[0].value() != buffers[1].value() || !(differ(0) && differ(1)),
        CL_INVALID_VALUE,
        "a copy within one buffer has different pitches on its two sides"
    );
    Work::copy(&queue.context, from, to)
}

pub fn pattern(pattern: &In<u8>, size: usize) -> Result<&[u8]> {
    Work::check_pattern_size(size)?;
    pattern.bytes(size).ok_or_else(|| error!(CL_INVALID_VALUE, "`pattern` is null"))
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueReadBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: HostPointer,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, CL_COMMAND_READ_BUFFER, blocking, Events(waits, wait_list, event), |queue| {
        let sides = sides(queue, buffer, offset, size, host)?;
        sides.map_or(Ok(Work::Nothing), |[device, host]| Work::copy(&queue.context, device, host))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueWriteBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    offset: usize,
    size: usize,
    host: HostPointer,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, CL_COMMAND_WRITE_BUFFER, blocking, Events(waits, wait_list, event), |queue| {
        let sides = sides(queue, buffer, offset, size, host)?;
        sides.map_or(Ok(Work::Nothing), |[device, host]| Work::copy(&queue.context, host, device))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueReadBufferRect(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    origin: Triple,
    host_origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: HostPointer,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    let pitches = [[row_pitch, slice_pitch], [host_row_pitch, host_slice_pitch]];
    enqueue(
        queue,
        CL_COMMAND_READ_BUFFER_RECT,
        blocking,
        Events(waits, wait_list, event),
        |queue| {
            let [device, host] =
                rectangular_sides(buffer, [origin, host_origin], region, pitches, host)?;
            Work::copy(&queue.context, device, host)
        },
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueWriteBufferRect(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    origin: Triple,
    host_origin: Triple,
    region: Triple,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: HostPointer,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    let pitches = [[row_pitch, slice_pitch], [host_row_pitch, host_slice_pitch]];
    enqueue(
        queue,
        CL_COMMAND_WRITE_BUFFER_RECT,
        blocking,
        Events(waits, wait_list, event),
        |queue| {
            let [device, host] =
                rectangular_sides(buffer, [origin, host_origin], region, pitches, host)?;
            Work::copy(&queue.context, host, device)
        },
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCopyBuffer(
    queue: Handle<Queue>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_offset: usize,
    to_offset: usize,
    size: usize,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, CL_COMMAND_COPY_BUFFER, CL_FALSE, Events(waits, wait_list, event), |queue| {
        Work::copy(&queue.context, linear(from, from_offset, size)?, linear(to, to_offset, size)?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCopyBufferRect(
    queue: Handle<Queue>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_origin: Triple,
    to_origin: Triple,
    region: Triple,
    from_row_pitch: usize,
    from_slice_pitch: usize,
    to_row_pitch: usize,
    to_slice_pitch: usize,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    let pitches = [[from_row_pitch, from_slice_pitch], [to_row_pitch, to_slice_pitch]];
    enqueue(
        queue,
        CL_COMMAND_COPY_BUFFER_RECT,
        CL_FALSE,
        Events(waits, wait_list, event),
        |queue| copy_rectangle(queue, [from, to], [from_origin, to_origin], region, pitches),
    )
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueFillBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    bytes: In<u8>,
    pattern_size: usize,
    offset: usize,
    size: usize,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, CL_COMMAND_FILL_BUFFER, CL_FALSE, Events(waits, wait_list, event), |queue| {
        Work::fill_buffer(
            &queue.context,
            buffer.get()?,
            pattern(&bytes, pattern_size)?,
            offset,
            size,
        )
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueMapBuffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: cl_bool,
    mode: cl_map_flags,
    offset: usize,
    size: usize,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
    status: Out<cl_int>,
) -> usize {
    create(queue, status, |queue| {
        let submit = |work| {
            Events(waits, wait_list, event).submit(queue, CL_COMMAND_MAP_BUFFER, blocking, work)
        };
        Ok(buffer
            .borrow()?
            .map(queue, linear(buffer, offset, size)?, mode, submit)?
            .address
            .value())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueUnmapMemObject(
    queue: Handle<Queue>,
    memory: Handle<Memory>,
    pointer: HostPointer,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    call(queue, |queue| {
        let submit = |work| {
            Events(waits, wait_list, event).submit(
                queue,
                CL_COMMAND_UNMAP_MEM_OBJECT,
                CL_FALSE,
                work,
            )
        };
        memory.borrow()?.unmap(queue, pointer.value(), submit)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueMigrateMemObjects(
    queue: Handle<Queue>,
    count: cl_uint,
    objects: In<Handle<Memory>>,
    mode: cl_mem_migration_flags,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(
        queue,
        CL_COMMAND_MIGRATE_MEM_OBJECTS,
        CL_FALSE,
        Events(waits, wait_list, event),
        |queue| {
            let objects =
                objects.nonempty(count, "mem_objects")?.map(Handle::get).collect::<Result<_>>()?;
            Work::migrate(&queue.context, objects, mode)
        },
    )
}
