//! `cl_khr_command_buffer` and its mutable dispatch, apart from [recording](super::record).

use super::kernel::{execution_info, with_argument};
use super::launch::axes;
use super::prelude::*;

/// `CL_COMMAND_BUFFER_MUTABLE_DISPATCH_ASSERTS_KHR`, which `opencl-sys` has a wrong value for.
const ASSERTS: cl_command_buffer_properties_khr = 0x12B7;

/// A `cl_mutable_dispatch_arg_khr` or a `cl_mutable_dispatch_exec_info_khr`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Setting {
    key: cl_uint,
    size: usize,
    value: In<u8>,
}

/// A `cl_mutable_dispatch_config_khr`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Config {
    command: Handle<Command>,
    /// Of the three lists in `settings`.
    counts: [cl_uint; 3],
    dimensions: cl_uint,
    /// Arguments, shared pointers, and execution info.
    settings: [In<Setting>; 3],
    /// The offset, the global size and the local size.
    range: [In<usize>; 3],
}

/// Whether the application promises that no update adds work-groups.
pub fn fixes_groups(buffer: &CommandBuffer) -> bool {
    buffer
        .properties
        .as_chunks()
        .0
        .contains(&[ASSERTS, CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR])
}

fn only_queue(count: cl_uint, queues: In<Handle<Queue>>) -> Result<Handle<Queue>> {
    ensure!(count == 1, CL_INVALID_VALUE, "a command buffer has one queue, not {count}");
    queues.required("queues")
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateCommandBufferKHR(
    count: cl_uint,
    queues: In<Handle<Queue>>,
    properties: In<cl_command_buffer_properties_khr>,
    status: Out<cl_int>,
) -> Handle<CommandBuffer> {
    const FLAGS: cl_command_buffer_flags_khr =
        CL_COMMAND_BUFFER_SIMULTANEOUS_USE_KHR | CL_COMMAND_BUFFER_MUTABLE_KHR;
    create(super::platform::the_platform(), status, |_| {
        let (queue, properties) = (only_queue(count, queues)?.get()?, properties.properties());
        let mut mutable = false;
        for (name, value) in pairs(&properties, CL_INVALID_VALUE)? {
            match name {
                CL_COMMAND_BUFFER_FLAGS_KHR if value & !FLAGS == 0 => {
                    mutable = value & CL_COMMAND_BUFFER_MUTABLE_KHR != 0
                }
                ASSERTS if value <= CL_MUTABLE_DISPATCH_ASSERT_NO_ADDITIONAL_WORK_GROUPS_KHR => {}
                _ => fail!(
                    CL_INVALID_VALUE,
                    "the property {name:#x} with the value {value:#x} is not supported"
                ),
            }
        }
        Ok(Handle::give(CommandBuffer::new(queue, mutable, properties)))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainCommandBufferKHR(buffer: Handle<CommandBuffer>) -> cl_int {
    call(buffer, |_| buffer.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseCommandBufferKHR(buffer: Handle<CommandBuffer>) -> cl_int {
    // The queue may have been released before this buffer's last run.
    call(buffer, |_| buffer.release(|buffer| buffer.queue.watch_all()))
}

#[unsafe(no_mangle)]
pub extern "C" fn clFinalizeCommandBufferKHR(buffer: Handle<CommandBuffer>) -> cl_int {
    call(buffer, |buffer| buffer.finalize())
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueCommandBufferKHR(
    count: cl_uint,
    queues: In<Handle<Queue>>,
    buffer: Handle<CommandBuffer>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    call(buffer, |buffer| {
        let queue = if count == 0 && queues.is_null() {
            buffer.queue.clone()
        } else {
            only_queue(count, queues)?.get()?
        };
        Events(waits, wait_list, event).submit(
            &queue,
            CL_COMMAND_COMMAND_BUFFER_KHR,
            CL_FALSE,
            buffer.work(&queue)?,
        )
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetCommandBufferInfoKHR(
    buffer: Handle<CommandBuffer>,
    name: cl_command_buffer_info_khr,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    Reply(room, value, size).answer(buffer, |buffer| {
        Ok(match name {
            CL_COMMAND_BUFFER_QUEUES_KHR => Answer::of(Handle::of(&buffer.queue)),
            CL_COMMAND_BUFFER_NUM_QUEUES_KHR => Answer::of::<cl_uint>(1),
            CL_COMMAND_BUFFER_REFERENCE_COUNT_KHR => Answer::references(&**buffer),
            CL_COMMAND_BUFFER_STATE_KHR => Answer::of(buffer.state()),
            CL_COMMAND_BUFFER_PROPERTIES_ARRAY_KHR => {
                Answer::list(buffer.properties.iter().copied())
            }
            CL_COMMAND_BUFFER_CONTEXT_KHR => Answer::of(Handle::of(&buffer.queue.context)),
            _ => return Err(unknown(name)),
        })
    })
}

fn apply(config: Config, updates: &mut Updates) -> Result<()> {
    let command = config.command.get()?;
    let kernel = command.kernel.clone();
    let update = updates.of(command)?;
    let list = |index: usize, name| {
        config.settings[index].list(config.counts[index], CL_INVALID_VALUE, name)
    };
    for Setting { key, size, value } in list(0, "arg_list")? {
        with_argument(kernel.argument(key as usize)?, size, value, |value| {
            update.set_argument(key as usize, value)
        })?;
    }
    for Setting { key, value, .. } in list(1, "arg_svm_list")? {
        update.set_argument(key as usize, Argument::Pointer(value.value()))?;
    }
    for Setting { key, size, value } in list(2, "exec_info_list")? {
        update.set_execution_info(execution_info(&kernel.program.context, key, size, value)?)?;
    }
    let (dimensions, [offset, global, local]) = (update.dimensions(), config.range);
    ensure!(
        [0, dimensions].contains(&(config.dimensions as usize)),
        CL_INVALID_OPERATION,
        "the number of dimensions cannot be updated"
    );
    update.set_range([
        axes(offset, dimensions, 0),
        axes(global, dimensions, 1),
        axes(local, dimensions, 1),
    ])
}

#[unsafe(no_mangle)]
pub extern "C" fn clUpdateMutableCommandsKHR(
    buffer: Handle<CommandBuffer>,
    count: cl_uint,
    types: In<cl_command_buffer_update_type_khr>,
    configs: In<In<Config>>,
) -> cl_int {
    call(buffer, |buffer| {
        buffer.update(|updates| {
            let types = types.list(count, CL_INVALID_VALUE, "config_types")?;
            types.zip(configs.list(count, CL_INVALID_VALUE, "configs")?).try_for_each(
                |(kind, config)| {
                    ensure!(
                        kind == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR,
                        CL_INVALID_VALUE,
                        "{kind} is no type of update"
                    );
                    apply(config.required("a config")?, updates)
                },
            )
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetMutableCommandInfoKHR(
    command: Handle<Command>,
    name: cl_mutable_command_info_khr,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    Reply(room, value, size).answer(command, |command| {
        let range = command.range();
        let used = |values: [usize; 3]| Answer::list(values.into_iter().take(range.dimensions));
        Ok(match name {
            CL_MUTABLE_COMMAND_COMMAND_QUEUE_KHR => Answer::of(Handle::of(&command.queue)),
            CL_MUTABLE_COMMAND_COMMAND_BUFFER_KHR => Answer::of(command.owner.as_ptr() as usize),
            CL_MUTABLE_COMMAND_COMMAND_TYPE_KHR => Answer::of(CL_COMMAND_NDRANGE_KERNEL),
            CL_MUTABLE_COMMAND_PROPERTIES_ARRAY_KHR => {
                Answer::list(command.properties.iter().copied())
            }
            CL_MUTABLE_DISPATCH_KERNEL_KHR => Answer::of(Handle::of(&command.kernel)),
            CL_MUTABLE_DISPATCH_DIMENSIONS_KHR => Answer::of(range.dimensions as cl_uint),
            CL_MUTABLE_DISPATCH_GLOBAL_WORK_OFFSET_KHR => used(range.offset),
            CL_MUTABLE_DISPATCH_GLOBAL_WORK_SIZE_KHR => used(range.global),
            CL_MUTABLE_DISPATCH_LOCAL_WORK_SIZE_KHR => used(range.local.unwrap_or_default()),
            _ => return Err(unknown(name)),
        })
    })
}
