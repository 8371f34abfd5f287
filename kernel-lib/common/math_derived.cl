// Scalar float and double functions that C's math library lacks, made from the ones that it has.

#ifndef N
#include "template.h"
#elif IS_FLOAT && BITS > 16 && N == 1

BUILTIN T acospi(T x) { return acos(x) * (T)M_1_PI; }
BUILTIN T asinpi(T x) { return asin(x) * (T)M_1_PI; }
BUILTIN T atanpi(T x) { return atan(x) * (T)M_1_PI; }
BUILTIN T atan2pi(T y, T x) { return atan2(y, x) * (T)M_1_PI; }
BUILTIN T tanpi(T x) { return sinpi(x) / cospi(x); }

BUILTIN T lgamma_r(T x, int *sign) {
    T whole = floor(x);
    *sign = x > 0 ? 1 : x == whole ? 0 : whole == 2 * floor(whole / 2) ? 1 : -1;
    return lgamma(x);
}

BUILTIN T powr(T x, T y) {
    bool undefined = x < 0 || isunordered(x, y) || (y == 0 && (x == 0 || isinf(x))) || (x == 1 && isinf(y));
    return undefined ? (T)NAN : pow(fabs(x), y);
}

BUILTIN T pown(T x, int n) {
#if BITS == 32
    // A float cannot hold such an exponent.
    if (UNLIKELY(abs(n) > 1 << 24)) return pow(x, (T)(n - n % 256)) * pow(x, (T)(n % 256));
#endif
    return pow(x, (T)n);
}

BUILTIN T rootn(T x, int n) {
    T y = 1 / (T)n, root = pow(fabs(x), y);
    // The logarithm magnifies what rounding `y` lost. Its whole part is close enough to mend that.
    T lost = fma(-y, (T)n, (T)1) * y;
    if (isnormal(root)) root = fma(root, lost * ((T)ilogb(x) * (T)M_LN2), root);
    return n % 2 != 0 ? copysign(root, x) : n == 0 || x < 0 ? (T)NAN : root;
}

#endif
