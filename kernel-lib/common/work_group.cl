// Work-group functions: each warp works alone, and the warps meet in one slot of local memory each.
// Every function ends with a barrier, so that the next may write the slots at once.

#ifndef N
#include "common/collective.h"

VG_CONST local void *__vg_warp_slot(uint warp);
#define SLOT(warp) (*(local S *)__vg_warp_slot(warp))

BUILTIN int work_group_any(int predicate) { return work_group_reduce_max((uint)(predicate != 0)); }
BUILTIN int work_group_all(int predicate) { return !work_group_any(!predicate); }

#define ARITHMETIC(name) \
    BUILTIN S work_group_reduce_##name(S x) { return reduce(OP_##name, x); } \
    BUILTIN S work_group_scan_inclusive_##name(S x) { return scan(OP_##name, true, x); } \
    BUILTIN S work_group_scan_exclusive_##name(S x) { return scan(OP_##name, false, x); }

#include "template.h"
#elif N == 1 && (IS_FLOAT || BITS >= 32)

// Combines the slots of the first `count` warps. A short warp strides over them.
HELPER S combine_slots(Operation op, uint count, S like) {
    __vg_barrier();
    S sum = __vg_identity(op, like);
#pragma nounroll
    for (uint warp = __vg_lane(); warp < count; warp += get_sub_group_size())
        sum = __vg_combine(op, sum, SLOT(warp));
    __vg_barrier();
    return sum;
}

HELPER S reduce(Operation op, S x) {
    x = __vg_warp_reduce(op, WHOLE_WARP, x);
    if (__vg_lane() == 0) SLOT(get_sub_group_id()) = x;
    x = __vg_warp_reduce(op, WHOLE_WARP, combine_slots(op, get_num_sub_groups(), x));
    // A short warp adds in another order, and everyone must get the same rounding.
    return IS_FLOAT && op == OP_add && BLOCK_SIZE % WARP_SIZE != 0 ? work_group_broadcast(x, 0) : x;
}

HELPER S scan(Operation op, bool inclusive, S x) {
    S own = __vg_warp_scan(op, WHOLE_WARP, inclusive, x);
    if (__vg_lane() == WARP_SIZE - 1) SLOT(get_sub_group_id()) = inclusive ? own : __vg_combine(op, own, x);
    S before = __vg_warp_reduce(op, WHOLE_WARP, combine_slots(op, get_sub_group_id(), x));
    return __vg_combine(op, before, own);
}

ARITHMETIC(add) ARITHMETIC(min) ARITHMETIC(max)

BUILTIN S work_group_broadcast(S x, size_t id) {
    if (LINEAR_ID == id) SLOT(0) = x;
    __vg_barrier();
    x = SLOT(0);
    __vg_barrier();
    return x;
}

BUILTIN S work_group_broadcast(S x, size_t id_x, size_t id_y) {
    return work_group_broadcast(x, id_y * get_local_size(0) + id_x);
}

BUILTIN S work_group_broadcast(S x, size_t id_x, size_t id_y, size_t id_z) {
    return work_group_broadcast(x, id_x, id_z * get_local_size(1) + id_y);
}

#endif
