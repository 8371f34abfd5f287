// Work-item functions. One range may run as several grids: the hidden values place this grid in it.

#include "library.h"

#define HIDDEN(name) \
    VG_CONST ulong __vg_hidden_##name##_x(void); \
    VG_CONST ulong __vg_hidden_##name##_y(void); \
    VG_CONST ulong __vg_hidden_##name##_z(void);
HIDDEN(global_base)
HIDDEN(group_base)
HIDDEN(global_offset)
HIDDEN(global_size)
HIDDEN(num_groups)
HIDDEN(enqueued_local_size)
VG_CONST ulong __vg_hidden_work_dim(void);

// The work-item's place in this grid. The compiler decides which thread has which place.
#define PLACE(T, name) \
    VG_CONST T __vg_place_##name##_x(void); \
    VG_CONST T __vg_place_##name##_y(void); \
    VG_CONST T __vg_place_##name##_z(void);
PLACE(ulong, item)
PLACE(uint, group)
PLACE(uint, local_id)
PLACE(uint, local_size)

#define ALONG(name, beyond) \
    (dim == 0 ? name##_x() : dim == 1 ? name##_y() : dim == 2 ? name##_z() : beyond)

BUILTIN uint get_work_dim(void) { return __vg_hidden_work_dim(); }
BUILTIN size_t get_global_size(uint dim) { return ALONG(__vg_hidden_global_size, 1); }
BUILTIN size_t get_global_offset(uint dim) { return ALONG(__vg_hidden_global_offset, 0); }
BUILTIN size_t get_num_groups(uint dim) { return ALONG(__vg_hidden_num_groups, 1); }
BUILTIN size_t get_local_size(uint dim) { return ALONG(__vg_place_local_size, 1); }
BUILTIN size_t get_local_id(uint dim) { return ALONG(__vg_place_local_id, 0); }

BUILTIN size_t get_local_linear_id(void) {
    uint row = __vg_place_local_id_z() * __vg_place_local_size_y() + __vg_place_local_id_y();
    return row * __vg_place_local_size_x() + __vg_place_local_id_x();
}

BUILTIN size_t get_enqueued_local_size(uint dim) {
    return ALONG(__vg_hidden_enqueued_local_size, 1);
}

BUILTIN size_t get_group_id(uint dim) {
    return ALONG(__vg_hidden_group_base, 0) + ALONG(__vg_place_group, 0);
}

BUILTIN size_t get_global_id(uint dim) {
    return ALONG(__vg_hidden_global_base, 0) + ALONG(__vg_place_item, 0);
}

HELPER size_t from_offset(uint dim) { return get_global_id(dim) - get_global_offset(dim); }

BUILTIN size_t get_global_linear_id(void) {
    size_t row = from_offset(2) * get_global_size(1) + from_offset(1);
    return row * get_global_size(0) + from_offset(0);
}

HELPER uint warps(uint items) { return (items + WARP_SIZE - 1) / WARP_SIZE; }

BUILTIN uint get_max_sub_group_size(void) { return WARP_SIZE; }
BUILTIN uint get_num_sub_groups(void) { return warps(BLOCK_SIZE); }
BUILTIN uint get_sub_group_id(void) { return LINEAR_ID / WARP_SIZE; }
BUILTIN uint get_sub_group_local_id(void) { return __vg_lane(); }

BUILTIN uint get_sub_group_size(void) {
    return min(WARP_SIZE, BLOCK_SIZE - get_sub_group_id() * WARP_SIZE);
}

BUILTIN uint get_enqueued_num_sub_groups(void) {
    return warps(get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2));
}

// cl_khr_kernel_clock

BUILTIN ulong clock_read_device(void) { return __vg_device_clock(); }
BUILTIN ulong clock_read_work_group(void) { return __vg_block_clock(); }
BUILTIN ulong clock_read_sub_group(void) { return __vg_block_clock(); }
BUILTIN uint2 clock_read_hilo_device(void) { return as_uint2(clock_read_device()); }
BUILTIN uint2 clock_read_hilo_work_group(void) { return as_uint2(clock_read_work_group()); }
BUILTIN uint2 clock_read_hilo_sub_group(void) { return as_uint2(clock_read_sub_group()); }
