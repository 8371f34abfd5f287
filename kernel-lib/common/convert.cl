// Explicit conversions from T. The scalar ones that round in a given direction, or saturate a
// floating-point number, are each device's: __vg_convert_TYPE_MODE.

#ifndef N

#define NAME(D, suffix) CAT3(convert_, VECTOR(D), suffix)
#define DEFINE(D, suffix, value) BUILTIN VECTOR(D) NAME(D, suffix)(T a) { return value; }

#define PLAIN(suffix, D) DEFINE(D, suffix, CAST(D, a))

// One that the device makes for scalars, and vectors make in parts.
#define ROUNDED_1(D, suffix, rounding) \
    BUILTIN D __vg_convert_##D##rounding(S a); \
    DEFINE(D, suffix, __vg_convert_##D##rounding(a))
#define ROUNDED_N(D, suffix, rounding) \
    DEFINE(D, suffix, (VECTOR(D))(PARTS(CALL_1, CAT3(convert_, PART(D), suffix))))

// Limits that lie outside S fall away.
#define SATURATED(D) \
    DEFINE(D, _sat, CAST(D, clamp(a, (T)(IS_SIGNED ? LARGER(LOWEST, PROPERTY(LOWEST, D)) : 0), \
                                  (T)SMALLER(HIGHEST, PROPERTY(HIGHEST, D)))))
#define LARGER(a, b) (S)((long)(a) > (long)(b) ? (long)(a) : (long)(b))
#define SMALLER(a, b) (S)((ulong)(a) < (ulong)(b) ? (ulong)(a) : (ulong)(b))

#define SATURATED_EXACT(rounding, D) DEFINE(D, _sat##rounding, NAME(D, _sat)(a))
#define INTEGER_TO_INTEGER(D) \
    PLAIN(, D) EACH_ROUNDING(PLAIN, D) SATURATED(D) EACH_ROUNDING(SATURATED_EXACT, D)

#define TO_INTEGER_ROUNDED(rounding, D) ROUNDED(D, rounding, rounding) ROUNDED(D, _sat##rounding, rounding)
#define FLOAT_TO_INTEGER(D) PLAIN(, D) ROUNDED(D, _sat, _rtz) EACH_ROUNDING(TO_INTEGER_ROUNDED, D)

#define TO_FLOAT_EXACT(D) PLAIN(, D) EACH_ROUNDING(PLAIN, D)
#define TO_FLOAT(D) \
    PLAIN(, D) PLAIN(_rte, D) ROUNDED(D, _rtz, _rtz) ROUNDED(D, _rtp, _rtp) ROUNDED(D, _rtn, _rtn)

#include "template.h"
#else

#if N == 1
#define ROUNDED ROUNDED_1
#else
#define ROUNDED ROUNDED_N
#endif

#if IS_FLOAT
EACH_INTEGER(FLOAT_TO_INTEGER)
#else
EACH_INTEGER(INTEGER_TO_INTEGER)
#endif

#if HOLDS(half)
TO_FLOAT_EXACT(half)
#else
TO_FLOAT(half)
#endif

#if HOLDS(float)
TO_FLOAT_EXACT(float)
#else
TO_FLOAT(float)
#endif

#if HOLDS(double)
TO_FLOAT_EXACT(double)
#else
TO_FLOAT(double)
#endif

#undef ROUNDED
#endif
