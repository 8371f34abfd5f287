// Variants of kernels give the general kernel's results, bit for bit, whatever the launch.
#include "harness.h"
#include <fcntl.h>
#include <stdarg.h>

// A program with line information is never specialised, so it serves as the reference.
static const char *const GENERAL = "-nv-line-info";

static void start(const char *setting) {
    setenv("VERDIGRIS_SPECIALIZE", setting, 1);
    setenv("VERDIGRIS_CACHE_DIR", format("%s/cache", scratch_folder()), 1);
    setenv("VERDIGRIS_CACHE", "1", 1);
    setenv("VERDIGRIS_LOG", "1", 1);
    stderr = fdopen(dup(STDERR_FILENO), "w");
    setbuf(stderr, NULL);
    CHECK(dup2(open(format("%s/log", scratch_folder()), O_WRONLY | O_CREAT, 0600), STDERR_FILENO) >= 0);
    open_device();
    need_verdigris();
}

// How often the driver has logged `text`.
static int logged(const char *text) {
    int count = 0;
    const char *log = read_file(format("%s/log", scratch_folder()), NULL);
    if (strstr(log, "cannot specialise")) FAIL("%s", strstr(log, "cannot specialise"));
    while ((log = strstr(log, text))) log++, count++;
    return count;
}

static int variants(void) { return logged("has a variant"); }

TEST_AS(UNOPENED, one_buffer_twice_and_overlapping_parts) {
    start("random");
    cl_kernel k =
        kernel_from("kernel void k(global int *a, global const int *b) {"
                    "    size_t i = get_global_id(0); int old = b[i]; a[i + 128] = 7; a[i] = old + b[i + 128]; }",
                    NULL);
    for (int overlap = 0; overlap < 3; overlap++) {
        cl_mem a = upload(iota(1024), 4096);
        ARGS(k, overlap == 2 ? sub_buffer(a, 0, 2048) : a,
             overlap == 0   ? upload(iota(1024), 4096)
             : overlap == 1 ? a
                            : sub_buffer(a, 0, 1024));
        launch(k, 128, 32);
        CHECK_BUFFER(int, a, 128, overlap ? i + 7 : 2 * i + 128);
    }
    CHECK_EQ(variants(), 2);
}

TEST_AS(UNOPENED, an_image_argument_changes_its_format) {
    start("random");
    cl_kernel k =
        kernel_from("kernel void k(global int *out, read_only image2d_t image) {"
                    "    int i = get_global_id(0); out[i] = rint(255 * read_imagef(image, (int2)(i, 0)).x); }",
                    NULL);
    const cl_image_format formats[] = {{CL_RGBA, CL_UNORM_INT8}, {CL_BGRA, CL_UNORM_INT8}, {CL_R, CL_UNORM_INT8}};
    const size_t red[] = {0, 2, 0}, step[] = {4, 4, 1};
    cl_uchar bytes[256];
    for (size_t i = 0; i < 256; i++) bytes[i] = i;
    for (size_t f = 0; f < COUNT(formats); f++) {
        cl_mem out = zeros(256);
        ARGS(k, out, MAKE(clCreateImage2D, context, CL_MEM_COPY_HOST_PTR, &formats[f], 64, 1, 0, bytes));
        launch(k, 64, 32);
        CHECK_BUFFER(int, out, 64, i *step[f] + red[f]);
    }
    CHECK_EQ(variants(), 2);
}

TEST_AS(UNOPENED, shared_pointers_may_overlap_and_be_unaligned) {
    start("random");
    cl_kernel k = kernel_from("kernel void k(global int *a, global const int *b) {"
                              "    size_t i = 4 * get_global_id(0); int old = b[i];"
                              "    for (int j = 0; j < 4; j++) a[i + j] = 5; a[i] = old + b[i]; }",
                              NULL);
    int *shared = clSVMAlloc(context, CL_MEM_READ_WRITE, 8192, 0);
    for (int shift = 0; shift < 2; shift++) {
        OK(clEnqueueSVMMemcpy(queue, CL_TRUE, shared + shift, iota(1024), 4096, 0, NULL, NULL));
        OK(clSetKernelArgSVMPointer(k, 0, shared + shift));
        OK(clSetKernelArgSVMPointer(k, 1, shared + shift));
        launch(k, 256, 64);
        int *got = allocate(4096);
        OK(clEnqueueSVMMemcpy(queue, CL_TRUE, got, shared + shift, 4096, 0, NULL, NULL));
        CHECK_ARRAY(got, 1024, i % 4 ? 5 : i + 5);
    }
    clSVMFree(context, shared);
    CHECK_EQ(variants(), 2);
}

