// printf in kernels.
#include "harness.h"

static char *output_of(cl_kernel k, size_t items) {
    begin_capture(stdout);
    cl_int error = clEnqueueNDRangeKernel(queue, k, 1, NULL, &items, NULL, 0, NULL, NULL) ?: clFinish(queue);
    char *text = end_capture();
    OK(error);
    return text;
}

static char *printed(const char *arguments) {
    return output_of(kernel_from(format("kernel void k(void) { printf(%s); }", arguments), NULL), 1);
}

TEST(integers) {
    CHECK_TEXT(printed(R"("%d %+5i|%-4u|%#x %03o %X %c %%", -1, 2, 3u, 255, 8, 171, 'z')"),
               "-1    +2|3   |0xff 010 AB z %");
    CHECK_TEXT(printed(R"("%hhd %hu %ld %lx", (char)-2, (ushort)65535, LONG_MIN, ULONG_MAX)"),
               "-2 65535 -9223372036854775808 ffffffffffffffff");
}

TEST(floats) {
    CHECK_TEXT(printed(R"("%f %8.2f %e %G %a %f %.12f", 1.5f, -2.25f, 1000.0f, 1e-10f, 0.5f, INFINITY, 0.1)"),
               "1.500000    -2.25 1.000000e+03 1E-10 0x1p-1 inf 0.100000000000");
}

TEST(vectors) {
    CHECK_TEXT(printed(R"("%v4hhd %#v2hx %v3hld %.1v2hlf %v2lg", (char4)(1, -2, 3, 4), (ushort2)(10, 11),
                          (int3)(7, 8, 9), (float2)(0.5f, 2), (double2)(1e100, 3))"),
               "1,-2,3,4 0xa,0xb 7,8,9 0.5,2.0 1e+100,3");
}

TEST(strings_are_never_formats) {
    CHECK_TEXT(printed(R"("%s|%5s|%.2s|%s", "%n%s%d", "ab", "xyz", "é")"), "%n%s%d|   ab|xy|é");
}

TEST(text_arrives_by_the_end_of_the_event) {
    cl_kernel k = kernel_from(R"(kernel void k(global int *out, int n) { *out = printf("%d;", n); })", NULL);
    cl_mem result = upload(&(cl_int){5}, 4);
    need_verdigris();
    cl_event done;
    begin_capture(stdout);
    for (int n = 0; n < 3; n++) {
        ARGS(k, result, n);
        clEnqueueTask(queue, k, 0, NULL, n == 2 ? &done : NULL);
    }
    clWaitForEvents(1, &done);
    CHECK_TEXT(end_capture(), "0;1;2;");
    OWN(done);
    CHECK_BUFFER(cl_int, result, 1, 0);
}

// Returns how many lines there are. Each must be whole, and from a different work-item.
static size_t whole_lines(char *text, size_t items) {
    bool *seen = allocate(items);
    size_t count = 0;
    for (char *line = strtok(text, "\n"); line; line = strtok(NULL, "\n"), count++) {
        char expected[80];
        size_t i = atoi(line);
        snprintf(expected, sizeof expected, "%zu says %zu,%zu and ends", i, 2 * i, 3 * i);
        CHECK_TEXT(line, expected);
        CHECK(i < items && !seen[i]);
        seen[i] = true;
    }
    return count;
}

static const char *chorus = R"(
    kernel void k(global int *refused) {
        int i = get_global_id(0);
        if (printf("%d says %v2hld and %s\n", i, (int2)(2 * i, 3 * i), "ends")) atomic_inc(refused);
    })";

TEST(calls_from_many_work_items_stay_whole) {
    cl_kernel k = kernel_from(chorus, NULL);
    ARGS(k, zeros(4));
    CHECK_EQ(whole_lines(output_of(k, 4096), 4096), 4096);
}

TEST(full_buffer_drops_whole_calls) {
    need_verdigris();
    cl_kernel k = kernel_from(chorus, NULL);
    size_t items = DEVICE_INFO(size_t, CL_DEVICE_PRINTF_BUFFER_SIZE) / 64;
    cl_mem refused = zeros(4);
    ARGS(k, refused);
    size_t lines = whole_lines(output_of(k, items), items);
    CHECK(lines > 0 && lines < items);
    CHECK_BUFFER(cl_int, refused, 1, items - lines);
    CHECK_EQ(whole_lines(output_of(k, 10), 10), 10);
}
