// Scalar math functions of the half type, through float.

#include "library.h"
#include "common/math_names.h"

#define UNARY(name) BUILTIN half name(half x) { return name((float)x); }
#define BINARY(name) BUILTIN half name(half x, half y) { return name((float)x, (float)y); }
#define WITH_INT(name) BUILTIN half name(half x, int n) { return name((float)x, n); }

EACH_UNARY(UNARY)
EACH_BINARY(BINARY)
EACH_WITH_INT(WITH_INT)

BUILTIN int ilogb(half x) { return ilogb((float)x); }
BUILTIN half frexp(half x, int *exponent) { return frexp((float)x, exponent); }
BUILTIN half lgamma_r(half x, int *sign) { return lgamma_r((float)x, sign); }
BUILTIN half remquo(half x, half y, int *quotient) { return remquo((float)x, (float)y, quotient); }

BUILTIN half sincos(half x, half *cosine) {
    float wide, sine = sincos((float)x, &wide);
    *cosine = wide;
    return sine;
}
