//! Running kernels.

use super::prelude::*;
use crate::backend::Address;
use crate::runtime::command::Launch;

/// A size or an offset along up to three axes. The other axes get `rest`.
pub fn axes(values: In<usize>, dimensions: usize, rest: usize) -> Option<[usize; 3]> {
    let along = |axis| (axis < dimensions).then(|| values.at(axis)).flatten().unwrap_or(rest);
    (!values.is_null()).then(|| std::array::from_fn(along))
}

/// A range with no global size is empty.
pub fn range(
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
) -> Result<RangeRequest> {
    ensure!(
        (1..=3).contains(&dimensions),
        CL_INVALID_WORK_DIMENSION,
        "a range has 1 to 3 dimensions, not {dimensions}"
    );
    let dimensions = dimensions as usize;
    Ok(RangeRequest {
        dimensions,
        offset: axes(offset, dimensions, 0).unwrap_or_default(),
        global: axes(global, dimensions, 1).unwrap_or_default(),
        local: axes(local, dimensions, 1),
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueNDRangeKernel(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, CL_COMMAND_NDRANGE_KERNEL, CL_FALSE, Events(waits, wait_list, event), |queue| {
        Launch::new(queue, &*kernel.borrow()?, &range(dimensions, offset, global, local)?)
            .map(Work::Launch)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueTask(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    let range = RangeRequest { dimensions: 1, offset: [0; 3], global: [1; 3], local: Some([1; 3]) };
    enqueue(queue, CL_COMMAND_TASK, CL_FALSE, Events(waits, wait_list, event), |queue| {
        Launch::new(queue, &*kernel.borrow()?, &range).map(Work::Launch)
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clGetKernelSuggestedLocalWorkSize(
    queue: Handle<Queue>,
    kernel: Handle<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    suggested: Out<usize>,
) -> cl_int {
    call(queue, |queue| {
        let (kernel, range) = (kernel.borrow()?, range(dimensions, offset, global, In::NULL)?);
        ensure!(!range.global.contains(&0), CL_INVALID_GLOBAL_WORK_SIZE, "the range is empty");
        ensure!(!suggested.is_null(), CL_INVALID_VALUE, "`suggested_local_work_size` is null");
        let local = Launch::new(queue, &kernel, &range)?.range().local;
        (0..range.dimensions).for_each(|axis| suggested.set_at(axis, local[axis]));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn clEnqueueNativeKernel(
    queue: Handle<Queue>,
    function: Option<extern "C" fn(*mut u8)>,
    block: In<u8>,
    size: usize,
    count: cl_uint,
    buffers: In<Handle<Memory>>,
    places: In<usize>,
    waits: cl_uint,
    wait_list: In<Handle<Event>>,
    event: Out<Handle<Event>>,
) -> cl_int {
    enqueue(queue, CL_COMMAND_NATIVE_KERNEL, CL_FALSE, Events(waits, wait_list, event), |queue| {
        let function = super::context::required_callback(function)?;
        ensure!(
            block.is_null() == (size == 0),
            CL_INVALID_VALUE,
            "`args` and its size, {size}, disagree"
        );
        let offset_of = |place: usize| {
            let offset = place.wrapping_sub(block.value());
            ensure!(
                offset.saturating_add(size_of::<usize>()) <= size,
                CL_INVALID_VALUE,
                "a buffer's place is outside `args`"
            );
            Ok(offset)
        };
        let offsets = places
            .list(count, CL_INVALID_VALUE, "args_mem_loc")?
            .map(offset_of)
            .collect::<Result<Vec<_>>>()?;
        let buffers = buffers
            .list(count, CL_INVALID_VALUE, "mem_list")?
            .map(Handle::get)
            .collect::<Result<_>>()?;
        let block = block.bytes(size).unwrap_or_default().to_vec();
        Work::native_kernel(&queue.context, buffers, move |addresses: &[Address]| {
            // The allocator aligns it as `malloc` does, which suits any struct.
            let mut block = block.clone();
            for (&offset, address) in offsets.iter().zip(addresses) {
                block[offset..][..size_of::<usize>()]
                    .copy_from_slice(&address.value().to_ne_bytes());
            }
            function(if block.is_empty() { std::ptr::null_mut() } else { block.as_mut_ptr() });
        })
    })
}
