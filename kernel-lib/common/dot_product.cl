// cl_khr_integer_dot_product. The GPU replaces the packed forms with its own instruction.

#include "library.h"

#define DOT(R, signs, A, B) \
    BUILTIN R dot_4x8packed_##signs##_##R(uint a, uint b) { \
        int4 products = convert_int4(as_##A(a)) * convert_int4(as_##B(b)); \
        return products.x + products.y + products.z + products.w; \
    } \
    BUILTIN R dot_acc_sat_4x8packed_##signs##_##R(uint a, uint b, R sum) { \
        return add_sat(dot_4x8packed_##signs##_##R(a, b), sum); \
    } \
    BUILTIN R dot(A a, B b) { return dot_4x8packed_##signs##_##R(as_uint(a), as_uint(b)); } \
    BUILTIN R dot_acc_sat(A a, B b, R sum) { return add_sat(dot(a, b), sum); }

DOT(uint, uu, uchar4, uchar4)
DOT(int, ss, char4, char4)
DOT(int, us, uchar4, char4)
DOT(int, su, char4, uchar4)
