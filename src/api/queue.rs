//! Command queues.

use super::prelude::*;

/// From `include/CL/cl_verdigris.h`.
const CL_QUEUE_CUDA_STREAM_VERDIGRIS: cl_command_queue_info = 0x7E00;

#[unsafe(no_mangle)]
pub extern "C" fn clCreateCommandQueue(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: cl_command_queue_properties,
    status: Out<cl_int>,
) -> Handle<Queue> {
    create(context, status, |context| {
        Queue::new(context.clone(), device.get()?, properties, Vec::new()).map(Handle::give)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateCommandQueueWithProperties(
    context: Handle<Context>,
    device: Handle<Device>,
    list: In<cl_queue_properties>,
    status: Out<cl_int>,
) -> Handle<Queue> {
    create(context, status, |context| {
        let (device, list) = (device.get()?, list.properties());
        let (mut properties, mut has_size) = (0, false);
        for (name, value) in pairs(&list, CL_INVALID_VALUE)? {
            match cl_uint::try_from(name) {
                Ok(CL_QUEUE_PROPERTIES) => properties = value,
                Ok(CL_QUEUE_SIZE) => has_size = true,
                _ => fail!(CL_INVALID_VALUE, "the queue property {name:#x} is not supported"),
            }
        }
        ensure!(
            !has_size || properties & CL_QUEUE_ON_DEVICE != 0,
            CL_INVALID_VALUE,
            "only a device-side queue has a size"
        );
        Queue::new(context.clone(), device, properties, list).map(Handle::give)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainCommandQueue(queue: Handle<Queue>) -> cl_int {
    call(queue, |_| queue.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseCommandQueue(queue: Handle<Queue>) -> cl_int {
    call(queue, |_| queue.release(Queue::released))
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetCommandQueueInfo(
    queue: Handle<Queue>,
    name: cl_command_queue_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    Reply(room, value, size).answer(queue, |queue| {
        Ok(match name {
            CL_QUEUE_CONTEXT => Answer::of(Handle::of(&queue.context)),
            CL_QUEUE_DEVICE => Answer::of(Handle::of(&queue.device)),
            CL_QUEUE_REFERENCE_COUNT => Answer::references(&**queue),
            CL_QUEUE_PROPERTIES => Answer::of(queue.properties()),
            CL_QUEUE_PROPERTIES_ARRAY => Answer::list(queue.property_list.iter().copied()),
            CL_QUEUE_DEVICE_DEFAULT => Answer::of(Handle::<Queue>::default()),
            CL_QUEUE_SIZE => fail!(CL_INVALID_COMMAND_QUEUE, "only a device-side queue has a size"),
            CL_QUEUE_CUDA_STREAM_VERDIGRIS => Answer::of(queue.cuda_stream()?),
            _ => return Err(unknown(name)),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetCommandQueueProperty(
    queue: Handle<Queue>,
    properties: cl_command_queue_properties,
    enable: cl_bool,
    old: Out<cl_command_queue_properties>,
) -> cl_int {
    call(queue, |queue| {
        queue.set_properties(properties, enable != CL_FALSE).map(|before| old.set(before))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clFlush(queue: Handle<Queue>) -> cl_int {
    call(queue, |queue| queue.flush())
}

#[unsafe(no_mangle)]
pub extern "C" fn clFinish(queue: Handle<Queue>) -> cl_int {
    call(queue, |queue| queue.finish())
}
