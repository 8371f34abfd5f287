// Math functions whose results are exact or correctly rounded.

#ifndef N
#include "template.h"
#elif IS_FLOAT

// Written for whole vectors, so that pairs of halves stay packed.
BUILTIN T fabs(T x) { return __builtin_elementwise_abs(x); }
BUILTIN T copysign(T x, T y) { return __builtin_elementwise_copysign(x, y); }
BUILTIN T floor(T x) { return __builtin_elementwise_floor(x); }
BUILTIN T ceil(T x) { return __builtin_elementwise_ceil(x); }
BUILTIN T trunc(T x) { return __builtin_elementwise_trunc(x); }
BUILTIN T rint(T x) { return __builtin_elementwise_rint(x); }
BUILTIN T fmin(T x, T y) { return __builtin_elementwise_minimumnum(x, y); }
BUILTIN T fmax(T x, T y) { return __builtin_elementwise_maximumnum(x, y); }
BUILTIN T fma(T a, T b, T c) { return __builtin_elementwise_fma(a, b, c); }
BUILTIN T mad(T a, T b, T c) { return fma(a, b, c); }
BUILTIN T fdim(T x, T y) { return x <= y ? (T)0 : x - y; }
BUILTIN T maxmag(T x, T y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }
BUILTIN T minmag(T x, T y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }
BUILTIN T nan(U code) { return AS(T, (U)(code | AS(U, (T)NAN))); }

// Adding exactly one half would carry the number just below it up to one.
BUILTIN T round(T x) { return trunc(x + copysign(AS(T, (U)(AS(U, (T)0.5f) - (U)1)), x)); }

#if N == 1

BUILTIN T fract(T x, T *whole) {
    *whole = floor(x);
    T fraction = x - floor(x), below_one = AS(T, (U)(AS(U, (T)1) - 1));
    // Only zeros and infinities equal their doubles.
    if (x + x == x) return AS(T, (U)(AS(U, x) & AS(U, (T)-0.0f)));
    return fraction > below_one ? below_one : fraction;
}

BUILTIN T modf(T x, T *whole) {
    *whole = trunc(x);
    return copysign(isinf(x) ? (T)0 : x - trunc(x), x);
}

BUILTIN T nextafter(T x, T toward) {
    U bits = x == 0 ? AS(U, copysign(AS(T, (U)1), toward)) : AS(U, x) + ((x < toward) == (x > 0) ? 1 : -1);
    return isunordered(x, toward) ? x + toward : x == toward ? toward : AS(T, bits);
}

#if BITS > 16

// 2^n, for the exponent of a normal number.
#define POWER_OF_TWO(n) AS(T, (U)((n) + BIAS) << FRACTION_BITS)

HELPER int biased_exponent(T x) { return (AS(U, x) & AS(U, HIGHEST)) >> FRACTION_BITS; }
// As !isnormal, but it shares its work with what follows.
#define UNUSUAL(x) UNLIKELY(biased_exponent(x) == 0 || biased_exponent(x) == 2 * BIAS + 1)

BUILTIN T frexp(T x, int *exponent) {
    *exponent = biased_exponent(x) - (BIAS - 1);
    if (UNUSUAL(x)) {
        *exponent = 0;
        if (x == 0 || !isfinite(x)) return x;
        x *= POWER_OF_TWO(FRACTION_BITS);
        *exponent = biased_exponent(x) - (BIAS - 1) - FRACTION_BITS;
    }
    return bitselect(x, (T)0.5f, HIGHEST);
}

BUILTIN int ilogb(T x) {
    if (UNUSUAL(x)) {
        int subnormal = BITS - BIAS - FRACTION_BITS - (int)clz(AS(U, fabs(x)));
        return x == 0 ? FP_ILOGB0 : isfinite(x) ? subnormal : INT_MAX;
    }
    return biased_exponent(x) - BIAS;
}

BUILTIN T logb(T x) {
    if (UNUSUAL(x)) return x == 0 ? LOWEST : isfinite(x) ? (T)ilogb(x) : fabs(x);
    return biased_exponent(x) - BIAS;
}

BUILTIN T ldexp(T x, int n) {
    // The largest step comes last, so an earlier one rounds only where the result is zero anyway.
    int last = clamp(n, 1 - BIAS, BIAS);
    if (UNLIKELY(n != last)) {
        int middle = clamp(n - last, 1 - BIAS, BIAS), first = clamp(n - last - middle, 1 - BIAS, BIAS);
        x = x * POWER_OF_TWO(first) * POWER_OF_TWO(middle);
    }
    return x * POWER_OF_TWO(last);
}

// C's remquo gives 3 bits of the quotient, and OpenCL's 7.
BUILTIN T remquo(T x, T y, int *quotient) {
    T divisor = fabs(y), rest = fabs(x);
    if (!(rest < 128 * divisor)) rest = fmod(rest, 128 * divisor);
    // Where the division rounds up to a whole number, `rest` ends just below zero, as it should.
    T steps = trunc(rest / divisor);
    if (steps > 0) rest = fma(-steps, divisor, rest);
    int count = steps > 0 ? (int)steps : 0;
    if (rest > divisor - rest || (rest == divisor - rest && count % 2 != 0)) {
        rest -= divisor;
        count++;
    }
    *quotient = signbit(x) == signbit(y) ? count & 127 : -(count & 127);
    return signbit(x) ? -rest : rest;
}

#endif
#endif
#endif
