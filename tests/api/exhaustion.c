// Tests that fill the device's memory. The runner starts them when nothing else runs.
#include "harness.h"

static cl_int touch(cl_mem buffer, size_t offset) {
    cl_int value = 42;
    return clEnqueueWriteBuffer(queue, buffer, CL_TRUE, offset, sizeof value, &value, 0, NULL, NULL);
}

TEST(one_buffer_takes_most_of_the_card) {
    need_gpu();
    need_verdigris();
    size_t size = DEVICE_INFO(cl_ulong, CL_DEVICE_GLOBAL_MEM_SIZE) / 10 * 9 & ~4095ul;
    cl_mem buffer = MAKE(clCreateBuffer, context, 0, size, NULL), out = zeros(4);
    OK(touch(buffer, size - 4));
    cl_kernel k = kernel_from("kernel void k(global int *in, ulong at, global int *out) { *out = in[at]; }", NULL);
    ARGS(k, buffer, size / 4 - 1, out);
    launch(k, 1, 1);
    CHECK_BUFFER(cl_int, out, 1, 42);
}

TEST(out_of_memory_leaves_the_context_usable) {
    need_gpu();
    need_verdigris();
    size_t size = DEVICE_INFO(cl_ulong, CL_DEVICE_GLOBAL_MEM_SIZE) / 5;
    cl_mem buffers[8];
    cl_int error = CL_SUCCESS;
    size_t count = 0;
    while (!error && count < COUNT(buffers)) {
        buffers[count] = clCreateBuffer(context, 0, size, NULL, &error);
        if (!error) error = touch(buffers[count++], 0);
    }
    CHECK_EQ(error, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    while (count) OK(clReleaseMemObject(buffers[--count]));
    OK(touch(MAKE(clCreateBuffer, context, 0, 2 * size, NULL), 0));
    CHECK_BUFFER(cl_int, run(kernel_from("kernel void k(global int *out) { *out = 3; }", NULL), 1), 1, 3);
}
