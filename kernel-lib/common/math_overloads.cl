// The vector and address space overloads of the math functions that are written for scalars.

#ifndef N
#include "common/math_names.h"

#define UNARY(name) WIDEN_1(T, name, T)
#define BINARY(name) WIDEN_2(T, name, T, T)
#define WITH_INT(name) WIDEN_2(T, name, T, INT)
#define APPROXIMATE(name) UNARY(half_##name) UNARY(native_##name)

// Functions with a second result, whose components have type `second`.
#define NAME_PART(part, ignored) part
#define CALL_1_OUT(part, name) name(a.part, &part)
#define CALL_2_OUT(part, name) name(a.part, b.part, &part)
#define WIDEN_OUT(name, second, call, ...) \
    BUILTIN T name(__VA_ARGS__, VECTOR(second) *out) { \
        PART(second) PARTS(NAME_PART, ); \
        T result = (T)(PARTS(call, name)); \
        *out = (VECTOR(second))(PARTS(NAME_PART, )); \
        return result; \
    }

#define IN_SPACE(space) \
    BUILTIN T fract(T x, space T *out) { return fract(x, (generic T *)out); } \
    BUILTIN T modf(T x, space T *out) { return modf(x, (generic T *)out); } \
    BUILTIN T sincos(T x, space T *out) { return sincos(x, (generic T *)out); } \
    BUILTIN T frexp(T x, space INT *out) { return frexp(x, (generic INT *)out); } \
    BUILTIN T lgamma_r(T x, space INT *out) { return lgamma_r(x, (generic INT *)out); } \
    BUILTIN T remquo(T x, T y, space INT *out) { return remquo(x, y, (generic INT *)out); }

#include "template.h"
#elif IS_FLOAT

#if N > 1

EACH_UNARY(UNARY)
EACH_BINARY(BINARY)
EACH_WITH_INT(WITH_INT)
BINARY(nextafter)
WIDEN_1(INT, ilogb, T)

BUILTIN T fmin(T x, S y) { return fmin(x, (T)y); }
BUILTIN T fmax(T x, S y) { return fmax(x, (T)y); }
BUILTIN T ldexp(T x, int n) { return ldexp(x, (INT)n); }

WIDEN_OUT(fract, S, CALL_1_OUT, T a)
WIDEN_OUT(modf, S, CALL_1_OUT, T a)
WIDEN_OUT(sincos, S, CALL_1_OUT, T a)
WIDEN_OUT(frexp, int, CALL_1_OUT, T a)
WIDEN_OUT(lgamma_r, int, CALL_1_OUT, T a)
WIDEN_OUT(remquo, int, CALL_2_OUT, T a, T b)

#if BITS == 32
EACH_APPROXIMATE(APPROXIMATE)
APPROXIMATE(recip)
BINARY(half_divide)
BINARY(half_powr)
BINARY(native_divide)
BINARY(native_powr)
#endif

#endif

IN_SPACE(global)
IN_SPACE(local)

#endif
