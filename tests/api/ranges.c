// Index spaces: dimensions, offsets, group sizes, and ranges beyond CUDA's grid limits.
#include "harness.h"

static const char *report_ids = R"(
    kernel void k(global ulong *out) {
        size_t item = 0;
        for (int d = 2; d >= 0; d--) item = item * get_global_size(d) + get_global_id(d) - get_global_offset(d);
        for (uint d = 0; d < 4; d++)
            vstore8((ulong8)(get_global_id(d), get_local_id(d), get_group_id(d), get_global_size(d), get_local_size(d),
                             get_num_groups(d), get_global_offset(d), get_work_dim()), 4 * item + d, out);
    })";

static void check_ids(cl_kernel k, cl_uint dimensions, const size_t *offset, const size_t *global,
                      const size_t *local) {
    size_t items = 1;
    for (cl_uint d = 0; d < dimensions; d++) items *= global[d];
    cl_mem out = zeros(items * 4 * sizeof(cl_ulong8));
    ARGS(k, out);
    OK(clEnqueueNDRangeKernel(queue, k, dimensions, offset, global, local, 0, NULL, NULL));
    cl_ulong8 *got = download(out);
    for (size_t item = 0; item < items; item++) {
        for (size_t d = 0, rest = item; d < 4; d++) {
            bool used = d < dimensions;
            size_t size = used ? global[d] : 1, start = used && offset ? offset[d] : 0, at = rest % size;
            size_t group = !used ? 1 : local ? local[d] : got[d].s[4];
            CHECK(group > 0 && size % group == 0);
            cl_ulong expected[] = {start + at, at % group, at / group, size, group, size / group, start, dimensions};
            CHECK_ARRAY(got[4 * item + d].s, 8, expected[i]);
            rest /= size;
        }
    }
}

TEST(one_to_three_dimensions) {
    cl_kernel k = kernel_from(report_ids, NULL);
    for (cl_uint dimensions = 1; dimensions <= 3; dimensions++) {
        check_ids(k, dimensions, NULL, SIZES(12, 6, 10), SIZES(4, 3, 2));
        check_ids(k, dimensions, SIZES(5, 100, 7), SIZES(12, 6, 10), SIZES(3, 6, 5));
    }
}

TEST(null_local_size) {
    cl_kernel k = kernel_from(report_ids, NULL);
    check_ids(k, 1, NULL, SIZES(1), NULL);
    check_ids(k, 1, NULL, SIZES(4099), NULL);
    check_ids(k, 2, SIZES(1, 2), SIZES(60, 77), NULL);
    check_ids(k, 3, NULL, SIZES(1, 2, 1024), NULL);
}

TEST(offsets_beyond_32_bits) {
    check_ids(kernel_from(report_ids, NULL), 3, SIZES(0xfffffffc, 1ul << 40, 1ul << 31), SIZES(8, 2, 2),
              SIZES(4, 1, 2));
}

TEST(empty_range_runs_nothing) {
    cl_kernel k = kernel_from("kernel void k(global int *out) { *out = 1; }", NULL);
    cl_mem out = zeros(4);
    cl_event done;
    ARGS(k, out);
    OK(clEnqueueNDRangeKernel(queue, k, 2, NULL, SIZES(4, 0), NULL, 0, NULL, &done));
    OK(clWaitForEvents(1, &done));
    OWN(done);
    CHECK_BUFFER(cl_int, out, 1, 0);
}

TEST(required_group_size) {
    cl_kernel k = kernel_from(R"(
        __attribute__((reqd_work_group_size(4, 2, 1)))
        kernel void k(global int *out) { *out = 10 * get_local_size(0) + get_local_size(1); })",
                              NULL);
    cl_mem out = zeros(4);
    ARGS(k, out);
    size_t required[3];
    OK(clGetKernelWorkGroupInfo(k, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required, NULL));
    CHECK_ARRAY(required, 3, 4 >> i);
    CHECK_EQ(clEnqueueNDRangeKernel(queue, k, 2, NULL, SIZES(8, 8), SIZES(2, 4), 0, NULL, NULL),
             CL_INVALID_WORK_GROUP_SIZE);
    OK(clEnqueueNDRangeKernel(queue, k, 2, NULL, SIZES(8, 8), SIZES(4, 2), 0, NULL, NULL));
    CHECK_BUFFER(cl_int, out, 1, 42);
}

TEST(over_65535_groups_in_y_and_z) {
    cl_kernel k = kernel_from(R"(
        kernel void k(global int *out, uint d) {
            if (get_num_groups(d) == 70001) atomic_add(out + get_group_id(d), get_global_id(d));
        })",
                              NULL);
    for (cl_uint d = 1; d < 3; d++) {
        size_t global[] = {1, 1, 1}, local[] = {1, 1, 1};
        global[d] = 2 * 70001;
        local[d] = 2;
        cl_mem out = zeros(70001 * 4);
        ARGS(k, out, d);
        OK(clEnqueueNDRangeKernel(queue, k, 3, NULL, global, local, 0, NULL, NULL));
        CHECK_BUFFER(cl_int, out, 70001, 4 * i + 1);
    }
}

TEST(over_2_to_the_32_work_items) {
    cl_kernel k = kernel_from(R"(
        kernel void k(global ulong *out) {
            size_t i = get_global_id(0);
            if (i % (1ul << 30) == 5) out[i >> 30] = i + get_global_size(0);
        })",
                              NULL);
    need_gpu();
    size_t items = (5ul << 30) + 256;
    cl_mem out = zeros(6 * 8);
    ARGS(k, out);
    launch(k, items, 256);
    CHECK_BUFFER(cl_ulong, out, 6, (i << 30) + 5 + items);
}

TEST(all_of_local_memory) {
    need_verdigris();
    cl_kernel k = kernel_from(R"(
        kernel void k(global int *out, local int *shared, int count) {
            for (int i = get_local_id(0); i < count; i += 64) shared[i] = i;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int i = get_local_id(0); i < count; i += 64) out[i] = shared[count - 1 - i];
        })",
                              NULL);
    size_t bytes = DEVICE_INFO(cl_ulong, CL_DEVICE_LOCAL_MEM_SIZE);
    int count = bytes / 4;
    cl_mem out = zeros(bytes);
    ARGS(k, out, LOCAL(bytes), count);
    launch(k, 64, 64);
    CHECK_BUFFER(cl_int, out, count, count - 1 - i);
    ARGS(k, out, LOCAL(4 * bytes + (1 << 20)), count);
    CHECK_EQ(clEnqueueNDRangeKernel(queue, k, 1, NULL, SIZES(64), SIZES(64), 0, NULL, NULL), CL_OUT_OF_RESOURCES);
}

TEST(local_array_over_48_kib) {
    need_verdigris();
    cl_kernel k = nvidia_kernel(R"(
        kernel void k(global int *out) {
            local int shared[15000];
            for (int i = get_local_id(0); i < 15000; i += 64) shared[i] = i;
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int i = get_local_id(0); i < 15000; i += 64) out[i] = shared[14999 - i];
        })",
                                NULL);
    cl_mem out = zeros(60000);
    ARGS(k, out);
    launch(k, 64, 64);
    CHECK_BUFFER(cl_int, out, 15000, 14999 - i);
}
