// Tests that run out of memory. The runner starts them when nothing else runs.
#include "harness.h"
#include <sys/resource.h>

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

TEST_AS(ISOLATED, mapping_without_host_memory_fails_and_can_be_repeated) {
    need_gpu();
    need_verdigris();
    size_t size = 512 << 20, pages;
    cl_mem buffer = MAKE(clCreateBuffer, context, CL_MEM_ALLOC_HOST_PTR, size, NULL);
    OK(touch(buffer, size - 4));
    FILE *memory = fopen("/proc/self/statm", "r");
    CHECK(memory && fscanf(memory, "%zu", &pages) == 1 && !fclose(memory));
    struct rlimit limit;
    CHECK(!getrlimit(RLIMIT_AS, &limit));
    CHECK(!setrlimit(RLIMIT_AS, &(struct rlimit){pages * getpagesize() + size / 2, limit.rlim_max}));
    NEW_FAILS(CL_OUT_OF_HOST_MEMORY, clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ, 0, size, 0, NULL, NULL);
    CHECK(!setrlimit(RLIMIT_AS, &limit));
    cl_int *words = NEW(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ, 0, size, 0, NULL, NULL);
    CHECK_EQ(words[size / 4 - 1], 42);
    OK(clEnqueueUnmapMemObject(queue, buffer, words, 0, NULL, NULL));
}
