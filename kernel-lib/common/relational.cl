// Relational functions. OpenCL C's operators already give 1 for scalars and -1 for vectors.

#ifndef N
#include "template.h"
#else

#if N == 1
#define TRUTH int
#else
#define TRUTH I
#endif

BUILTIN T select(T a, T b, I which) { return which ? b : a; }
BUILTIN T select(T a, T b, U which) { return select(a, b, AS(I, which)); }

BUILTIN T bitselect(T a, T b, T mask) {
    return AS(T, (U)((AS(U, a) & ~AS(U, mask)) | (AS(U, b) & AS(U, mask))));
}

#if IS_FLOAT
BUILTIN TRUTH isequal(T a, T b) { return a == b; }
BUILTIN TRUTH isnotequal(T a, T b) { return a != b; }
BUILTIN TRUTH isgreater(T a, T b) { return a > b; }
BUILTIN TRUTH isgreaterequal(T a, T b) { return a >= b; }
BUILTIN TRUTH isless(T a, T b) { return a < b; }
BUILTIN TRUTH islessequal(T a, T b) { return a <= b; }
BUILTIN TRUTH islessgreater(T a, T b) { return (a < b) | (a > b); }
BUILTIN TRUTH isordered(T a, T b) { return (a == a) & (b == b); }
BUILTIN TRUTH isunordered(T a, T b) { return (a != a) | (b != b); }
BUILTIN TRUTH isnan(T x) { return x != x; }
BUILTIN TRUTH isinf(T x) { return fabs(x) == HIGHEST; }
BUILTIN TRUTH isfinite(T x) { return fabs(x) < HIGHEST; }
BUILTIN TRUTH isnormal(T x) { return isfinite(x) & (fabs(x) >= SMALLEST_NORMAL); }
BUILTIN TRUTH signbit(T x) { return AS(I, x) < (I)0; }
#elif IS_SIGNED && N == 1
BUILTIN int any(T x) { return x < 0; }
BUILTIN int all(T x) { return x < 0; }
#elif IS_SIGNED
BUILTIN int any(T x) { return __builtin_reduce_or(x) < 0; }
BUILTIN int all(T x) { return __builtin_reduce_and(x) < 0; }
#endif

#undef TRUTH
#endif
