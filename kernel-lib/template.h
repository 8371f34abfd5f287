// Reads the including file again for each scalar type S and each width N, 1 included. A template is
//
//     #ifndef N
//     #include "template.h"
//     #elif IS_FLOAT
//     BUILTIN T twice(T x) { return x + x; }
//     #endif

#include "library.h"

// A scalar type at this width.
#define VECTOR(type) CAT(type, CAT(SUFFIX_, N))
#define SUFFIX_1
#define SUFFIX_2 2
#define SUFFIX_3 3
#define SUFFIX_4 4
#define SUFFIX_8 8
#define SUFFIX_16 16

// The type itself, and the signed and unsigned integers of its shape.
#define T VECTOR(S)
#define I VECTOR(PROPERTY(SIGNED, S))
#define U VECTOR(PROPERTY(UNSIGNED, S))
#define INT VECTOR(int)

#define BITS PROPERTY(BITS, S)
#define IS_FLOAT (PROPERTY(KIND, S) == KIND_FLOATING)
#define IS_SIGNED (PROPERTY(KIND, S) == KIND_SIGNED)
#define LOWEST ((S)PROPERTY(LOWEST, S))
#define HIGHEST ((S)PROPERTY(HIGHEST, S))

// Of a floating-point type: the stored bits of the significand, the exponent's bias, and the
// smallest normal number.
#define FRACTION_BITS (BITS == 16 ? 10 : BITS == 32 ? 23 : 52)
#define BIAS ((1 << (BITS - FRACTION_BITS - 2)) - 1)
#define SMALLEST_NORMAL ((S)(BITS == 16 ? 0x1p-14 : BITS == 32 ? 0x1p-126 : 0x1p-1022))

// Whether a floating-point type holds every value of S.
#define HOLDS(type) (PROPERTY(BITS, type) >= (IS_FLOAT ? BITS : 2 * BITS))

// Casts each component.
#define CAST(type, value) CAT(CAST_, N)(value, VECTOR(type))
#define CAST_1(value, type) ((type)(value))
#define CAST_2 __builtin_convertvector
#define CAST_3 __builtin_convertvector
#define CAST_4 __builtin_convertvector
#define CAST_8 __builtin_convertvector
#define CAST_16 __builtin_convertvector

// A vector is worked on in parts: components up to width 4, halves above. PART is a scalar type at
// the width of a part, and PARTS lists `macro(selector, ...)` for each part.
#define PART(type) CAT(type, CAT(PART_SUFFIX_, N))
#define PART_SUFFIX_2
#define PART_SUFFIX_3
#define PART_SUFFIX_4
#define PART_SUFFIX_8 4
#define PART_SUFFIX_16 8
#define PARTS(...) CAT(PARTS_, N)(__VA_ARGS__)
#define PARTS_2(macro, ...) macro(s0, __VA_ARGS__), macro(s1, __VA_ARGS__)
#define PARTS_3(macro, ...) PARTS_2(macro, __VA_ARGS__), macro(s2, __VA_ARGS__)
#define PARTS_4(macro, ...) PARTS_3(macro, __VA_ARGS__), macro(s3, __VA_ARGS__)
#define PARTS_8(macro, ...) macro(lo, __VA_ARGS__), macro(hi, __VA_ARGS__)
#define PARTS_16 PARTS_8

// Each defines the vector overload of `name` from the narrower ones.
#define WIDEN_1(R, name, A) BUILTIN R name(A a) { return (R)(PARTS(CALL_1, name)); }
#define WIDEN_2(R, name, A, B) BUILTIN R name(A a, B b) { return (R)(PARTS(CALL_2, name)); }
#define WIDEN_3(R, name, A, B, C) \
    BUILTIN R name(A a, B b, C c) { return (R)(PARTS(CALL_3, name)); }
#define CALL_1(part, name) name(a.part)
#define CALL_2(part, name) name(a.part, b.part)
#define CALL_3(part, name) name(a.part, b.part, c.part)

#define S char
#include "template_widths.h"
#define S uchar
#include "template_widths.h"
#define S short
#include "template_widths.h"
#define S ushort
#include "template_widths.h"
#define S int
#include "template_widths.h"
#define S uint
#include "template_widths.h"
#define S long
#include "template_widths.h"
#define S ulong
#include "template_widths.h"
#define S half
#include "template_widths.h"
#define S float
#include "template_widths.h"
#define S double
#include "template_widths.h"
