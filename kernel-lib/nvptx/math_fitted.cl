// Functions that are faster than libdevice's, because they use more of the error that OpenCL allows.
// The polynomials are weighted minimax fits, from the highest power down.

#include "nvptx/libdevice.h"

#define POLYNOMIAL(x, ...) ({ \
    const __typeof__(x) terms[] = {__VA_ARGS__}; \
    __typeof__(x) sum = terms[0]; \
    _Pragma("unroll") for (uint i = 1; i < sizeof terms / sizeof *terms; i++) sum = fma(sum, x, terms[i]); \
    sum; \
})

// Beyond this, asin(x) = pi / 2 - 2 * asin(sqrt((1 - x) / 2)).
#define ASIN_LIMIT 0.5625f

// (asin(s) / s - 1) / s^2
HELPER float asin_tail(float square) {
    return POLYNOMIAL(square, 0x1.a466b8p-5f, 0x1.2dd91ep-6f, 0x1.7ea7bep-5f, 0x1.32946p-4f, 0x1.555732p-3f);
}

BUILTIN float asin(float x) {
    bool far = fabs(x) > ASIN_LIMIT;
    float rest = fma(fabs(x), -0.5f, 0.5f), square = far ? rest : x * x;
    float s = far ? -2 * native_sqrt(rest) : fabs(x), cube = s * square, tail = asin_tail(square);
    float mirrored = (s + M_PI_2_F) + fma(cube, tail, (float)(M_PI_2 - M_PI_2_F));
    return copysign(far ? mirrored : fma(cube, tail, s), x);
}

BUILTIN float acos(float x) {
    bool far = fabs(x) > ASIN_LIMIT;
    float square = far ? fma(fabs(x), -0.5f, 0.5f) : x * x;
    float root = native_sqrt(fma(fabs(x), -2.0f, 2.0f)), s = far ? root : fabs(x);
    float angle = fma(s * square, asin_tail(square), s);
    if (!far) angle = M_PI_2_F - angle;
    return x < 0 ? M_PI_F - angle : angle;
}

BUILTIN float atan2(float y, float x) {
    bool steep = fabs(y) > fabs(x);
    float t = half_divide(fabs(steep ? x : y), fabs(steep ? y : x)), square = t * t;
    float tail = POLYNOMIAL(square, 0x1.7e832cp-9f, -0x1.0c04b2p-6f, 0x1.61ddfep-5f, -0x1.354952p-4f,
                            0x1.b4daf6p-4f, -0x1.230a16p-3f, 0x1.9978dcp-3f, -0x1.5554dcp-2f);
    float angle = fabs(x) != fabs(y) ? fma(tail * square, t, t) : x != 0 ? M_PI_4_F : 0;
    if (steep) angle = M_PI_2_F - angle;
    return copysign(signbit(x) ? M_PI_F - angle : angle, y);
}

BUILTIN float erf(float x) {
    float square = x * x, bounded = fmin(fabs(x), 4.0f);
    float excess = POLYNOMIAL(square, -0x1.41b45p-11f, 0x1.490942p-8f, -0x1.b6d758p-6f, 0x1.ce1f7cp-4f,
                              -0x1.812704p-2f, 0x1.06eba6p-3f);
    float log2_erfc = POLYNOMIAL(bounded, -0x1.e751b2p-10f, 0x1.76de6ap-6f, -0x1.0fa2b6p-3f,
                                 -0x1.dfcfccp-1f, -0x1.9e0692p+0f, -0x1.386556p-9f);
    float near = fma(excess, x, x), far = copysign(1 - native_exp2(log2_erfc), x);
    return fabs(x) > 0.875f ? far : near;
}

BUILTIN float expm1(float x) {
    float bounded = clamp(x, -20.0f, 89.0f);
    // Reducing a smaller argument would cancel too many bits.
    float rounded = fabs(x) < 0.41f ? ROUNDER : fma(bounded, M_LOG2E_F, ROUNDER), n = rounded - ROUNDER;
    float r = fma(n, (float)(M_LN2_F - M_LN2), fma(n, -M_LN2_F, bounded));
    float tail = POLYNOMIAL(r, 0x1.6bd9e6p-10f, 0x1.1296bp-7f, 0x1.555788p-5f, 0x1.555412p-3f, 0x1.fffffcp-2f);
    // 2^(n - 1), since 2^n may overflow where the result does not.
    float scale = as_float((as_uint(rounded) << 23) + as_uint(0.5f));
    float result = 2 * fma(fma(tail * r, r, r), scale, scale - 0.5f);
    return fabs(x) > 0x1p-25f ? result : x;
}

BUILTIN float log1p(float x) {
    // 1 + x = 2^n * (1 + r). `shift` is n in the place of a float's exponent.
    float sum = 1 + x;
    int shift = (as_int(sum) - as_int(0.75f)) & as_int(-INFINITY);
    float r = as_float(as_int(x) - shift) + fma(as_float(as_int(4.0f) - shift), 0.25f, -1.0f);
    float tail = POLYNOMIAL(r, -0x1.6facacp-5f, 0x1.abd89p-4f, -0x1.0d8d84p-3f, 0x1.28996ap-3f,
                            -0x1.54f2acp-3f, 0x1.99684ap-3f, -0x1.000022p-2f, 0x1.5555a6p-2f, -0.5f);
    float result = fma((float)shift, M_LN2_F * 0x1p-23f, fma(tail * r, r, r));
    // The hardware's logarithm has the right infinities and NaNs.
    float rough = native_log2(sum);
    return copysign(fabs(rough) < 200 ? result : rough, x);
}

// 1 / tgamma(1 + u), for u from -1/2 to 1/2.
HELPER float inverse_gamma(float u) {
    return POLYNOMIAL(u, -0x1.15d67ap-10f, 0x1.d10654p-8f, -0x1.3c446p-7f, -0x1.597f5ap-5f, 0x1.5513f2p-3f,
                      -0x1.581914p-5f, -0x1.4fcf44p-1f, 0x1.2788dp-1f, 1);
}

HELPER double inverse_gamma(double u) {
    return POLYNOMIAL(u, 0x1.2be7e01d11ad7p-28, -0x1.aecbebe0ac2a7p-23, 0x1.306ab8a1577bfp-20,
                      -0x1.5038e3683e882p-20, -0x1.51cfd5a33a419p-16, 0x1.0c8ab3349756ap-13,
                      -0x1.c364f79e1d5ffp-13, -0x1.317113a50b21dp-10, 0x1.d919c522f43a5p-8,
                      -0x1.3b4af282dce8p-7, -0x1.59af103c2c603p-5, 0x1.5512320b43362p-3,
                      -0x1.5815e8fa272d6p-5, -0x1.4fcf4026afa26p-1, 0x1.2788cfc6fb619p-1, 1);
}

// Each step of the recurrence rounds once, so it serves only small arguments.
LIBDEVICE_1(tgamma)
#define TGAMMA(T, elsewhere) \
    BUILTIN T tgamma(T x) { \
        if (!(x > 0 && x <= 12)) return elsewhere(x); \
        T u = x < 0.5f ? x : x - 1, product = 1; \
        _Pragma("nounroll") for (; u > 0.5f; u -= 1) product *= u; \
        return product / (inverse_gamma(u) * (x < 0.5f ? x : 1)); \
    }
TGAMMA(float, __nv_tgammaf)
TGAMMA(double, __nv_tgamma)
