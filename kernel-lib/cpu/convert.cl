// Conversions that round in a given direction, from the processor's rounding to nearest.

#ifndef N

#define WHOLE_rte rint
#define WHOLE_rtz trunc
#define WHOLE_rtp ceil
#define WHOLE_rtn floor

#define TO_INTEGER(rounding, D) \
    BUILTIN D __vg_convert_##D##rounding(S x) { \
        double whole = WHOLE##rounding((double)x); \
        if (whole <= (double)PROPERTY(LOWEST, D)) return PROPERTY(LOWEST, D); \
        if (whole >= (double)PROPERTY(HIGHEST, D)) return PROPERTY(HIGHEST, D); \
        return x != x ? 0 : (D)whole; \
    }
#define TO_INTEGERS(D) EACH_ROUNDING(TO_INTEGER, D)

#define TO_FLOATS(D) \
    BUILTIN D __vg_convert_##D##_rtp(S x) { \
        return compare((double)(D)x, x) < 0 ? nextafter((D)x, (D)INFINITY) : (D)x; \
    } \
    BUILTIN D __vg_convert_##D##_rtn(S x) { \
        return compare((double)(D)x, x) > 0 ? nextafter((D)x, (D)-INFINITY) : (D)x; \
    } \
    BUILTIN D __vg_convert_##D##_rtz(S x) { \
        return x < 0 ? __vg_convert_##D##_rtp(x) : __vg_convert_##D##_rtn(x); \
    }

#include "template.h"
#elif N == 1

// The sign of `rounded - x`, exactly.
HELPER int compare(double rounded, S x) {
#if !IS_FLOAT && BITS == 64
    if (rounded >= (double)HIGHEST) return 1;
    if (rounded == (double)x) return ((S)rounded > x) - ((S)rounded < x);
#endif
    return (rounded > (double)x) - (rounded < (double)x);
}

#if IS_FLOAT
EACH_INTEGER(TO_INTEGERS)
#endif
EACH_FLOAT(TO_FLOATS)

#endif
