// Integer functions, with cl_khr_extended_bit_ops. Their shapes are the ones that LLVM selects the
// hardware's instructions for.

#ifndef N

// The integers of twice the size.
#define WIDE_char short
#define WIDE_uchar ushort
#define WIDE_short int
#define WIDE_ushort uint
#define WIDE_int long
#define WIDE_uint ulong
#define WIDE_long __int128
#define WIDE_ulong unsigned __int128
#define WIDE CAT(WIDE_, S)

#define CALL_FIELD(part, name) name(a.part, offset, count)
#define CALL_INSERT(part, name) name(a.part, b.part, offset, count)

#include "template.h"
#elif !IS_FLOAT

BUILTIN T min(T a, T b) { return __builtin_elementwise_min(a, b); }
BUILTIN T max(T a, T b) { return __builtin_elementwise_max(a, b); }
BUILTIN T clamp(T x, T low, T high) { return min(max(x, low), high); }
BUILTIN U abs_diff(T a, T b) { return AS(U, max(a, b)) - AS(U, min(a, b)); }
BUILTIN T add_sat(T a, T b) { return __builtin_elementwise_add_sat(a, b); }
BUILTIN T sub_sat(T a, T b) { return __builtin_elementwise_sub_sat(a, b); }
BUILTIN T hadd(T a, T b) { return (a & b) + ((a ^ b) >> 1); }
BUILTIN T rhadd(T a, T b) { return (a | b) - ((a ^ b) >> 1); }
BUILTIN T mad_hi(T a, T b, T c) { return mul_hi(a, b) + c; }
BUILTIN T clz(T x) { return __builtin_elementwise_clzg(x, (T)BITS); }
BUILTIN T ctz(T x) { return __builtin_elementwise_ctzg(x, (T)BITS); }
BUILTIN T popcount(T x) { return __builtin_elementwise_popcount(x); }
BUILTIN T rotate(T x, T count) { return __builtin_elementwise_fshl(x, x, count); }
BUILTIN T bit_reverse(T x) { return __builtin_elementwise_bitreverse(x); }

#if IS_SIGNED
BUILTIN U abs(T x) { return AS(U, __builtin_elementwise_abs(x)); }
#else
BUILTIN U abs(T x) { return x; }
#endif

#if BITS == 32
// Every supported GPU multiplies 32 bits in one instruction, and emulates the 24-bit form.
BUILTIN T mul24(T a, T b) { return a * b; }
BUILTIN T mad24(T a, T b, T c) { return a * b + c; }
#endif

#if BITS < 64
BUILTIN VECTOR(WIDE) upsample(T high, U low) { return CAST(WIDE, high) << BITS | CAST(WIDE, low); }
#endif

#if N == 1

BUILTIN T mul_hi(T a, T b) { return (WIDE)a * b >> BITS; }

BUILTIN T mad_sat(T a, T b, T c) {
    WIDE exact = (WIDE)a * b + c;
    return exact > HIGHEST ? HIGHEST : exact < LOWEST ? LOWEST : (T)exact;
}

// A shift takes its count modulo the width, so an empty field needs its own case.
BUILTIN U bitfield_extract_unsigned(T x, uint offset, uint count) {
    return count == 0 ? 0 : (U)((U)x << (BITS - offset - count)) >> (BITS - count);
}

BUILTIN I bitfield_extract_signed(T x, uint offset, uint count) {
    return count == 0 ? 0 : (I)((U)x << (BITS - offset - count)) >> (BITS - count);
}

BUILTIN T bitfield_insert(T base, T field, uint offset, uint count) {
    U mask = bitfield_extract_unsigned((U)-1, 0, count) << offset;
    return bitselect((U)base, (U)((U)field << offset), mask);
}

#else

BUILTIN T min(T a, S b) { return min(a, (T)b); }
BUILTIN T max(T a, S b) { return max(a, (T)b); }
BUILTIN T clamp(T x, S low, S high) { return clamp(x, (T)low, (T)high); }
WIDEN_2(T, mul_hi, T, T)
WIDEN_3(T, mad_sat, T, T, T)

BUILTIN U bitfield_extract_unsigned(T a, uint offset, uint count) {
    return (U)(PARTS(CALL_FIELD, bitfield_extract_unsigned));
}

BUILTIN I bitfield_extract_signed(T a, uint offset, uint count) {
    return (I)(PARTS(CALL_FIELD, bitfield_extract_signed));
}

BUILTIN T bitfield_insert(T a, T b, uint offset, uint count) {
    return (T)(PARTS(CALL_INSERT, bitfield_insert));
}

#endif
#endif
