// From sm_80 on, one instruction reduces 32-bit integers over any set of lanes.

#include "common/collective.h"

#define REDUX(name) uint redux_##name(uint x, uint mask) NAMED("llvm.nvvm.redux.sync." #name);
REDUX(add) REDUX(min) REDUX(max) REDUX(umin) REDUX(umax) REDUX(and) REDUX(or) REDUX(xor)

#define REDUCE(S, least, greatest) \
    BUILTIN S __vg_warp_reduce(Operation op, uint mask, S x) { \
        if (__vg_sm() < 80 || op == OP_mul) return __vg_cluster_reduce(op, mask, WARP_SIZE, x); \
        if (op == OP_add) return redux_add(x, mask); \
        if (op == OP_min) return redux_##least(x, mask); \
        if (op == OP_max) return redux_##greatest(x, mask); \
        if (op == OP_and) return redux_and(x, mask); \
        return op == OP_or ? redux_or(x, mask) : redux_xor(x, mask); \
    }
REDUCE(char, min, max)
REDUCE(short, min, max)
REDUCE(int, min, max)
REDUCE(uchar, umin, umax)
REDUCE(ushort, umin, umax)
REDUCE(uint, umin, umax)
