// Scalar float and double math on the GPU: libdevice, or the hardware's approximations where the
// build options relax the error bounds.

#include "nvptx/libdevice.h"

#define DOUBLE_1(name) LIBDEVICE_1(name) BUILTIN double name(double x) { return __nv_##name(x); }
#define UNARY(name) DOUBLE_1(name) BUILTIN float name(float x) { return __nv_##name##f(x); }
#define RELAXABLE(name) \
    DOUBLE_1(name) BUILTIN float name(float x) { return RELAXED ? native_##name(x) : __nv_##name##f(x); }

#define DOUBLE_2(name) \
    LIBDEVICE_2(name) BUILTIN double name(double x, double y) { return __nv_##name(x, y); }
#define BINARY(name) \
    DOUBLE_2(name) BUILTIN float name(float x, float y) { return __nv_##name##f(x, y); }

UNARY(acosh) UNARY(asinh) UNARY(atan) UNARY(atanh) UNARY(cbrt) UNARY(cosh) UNARY(cospi) UNARY(erfc)
UNARY(lgamma) UNARY(sinh) UNARY(sinpi) UNARY(tanh)
RELAXABLE(cos) RELAXABLE(exp) RELAXABLE(exp2) RELAXABLE(exp10) RELAXABLE(log) RELAXABLE(log2)
RELAXABLE(log10) RELAXABLE(sin) RELAXABLE(tan)
BINARY(fmod) BINARY(remainder)
DOUBLE_1(acos) DOUBLE_1(asin) DOUBLE_1(erf) DOUBLE_1(expm1) DOUBLE_1(log1p) DOUBLE_1(rsqrt)
DOUBLE_2(atan2) LIBDEVICE_2(pow)

BUILTIN float rsqrt(float x) { return APPROXIMATE(rsqrt, x); }
BUILTIN double sqrt(double x) { return __nvvm_sqrt_rn_d(x); }

BUILTIN float sqrt(float x) {
    if (!__vg_option_precise_divide_sqrt()) return APPROXIMATE(sqrt, x);
    return __vg_option_denorms_are_zero() ? __nvvm_sqrt_rn_ftz_f(x) : __nvvm_sqrt_rn_f(x);
}

// Programs often square with pow. The test vanishes where the exponent is a constant.
BUILTIN double pow(double x, double y) { return y == 2 ? x * x : __nv_pow(x, y); }

BUILTIN float pow(float x, float y) {
    if (y == 2) return x * x;
    if (!RELAXED) return __nv_powf(x, y);
    float magnitude = y == 0 ? 1 : native_powr(fabs(x), y);
    return x < 0 && y != 2 * trunc(y * 0.5f) ? -magnitude : magnitude;
}

void __nv_sincosf(float x, float *sine, float *cosine);
void __nv_sincos(double x, double *sine, double *cosine);

BUILTIN float sincos(float x, float *cosine) {
    float sine = native_sin(x);
    if (RELAXED) *cosine = native_cos(x);
    else __nv_sincosf(x, &sine, cosine);
    return sine;
}

BUILTIN double sincos(double x, double *cosine) {
    double sine;
    __nv_sincos(x, &sine, cosine);
    return sine;
}
