//! Recording into a command buffer. Each command has the rules of its `clEnqueue` twin.

use super::image_transfer::{copy_image, fill_image, with_buffer};
use super::prelude::*;
use super::transfer::{Triple, copy_rectangle, linear, pattern};
use super::{launch, svm};

/// The first three and the last four parameters of every call here.
#[derive(Clone, Copy)]
struct Call(
    Handle<CommandBuffer>,
    Handle<Queue>,
    In<cl_command_properties_khr>,
    cl_uint,
    In<cl_sync_point_khr>,
    Out<cl_sync_point_khr>,
    Out<Handle<Command>>,
);

impl Call {
    fn awaited(self) -> Result<Vec<cl_sync_point_khr>> {
        let Self(_, queue, _, waits, wait_list, ..) = self;
        ensure!(
            queue.is_null(),
            CL_INVALID_COMMAND_QUEUE,
            "a command buffer has one queue, so this one must be null"
        );
        Ok(wait_list
            .list(waits, CL_INVALID_SYNC_POINT_WAIT_LIST_KHR, "sync_point_wait_list")?
            .collect())
    }

    fn record(self, work: impl FnOnce(&Queue) -> Result<Work>) -> cl_int {
        let Self(buffer, _, properties, _, _, point, handle) = self;
        call(buffer, |buffer| {
            let awaited = self.awaited()?;
            ensure!(
                properties.properties().len() <= 1,
                CL_INVALID_VALUE,
                "only a launch has properties"
            );
            ensure!(handle.is_null(), CL_INVALID_VALUE, "only a launch is mutable");
            buffer.record(work(&buffer.queue)?, &awaited).map(|made| point.set(made))
        })
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn clCommandBarrierWithWaitListKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: In<cl_command_properties_khr>,
    waits: cl_uint,
    wait_list: In<cl_sync_point_khr>,
    point: Out<cl_sync_point_khr>,
    handle: Out<Handle<Command>>,
) -> cl_int {
    Call(buffer, queue, properties, waits, wait_list, point, handle).record(|_| Ok(Work::Nothing))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCommandCopyBufferKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: In<cl_command_properties_khr>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_offset: usize,
    to_offset: usize,
    size: usize,
    waits: cl_uint,
    wait_list: In<cl_sync_point_khr>,
    point: Out<cl_sync_point_khr>,
    handle: Out<Handle<Command>>,
) -> cl_int {
    Call(buffer, queue, properties, waits, wait_list, point, handle).record(|queue| {
        Work::copy(&queue.context, linear(from, from_offset, size)?, linear(to, to_offset, size)?)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCommandCopyBufferRectKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: In<cl_command_properties_khr>,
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
    wait_list: In<cl_sync_point_khr>,
    point: Out<cl_sync_point_khr>,
    handle: Out<Handle<Command>>,
) -> cl_int {
    let pitches = [[from_row_pitch, from_slice_pitch], [to_row_pitch, to_slice_pitch]];
    Call(buffer, queue, properties, waits, wait_list, point, handle).record(|queue| {
        copy_rectangle(queue, [from, to], [from_origin, to_origin], region, pitches)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCommandCopyBufferToImageKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: In<cl_command_properties_khr>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    offset: usize,
    origin: Triple,
    region: Triple,
    waits: cl_uint,
    wait_list: In<cl_sync_point_khr>,
    point: Out<cl_sync_point_khr>,
    handle: Out<Handle<Command>>,
) -> cl_int {
    Call(buffer, queue, properties, waits, wait_list, point, handle).record(|queue| {
        let [to, from] = with_buffer(to, origin, region, from, offset)?;
        Work::copy(&queue.context, from, to)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCommandCopyImageToBufferKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: In<cl_command_properties_khr>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    origin: Triple,
    region: Triple,
    offset: usize,
    waits: cl_uint,
    wait_list: In<cl_sync_point_khr>,
    point: Out<cl_sync_point_khr>,
    handle: Out<Handle<Command>>,
) -> cl_int {
    Call(buffer, queue, properties, waits, wait_list, point, handle).record(|queue| {
        let [from, to] = with_buffer(from, origin, region, to, offset)?;
        Work::copy(&queue.context, from, to)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCommandCopyImageKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: In<cl_command_properties_khr>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_origin: Triple,
    to_origin: Triple,
    region: Triple,
    waits: cl_uint,
    wait_list: In<cl_sync_point_khr>,
    point: Out<cl_sync_point_khr>,
    handle: Out<Handle<Command>>,
) -> cl_int {
    Call(buffer, queue, properties, waits, wait_list, point, handle)
        .record(|queue| copy_image(queue, [from, to], [from_origin, to_origin], region))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCommandFillBufferKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: In<cl_command_properties_khr>,
    to: Handle<Memory>,
    bytes: In<u8>,
    pattern_size: usize,
    offset: usize,
    size: usize,
    waits: cl_uint,
    wait_list: In<cl_sync_point_khr>,
    point: Out<cl_sync_point_khr>,
    handle: Out<Handle<Command>>,
) -> cl_int {
    Call(buffer, queue, properties, waits, wait_list, point, handle).record(|queue| {
        Work::fill_buffer(&queue.context, to.get()?, pattern(&bytes, pattern_size)?, offset, size)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCommandFillImageKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: In<cl_command_properties_khr>,
    to: Handle<Memory>,
    color: In<[u32; 4]>,
    origin: Triple,
    region: Triple,
    waits: cl_uint,
    wait_list: In<cl_sync_point_khr>,
    point: Out<cl_sync_point_khr>,
    handle: Out<Handle<Command>>,
) -> cl_int {
    Call(buffer, queue, properties, waits, wait_list, point, handle)
        .record(|queue| fill_image(queue, to, color, origin, region))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCommandSVMMemcpyKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: In<cl_command_properties_khr>,
    to: HostPointer,
    from: HostPointer,
    size: usize,
    waits: cl_uint,
    wait_list: In<cl_sync_point_khr>,
    point: Out<cl_sync_point_khr>,
    handle: Out<Handle<Command>>,
) -> cl_int {
    Call(buffer, queue, properties, waits, wait_list, point, handle)
        .record(|queue| svm::copy(queue, to, from, size))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCommandSVMMemFillKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: In<cl_command_properties_khr>,
    to: HostPointer,
    bytes: In<u8>,
    pattern_size: usize,
    size: usize,
    waits: cl_uint,
    wait_list: In<cl_sync_point_khr>,
    point: Out<cl_sync_point_khr>,
    handle: Out<Handle<Command>>,
) -> cl_int {
    Call(buffer, queue, properties, waits, wait_list, point, handle)
        .record(|queue| svm::fill(queue, to, pattern(&bytes, pattern_size)?, size))
}

#[unsafe(no_mangle)]
pub extern "C" fn clCommandNDRangeKernelKHR(
    buffer: Handle<CommandBuffer>,
    queue: Handle<Queue>,
    properties: In<cl_command_properties_khr>,
    kernel: Handle<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
    waits: cl_uint,
    wait_list: In<cl_sync_point_khr>,
    point: Out<cl_sync_point_khr>,
    handle: Out<Handle<Command>>,
) -> cl_int {
    let shared = Call(buffer, queue, properties, waits, wait_list, point, handle);
    call(buffer, |buffer| {
        let (awaited, properties) = (shared.awaited()?, properties.properties());
        let mut updatable = CommandBuffer::UPDATABLE;
        let mut fixes_groups = super::command_buffer::fixes_groups(buffer);
        for (name, value) in pairs(&properties, CL_INVALID_VALUE)? {
            match name {
                CL_MUTABLE_DISPATCH_UPDATABLE_FIELDS_KHR
                    if value & !CommandBuffer::UPDATABLE == 0 =>
                {
                    updatable = value
                }
                CL_MUTABLE_DISPATCH_ASSERTS_KHR
                    if value <= CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR =>
                {
                    fixes_groups |= value != 0
                }
                _ => fail!(
                    CL_INVALID_VALUE,
                    "the property {name:#x} with the value {value:#x} is not supported"
                ),
            }
        }
        ensure!(
            !fixes_groups || !local.is_null(),
            CL_INVALID_VALUE,
            "a promise about work-groups needs a local size"
        );
        let range = launch::range(dimensions, offset, global, local)?;
        let (made, command) =
            buffer.record_launch(kernel.get()?, range, updatable, properties, &awaited)?;
        point.set(made);
        handle.set(Handle::of(&command));
        Ok(())
    })
}
