// Sub-group functions that carry values, with those of the cl_khr_subgroup_* extensions. A sub-group
// is a warp.

#ifndef N
#include "common/collective.h"

// Applies a 32-bit shuffle to each word of `x`.
#define MOVE(shuffle, mask, x, which) \
    AS(S, (U)(shuffle(mask, AS(U, x), which) | \
              (BITS > 32 ? (ulong)shuffle(mask, (ulong)AS(U, x) >> 32, which) << 32 : 0)))

#define ARITHMETIC(prefix, name, op, mask, x) \
    BUILTIN S prefix##reduce_##name(S value) { return __vg_warp_reduce(op, mask, x); } \
    BUILTIN S prefix##scan_inclusive_##name(S value) { return __vg_warp_scan(op, mask, true, x); } \
    BUILTIN S prefix##scan_exclusive_##name(S value) { return __vg_warp_scan(op, mask, false, x); }

#define UNIFORM(name) ARITHMETIC(sub_group_, name, OP_##name, WHOLE_WARP, value)

#define NON_UNIFORM(name) \
    ARITHMETIC(sub_group_non_uniform_, name, OP_##name, __vg_active_mask(), value) \
    BUILTIN S sub_group_clustered_reduce_##name(S value, uint cluster) { \
        return __vg_cluster_reduce(OP_##name, __vg_active_mask(), cluster, value); \
    }

#define BROADCAST_PART(part, name) name(x.part, lane)

#include "template.h"
#elif N == 1

BUILTIN S __vg_combine(Operation op, S a, S b) {
#if !IS_FLOAT
    if (op == OP_and) return a & b;
    if (op == OP_or) return a | b;
    if (op == OP_xor) return a ^ b;
#endif
    return op == OP_add ? (S)(a + b) : op == OP_mul ? (S)(a * b) : op == OP_min ? min(a, b) : max(a, b);
}

BUILTIN S __vg_identity(Operation op, S like) {
    return op == OP_mul ? (S)1 : op == OP_min ? HIGHEST : op == OP_max ? LOWEST : op == OP_and ? (S)-1 : (S)0;
}

// Combines the lanes of `wanted`, one step for each lane of `mask`. It serves masks with holes.
HELPER S gather(Operation op, uint mask, uint wanted, S x) {
    S sum = __vg_identity(op, x);
    for (uint rest = mask; rest != 0; rest &= rest - 1) {
        S other = MOVE(__vg_shuffle, mask, x, ctz(rest));
        if (wanted >> ctz(rest) & 1) sum = __vg_combine(op, sum, other);
    }
    return sum;
}

BUILTIN S __vg_cluster_reduce(Operation op, uint mask, uint cluster, S x) {
    if (UNLIKELY(mask != ~0u)) return gather(op, mask, FIRST_LANES(cluster) << (__vg_lane() & -cluster), x);
#pragma unroll
    for (uint flip = 1; flip < WARP_SIZE; flip *= 2)
        if (flip < cluster) x = __vg_combine(op, x, MOVE(__vg_shuffle_xor, ~0u, x, flip));
    return x;
}

BUILTIN S __vg_warp_reduce(Operation op, uint mask, S x) {
    return __vg_cluster_reduce(op, mask, WARP_SIZE, x);
}

BUILTIN S __vg_warp_scan(Operation op, uint mask, bool inclusive, S x) {
    uint lane = __vg_lane();
    if (UNLIKELY(mask != ~0u)) return gather(op, mask, FIRST_LANES(lane + 1) >> !inclusive, x);
#pragma unroll
    for (uint delta = 1; delta < WARP_SIZE; delta *= 2) {
        S below = MOVE(__vg_shuffle_up, ~0u, x, delta);
        if (lane >= delta) x = __vg_combine(op, below, x);
    }
    if (inclusive) return x;
    S below = MOVE(__vg_shuffle_up, ~0u, x, 1);
    return lane == 0 ? __vg_identity(op, x) : below;
}

UNIFORM(add) UNIFORM(min) UNIFORM(max)
NON_UNIFORM(add) NON_UNIFORM(mul) NON_UNIFORM(min) NON_UNIFORM(max)
#if !IS_FLOAT
NON_UNIFORM(and) NON_UNIFORM(or) NON_UNIFORM(xor)
#endif

BUILTIN S sub_group_broadcast(S x, uint lane) { return MOVE(__vg_shuffle, ~0u, x, lane); }

BUILTIN S sub_group_shuffle(S x, uint lane) {
    uint mask = __vg_active_mask();
    return MOVE(__vg_shuffle, mask, x, lane);
}

BUILTIN S sub_group_non_uniform_broadcast(S x, uint lane) { return sub_group_shuffle(x, lane); }
BUILTIN S sub_group_broadcast_first(S x) { return sub_group_shuffle(x, ctz(__vg_active_mask())); }
BUILTIN S sub_group_shuffle_xor(S x, uint flip) { return sub_group_shuffle(x, __vg_lane() ^ flip); }
BUILTIN S sub_group_shuffle_up(S x, uint delta) { return sub_group_shuffle(x, __vg_lane() - delta); }
BUILTIN S sub_group_shuffle_down(S x, uint delta) { return sub_group_shuffle(x, __vg_lane() + delta); }

BUILTIN S sub_group_rotate(S x, int delta) {
    return sub_group_clustered_rotate(x, delta, get_max_sub_group_size());
}

BUILTIN S sub_group_clustered_rotate(S x, int delta, uint cluster) {
    return sub_group_shuffle(x, bitselect(__vg_lane(), __vg_lane() + delta, cluster - 1));
}

BUILTIN int sub_group_non_uniform_all_equal(S x) {
    return sub_group_non_uniform_all(x == sub_group_broadcast_first(x));
}

#else

BUILTIN T sub_group_broadcast(T x, uint lane) { return (T)(PARTS(BROADCAST_PART, sub_group_broadcast)); }

BUILTIN T sub_group_non_uniform_broadcast(T x, uint lane) {
    return (T)(PARTS(BROADCAST_PART, sub_group_non_uniform_broadcast));
}

#endif
