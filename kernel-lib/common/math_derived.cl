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
    // Products err by at most n - 1 ulp.
    if (n >= 0 && n < 16) {
        T second = x * x, fourth = second * second, power = n & 1 ? x : 1;
        if (n & 2) power *= second;
        if (n & 4) power *= fourth;
        return n & 8 ? power * (fourth * fourth) : power;
    }
#if BITS == 32
    // A float cannot hold such an exponent.
    if (UNLIKELY(abs(n) > 1 << 24)) return pow(x, (T)(n - n % 256)) * pow(x, (T)(n % 256));
#endif
    return pow(x, (T)n);
}

// The exponent's share of the root is split off exactly, which leaves a logarithm too small to
// magnify any error.
BUILTIN T rootn(T x, int n) {
    int exponent;
    T significand = frexp(fabs(x), &exponent);
    int whole = convert_int_sat_rte(exponent * native_recip((float)n));
    T rest = exponent - whole * n;
#if BITS == 32
    T root = native_exp2(native_divide(rest + native_log2(significand), (T)n));
#else
    T root = exp2((rest + log2(significand)) / n);
#endif
    root = ldexp(root, whole);
    return n % 2 != 0 ? copysign(root, x) : n == 0 || x < 0 ? (T)NAN : root;
}

#endif
