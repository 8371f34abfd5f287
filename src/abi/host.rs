//! What an object file for the CPU device exports, and what it asks of the back end.
//!
//! `kernel-lib/cpu/execution.cl` declares the `__vg_host_*` functions that kernels call, and mirrors
//! [`WorkItem`].

/// Returns the running [`WorkItem`].
pub const ITEM: &str = "__vg_host_item";
/// Takes the number of a place in the program, waits until the rest of the warp is waiting too, and
/// returns the lanes that are at this place. The lowest number goes first.
pub const CONVERGE: &str = "__vg_host_converge";
/// Lets other work-items run now and then, in case the caller is spinning on one of them.
pub const POLL: &str = "__vg_host_poll";
/// Fails the launch, and does not return.
pub const TRAP: &str = "__vg_host_trap";

/// The name under which a kernel's [`Entry`] is exported. No C library has such a name.
pub fn entry_symbol(kernel: &str) -> String {
    format!("kernel.{kernel}")
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Entry {
    /// Runs one work-item, given the parameter block.
    pub run: unsafe extern "C" fn(*const u8),
    /// A bound on the private variables of one work-item.
    pub private_bytes: usize,
    /// The room that `local` variables take just below [`WorkItem::dynamic_local`].
    pub local_bytes: usize,
    pub local_alignment: usize,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct WorkItem {
    /// The start of the dynamic shared region. Compiled code expects this field first.
    pub dynamic_local: usize,
    /// The start and the end of all local memory.
    pub local_memory: [usize; 2],
    /// The start and the end of the stack.
    pub private_memory: [usize; 2],
    pub local_id: [u32; 3],
    pub linear_id: u32,
    pub block_id: [u32; 3],
    pub block_size: [u32; 3],
}
