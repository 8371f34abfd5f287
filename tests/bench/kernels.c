// Warms, times and checks the kernel cases.
#include "bench.h"

typedef struct {
    cl_kernel kernel;
    Range range;
    Argument arguments[9];
} Step;

// A case on one platform.
typedef struct {
    cl_program program;
    Step steps[300];
    int step_count, repeats;
    cl_mem output;
    size_t size;
    const void *initial;
    Element element;
    double tolerance, expected[SAMPLES];
    size_t indices[SAMPLES];
} Instance;

static struct Case {
    const char *file, *name;
    void (*describe)(const char *name);
    Instance *on[MAX_SIDES];
    bool wrong;
} cases[64];
static int case_count;
static Instance *described;
static size_t pool_start;

static const size_t element_sizes[] = {[BYTES] = 1, [UINTS] = 4, [FLOATS] = 4, [DOUBLES] = 8};

void add_case(const char *file, const char *name, void (*describe)(const char *name)) {
    if (case_count == COUNT(cases)) abort();
    cases[case_count++] = (struct Case){.file = file, .name = name, .describe = describe};
}

static uint64_t scramble(uint64_t x) {
    x = (x + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 31) * 0xbf58476d1ce4e5b9;
    return x ^ x >> 29;
}

#define POOL(type, name, value)                                \
    const type *name(size_t count) {                           \
        static type *pool;                                     \
        size_t size = SIZE(1 << 25, 1 << 17) + 4096;           \
        if (!pool) {                                           \
            pool = allocate(size * sizeof *pool);              \
            for (size_t i = 0; i < size; i++) pool[i] = value; \
        }                                                      \
        CHECK((pool_start += 101) + count <= size);            \
        return pool + pool_start;                              \
    }
POOL(float, floats, (scramble(i) >> 40) * 0x1p-24f)
POOL(double, doubles, (scramble(i) >> 11) * 0x1p-53)
POOL(uint32_t, uints, scramble(i))

cl_mem output(size_t size, const void *initial) {
    described->size = size;
    described->initial = initial;
    return described->output = MAKE(clCreateBuffer, context, 0, size, NULL);
}

void add_step(const char *name, Range range, const Argument *arguments) {
    CHECK(described->step_count < (int)COUNT(described->steps));
    Step *step = &described->steps[described->step_count++];
    step->range = range;
    // Steps of one kernel share its object and change its arguments, as programs do.
    for (Step *earlier = described->steps; earlier < step && !step->kernel; earlier++)
        if (!strcmp(INFO_TEXT(clGetKernelInfo, earlier->kernel, CL_KERNEL_FUNCTION_NAME), name))
            step->kernel = earlier->kernel;
    if (!step->kernel) step->kernel = MAKE(clCreateKernel, described->program, name);
    for (int i = 0; arguments[i].value; i++) {
        step->arguments[i] = arguments[i];
        step->arguments[i].value = memcpy(allocate(arguments[i].size), arguments[i].value, arguments[i].size);
    }
}

size_t sample_index(int sample, Element element) {
    size_t count = described->size / element_sizes[element];
    return sample == 0 ? 0 : sample == 1 ? count - 1 : scramble(sample) % count;
}

void expect(int sample, size_t index, double value, Element element, double tolerance) {
    described->indices[sample] = index;
    described->expected[sample] = value;
    described->element = element;
    described->tolerance = tolerance;
}

// Returns the seconds that one pass over the steps takes.
static double repeat(const Instance *instance, int repeats) {
    double start = now();
    for (int i = 0; i < repeats; i++)
        for (const Step *step = instance->steps; step < instance->steps + instance->step_count; step++) {
            const Range *r = &step->range;
            set_arguments(step->kernel, step->arguments);
            OK(clEnqueueNDRangeKernel(queue, step->kernel, 1 + !!r->global[1] + !!r->global[2], NULL, r->global,
                                      r->local[0] ? r->local : NULL, 0, NULL, NULL));
        }
    OK(clFinish(queue));
    return (now() - start) / repeats;
}

static void reset(const Instance *instance) {
    if (instance->initial)
        OK(clEnqueueWriteBuffer(queue, instance->output, CL_TRUE, 0, instance->size, instance->initial, 0, NULL, NULL));
    else
        OK(clEnqueueFillBuffer(queue, instance->output, "", 1, 0, instance->size, 0, NULL, NULL));
}

