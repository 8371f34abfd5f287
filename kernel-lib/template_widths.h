// Reads a template at each width of S. See template.h.

#define N 1
#include __BASE_FILE__
#undef N
#define N 2
#include __BASE_FILE__
#undef N
#define N 3
#include __BASE_FILE__
#undef N
#define N 4
#include __BASE_FILE__
#undef N
#define N 8
#include __BASE_FILE__
#undef N
#define N 16
#include __BASE_FILE__
#undef N
#undef S
