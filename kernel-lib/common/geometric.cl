// Geometric functions.

#ifndef N

// A sum of squares in this range has neither overflowed nor lost bits to underflow.
#define IN_RANGE(squares) ((squares) >= SMALLEST_NORMAL * (S)0x1p24 && (squares) < (S)INFINITY)
// Brings the components of a sum that is outside that range into it.
#define RESCALE (S)(BITS == 32 ? 0x1p100 : 0x1p600)

#include "template.h"
#elif IS_FLOAT && N <= 4

#if BITS == 16

BUILTIN S dot(T a, T b) { return dot(CAST(float, a), CAST(float, b)); }
BUILTIN S length(T p) { return fast_length(CAST(float, p)); }
BUILTIN S distance(T a, T b) { return fast_distance(CAST(float, a), CAST(float, b)); }
BUILTIN T normalize(T p) { return CAST(half, normalize(CAST(float, p))); }

#elif N == 1

BUILTIN S dot(T a, T b) { return a * b; }
BUILTIN S length(T p) { return fabs(p); }
BUILTIN T normalize(T p) { return p != p ? p : sign(p); }

#else

BUILTIN S dot(T a, T b) {
    S sum = fma(a.y, b.y, a.x * b.x);
#if N > 2
    sum = fma(a.z, b.z, sum);
#endif
#if N > 3
    sum = fma(a.w, b.w, sum);
#endif
    return sum;
}

BUILTIN S length(T p) {
    S squares = dot(p, p), undo = 1;
    if (!RELAXED && UNLIKELY(!IN_RANGE(squares))) {
        p *= squares < 1 ? RESCALE : 1 / RESCALE;
        undo = squares < 1 ? 1 / RESCALE : RESCALE;
        squares = dot(p, p);
    }
    return sqrt(squares) * undo;
}

BUILTIN T normalize(T p) {
    S squares = dot(p, p);
    if (UNLIKELY(!IN_RANGE(squares))) {
        if (squares == (S)INFINITY && !any(isinf(p))) {
            // Small components would lose their bits if they were scaled down first.
            T scaled = p * (1 / RESCALE);
            return p * rsqrt(dot(scaled, scaled)) * (1 / RESCALE);
        }
        p = squares == (S)INFINITY ? copysign(isinf(p) ? (T)1 : (T)0, p) : p * (squares < 1 ? RESCALE : 1);
        squares = dot(p, p);
        if (squares == 0) return p;
    }
    return p * rsqrt(squares);
}

#endif

#if BITS > 16
BUILTIN S distance(T a, T b) { return length(a - b); }
#endif

#if BITS == 32
BUILTIN S fast_length(T p) { return half_sqrt(dot(p, p)); }
BUILTIN S fast_distance(T a, T b) { return fast_length(a - b); }

BUILTIN T fast_normalize(T p) {
    S squares = dot(p, p);
    return p * (squares < FLT_MIN ? 1.0f : half_rsqrt(squares));
}
#endif

#if N == 3
BUILTIN T cross(T a, T b) { return fma(a.yzx, b.zxy, -(a.zxy * b.yzx)); }
#elif N == 4
BUILTIN T cross(T a, T b) { return (T)(cross(a.xyz, b.xyz), 0); }
#endif

#endif
