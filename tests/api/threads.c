// Many threads on shared objects.
#include "harness.h"

enum { THREADS = 16 };

static const char *adder = "kernel void k(global int *data, int term) { atomic_add(data + get_global_id(0), term); }";
static cl_program program;
static cl_mem total;

static void add(cl_command_queue to, cl_kernel k, cl_mem data, int term, cl_event after, cl_event *done) {
    ARGS(k, data, term);
    OK(clEnqueueNDRangeKernel(to, k, 1, NULL, SIZES(8), NULL, !!after, after ? &after : NULL, done));
}

static int first_int(cl_command_queue from, cl_mem data) {
    cl_int value;
    OK(clEnqueueReadBuffer(from, data, CL_TRUE, 0, 4, &value, 0, NULL, NULL));
    return value;
}

static void use_the_shared_queue(int thread) {
    cl_kernel k = MAKE(clCreateKernel, program, "k");
    cl_mem mine = zeros(32);
    for (int round = 1; round <= 200; round++) {
        add(queue, k, mine, thread, NULL, NULL);
        add(queue, k, total, 1, NULL, NULL);
        if (round % (7 + thread) == 0) CHECK_EQ(first_int(queue, mine), round * thread);
        if (round % 50 == thread) OK(clFinish(queue));
    }
}

TEST(one_queue) {
    program = build(adder, NULL);
    total = zeros(32);
    in_threads(THREADS, use_the_shared_queue);
    CHECK_BUFFER(cl_int, total, 8, 200 * THREADS);
}

// Each thread's commands wait for whichever command another thread enqueued last.
static void chain_across_queues(int thread) {
    static _Atomic(cl_event) latest;
    cl_command_queue mine = queue_with(thread % 4);
    cl_kernel k = MAKE(clCreateKernel, program, "k");
    for (int round = 0; round < 100; round++) {
        cl_event done, gate = round % 10 ? NULL : MAKE(clCreateUserEvent, context);
        add(mine, k, total, 1, gate ?: latest, &done);
        latest = OWN(done);
        OK(clFlush(mine));
        if (gate) OK(clSetUserEventStatus(gate, CL_COMPLETE));
        if (round % 16 == thread) OK(clWaitForEvents(1, &done));
    }
    OK(clFinish(mine));
}

TEST(a_queue_each) {
    program = build(adder, NULL);
    total = zeros(32);
    in_threads(THREADS, chain_across_queues);
    CHECK_BUFFER(cl_int, total, 8, 100 * THREADS);
}

static void build_and_run(int thread) {
    // Pairs of threads build the same program, and meet in the cache.
    cl_kernel k = kernel_from("kernel void k(global int *out) { *out = rint(exp2(*out + (float)N)); }",
                              format("-DN=%d", thread / 2));
    CHECK_BUFFER(cl_int, run(k, 1), 1, 1 << thread / 2);
    CHECK_CONTAINS(build_error(format("int x = wrong%d;", thread), NULL), format("wrong%d'", thread));
}

TEST(building_at_once) { in_threads(THREADS, build_and_run); }

static void build_the_shared_program(int) {
    cl_int code = clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    CHECK(code == CL_SUCCESS || code == CL_INVALID_OPERATION);
}

TEST(building_one_program_at_once) {
    program = program_from("kernel void k(global int *out) { *out = 5; }");
    in_threads(THREADS, build_the_shared_program);
    CHECK_BUFFER(cl_int, run(MAKE(clCreateKernel, program, "k"), 1), 1, 5);
}

static void start_from_nothing(int thread) {
    cl_platform_id found;
    cl_device_id first;
    OK(clGetPlatformIDs(1, &found, NULL));
    OK(clGetDeviceIDs(found, CL_DEVICE_TYPE_DEFAULT, 1, &first, NULL));
    cl_context mine = MAKE(clCreateContext, NULL, 1, &first, NULL, NULL);
    cl_mem data = MAKE(clCreateBuffer, mine, CL_MEM_COPY_HOST_PTR, 4, &thread);
    CHECK_EQ(first_int(MAKE(clCreateCommandQueue, mine, first, 0), data), thread);
}

TEST_AS(UNOPENED, first_calls_at_once) { in_threads(THREADS, start_from_nothing); }

typedef struct {
    cl_kernel kernel;
    int left;
    cl_event finished;
} Relay;

static void CL_CALLBACK pass_on(cl_event previous, cl_int status, void *data) {
    Relay *relay = data;
    CHECK_EQ(status, CL_COMPLETE);
    if (previous) OK(clReleaseEvent(previous));
    if (!relay->left--) return OK(clSetUserEventStatus(relay->finished, CL_COMPLETE));
    cl_event done;
    OK(clReleaseMemObject(NEW(clCreateBuffer, context, 0, 64, NULL)));
    add(queue, relay->kernel, total, 1, NULL, &done);
    OK(clFlush(queue));
    OK(clSetEventCallback(done, CL_COMPLETE, pass_on, relay));
}

static void run_a_relay(int) {
    Relay *relay = allocate(sizeof *relay);
    *relay = (Relay){MAKE(clCreateKernel, program, "k"), 50, MAKE(clCreateUserEvent, context)};
    pass_on(NULL, CL_COMPLETE, relay);
    OK(clWaitForEvents(1, &relay->finished));
}

TEST(callbacks_call_the_api) {
    program = build(adder, NULL);
    total = zeros(32);
    in_threads(THREADS, run_a_relay);
    CHECK_BUFFER(cl_int, total, 8, 50 * THREADS);
}
