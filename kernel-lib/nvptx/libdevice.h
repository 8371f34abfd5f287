// How the GPU's math reaches NVIDIA's libdevice and the special function unit.

#pragma once

#include "library.h"

#define LIBDEVICE_1(name) \
    VG_CONST float __nv_##name##f(float x); \
    VG_CONST double __nv_##name(double x);
#define LIBDEVICE_2(name) \
    VG_CONST float __nv_##name##f(float x, float y); \
    VG_CONST double __nv_##name(double x, double y);

// An approximation that keeps subnormal numbers, at two or three more instructions, unless the
// program gives them up.
#define APPROXIMATE(op, ...) \
    (__vg_option_denorms_are_zero() ? __nvvm_##op##_approx_ftz_f(__VA_ARGS__) \
                                    : __nvvm_##op##_approx_f(__VA_ARGS__))

// Adding this rounds to a whole number, which is then in the sum's lowest bits.
#define ROUNDER 0x1.8p23f

#define LOG2_10 0x1.a934f0p+1f
#define LOG10_2 0x1.344136p-2f
