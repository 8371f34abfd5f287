// What every source file of the library starts from.

#pragma once

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#include "primitives.h"

// An overload of one of OpenCL's functions, or of one that the library's files share.
#define BUILTIN __attribute__((overloadable, always_inline))
// A function with a plain name that the library's files share.
#define SHARED __attribute__((always_inline))
// A function of one file.
#define HELPER static __attribute__((overloadable, always_inline))

// Gives a declaration the name of an LLVM intrinsic or of an outside function.
#define NAMED(symbol) __asm__(symbol)

#define UNLIKELY(condition) __builtin_expect(condition, 0)

#define CAT_(a, b) a##b
#define CAT(a, b) CAT_(a, b)
#define CAT3(a, b, c) CAT(CAT(a, b), c)
#define STRING_(text) #text
#define STRING(text) STRING_(text)

// The same bits as another type.
#define AS(type, value) __builtin_astype(value, type)

// The compiler turns these into constants, from the build options and the target.
VG_CONST int __vg_option_fast_math(void);
VG_CONST int __vg_option_finite_math(void);
VG_CONST int __vg_option_unsafe_math(void);
VG_CONST int __vg_option_denorms_are_zero(void);
VG_CONST int __vg_option_precise_divide_sqrt(void);
// The compute capability: 90 for 9.0, and 0 on the CPU.
VG_CONST uint __vg_sm(void);

// Whether float functions may keep to OpenCL's relaxed error bounds.
#define RELAXED (__vg_option_fast_math() || __vg_option_unsafe_math())

// The work-item's place in its block, and the number of work-items there.
#define LINEAR_ID \
    ((__vg_local_id_z() * __vg_block_size_y() + __vg_local_id_y()) * __vg_block_size_x() + \
     __vg_local_id_x())
#define BLOCK_SIZE (__vg_block_size_x() * __vg_block_size_y() * __vg_block_size_z())

// Properties of the scalar types, as PROPERTY(BITS, uint) and so on.
#define PROPERTY(name, type) SELECT(SELECT_##name, CAT(ROW_, type))
#define SELECT(column, row) column row
//                  bits, kind, signed and unsigned of that size, lowest, highest, PTX type
#define ROW_char   (8,  SIGNED,   char,  uchar,  CHAR_MIN,  CHAR_MAX,  "s8")
#define ROW_uchar  (8,  UNSIGNED, char,  uchar,  0,         UCHAR_MAX, "u8")
#define ROW_short  (16, SIGNED,   short, ushort, SHRT_MIN,  SHRT_MAX,  "s16")
#define ROW_ushort (16, UNSIGNED, short, ushort, 0,         USHRT_MAX, "u16")
#define ROW_int    (32, SIGNED,   int,   uint,   INT_MIN,   INT_MAX,   "s32")
#define ROW_uint   (32, UNSIGNED, int,   uint,   0,         UINT_MAX,  "u32")
#define ROW_long   (64, SIGNED,   long,  ulong,  LONG_MIN,  LONG_MAX,  "s64")
#define ROW_ulong  (64, UNSIGNED, long,  ulong,  0,         ULONG_MAX, "u64")
#define ROW_half   (16, FLOATING, short, ushort, -INFINITY, INFINITY,  "f16")
#define ROW_float  (32, FLOATING, int,   uint,   -INFINITY, INFINITY,  "f32")
#define ROW_double (64, FLOATING, long,  ulong,  -INFINITY, INFINITY,  "f64")
#define SELECT_BITS(a, b, c, d, e, f, g) a
#define SELECT_KIND(a, b, c, d, e, f, g) KIND_##b
#define SELECT_SIGNED(a, b, c, d, e, f, g) c
#define SELECT_UNSIGNED(a, b, c, d, e, f, g) d
#define SELECT_LOWEST(a, b, c, d, e, f, g) e
#define SELECT_HIGHEST(a, b, c, d, e, f, g) f
#define SELECT_PTX(a, b, c, d, e, f, g) g
#define KIND_SIGNED 1
#define KIND_UNSIGNED 2
#define KIND_FLOATING 3

// Each calls `macro` once for each member of a set, which goes before the other arguments.
#define EACH_INTEGER(macro, ...) \
    macro(char, ##__VA_ARGS__) macro(uchar, ##__VA_ARGS__) macro(short, ##__VA_ARGS__) \
    macro(ushort, ##__VA_ARGS__) macro(int, ##__VA_ARGS__) macro(uint, ##__VA_ARGS__) \
    macro(long, ##__VA_ARGS__) macro(ulong, ##__VA_ARGS__)
#define EACH_FLOAT(macro, ...) \
    macro(half, ##__VA_ARGS__) macro(float, ##__VA_ARGS__) macro(double, ##__VA_ARGS__)
// On this triple a private pointer has the same type and mangled name as a generic one.
#define EACH_SPACE(macro, ...) \
    macro(generic, ##__VA_ARGS__) macro(global, ##__VA_ARGS__) macro(local, ##__VA_ARGS__)
#define EACH_ROUNDING(macro, ...) \
    macro(_rte, ##__VA_ARGS__) macro(_rtz, ##__VA_ARGS__) macro(_rtp, ##__VA_ARGS__) \
    macro(_rtn, ##__VA_ARGS__)
