// Conversions that round in a given direction: one `cvt` each, which also saturates.

#ifndef N

#define MODE_rte "rn"
#define MODE_rtz "rz"
#define MODE_rtp "rp"
#define MODE_rtn "rm"

// The constraint of a type's register. `cvt` takes and leaves 8-bit integers in wider ones.
#define REGISTER(type) CAT(REGISTER_, PROPERTY(BITS, type))
#define REGISTER_8 "h"
#define REGISTER_16 "h"
#define REGISTER_32 "r"
#define REGISTER_64 "l"
#define CARRIER(type) CAT(CARRIER_, PROPERTY(BITS, type))
#define CARRIER_8 ushort
#define CARRIER_16 ushort
#define CARRIER_32 uint
#define CARRIER_64 ulong

#define CVT(D, mode) \
    CARRIER(D) result; \
    __asm__("cvt." mode "." PROPERTY(PTX, D) "." PROPERTY(PTX, S) " %0, %1;" \
            : "=" REGISTER(D)(result) \
            : REGISTER(S)((CARRIER(S))AS(U, x)))

// Where either side has 64 bits, `cvt` turns a NaN into the top bit instead of zero.
#define TO_INTEGER(rounding, D) \
    BUILTIN D __vg_convert_##D##rounding(S x) { \
        CVT(D, MODE##rounding "i"); \
        return (BITS == 64 || sizeof(D) == 8) && x != x ? 0 : result; \
    }
#define TO_INTEGERS(D) EACH_ROUNDING(TO_INTEGER, D)

#define TO_FLOAT(rounding, D) \
    BUILTIN D __vg_convert_##D##rounding(S x) { \
        CVT(D, MODE##rounding); \
        return AS(D, result); \
    }
#define TO_FLOATS(D) EACH_ROUNDING(TO_FLOAT, D)

#include "template.h"
#elif N == 1

#if IS_FLOAT
EACH_INTEGER(TO_INTEGERS)
#endif
EACH_FLOAT(TO_FLOATS)

#endif
