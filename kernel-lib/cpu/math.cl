// Scalar math from the host's C library. The float functions go through double.

#include "library.h"

#define NARROW_1(name) BUILTIN float name(float x) { return name((double)x); }

#define UNARY(name) \
    VG_CONST double __vg_libm_##name(double x); \
    BUILTIN double name(double x) { return __vg_libm_##name(x); } \
    NARROW_1(name)

#define BINARY(name) \
    VG_CONST double __vg_libm_##name(double x, double y); \
    BUILTIN double name(double x, double y) { return __vg_libm_##name(x, y); } \
    BUILTIN float name(float x, float y) { return name((double)x, (double)y); }

UNARY(acos) UNARY(acosh) UNARY(asin) UNARY(asinh) UNARY(atan) UNARY(atanh) UNARY(cos) UNARY(cosh)
UNARY(erf) UNARY(erfc) UNARY(exp) UNARY(exp2) UNARY(exp10) UNARY(expm1) UNARY(log) UNARY(log2)
UNARY(log10) UNARY(log1p) UNARY(sin) UNARY(sinh) UNARY(tan) UNARY(tanh) UNARY(tgamma)
BINARY(atan2) BINARY(fmod) BINARY(pow) BINARY(remainder)

BUILTIN double sqrt(double x) { return __builtin_elementwise_sqrt(x); }
BUILTIN double rsqrt(double x) { return 1 / sqrt(x); }

// Plain lgamma writes a variable of the process.
double __vg_libm_lgamma_r(double x, int *sign);
BUILTIN double lgamma(double x) {
    int sign;
    return __vg_libm_lgamma_r(x, &sign);
}

// A Newton step brings glibc's error of 4 ulp within OpenCL's 2.
VG_CONST double __vg_libm_cbrt(double x);
BUILTIN double cbrt(double x) {
    double root = __vg_libm_cbrt(x);
    return isnormal(root) ? root + (x / (root * root) - root) / 3 : root;
}

BUILTIN double sinpi(double x) {
    double turn = remainder(x, 2.0);
    if (turn == trunc(turn)) return copysign(0.0, x);
    return sin(M_PI * (fabs(turn) > 0.5 ? copysign(1.0, turn) - turn : turn));
}

BUILTIN double cospi(double x) {
    double turn = fabs(remainder(x, 2.0));
    return turn < 0.25 ? cos(M_PI * turn) : sin(M_PI * (0.5 - turn));
}

NARROW_1(sqrt) NARROW_1(rsqrt) NARROW_1(lgamma) NARROW_1(cbrt) NARROW_1(sinpi) NARROW_1(cospi)

#define SINCOS(T) \
    BUILTIN T sincos(T x, T *cosine) { \
        *cosine = cos(x); \
        return sin(x); \
    }
SINCOS(float)
SINCOS(double)
