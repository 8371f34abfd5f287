// Long use leaves memory, threads and file descriptors flat. The runner starts these when nothing else runs.
#include "harness.h"

static void check_flat(void (*round)(void), size_t warm_up, size_t rounds) {
    need_verdigris();
    for (size_t i = 0; i < warm_up; i++) round();
    Usage before = current_usage();
    for (size_t i = 0; i < rounds; i++) round();
    check_usage_is_flat(before);
}

static void CL_CALLBACK release_event(cl_event event, cl_int, void *) { OK(clReleaseEvent(event)); }

static cl_kernel counter;
static cl_command_queue profiled;

static void thousand_commands(void) {
    cl_int count = 0;
    cl_mem data = NEW(clCreateBuffer, context, 0, 4 + random_number() % (1 << 20), NULL);
    cl_event gate = NEW(clCreateUserEvent, context), done;
    OK(clEnqueueWriteBuffer(queue, data, CL_TRUE, 0, 4, &count, 0, NULL, NULL));
    ARGS(counter, data);
    for (int i = 0; i < 997; i++) {
        OK(clEnqueueTask(queue, counter, i == 900, i == 900 ? &gate : NULL, i % 10 ? NULL : &done));
        if (i % 10 == 0)
            OK(i % 100 ? clReleaseEvent(done) : clSetEventCallback(done, CL_COMPLETE, release_event, NULL));
    }
    OK(clEnqueueMarker(queue, &done));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clEnqueueReadBuffer(profiled, data, CL_TRUE, 0, 4, &count, 1, &done, NULL));
    CHECK_EQ(count, 997);
    OK(clReleaseEvent(done) | clReleaseEvent(gate) | clReleaseMemObject(data));
}

TEST_AS(ISOLATED, commands) {
    counter = kernel_from("kernel void k(global int *count) { ++*count; }", NULL);
    profiled = queue_with(CL_QUEUE_PROFILING_ENABLE);
    check_flat(thousand_commands, 50, scaled(200));
}

static void large_mapping(void) {
    size_t size = (4 + random_number() % 28) << 20;
    cl_mem buffer = NEW(clCreateBuffer, context, random_number() % 2 ? CL_MEM_ALLOC_HOST_PTR : 0, size, NULL);
    void *bytes = NEW(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, size, 0, NULL, NULL);
    memset(bytes, 1, size);
    OK(clEnqueueUnmapMemObject(queue, buffer, bytes, 0, NULL, NULL));
    OK(clFinish(queue) | clReleaseMemObject(buffer));
}

TEST_AS(UNOPENED, large_mappings) {
    // Memory in the pool would count in the first measure, and hide a leak of its size.
    setenv("VERDIGRIS_POOL", "0", 1);
    open_device();
    check_flat(large_mapping, 5, scaled(20));
}

static void context_with_a_new_program(void) {
    static int serial;
    const char *source = "kernel void k(global int *out) { *out = N; }";
    char options[32];
    snprintf(options, sizeof options, "-DN=%d", ++serial);
    cl_context c = NEW(clCreateContext, NULL, 1, &device, NULL, NULL);
    cl_command_queue q = NEW(clCreateCommandQueue, c, device, serial % 4);
    cl_program program = NEW(clCreateProgramWithSource, c, 1, &source, NULL);
    OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    cl_kernel k = NEW(clCreateKernel, program, "k");
    cl_mem out = NEW(clCreateBuffer, c, 0, 1 << 20, NULL);
    cl_event gate = NEW(clCreateUserEvent, c), done;
    ARGS(k, out);
    OK(clEnqueueTask(q, k, 1, &gate, &done));
    OK(clReleaseContext(c) | clReleaseProgram(program) | clReleaseKernel(k));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    cl_int value;
    OK(clEnqueueReadBuffer(q, out, CL_TRUE, 0, 4, &value, 1, &done, NULL));
    CHECK_EQ(value, serial);
    OK(clReleaseCommandQueue(q) | clReleaseMemObject(out) | clReleaseEvent(gate) | clReleaseEvent(done));
}

TEST_AS(UNOPENED, contexts_and_programs) {
    setenv("VERDIGRIS_CACHE_DIR", scratch_folder(), 1);
    // CUDA's assembler takes 2 MiB when it first runs, which a hit in its own cache would put off.
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    open_device();
    check_flat(context_with_a_new_program, 20, scaled(20));
}
