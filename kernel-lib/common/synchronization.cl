// Barriers, fences and address space functions.

#include "library.h"

// Barriers already order memory within the block.
HELPER void fence_beyond_block(memory_scope scope) {
    if (scope == memory_scope_all_devices) __vg_fence_system();
    else if (scope == memory_scope_device) __vg_fence_device();
}

BUILTIN void barrier(cl_mem_fence_flags flags) { __vg_barrier(); }
BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { __vg_barrier(); }
BUILTIN void sub_group_barrier(cl_mem_fence_flags flags) { __vg_warp_barrier(~0u); }

BUILTIN void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    fence_beyond_block(scope);
    __vg_barrier();
}

BUILTIN void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    if (scope == memory_scope_work_group) __vg_fence_block();
    fence_beyond_block(scope);
    __vg_warp_barrier(~0u);
}

BUILTIN void mem_fence(cl_mem_fence_flags flags) { __vg_fence_block(); }
BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }
BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }

void __vg_acquire_release_block(void);
void __vg_acquire_release_device(void);

BUILTIN void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    if (order == memory_order_relaxed) return;
    bool wide = scope == memory_scope_device || scope == memory_scope_all_devices;
    bool light = order != memory_order_seq_cst;
    if (!wide || flags == CLK_LOCAL_MEM_FENCE) light ? __vg_acquire_release_block() : __vg_fence_block();
    else if (light && scope == memory_scope_device) __vg_acquire_release_device();
    else fence_beyond_block(scope);
}

// Clang turns to_global, to_local and to_private into calls of these.
SHARED global void *__to_global(void *pointer) {
    return __vg_is_local(pointer) || __vg_is_private(pointer) ? NULL : (global void *)pointer;
}

SHARED local void *__to_local(void *pointer) {
    return __vg_is_local(pointer) ? (local void *)pointer : NULL;
}

SHARED private void *__to_private(void *pointer) {
    return __vg_is_private(pointer) ? (private void *)pointer : NULL;
}

BUILTIN cl_mem_fence_flags get_fence(const void *pointer) {
    return __vg_is_local(pointer) ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE;
}

BUILTIN cl_mem_fence_flags get_fence(void *pointer) { return get_fence((const void *)pointer); }

// Copies are made at once, so all that is left to wait for is the other work-items.
BUILTIN void wait_group_events(int count, event_t *events) { __vg_barrier(); }