static cl_program program_of(const struct Case *c) {
    for (const struct Case *earlier = cases; earlier < c; earlier++)
        if (earlier->on[0] && !strcmp(earlier->file, c->file)) return earlier->on[current_side()]->program;
    if (getenv("BENCH_SPIRV") && is_verdigris()) {
        size_t size;
        void *module = read_file(beside_program(format("../spirv/bench-%s.spv", c->file)), &size);
        cl_program program = MAKE(clCreateProgramWithIL, context, module, size);
        OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
        return program;
    }
    return build(read_file(beside_program(format("kernels/%s.cl", c->file)), NULL), NULL);
}

static void prepare(struct Case *c) {
    described = c->on[current_side()] = allocate(sizeof *described);
    described->program = program_of(c);
    pool_start = 0;
    c->describe(c->name);
    reset(described);
    repeat(described, 1);
    // A timed batch lasts about 4 ms.
    described->repeats = SIZE(1 + 4e-3 / repeat(described, 2), 1);
}

// Gives a driver that recompiles hot kernels the reason and the time to: some 70 ms of each, over a few seconds.
static void warm_up(void) {
    const char *setting = getenv("VERDIGRIS_SPECIALIZE");
    int rounds = tiny ? 0 : setting && !strcmp(setting, "0") ? 1 : 18;
    for (int round = 0; round < rounds; round++) {
        for (int side = 0; side < side_count(); side++) {
            use_side(side);
            for (struct Case *c = cases; c < cases + case_count; c++)
                if (c->on[side] && (round < 2 || is_verdigris())) repeat(c->on[side], c->on[side]->repeats);
        }
        usleep(round < 8 ? 250000 : 0);
    }
}

static inline double element_at(Element element, const void *data, size_t i) {
    if (element == BYTES) return ((uint8_t *)data)[i];
    if (element == UINTS) return ((uint32_t *)data)[i];
    return element == FLOATS ? ((float *)data)[i] : ((double *)data)[i];
}

static inline void compare(struct Case *c, const void *data, size_t i, double expected, double slack) {
    double got = element_at(c->on[0]->element, data, i);
    if (fabs(got - expected) <= slack * c->on[0]->tolerance * (1 + fabs(expected)) || c->wrong) return;
    printf("WRONG: %s on %s: element %zu is %.9g, not %.9g\n", c->name,
           INFO_TEXT(clGetPlatformInfo, platform, CL_PLATFORM_NAME), i, got, expected);
    c->wrong = true;
}

// This follows the timing, so that it checks the code that was timed.
static void check(struct Case *c) {
    static void *results[MAX_SIDES];
    for (int side = 0; side < side_count(); side++) {
        use_side(side);
        const Instance *instance = c->on[side];
        if (!results[side]) results[side] = allocate(256 << 20);
        CHECK(instance->size <= 256 << 20);
        reset(instance);
        repeat(instance, 1);
        OK(clEnqueueReadBuffer(queue, instance->output, CL_TRUE, 0, instance->size, results[side], 0, NULL, NULL));
        for (int s = 0; s < SAMPLES; s++) compare(c, results[side], instance->indices[s], instance->expected[s], 1);
    }
    use_side(0);
    const Instance *instance = c->on[0];
    if (side_count() > 1 && memcmp(results[0], results[1], instance->size))
        for (size_t i = 0, count = instance->size / element_sizes[instance->element]; i < count; i++)
            compare(c, results[0], i, element_at(instance->element, results[1], i), 2);
}

int run_kernels(void) {
    int rows = 0, wrong = 0, rounds = SIZE(7, 1);
    for (struct Case *c = cases; c < cases + case_count; c++)
        for (int side = 0; side < side_count() && selected("kernels", c->name); side++) {
            use_side(side);
            prepare(c);
        }
    warm_up();
    double logs = 0, lowest = INFINITY;
    for (struct Case *c = cases; c < cases + case_count; c++) {
        if (!c->on[0]) continue;
        if (!rows++) begin_table("Kernel");
        double samples[MAX_SIDES][MAX_ROUNDS];
        for (int round = 0; round < rounds; round++)
            for (int side = 0; side < side_count(); side++) {
                use_side(side);
                // The first launch pays for the GPU's switch from the other platform's context.
                repeat(c->on[side], 1);
                samples[side][round] = 1e6 * repeat(c->on[side], c->on[side]->repeats);
            }
        check(c);
        wrong += c->wrong;
        double ratio = print_row(c->name, samples, rounds, "us");
        logs += log(ratio);
        lowest = fmin(lowest, ratio);
    }
    if (rows && side_count() > 1)
        printf("\nGeometric mean of %d kernels: %.3f. Lowest: %.2f.\n", rows, exp(logs / rows), lowest);
    return wrong;
}
