// shuffle and shuffle2. The template's width is the result's, and `from` is the operands'.

#ifndef N

#define PICK(part, from) x[mask.part & (from - 1)]
#define PICK_HALF(part, from) shuffle(x, mask.part)

#define SHUFFLES(from, pick) \
    BUILTIN T shuffle(CAT(S, from) x, U mask) { return (T)(PARTS(pick, from)); } \
    BUILTIN T shuffle2(CAT(S, from) x, CAT(S, from) y, U mask) { \
        return (mask & (U)from) == (U)0 ? shuffle(x, mask) : shuffle(y, mask); \
    }

#define EACH_SOURCE(pick) SHUFFLES(2, pick) SHUFFLES(4, pick) SHUFFLES(8, pick) SHUFFLES(16, pick)

#include "template.h"
#elif N == 2 || N == 4
EACH_SOURCE(PICK)
#elif N > 4
EACH_SOURCE(PICK_HALF)
#endif
