// The math functions that are written for scalar float and double, by their parameters. Their half
// and vector overloads follow from these lists.

#pragma once

#define EACH_UNARY(X) \
    X(acos) X(acosh) X(acospi) X(asin) X(asinh) X(asinpi) X(atan) X(atanh) X(atanpi) X(cbrt) X(cos) \
    X(cosh) X(cospi) X(erf) X(erfc) X(exp) X(exp2) X(exp10) X(expm1) X(lgamma) X(log) X(log2) \
    X(log10) X(log1p) X(logb) X(rsqrt) X(sin) X(sinh) X(sinpi) X(sqrt) X(tan) X(tanh) X(tanpi) \
    X(tgamma)

#define EACH_BINARY(X) X(atan2) X(atan2pi) X(fmod) X(hypot) X(pow) X(powr) X(remainder)

#define EACH_WITH_INT(X) X(ldexp) X(pown) X(rootn)

// The functions that also have half_ and native_ forms, apart from recip and divide.
#define EACH_APPROXIMATE(X) \
    X(cos) X(exp) X(exp2) X(exp10) X(log) X(log2) X(log10) X(rsqrt) X(sin) X(sqrt) X(tan)