TEST_AS(UNOPENED, work_items_talk_through_global_memory) {
    start("random");
    cl_kernel k = kernel_from("kernel void k(global int *out, global int *ring) {"
                              "    int id = get_local_id(0), size = get_local_size(0); ring += get_group_id(0) * size;"
                              "    for (int round = 0; round < 3; round++) {"
                              "        int next = ring[(id + 1) % size]; barrier(CLK_GLOBAL_MEM_FENCE);"
                              "        ring[id] = next; barrier(CLK_GLOBAL_MEM_FENCE); }"
                              "    out[get_global_id(0)] = ring[(id + 1) % size]; }",
                              NULL);
    for (size_t size = 8; size <= 128; size *= 2) {
        cl_mem out = zeros(4096);
        ARGS(k, out, upload(iota(1024), 4096));
        launch(k, 1024, size);
        CHECK_BUFFER(int, out, 1024, i / size * size + (i + 4) % size);
    }
    CHECK_EQ(variants(), 5);
}

TEST_AS(UNOPENED, an_argument_that_keeps_changing_is_assumed_once) {
    start("random");
    cl_kernel k = kernel_from("kernel void k(global int *out, int step) { out[get_global_id(0)] += step; }", NULL);
    cl_mem out = zeros(1024);
    for (int step = 0; step < 200; step++) {
        ARGS(k, out, step);
        launch(k, 256, 64);
    }
    CHECK_BUFFER(int, out, 256, 199 * 100);
    CHECK_EQ(variants(), 2);
}

TEST_AS(UNOPENED, variants_are_bounded) {
    start("random");
    cl_kernel k = kernel_from("kernel void k(global int *out) { out[get_global_id(0)] = get_local_size(0); }", NULL);
    cl_mem out = zeros(4096);
    ARGS(k, out);
    for (size_t size = 1; size <= 40; size++) {
        launch(k, 16 * size, size);
        CHECK_BUFFER(int, out, 16 * size, size);
    }
    CHECK_EQ(variants(), 8);
}

TEST_AS(UNOPENED, a_zero_divisor_spoils_only_its_quotient) {
    start("random");
    cl_kernel k = kernel_from("kernel void k(global int *out, global int *junk, int n) {"
                              "    int i = get_global_id(0); junk[i] = i / (n - 3); out[i] = i; }",
                              NULL);
    cl_mem out = zeros(1024);
    ARGS(k, out, zeros(1024), 3);
    launch(k, 256, 64);
    CHECK_BUFFER(int, out, 256, i);
}

// Launches a slow kernel until `done`, and checks every result on the way.
static cl_kernel run_hot(bool (*done)(int launches)) {
    cl_kernel k = kernel_from("kernel void k(global uint *out, int rounds) { uint x = get_global_id(0);"
                              "    for (int i = 0; i < rounds; i++) x = x * x + 1; out[get_global_id(0)] = x; }",
                              NULL);
    int rounds = is_gpu() ? 50000 : 2000;
    cl_uint expected[64];
    for (int i = 0; i < 64; i++) {
        expected[i] = i;
        for (int round = 0; round < rounds; round++) expected[i] = expected[i] * expected[i] + 1;
    }
    for (int launches = 0; !done(launches); launches++, usleep(launches > 100 ? 20000 : 0)) {
        CHECK(launches < 1500);
        cl_mem out = zeros(sizeof expected);
        ARGS(k, out, rounds);
        launch(k, 64, 32);
        CHECK_BUFFER(cl_uint, out, 64, expected[i]);
    }
    return k;
}

static int verdicts_before;
static bool has_verdict(__attribute__((unused)) int launches) { return logged("chosen") > verdicts_before; }
static bool is_hot(__attribute__((unused)) int launches) { return logged("is hot"); }
static bool has_run_once(int launches) { return launches == 1; }
static bool has_run_long(int launches) { return launches == 120; }

TEST_AS(UNOPENED, a_hot_kernel_gets_variants_and_a_verdict_that_lasts) {
    start("1");
    run_hot(has_verdict);
    CHECK(variants() > 0);
    if (!is_gpu()) return;
    int before = variants();
    run_hot(has_run_long);
    CHECK(variants() <= before + 1);
    CHECK_EQ(logged("chosen"), 1);
}

// Loading stalls the device, which must not hit other kernels for the sake of one that has had its turn.
TEST_AS(UNOPENED, variants_are_loaded_only_if_their_kernel_runs_again) {
    start("1");
    cl_kernel k = run_hot(is_hot);
    EVENTUALLY(logged("are compiled"));
    usleep(200000);
    CHECK_EQ(variants(), 0);
    launch(k, 64, 32);
    EVENTUALLY(variants() > 0);
}

TEST_AS(UNOPENED, forcing_gives_variants_at_the_first_launch) {
    start("force");
    run_hot(has_run_once);
    CHECK(variants() > 0);
}

