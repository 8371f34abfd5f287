//! Kernel objects.

use super::prelude::*;
use crate::abi::{Access, ArgumentInfo, ArgumentKind};

#[unsafe(no_mangle)]
pub extern "C" fn clCreateKernel(
    program: Handle<Program>,
    name: In<u8>,
    status: Out<cl_int>,
) -> Handle<Kernel> {
    create(program, status, |program| {
        let Some(name) = name.text() else { fail!(CL_INVALID_VALUE, "`kernel_name` is null") };
        Kernel::new(program.clone(), &name).map(Handle::give)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateKernelsInProgram(
    program: Handle<Program>,
    room: cl_uint,
    kernels: Out<Handle<Kernel>>,
    count: Out<cl_uint>,
) -> cl_int {
    call(program, |program| {
        let all =
            program.kernel_names()?.into_iter().map(|name| Kernel::new(program.clone(), &name));
        let all: Vec<_> = all.filter_map(Result::ok).collect();
        count.set(all.len() as cl_uint);
        if !kernels.is_null() {
            ensure!(
                room as usize >= all.len(),
                CL_INVALID_VALUE,
                "there are {} kernels, and room for {room}",
                all.len()
            );
            all.into_iter()
                .enumerate()
                .for_each(|(index, kernel)| kernels.set_at(index, Handle::give(kernel)));
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCloneKernel(kernel: Handle<Kernel>, status: Out<cl_int>) -> Handle<Kernel> {
    create(kernel, status, |kernel| Ok(Handle::give(kernel.duplicate())))
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainKernel(kernel: Handle<Kernel>) -> cl_int {
    call(kernel, |_| kernel.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseKernel(kernel: Handle<Kernel>) -> cl_int {
    call(kernel, |_| kernel.release(|_| ()))
}

/// Reads a size and a pointer as the value of the argument `info`, and passes that to `set`.
#[inline]
pub fn with_argument(
    info: &ArgumentInfo,
    size: usize,
    value: In<u8>,
    set: impl FnOnce(Argument) -> Result<()>,
) -> Result<()> {
    let ArgumentInfo { name, type_name, kind, .. } = info;
    let expected = match *kind {
        ArgumentKind::Local => {
            ensure!(
                value.is_null(),
                CL_INVALID_ARG_VALUE,
                "`{name}` is local memory, so its value must be null"
            );
            ensure!(
                size > 0,
                CL_INVALID_ARG_SIZE,
                "`{name}` is local memory, whose size cannot be 0"
            );
            return set(Argument::Local(size));
        }
        ArgumentKind::Value { size } => size,
        _ => size_of::<cl_mem>(),
    };
    ensure!(
        size == expected,
        CL_INVALID_ARG_SIZE,
        "`{type_name} {name}` takes {expected} bytes, not {size}"
    );
    let memory = || value.cast::<Handle<Memory>>().get().unwrap_or_default();
    match (kind, value.bytes(size)) {
        (ArgumentKind::Global | ArgumentKind::Constant, _) if memory().is_null() => {
            set(Argument::Pointer(0))
        }

        (ArgumentKind::Value { .. }, Some(bytes)) => set(Argument::Bytes(bytes)),
        (ArgumentKind::Sampler, _) => set(Argument::Sampler(
            &*value.cast::<Handle<Sampler>>().get().unwrap_or_default().borrow()?,
        )),
        (_, None) => fail!(CL_INVALID_ARG_VALUE, "the value for `{name}` is null"),
        _ => set(Argument::Object(&*memory().borrow()?, 0)),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetKernelArg(
    kernel: Handle<Kernel>,
    index: cl_uint,
    size: usize,
    value: In<u8>,
) -> cl_int {
    let index = index as usize;
    call(kernel, |kernel| {
        with_argument(kernel.argument(index)?, size, value, |value| kernel.set(index, value))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetKernelArgSVMPointer(
    kernel: Handle<Kernel>,
    index: cl_uint,
    pointer: HostPointer,
) -> cl_int {
    call(kernel, |kernel| kernel.set(index as usize, Argument::Pointer(pointer.value())))
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetKernelArgDevicePointerEXT(
    kernel: Handle<Kernel>,
    index: cl_uint,
    address: cl_ulong,
) -> cl_int {
    call(kernel, |kernel| {
        let index = index as usize;
        let ArgumentInfo { kind, name, .. } = kernel.argument(index)?;
        let is_pointer = matches!(kind, ArgumentKind::Global | ArgumentKind::Constant);
        ensure!(is_pointer, CL_INVALID_ARG_INDEX, "`{name}` is no pointer to global memory");
        match kernel.program.context.buffer_at(address) {
            Some((buffer, inside)) => kernel.set(index, Argument::Object(&buffer, inside)),
            None => kernel.set(index, Argument::Pointer(address as usize)),
        }
    })
}

/// Checks execution info. If it names the buffers that a kernel reaches by address, returns them.
pub fn execution_info(
    context: &Context,
    name: cl_kernel_exec_info,
    size: usize,
    value: In<u8>,
) -> Result<Option<Vec<Arc<Memory>>>> {
    match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT => {
            ensure!(
                size.is_multiple_of(size_of::<cl_ulong>()) && (size == 0 || !value.is_null()),
                CL_INVALID_VALUE,
                "the value, of {size} bytes, is no list of pointers"
            );
            // Kernels reach all shared virtual memory, whether it is named or not.
            let addresses = value.cast::<cl_ulong>().elements(size / size_of::<cl_ulong>());
            let buffers = addresses.filter_map(|address| Some(context.buffer_at(address)?.0));
            Ok((name == CL_KERNEL_EXEC_INFO_DEVICE_PTRS_EXT).then(|| buffers.collect()))
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => {
            ensure!(
                size == size_of::<cl_bool>(),
                CL_INVALID_VALUE,
                "the value, of {size} bytes, is no cl_bool"
            );
            let wanted = value.cast::<cl_bool>().required("param_value")?;
            ensure!(
                wanted == CL_FALSE,
                CL_INVALID_OPERATION,
                "no device shares the system's memory"
            );
            Ok(None)
        }
        _ => fail!(CL_INVALID_VALUE, "{name:#x} is no kind of execution info"),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetKernelExecInfo(
    kernel: Handle<Kernel>,
    name: cl_kernel_exec_info,
    size: usize,
    value: In<u8>,
) -> cl_int {
    call(kernel, |kernel| {
        let buffers = execution_info(&kernel.program.context, name, size, value)?;
        buffers.iter().for_each(|buffers| kernel.set_indirect(buffers));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetKernelInfo(
    kernel: Handle<Kernel>,
    name: cl_kernel_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    Reply(room, value, size).answer(kernel, |kernel| {
        Ok(match name {
            CL_KERNEL_FUNCTION_NAME => Answer::text(&kernel.info().name),
            CL_KERNEL_NUM_ARGS => Answer::of(kernel.info().arguments.len() as cl_uint),
            CL_KERNEL_REFERENCE_COUNT => Answer::references(&**kernel),
            CL_KERNEL_CONTEXT => Answer::of(Handle::of(&kernel.program.context)),
            CL_KERNEL_PROGRAM => Answer::of(Handle::of(&kernel.program)),
            CL_KERNEL_ATTRIBUTES => Answer::text(&kernel.info().attributes),
            _ => return Err(unknown(name)),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetKernelArgInfo(
    kernel: Handle<Kernel>,
    index: cl_uint,
    name: cl_kernel_arg_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    Reply(room, value, size).answer(kernel, |kernel| {
        let argument = kernel.argument(index as usize)?;
        Ok(match name {
            CL_KERNEL_ARG_NAME => Answer::text(&argument.name),
            CL_KERNEL_ARG_TYPE_NAME => Answer::text(&argument.type_name),
            CL_KERNEL_ARG_ADDRESS_QUALIFIER => Answer::of(match argument.kind {
                ArgumentKind::Global | ArgumentKind::Image { .. } => CL_KERNEL_ARG_ADDRESS_GLOBAL,
                ArgumentKind::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
                ArgumentKind::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
                ArgumentKind::Value { .. } | ArgumentKind::Sampler => CL_KERNEL_ARG_ADDRESS_PRIVATE,
            }),
            CL_KERNEL_ARG_ACCESS_QUALIFIER => Answer::of(match argument.kind {
                ArgumentKind::Image { access: Access::Read, .. } => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                ArgumentKind::Image { access: Access::Write, .. } => {
                    CL_KERNEL_ARG_ACCESS_WRITE_ONLY
                }
                ArgumentKind::Image { access: Access::ReadWrite, .. } => {
                    CL_KERNEL_ARG_ACCESS_READ_WRITE
                }
                _ => CL_KERNEL_ARG_ACCESS_NONE,
            }),
            CL_KERNEL_ARG_TYPE_QUALIFIER => {
                let bit = |set: bool, qualifier| if set { cl_bitfield::from(qualifier) } else { 0 };
                Answer::of(
                    bit(argument.is_const, CL_KERNEL_ARG_TYPE_CONST)
                        | bit(argument.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT)
                        | bit(argument.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
                )
            }
            _ => return Err(unknown(name)),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetKernelWorkGroupInfo(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_work_group_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    Reply(room, value, size).answer(kernel, |kernel| {
        let entry = kernel.entry_on(device.optional()?.as_deref())?;
        Ok(match name {
            CL_KERNEL_WORK_GROUP_SIZE => Answer::of(entry.advised_group_size),
            CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
                Answer::list(entry.info.required_local_size.unwrap_or_default())
            }
            CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Answer::of(SUB_GROUP_SIZE),
            CL_KERNEL_LOCAL_MEM_SIZE => Answer::of(kernel.local_bytes(entry) as cl_ulong),
            CL_KERNEL_PRIVATE_MEM_SIZE => Answer::of(entry.resources.private_bytes as cl_ulong),
            _ => return Err(unknown(name)),
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetKernelSubGroupInfo(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_sub_group_info,
    input_size: usize,
    input: In<usize>,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    Reply(room, value, size).answer(kernel, |kernel| {
        let entry = kernel.entry_on(device.optional()?.as_deref())?;
        let product = |most: usize| {
            let count = input_size / size_of::<usize>();
            ensure!(
                !input.is_null()
                    && input_size.is_multiple_of(size_of::<usize>())
                    && (1..=most).contains(&count),
                CL_INVALID_VALUE,
                "the input, of {input_size} bytes, is not 1 to {most} sizes"
            );
            Ok(input.elements(count).fold(1, usize::saturating_mul))
        };
        Ok(match name {
            CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => {
                Answer::of(product(3).map(|_| SUB_GROUP_SIZE)?)
            }
            CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => {
                Answer::of(product(3)?.div_ceil(SUB_GROUP_SIZE))
            }
            CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
                let count = product(1)?;
                let local = entry.info.required_local_size.unwrap_or([
                    count.saturating_mul(SUB_GROUP_SIZE),
                    1,
                    1,
                ]);
                let local = &local[..(room / size_of::<usize>()).clamp(1, 3)];
                let items: usize = local.iter().product();
                let possible =
                    items <= entry.advised_group_size && items.div_ceil(SUB_GROUP_SIZE) == count;
                Answer::list(local.iter().map(|&size| if possible && count > 0 { size } else { 0 }))
            }
            CL_KERNEL_MAX_NUM_SUB_GROUPS => {
                Answer::of(entry.advised_group_size.div_ceil(SUB_GROUP_SIZE))
            }
            CL_KERNEL_COMPILE_NUM_SUB_GROUPS => Answer::of::<usize>(0),
            _ => return Err(unknown(name)),
        })
    })
}
