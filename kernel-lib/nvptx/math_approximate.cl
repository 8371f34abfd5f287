// The native_ and half_ functions on the special function unit. Its errors are absolute, so the
// half_ functions, which must stay within 8192 ulp, take another way near their zeros.

#include "common/math_names.h"
#include "nvptx/libdevice.h"

BUILTIN float native_sin(float x) { return __nvvm_sin_approx_ftz_f(x); }
BUILTIN float native_cos(float x) { return __nvvm_cos_approx_ftz_f(x); }
BUILTIN float native_tan(float x) { return native_divide(native_sin(x), native_cos(x)); }
BUILTIN float native_exp2(float x) { return __nvvm_ex2_approx_ftz_f(x); }
BUILTIN float native_exp(float x) { return native_exp2(x * M_LOG2E_F); }
BUILTIN float native_exp10(float x) { return native_exp2(x * LOG2_10); }
BUILTIN float native_log2(float x) { return __nvvm_lg2_approx_ftz_f(x); }
BUILTIN float native_log(float x) { return native_log2(x) * M_LN2_F; }
BUILTIN float native_log10(float x) { return native_log2(x) * LOG10_2; }
BUILTIN float native_powr(float x, float y) { return native_exp2(y * native_log2(x)); }
BUILTIN float native_sqrt(float x) { return __nvvm_sqrt_approx_ftz_f(x); }
BUILTIN float native_rsqrt(float x) { return __nvvm_rsqrt_approx_ftz_f(x); }
BUILTIN float native_recip(float x) { return __nvvm_rcp_approx_ftz_f(x); }
BUILTIN float native_divide(float x, float y) { return x * native_recip(y); }

BUILTIN float half_exp(float x) { return native_exp(x); }
BUILTIN float half_exp2(float x) { return native_exp2(x); }
BUILTIN float half_exp10(float x) { return native_exp10(x); }
BUILTIN float half_sqrt(float x) { return native_sqrt(x); }
BUILTIN float half_rsqrt(float x) { return native_rsqrt(x); }
BUILTIN float half_recip(float x) { return native_recip(x); }

float divide_full(float x, float y) NAMED("llvm.nvvm.div.full");
BUILTIN float half_divide(float x, float y) { return divide_full(x, y); }

BUILTIN float half_log2(float x) { return fabs(x - 1) < 0x1.8p-11f ? (x - 1) * M_LOG2E_F : native_log2(x); }
BUILTIN float half_log(float x) { return half_log2(x) * M_LN2_F; }
BUILTIN float half_log10(float x) { return half_log2(x) * LOG10_2; }

// `y` magnifies the logarithm's error, so the series is longer and serves a wider range.
BUILTIN float half_powr(float x, float y) {
    float t = x - 1, series = M_LOG2E_F / 5;
#pragma unroll
    for (int power = 4; power > 0; power--) series = fma(series, -t, M_LOG2E_F / power);
    return native_exp2(y * (fabs(t) < 0x1p-4f ? series * t : native_log2(x)));
}

// x - turns * pi, accurate even where it is tiny, for an x of up to 2^16. Each part of pi is
// positive, which keeps the sign of a zero.
HELPER float less_pi(float x, float turns) {
    return fma(turns, -0x1.846988p-47f, fma(turns, -0x1.4442dp-23f, fma(turns, -0x1.921fb4p+1f, x)));
}

// The sine of a reduced angle, negated if `rounded` is odd.
HELPER float signed_sine(float angle, float rounded) {
    float sine = fabs(angle) < 0x1p-6f ? angle : native_sin(angle);
    return as_float(as_uint(sine) ^ as_uint(rounded) << 31);
}

BUILTIN float half_sin(float x) {
    float rounded = fma(x, M_1_PI_F, ROUNDER);
    return signed_sine(less_pi(x, rounded - ROUNDER), rounded);
}

BUILTIN float half_cos(float x) {
    float rounded = fma(x, M_1_PI_F, 0.5f) + ROUNDER;
    return signed_sine(less_pi(x, rounded - ROUNDER - 0.5f), rounded);
}

BUILTIN float half_tan(float x) {
    float rounded = fma(x, M_2_PI_F, ROUNDER), angle = less_pi(x, (rounded - ROUNDER) / 2);
    float square = angle * angle;
    float tangent = angle * fma(fma(fma(0.0935188f, square, 0.1170883f), square, 0.3351101f), square, 1.0f);
    return as_uint(rounded) & 1 ? native_recip(-tangent) : tangent;
}

// The half_ functions err by less than an ulp of the half type, and cover its range.
#define OF_HALF(name) BUILTIN half name(half x) { return half_##name((float)x); }
EACH_APPROXIMATE(OF_HALF)
BUILTIN half powr(half x, half y) { return half_powr((float)x, (float)y); }