TEST_AS(UNOPENED, it_can_be_turned_off) {
    start("0");
    run_hot(has_run_long);
    CHECK_EQ(variants(), 0);
}

// Random kernels. Each work-item writes only its own results, so they are the same in any order.

static char source[1 << 16];
static size_t length;
static bool cooperates;

static uint32_t below(uint32_t bound) { return random_number() % bound; }
#define ONE_OF(...) ((const char *[]){__VA_ARGS__}[below(COUNT(((const char *[]){__VA_ARGS__})))])

__attribute__((format(printf, 1, 2))) static void put(const char *text, ...) {
    va_list arguments;
    va_start(arguments, text);
    length += vsnprintf(source + length, sizeof source - length, text, arguments);
    va_end(arguments);
    CHECK(length < sizeof source);
}

static const char *uniform(void) { return ONE_OF("p", "q", "3", "get_local_size(0)", "get_num_groups(1)"); }

static const char *integer(int depth) {
    if (depth == 0 || below(4) == 0) {
        if (below(3) == 0) return uniform();
        if (below(2)) return ONE_OF("a", "b", "c", "me", "id");
        const char *name = ONE_OF("global_id", "global_id", "local_id", "group_id", "global_size", "global_offset");
        return format("(uint)get_%s(%d)", name, below(3));
    }
    const char *x = integer(depth - 1), *y = integer(depth - 1);
    switch (below(9)) {
    case 0:
        return format("in[(%s) %% 1024]", x);
    case 1:
        return format("in[me + %d]", below(3));
    case 2:
        return format("(uint)(%s) / ((uint)(%s) | 1)", x, y);
    case 3:
        return format("(uint)(((int)(%s) * 1103515245 + 12345) %% 1000)", x);
    case 4:
        return format("min((uint)(%s), (uint)(%s))", x, y);
    default:
        return format("((%s) %s (%s))", x, ONE_OF("+", "-", "*", "^", "&"), y);
    }
}

// It stays finite and positive, since nothing fixes the bits of a NaN.
static const char *real(int depth) {
    if (depth == 0)
        return below(2) ? ONE_OF("f", "g", "0.3f") : format("(1.5f + (%s) %% 9)", below(2) ? uniform() : integer(1));
    const char *x = real(depth - 1), *y = real(depth - 1);
    switch (below(4)) {
    case 0:
        return format("(0.1f + fabs(%s(0.5f + fmin(%s, 3.0f))))", ONE_OF("sqrt", "rsqrt", "exp", "log", "native_sin"),
                      x);
    case 1:
        return format("(%s * %s + %s)", x, y, real(0));
    default:
        return format("(%s %s %s)", x, ONE_OF("+", "*", "/"), y);
    }
}

static const char *condition(void) {
    if (below(2)) return format("get_global_id(%d) %s %d", below(2), ONE_OF("<", ">"), below(40));
    return format("(%s) %% %d %s 1", integer(1), 2 + below(4), ONE_OF("==", "!=", ">"));
}

// Barriers may only go where the whole group is `together`.
static void statements(int depth, bool together, bool in_loop) {
    for (int count = 1 + below(3) + (depth == 3) * 2; count--;) {
        const char *variable = ONE_OF("a", "b", "c");
        switch (below(depth ? 13 : 8)) {
        case 0:
            put("%s = clamp(%s, 0.1f, 9.0f);\n", ONE_OF("f", "g"), real(2));
            break;
        case 1:
            put("out[4 * me + 3] += %s; %s ^= again[4 * me + 3];\n", integer(1), variable);
            break;
        case 2:
            put("atomic_add(&totals[(%s) %% 8], %s);\n", integer(1), variable);
            break;
        case 3:
            put("own[(%s) %% 4] += %s; %s += own[%d];\n", integer(1), integer(1), variable, below(4));
            break;
        case 4:
            if (in_loop ? !together : !cooperates)
                put("if (%s) %s;\n", condition(), in_loop ? ONE_OF("break", "continue") : "return");
            break;
        case 5:
        case 6:
            if (cooperates && together) {
                const char *shared = ONE_OF("fixed", "given");
                put("barrier(CLK_LOCAL_MEM_FENCE); %s[id] = %s; barrier(CLK_LOCAL_MEM_FENCE);\n", shared,
                    below(2) ? "in[id + q]" : integer(1));
                put("%s += %s[(%s) %% size];\n", variable, shared, integer(1));
                break;
            }
            // fall through
        case 7:
            put("%s += %s;\n", variable, integer(2));
            break;
        case 8:
        case 9:
            put("if (%s) {\n", condition());
            statements(depth - 1, false, in_loop && !together);
            put("} else {\n");
            if (below(2)) statements(depth - 1, false, in_loop && !together);
            put("}\n");
            break;
        case 10:
            put("switch ((%s) %% 4) {\ncase 0: a++;\ncase 1: b += in[me]; break;\ncase 2: c--; }\n", integer(1));
            break;
        default: {
            bool even = below(3);
            put("for (uint i = 0, end = (%s) %% 6; i < end; i++) { %s += in[i + %s];\n", even ? uniform() : integer(1),
                variable, ONE_OF("me", "id", "q"));
            statements(depth - 1, together && even && cooperates, true);
            put("}\n");
        }
        }
    }
}

