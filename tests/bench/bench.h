// The benchmark. Each row runs on every platform in turn, through the harness's `context` and `queue`.
#pragma once
#include "harness.h"

extern bool tiny; // Sizes that suit a CPU device: the run checks results, and its times mean nothing.
#define SIZE(full, small) (tiny ? (small) : (full))

double now(void);
int side_count(void);
int current_side(void);
void use_side(int side);
bool selected(const char *section, const char *name);
char *beside_program(const char *name);

enum { MAX_SIDES = 2, MAX_ROUNDS = 9 };
void begin_table(const char *title);
// Prints each side's median, and returns the first side's speed relative to the second's.
double print_row(const char *name, double samples[MAX_SIDES][MAX_ROUNDS], int rounds, const char *unit);

int run_kernels(void); // Returns how many gave a wrong result.
void run_host_costs(void);
int run_host_child(const char *what);

// Kernel rows. A CASE makes its buffers, lists its launches with STEP, and says what they give with EXPECT.

void add_case(const char *file, const char *name, void (*describe)(const char *name));
#define CASE_AS(file, name, describe) \
    __attribute__((constructor)) static void add_##name(void) { add_case(#file, #name, describe); }
#define CASE(file, name)                         \
    static void case_##name(const char *kernel); \
    CASE_AS(file, name, case_##name)             \
    static void case_##name(__attribute__((unused)) const char *kernel)

// Random inputs, which are views of shared pools: floats and doubles lie in [0, 1).
const float *floats(size_t count);
const double *doubles(size_t count);
const uint32_t *uints(size_t count);
#define INPUT(array, count) upload(array, (size_t)(count) * sizeof *(array))
// The buffer that is checked. It holds `initial`, or zeros, before the checked run.
cl_mem output(size_t size, const void *initial);

typedef struct {
    size_t global[3], local[3];
} Range;
#define RANGE(...) ((Range){__VA_ARGS__})
void add_step(const char *kernel, Range range, const Argument *arguments);
#define STEP(kernel, range, ...) add_step(kernel, range, ARGUMENTS(__VA_ARGS__))

typedef enum { BYTES, UINTS, FLOATS, DOUBLES } Element;
enum { SAMPLES = 256 };
size_t sample_index(int sample, Element element);
void expect(int sample, size_t index, double value, Element element, double tolerance);
// Gives the output's element `i`, which is computed for a sample of the elements. The tolerance is relative to
// 1 + |value|. The whole output is compared between the platforms.
#define EXPECT(element, tolerance, value)                 \
    for (int sample_ = 0; sample_ < SAMPLES; sample_++) { \
        long i = sample_index(sample_, element);          \
        expect(sample_, i, value, element, tolerance);    \
    }
#define SUM(j, from, to, term)                                        \
    ({                                                                \
        double sum_##j = 0;                                           \
        for (long j = (from); j < (long)(to); j++) sum_##j += (term); \
        sum_##j;                                                      \
    })
