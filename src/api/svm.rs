//! Shared virtual memory. Host and devices use it in place, so mapping only orders commands.

use super::prelude::*;
use super::transfer::pattern;
use crate::runtime::memory::check_map_flags;

type FreeCallback = Option<extern "C" fn(Handle<Queue>, cl_uint, *mut usize, UserData)>;

#[unsafe(no_mangle)]
pub extern "C" fn clSVMAlloc(
    context: Handle<Context>,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> usize {
    create(context, Out::NULL, |context| {
        Ok(context.allocate_shared(flags, size, alignment as usize)?.value())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clSVMFree(context: Handle<Context>, pointer: HostPointer) {
    call(context, |context| {
        context.free_shared(pointer.value());
        Ok(())
    });
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMFree(
    handle: Handle<Queue>,
    count: cl_uint,
    pointers: In<usize>,
    callback: FreeCallback,
    data: UserData,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(handle, CL_COMMAND_SVM_FREE, CL_FALSE, Events(waits, wait_list, event), |queue| {
        let pointers: Vec<_> = pointers.list(count, CL_INVALID_VALUE, "svm_pointers")?.collect();
        let context = queue.context.clone();
        Ok(Work::call(move || match callback {
            Some(callback) => callback(handle, count, pointers.clone().as_mut_ptr(), data),
            None => pointers.iter().for_each(|&pointer| context.free_shared(pointer)),
        }))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMMemcpy(
    queue: Handle<Queue>,
    blocking: cl_bool,
    to: HostPointer,
    from: HostPointer,
    size: usize,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, CL_COMMAND_SVM_MEMCPY, blocking, Events(waits, wait_list, event), |queue| {
        copy(queue, to, from, size)
    })
}

pub fn copy(queue: &Queue, to: HostPointer, from: HostPointer, size: usize) -> Result<Work> {
    if size == 0 {
        return Ok(Work::Nothing);
    }
    Work::copy_pointers(&queue.context, from.required("src_ptr")?, to.required("dst_ptr")?, size)
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMMemFill(
    queue: Handle<Queue>,
    to: HostPointer,
    bytes: In<u8>,
    pattern_size: usize,
    size: usize,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, CL_COMMAND_SVM_MEMFILL, CL_FALSE, Events(waits, wait_list, event), |queue| {
        fill(queue, to, pattern(&bytes, pattern_size)?, size)
    })
}

pub fn fill(queue: &Queue, to: HostPointer, pattern: &[u8], size: usize) -> Result<Work> {
    if size == 0 {
        return Ok(Work::Nothing);
    }
    Work::fill_shared(&queue.context, to.required("svm_ptr")?, pattern, size)
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMMap(
    queue: Handle<Queue>,
    blocking: cl_bool,
    mode: cl_map_flags,
    pointer: HostPointer,
    size: usize,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, CL_COMMAND_SVM_MAP, blocking, Events(waits, wait_list, event), |queue| {
        check_map_flags(mode)?;
        ensure!(size > 0, CL_INVALID_VALUE, "the size is 0");
        queue.context.require_shared(pointer.value(), size).map(|_| Work::Nothing)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMUnmap(
    queue: Handle<Queue>,
    pointer: HostPointer,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, CL_COMMAND_SVM_UNMAP, CL_FALSE, Events(waits, wait_list, event), |queue| {
        queue.context.require_shared(pointer.value(), 0).map(|_| Work::Nothing)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueSVMMigrateMem(
    queue: Handle<Queue>,
    count: cl_uint,
    pointers: In<usize>,
    sizes: In<usize>,
    mode: cl_mem_migration_flags,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, CL_COMMAND_SVM_MIGRATE_MEM, CL_FALSE, Events(waits, wait_list, event), |queue| {
        Work::check_migration_flags(mode)?;
        for (index, pointer) in pointers.nonempty(count, "svm_pointers")?.enumerate() {
            queue.context.require_shared(pointer, sizes.at(index).unwrap_or(0))?;
        }
        Ok(Work::Nothing)
    })
}
