//! Buffers, and what they share with images.

use super::context::required_callback;
use super::prelude::*;
use crate::backend::Address;

/// `cl_ext_buffer_device_address`.
const CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT: cl_mem_properties = 0x5000;

#[unsafe(no_mangle)]
pub extern "C" fn clCreateBuffer(
    context: Handle<Context>,
    flags: cl_mem_flags,
    size: usize,
    host: HostPointer,
    status: Out<cl_int>,
) -> Handle<Memory> {
    create(context, status, |context| {
        Memory::buffer(context.clone(), flags, size, host.address(), Vec::new()).map(Handle::give)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateBufferWithProperties(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: HostPointer,
    status: Out<cl_int>,
) -> Handle<Memory> {
    create(context, status, |context| {
        let properties = properties.properties();
        for (name, value) in pairs(&properties, CL_INVALID_PROPERTY)? {
            ensure!(
                name == CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT && value <= CL_TRUE.into(),
                CL_INVALID_PROPERTY,
                "the buffer property {name:#x} with the value {value:#x} is not supported"
            );
        }
        let buffer = Memory::buffer(context.clone(), flags, size, host.address(), properties)?;
        if has_device_address(&buffer) {
            context.register_addresses(&buffer)?;
        }
        Ok(Handle::give(buffer))
    })
}

fn has_device_address(buffer: &Memory) -> bool {
    let whole = buffer.parent.as_deref().unwrap_or(buffer);
    buffer.image.is_none()
        && whole.properties.starts_with(&[CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT, CL_TRUE.into()])
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateBufferFromCudaPointerVERDIGRIS(
    context: Handle<Context>,
    flags: cl_mem_flags,
    pointer: cl_ulong,
    size: usize,
    status: Out<cl_int>,
) -> Handle<Memory> {
    create(context, status, |context| {
        Memory::from_cuda(context.clone(), flags, pointer, size).map(Handle::give)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clCreateSubBuffer(
    buffer: Handle<Memory>,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: In<cl_buffer_region>,
    status: Out<cl_int>,
) -> Handle<Memory> {
    create(buffer, status, |buffer| {
        ensure!(
            kind == CL_BUFFER_CREATE_TYPE_REGION,
            CL_INVALID_VALUE,
            "{kind:#x} is no way to create a sub-buffer"
        );
        let region = region.required("buffer_create_info")?;
        buffer.sub_buffer(flags, region.origin, region.size).map(Handle::give)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clRetainMemObject(memory: Handle<Memory>) -> cl_int {
    call(memory, |_| memory.retain())
}

#[unsafe(no_mangle)]
pub extern "C" fn clReleaseMemObject(memory: Handle<Memory>) -> cl_int {
    call(memory, |_| memory.release(Memory::released))
}

#[unsafe(no_mangle)]
pub extern "C" fn clSetMemObjectDestructorCallback(
    handle: Handle<Memory>,
    callback: Option<extern "C" fn(Handle<Memory>, UserData)>,
    data: UserData,
) -> cl_int {
    call(handle, |memory| {
        let callback = required_callback(callback)?;
        memory.destructors.push(move || callback(handle, data));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetMemObjectInfo(
    memory: Handle<Memory>,
    name: cl_mem_info,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    Reply(room, value, size).answer(memory, |memory| {
        let image = memory.image.as_ref();
        Ok(match name {
            CL_MEM_TYPE => {
                Answer::of(image.map_or(CL_MEM_OBJECT_BUFFER, |layout| layout.object_type))
            }
            CL_MEM_FLAGS => Answer::of(memory.flags),
            CL_MEM_SIZE => Answer::of(memory.size),
            CL_MEM_HOST_PTR => Answer::of(memory.host_pointer().map_or(0, Address::value)),
            CL_MEM_MAP_COUNT => Answer::of(memory.map_count() as cl_uint),
            CL_MEM_REFERENCE_COUNT => Answer::references(&**memory),
            CL_MEM_CONTEXT => Answer::of(Handle::of(&memory.context)),
            CL_MEM_ASSOCIATED_MEMOBJECT => {
                Answer::of(memory.parent.as_ref().map(Handle::of).unwrap_or_default())
            }
            CL_MEM_OFFSET => Answer::of(if image.is_some() { 0 } else { memory.offset }),
            CL_MEM_USES_SVM_POINTER => Answer::of(memory.uses_shared_pointer()),
            CL_MEM_PROPERTIES => Answer::list(memory.properties.iter().copied()),
            CL_MEM_DEVICE_ADDRESS_EXT => {
                ensure!(
                    has_device_address(memory),
                    CL_INVALID_OPERATION,
                    "the buffer was not created with CL_MEM_DEVICE_PRIVATE_ADDRESS_EXT"
                );
                Answer::list(memory.device_addresses()?)
            }
            _ => return Err(unknown(name)),
        })
    })
}
