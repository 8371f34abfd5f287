// What the sub-group and work-group functions are built from. Inlining folds the Operation away.

#pragma once

#include "library.h"

typedef enum { OP_add, OP_mul, OP_min, OP_max, OP_and, OP_or, OP_xor } Operation;

// A mask of the lowest `count` lanes, from 1 to WARP_SIZE.
#define FIRST_LANES(count) (~0u >> (WARP_SIZE - (count)))
// The lanes that this work-item's warp has.
#define WHOLE_WARP FIRST_LANES(get_sub_group_size())

#define DECLARE_COLLECTIVES(S) \
    BUILTIN S __vg_combine(Operation op, S a, S b); \
    /* The value that changes nothing under `op`. Only the type of `like` matters. */ \
    BUILTIN S __vg_identity(Operation op, S like); \
    /* Combines the values of the lanes of `mask`, for all of them. */ \
    BUILTIN S __vg_warp_reduce(Operation op, uint mask, S x); \
    /* The same, by shuffles alone, within each aligned run of `cluster` lanes. */ \
    BUILTIN S __vg_cluster_reduce(Operation op, uint mask, uint cluster, S x); \
    /* Combines the values of the lanes of `mask` up to this one. */ \
    BUILTIN S __vg_warp_scan(Operation op, uint mask, bool inclusive, S x);
EACH_INTEGER(DECLARE_COLLECTIVES)
EACH_FLOAT(DECLARE_COLLECTIVES)
