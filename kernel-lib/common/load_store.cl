// Vector loads and stores, with the half forms.

#ifndef N

// T where only its components are aligned. A 3-vector goes by parts, since its type has 4.
#define LOOSE CAT(Loose_, T)

#define LOAD(space) \
    BUILTIN T VECTOR(vload)(size_t offset, const space S *p) { \
        return *(const space LOOSE *)(p + offset * N); \
    }
#define STORE(space) \
    BUILTIN void VECTOR(vstore)(T data, size_t offset, space S *p) { \
        *(space LOOSE *)(p + offset * N) = data; \
    }
#define LOAD_3(space) \
    BUILTIN T vload3(size_t offset, const space S *p) { \
        return (T)(vload2(0, p + offset * 3), p[offset * 3 + 2]); \
    }
#define STORE_3(space) \
    BUILTIN void vstore3(T data, size_t offset, space S *p) { \
        vstore2(data.xy, 0, p + offset * 3); \
        p[offset * 3 + 2] = data.z; \
    }

#define HALF VECTOR(half)

#define LOAD_HALF(space, name, load) \
    BUILTIN T VECTOR(name)(size_t offset, const space half *p) { return CAST(float, load(space)); }
#define LOADS_HALF(name, load) EACH_SPACE(LOAD_HALF, name, load) LOAD_HALF(constant, name, load)

#define STORE_HALF(space, rounding, name, store) \
    BUILTIN void CAT(VECTOR(name), rounding)(T data, size_t offset, space half *p) { \
        store(space, CAT3(convert_, HALF, rounding)(data)); \
    }
#define STORE_HALF_ROUNDED(rounding, name, store) EACH_SPACE(STORE_HALF, rounding, name, store)
#define STORES_HALF(name, store) \
    STORE_HALF_ROUNDED(, name, store) EACH_ROUNDING(STORE_HALF_ROUNDED, name, store)

#define GET_ALIGNED(space) ((const space HALF *)p)[offset]
#define PUT_ALIGNED(space, value) ((space HALF *)p)[offset] = value
#define GET_LOOSE(space) VECTOR(vload)(offset, p)
#define PUT_LOOSE(space, value) VECTOR(vstore)(value, offset, p)
#define PUT_ALIGNED_3(space, value) vstore3(value, 0, p + offset * 4)
#define GET_ALIGNED_3(space) vload3(0, p + offset * 4)

#include "template.h"
#else

#if N == 3
EACH_SPACE(LOAD_3)
LOAD_3(constant)
EACH_SPACE(STORE_3)
#elif N > 1
typedef T LOOSE __attribute__((aligned(sizeof(S))));
EACH_SPACE(LOAD)
LOAD(constant)
EACH_SPACE(STORE)
#endif

#if IS_FLOAT && BITS == 32
#if N == 1
LOADS_HALF(vload_half, GET_ALIGNED)
#else
LOADS_HALF(vload_half, GET_LOOSE)
#endif
#if N == 3
LOADS_HALF(vloada_half, GET_ALIGNED_3)
#else
LOADS_HALF(vloada_half, GET_ALIGNED)
#endif
#endif

#if IS_FLOAT && BITS >= 32
#if N == 1
STORES_HALF(vstore_half, PUT_ALIGNED)
#else
STORES_HALF(vstore_half, PUT_LOOSE)
#endif
#if N == 3
STORES_HALF(vstorea_half, PUT_ALIGNED_3)
#else
STORES_HALF(vstorea_half, PUT_ALIGNED)
#endif
#endif

#endif
