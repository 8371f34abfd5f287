// One kernel for each math function and type. Each work-item sums the function over `steps`
// arguments, which differ across a warp and sweep the range given here.

#define SWEEP(T, name, low, high, expression) \
    kernel void name##_##T(global float *out, int steps) { \
        T start = (T)(get_global_id(0) * 37 % 1024) / 2048, stride = (T)(high - low) / (2 * steps); \
        T x = (T)low + (T)(high - low) * start, y = (T)1.25f + start, sum = 0, first, second; \
        int n = 2 + get_global_id(0) % 5, k; \
        for (int i = 0; i < steps; i++) { \
            sum += expression; \
            x += stride; \
            y += stride / 16; \
        } \
        out[get_global_id(0)] = sum; \
    }

#ifdef RELAXED
#define BOTH(...) SWEEP(float, __VA_ARGS__)
#else
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define BOTH(...) SWEEP(float, __VA_ARGS__) SWEEP(double, __VA_ARGS__)
#endif
#define UNARY(name, low, high) BOTH(name, low, high, name(x))
#define BINARY(name, low, high) BOTH(name, low, high, name(x, y))

// The functions that -cl-fast-relaxed-math gives other error bounds.
UNARY(sin, -3, 9) UNARY(cos, -3, 9) UNARY(tan, -1.2f, 1.5f)
UNARY(exp, -9, 9) UNARY(exp2, -9, 9) UNARY(exp10, -4, 4)
UNARY(log, 0.1f, 50) UNARY(log2, 0.1f, 50) UNARY(log10, 0.1f, 50)
BINARY(pow, 0.1f, 9)
BOTH(sincos, -3, 9, (first = sincos(x, &second), first + second))
BOTH(divide, 1, 9, x / y)

#ifndef RELAXED
UNARY(acos, -0.9f, 0.99f) UNARY(acospi, -0.9f, 0.99f) UNARY(acosh, 1.1f, 50)
UNARY(asin, -0.9f, 0.99f) UNARY(asinpi, -0.9f, 0.99f) UNARY(asinh, -9, 30)
UNARY(atan, -3, 9) UNARY(atanpi, -3, 9) UNARY(atanh, -0.9f, 0.99f)
UNARY(sinpi, -3, 7) UNARY(cospi, -3, 7) UNARY(tanpi, -0.4f, 0.45f)
UNARY(sinh, -3, 9) UNARY(cosh, -3, 9) UNARY(tanh, -3, 9)
UNARY(erf, -2, 4) UNARY(erfc, -2, 4) UNARY(lgamma, 0.1f, 20) UNARY(tgamma, 0.1f, 9)
UNARY(expm1, -3, 9) UNARY(log1p, -0.5f, 50) UNARY(logb, 0.1f, 50)
UNARY(sqrt, 0.1f, 50) UNARY(rsqrt, 0.1f, 50) UNARY(cbrt, -9, 50)
UNARY(ceil, -9, 50) UNARY(floor, -9, 50) UNARY(rint, -9, 50) UNARY(round, -9, 50)
UNARY(trunc, -9, 50) UNARY(fabs, -9, 50)
BINARY(atan2, -3, 9) BINARY(atan2pi, -3, 9) BINARY(hypot, -3, 9) BINARY(powr, 0.1f, 9)
BINARY(fmod, -9, 50) BINARY(remainder, -9, 50) BINARY(copysign, -3, 9) BINARY(nextafter, -3, 9)
BINARY(fdim, -3, 9) BINARY(fmax, -3, 9) BINARY(fmin, -3, 9) BINARY(maxmag, -3, 9) BINARY(minmag, -3, 9)
BOTH(fma, -3, 9, fma(x, y, x))
BOTH(mad, -3, 9, mad(x, y, x))
BOTH(ilogb, 0.1f, 50, ilogb(x))
BOTH(ldexp, -3, 9, ldexp(x, n + (i & 7)))
BOTH(pown, 0.1f, 9, pown(x, n))
BOTH(rootn, 0.1f, 50, rootn(x, n))
BOTH(fract, -9, 50, (first = fract(x, &second), first + second))
BOTH(modf, -9, 50, (first = modf(x, &second), first + second))
BOTH(frexp, 0.1f, 50, (first = frexp(x, &k), first + k))
BOTH(lgamma_r, 0.1f, 20, lgamma_r(x, &k))
BOTH(remquo, 0.1f, 50, (first = remquo(x, y, &k), first + k))

#define APPROXIMATE(name, low, high, ...) \
    SWEEP(float, half_##name, low, high, half_##name(__VA_ARGS__)) \
    SWEEP(float, native_##name, low, high, native_##name(__VA_ARGS__))
APPROXIMATE(sin, -3, 9, x) APPROXIMATE(cos, -3, 9, x) APPROXIMATE(tan, -1.2f, 1.5f, x)
APPROXIMATE(exp, -9, 9, x) APPROXIMATE(exp2, -9, 9, x) APPROXIMATE(exp10, -4, 4, x)
APPROXIMATE(log, 0.1f, 50, x) APPROXIMATE(log2, 0.1f, 50, x) APPROXIMATE(log10, 0.1f, 50, x)
APPROXIMATE(sqrt, 0.1f, 50, x) APPROXIMATE(rsqrt, 0.1f, 50, x) APPROXIMATE(recip, 0.1f, 50, x)
APPROXIMATE(divide, 1, 9, x, y) APPROXIMATE(powr, 0.1f, 9, x, y)
#endif
