// The program that applications/cuda-tools examines.
#include "harness.h"

static void run_scale(const char *options, size_t items) {
    cl_program program = build("kernel void scale(global int *data, int factor) {\n"
                               "    int i = get_global_id(0);\n"
                               "    int product = i * factor;\n"
                               "    data[i] = product;\n"
                               "}\n",
                               options);
    cl_kernel k = MAKE(clCreateKernel, program, "scale");
    cl_mem data = zeros(100 * sizeof(cl_int));
    ARGS(k, data, 7);
    launch(k, items, 0);
    CHECK_BUFFER(cl_int, data, 100, 7 * i);
}

TEST(with_lines) { run_scale("-g", 100); }

TEST(with_variables) { run_scale("-g -cl-opt-disable", 100); }

TEST(one_item_too_many) { run_scale("-g", 101); }
