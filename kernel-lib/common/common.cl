// Common functions.

#ifndef N
#include "template.h"
#elif IS_FLOAT

BUILTIN T min(T a, T b) { return fmin(a, b); }
BUILTIN T max(T a, T b) { return fmax(a, b); }
BUILTIN T clamp(T x, T low, T high) { return fmin(fmax(x, low), high); }
BUILTIN T degrees(T radians) { return radians * (S)(180 / M_PI); }
BUILTIN T radians(T degrees) { return degrees * (S)(M_PI / 180); }
BUILTIN T mix(T a, T b, T weight) { return fma(b - a, weight, a); }
BUILTIN T step(T edge, T x) { return x < edge ? (T)0 : (T)1; }
BUILTIN T sign(T x) { return x != x ? (T)0 : x == (T)0 ? x : copysign((T)1, x); }

#if N == 1

BUILTIN T smoothstep(T low, T high, T x) {
#if BITS == 16
    return smoothstep((float)low, (float)high, (float)x);
#else
#if BITS == 32
    T t = clamp(half_divide(x - low, high - low), 0.0f, 1.0f);
#else
    T t = clamp((x - low) / (high - low), 0.0, 1.0);
#endif
    return t * t * fma((T)-2, t, (T)3);
#endif
}

#else

WIDEN_3(T, smoothstep, T, T, T)
BUILTIN T min(T a, S b) { return min(a, (T)b); }
BUILTIN T max(T a, S b) { return max(a, (T)b); }
BUILTIN T clamp(T x, S low, S high) { return clamp(x, (T)low, (T)high); }
BUILTIN T mix(T a, T b, S weight) { return mix(a, b, (T)weight); }
BUILTIN T step(S edge, T x) { return step((T)edge, x); }
BUILTIN T smoothstep(S low, S high, T x) { return smoothstep((T)low, (T)high, x); }

#endif
#endif