static void random_kernel(void) {
    length = 0;
    cooperates = below(3) == 0;
    put("#define ALONG(d) (get_global_id(d) - get_global_offset(d))\n"
        "kernel void k(global uint *out, global const uint *again, global const uint *in, global uint *totals,\n"
        "              local uint *given, uint p, int q) {\n"
        "local uint fixed[128];\n"
        "uint me = ALONG(0) + get_global_size(0) * (ALONG(1) + get_global_size(1) * ALONG(2));\n"
        "uint id = get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));\n"
        "uint size = get_local_size(0) * get_local_size(1) * get_local_size(2);\n"
        "uint a = me, b = p, c = 1, own[4] = {0}; float f = 1.25f, g = 0.7f;\n");
    statements(3, true, false);
    put("out[4 * me] = a + 3 * b + 5 * c; out[4 * me + 1] = as_uint(f); out[4 * me + 2] = as_uint(g);\n}\n");
}

enum { MOST_ITEMS = 1 << 15 };

static void compare_random_launch(cl_kernel kernels[2], cl_mem in, bool uneven) {
    size_t dimensions = 1 + below(3), local[3] = {1, 1, 1}, global[3] = {1, 1, 1}, offset[3] = {0}, items = 1;
    for (size_t d = 0, room = 128; d < dimensions; room /= local[d], items *= global[d], d++) {
        local[d] = below(4) ? 1u << below(6) : 1 + below(12);
        if (local[d] > room) local[d] = room;
        size_t groups = 1 + below(dimensions == 1 ? 100 : dimensions == 2 ? 16 : 6);
        global[d] = local[d] * groups + (uneven && below(2) ? below(local[d]) : 0);
        offset[d] = below(5) ? 0 : below(50);
    }
    cl_uint p = below(7), aliased = below(3) == 0;
    // The second launch contradicts what the first showed.
    for (cl_int q = below(3), last = q + below(2); q <= last; q++, aliased ^= below(2)) {
        cl_uint *results[2][2];
        for (int side = 0; side < 2; side++) {
            cl_mem out = zeros(16 * items), totals = zeros(32);
            ARGS(kernels[side], out, aliased ? out : in, in, totals, LOCAL(512), p, q);
            OK(clEnqueueNDRangeKernel(queue, kernels[side], dimensions, offset, global, local, 0, NULL, NULL));
            results[side][0] = download(out), results[side][1] = download(totals);
        }
        if (memcmp(results[0][0], results[1][0], 16 * items) || memcmp(results[0][1], results[1][1], 32))
            FAIL("%zu x %zu x %zu in groups of %zu x %zu x %zu, p = %u, q = %d:\n%s\n%s", global[0], global[1],
                 global[2], local[0], local[1], local[2], p, q, source,
                 strrchr(read_file(format("%s/log", scratch_folder()), NULL), '`'));
    }
}

// TEST_ROUNDS and TEST_SEED make a longer or a different run.
TEST_AS(UNOPENED, random_kernels_and_launches) {
    start("random");
    int rounds = getenv("TEST_ROUNDS") ? atoi(getenv("TEST_ROUNDS")) : 16;
    for (int skipped = getenv("TEST_SEED") ? 100003 * atoi(getenv("TEST_SEED")) : 0; skipped--;) random_number();
    cl_uint *numbers = allocate(16 * MOST_ITEMS);
    for (int i = 0; i < 4 * MOST_ITEMS; i++) numbers[i] = random_number();
    cl_mem in = upload(numbers, 16 * MOST_ITEMS);
    for (int round = 0; round < rounds; round++) {
        random_kernel();
        bool uneven = below(3) == 0;
        const char *options = uneven ? "-w -cl-std=CL3.0" : "-w";
        cl_kernel kernels[] = {kernel_from(source, format("%s %s", options, GENERAL)), kernel_from(source, options)};
        for (int i = 0; i < 3; i++) compare_random_launch(kernels, in, uneven);
    }
    CHECK(variants() >= 2 * rounds);
    CHECK(rounds < 16 || (logged("neighbours") > 0 && logged("work-items") > 0));
}
