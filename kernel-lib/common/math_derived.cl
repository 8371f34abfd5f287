// Scalar float and double functions that both devices make from their other ones.

#ifndef N
#include "template.h"
#elif IS_FLOAT && BITS > 16 && N == 1

BUILTIN T acospi(T x) { return acos(x) * (T)M_1_PI; }
BUILTIN T asinpi(T x) { return asin(x) * (T)M_1_PI; }
BUILTIN T atanpi(T x) { return atan(x) * (T)M_1_PI; }
BUILTIN T atan2pi(T y, T x) { return atan2(y, x) * (T)M_1_PI; }
BUILTIN T tanpi(T x) { return sinpi(x) / cospi(x); }

BUILTIN T hypot(T x, T y) {
    T first = x * x, second = y * y, least = SMALLEST_NORMAL * (T)0x1p24;
    if (UNLIKELY(!(fmin(first, second) >= least && first + second < INFINITY))) {
        if (isinf(x) || isinf(y)) return INFINITY;
        T up = BITS == 32 ? 0x1p100 : 0x1p600, larger = fmax(fabs(x), fabs(y));
        T far = BITS == 32 ? 0x1p40 : 0x1p400, scale = larger < 1 / far ? up : larger > far ? 1 / up : 1;
        T undo = scale > 1 ? 1 / up : scale < 1 ? up : 1;
        // A correctly rounded root gives hypot(x, 0) exactly.
        return __builtin_elementwise_sqrt(fma(x * scale, x * scale, y * scale * (y * scale))) * undo;
    }
#if BITS == 32
    return native_sqrt(first + second);
#else
    return sqrt(first + second);
#endif
}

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
    T significand = fabs(frexp(x, &exponent));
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
