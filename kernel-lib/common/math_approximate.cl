// The scalar half_ and native_ functions as the accurate ones. The GPU replaces those that its
// hardware approximates well enough.

#include "library.h"
#include "common/math_names.h"

#define UNARY(name) \
    BUILTIN float half_##name(float x) { return name(x); } \
    BUILTIN float native_##name(float x) { return name(x); }
EACH_APPROXIMATE(UNARY)

#define OTHERS(prefix) \
    BUILTIN float prefix##powr(float x, float y) { return powr(x, y); } \
    BUILTIN float prefix##divide(float x, float y) { return x / y; } \
    BUILTIN float prefix##recip(float x) { return 1 / x; }
OTHERS(half_)
OTHERS(native_)
