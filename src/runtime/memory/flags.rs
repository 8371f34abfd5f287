//! The rules for `cl_mem_flags`.

use opencl_sys::*;

use crate::runtime::Result;

pub const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
pub const HOST_ACCESS: cl_mem_flags =
    CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
pub const PLACEMENT: cl_mem_flags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub fn check(flags: cl_mem_flags) -> Result<()> {
    let unknown = flags & !(KERNEL_ACCESS | HOST_ACCESS | PLACEMENT);
    ensure!(unknown == 0, CL_INVALID_VALUE, "the flags {unknown:#x} are unknown");
    ensure!(
        (flags & KERNEL_ACCESS).count_ones() <= 1
            && (flags & HOST_ACCESS).count_ones() <= 1
            && (flags & CL_MEM_USE_HOST_PTR == 0 || flags & PLACEMENT == CL_MEM_USE_HOST_PTR),
        CL_INVALID_VALUE,
        "the flags {flags:#x} exclude each other"
    );
    Ok(())
}

/// The flags of an object with storage of its own.
pub(super) fn for_new_object(flags: cl_mem_flags, has_host_pointer: bool) -> Result<cl_mem_flags> {
    check(flags)?;
    let needs_pointer = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
    ensure!(
        needs_pointer == has_host_pointer,
        CL_INVALID_HOST_PTR,
        "a host pointer goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and only with those"
    );
    Ok(if flags == 0 { CL_MEM_READ_WRITE } else { flags })
}

/// The flags of a sub-buffer or image over a buffer. It may narrow access and inherits the rest.
pub(super) fn for_view(flags: cl_mem_flags, parent: cl_mem_flags) -> Result<cl_mem_flags> {
    check(flags)?;
    ensure!(flags & PLACEMENT == 0, CL_INVALID_VALUE, "host pointer flags come from the buffer");
    let narrow = |group: cl_mem_flags, widest: cl_mem_flags, narrowest: cl_mem_flags| {
        let (own, inherited) = (flags & group, parent & group);
        ensure!(
            [0, widest].contains(&inherited) || [0, inherited, narrowest].contains(&own),
            CL_INVALID_VALUE,
            "the flags {flags:#x} allow more than the buffer's, {parent:#x}"
        );
        Ok(if own == 0 { inherited } else { own })
    };
    let kernel = narrow(KERNEL_ACCESS, CL_MEM_READ_WRITE, 0)?;
    Ok(kernel | narrow(HOST_ACCESS, 0, CL_MEM_HOST_NO_ACCESS)? | parent & PLACEMENT)
}

pub(in crate::runtime) fn check_host_access(
    flags: cl_mem_flags,
    reads: bool,
    writes: bool,
) -> Result<()> {
    ensure!(
        !reads || flags & (CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS) == 0,
        CL_INVALID_OPERATION,
        "the object's flags forbid the host to read it"
    );
    ensure!(
        !writes || flags & (CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS) == 0,
        CL_INVALID_OPERATION,
        "the object's flags forbid the host to write it"
    );
    Ok(())
}
