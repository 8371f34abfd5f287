// Launches that go to the GPU as graphs: long runs of brief launches, and command buffers. Both must act as if each
// command were sent on its own.
#include "harness.h"

// No two steps commute, so a lost, repeated, stale or misplaced launch changes the result.
static const char *source = R"(
    kernel void k(global uint *x, uint n) { x[get_global_id(0)] = x[get_global_id(0)] * 3 + n; }
    kernel void other(global uint *x, uint n) { x[get_global_id(0)] = x[get_global_id(0)] * 5 ^ n; })";

enum { ITEMS = 64 };

typedef struct {
    cl_kernel kernels[2];
    cl_mem buffer;
    cl_uint expected[ITEMS];
} Chain;

static Chain new_chain(void) {
    cl_program program = build(source, NULL);
    return (Chain){{MAKE(clCreateKernel, program, "k"), MAKE(clCreateKernel, program, "other")}, zeros(4 * ITEMS), {0}};
}

static void expect(Chain *chain, int which, cl_uint n, size_t items) {
    for (size_t i = 0; i < items; i++)
        chain->expected[i] = which ? chain->expected[i] * 5 ^ n : chain->expected[i] * 3 + n;
}

static void step(Chain *chain, int which, cl_uint n, size_t items, cl_event *event) {
    ARGS(chain->kernels[which], chain->buffer, n);
    OK(clEnqueueNDRangeKernel(queue, chain->kernels[which], 1, NULL, &items, SIZES(32), 0, NULL, event));
    expect(chain, which, n, items);
}

static void check(Chain *chain) { CHECK_BUFFER(cl_uint, chain->buffer, ITEMS, chain->expected[i]); }

TEST(runs_keep_their_order_among_other_commands) {
    Chain chain = new_chain();
    for (int round = 0; round < 60; round++) {
        int period = 1 + round % 3;
        for (int i = random_number() % 700; i--;) step(&chain, i % period == 1, random_number(), 32 << i / 5 % 2, NULL);
        cl_uint value = round;
        switch (round % 4) {
        case 0:
            check(&chain);
            break;
        case 1:
            OK(clFlush(queue));
            break;
        case 2:
            usleep(random_number() % 300);
            break;
        default:
            OK(clEnqueueFillBuffer(queue, chain.buffer, &value, 4, 0, 4, 0, NULL, NULL));
            chain.expected[0] = value;
        }
    }
    check(&chain);
}

TEST(a_run_that_never_repeats_keeps_its_order) {
    Chain chain = new_chain();
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 2000; i++) step(&chain, random_number() % 2, i, 32 << random_number() % 2, NULL);
        check(&chain);
    }
}

TEST(a_run_may_mix_kernels_of_different_needs) {
    Chain chain = new_chain();
    chain.kernels[1] = kernel_from(R"(
        kernel void k(global uint *x, uint n, local uint *passed) {
            volatile uint stack[300];
            passed[get_local_id(0)] = x[get_global_id(0)] * 5;
            barrier(CLK_LOCAL_MEM_FENCE);
            stack[n % 300] = passed[get_local_id(0)];
            x[get_global_id(0)] = stack[n % 300] ^ n;
        })",
                                   NULL);
    OK(clSetKernelArg(chain.kernels[1], 2, 20000, NULL));
    for (int round = 0; round < 10; round++) {
        for (int i = 0; i < 1000; i++) step(&chain, random_number() % 4 == 0, i, ITEMS, NULL);
        check(&chain);
    }
}

TEST(an_event_inside_a_run_orders_another_queue) {
    Chain chain = new_chain();
    cl_command_queue reader = queue_with(0);
    for (int round = 0; round < 20; round++) {
        cl_event last;
        cl_uint seen[ITEMS];
        for (int i = 0; i < 500 + round; i++) step(&chain, 0, i, ITEMS, NULL);
        step(&chain, 0, round, ITEMS, &last);
        OK(clEnqueueReadBuffer(reader, chain.buffer, CL_TRUE, 0, sizeof seen, seen, 1, &last, NULL));
        CHECK_ARRAY(seen, ITEMS, chain.expected[i]);
        CHECK_EQ(status_of(OWN(last)), CL_COMPLETE);
    }
}

TEST(a_run_ends_without_a_flush) {
    need_verdigris();
    Chain chain = new_chain();
    cl_command_queue reader = queue_with(0);
    for (int round = 0; round < 5; round++) {
        cl_uint seen;
        for (int i = 0; i < 1000 + round; i++) step(&chain, 0, i, ITEMS, NULL);
        EVENTUALLY(!clEnqueueReadBuffer(reader, chain.buffer, CL_TRUE, 0, 4, &seen, 0, NULL, NULL) &&
                   seen == chain.expected[0]);
    }
}

// Distributions' headers have older prototypes of these extensions, so the calls go through untyped pointers.
static void *entry(const char *name) {
    need_verdigris();
    void *function = clGetExtensionFunctionAddressForPlatform(platform, name);
    CHECK(function);
    return function;
}
#define CALL(name, ...) ((cl_int (*)())entry(#name))(__VA_ARGS__)

enum { FLAGS = 0x1293, MUTABLE = 2 };

typedef struct {
    cl_uint index;
    size_t size;
    const void *value;
} NewArgument;

typedef struct {
    void *command;
    cl_uint arguments, pointers, infos, dimensions;
    const void *argument_list, *pointer_list, *info_list;
    const size_t *offset, *global, *local;
} Config;

static void *new_recording(void) {
    void *(*create)(cl_uint, cl_command_queue *, cl_ulong *, cl_int *) = entry("clCreateCommandBufferKHR");
    return own(NEW(create, 1, &queue, ((cl_ulong[]){FLAGS, MUTABLE, 0})), entry("clReleaseCommandBufferKHR"));
}

static void *record(void *recording, Chain *chain, int which, cl_uint n) {
    void *command;
    ARGS(chain->kernels[which], chain->buffer, n);
    OK(CALL(clCommandNDRangeKernelKHR, recording, NULL, NULL, chain->kernels[which], 1, NULL, SIZES(ITEMS), SIZES(32),
            0, NULL, NULL, &command));
    return command;
}

static cl_int replay(void *recording) { return CALL(clEnqueueCommandBufferKHR, 0, NULL, recording, 0, NULL, NULL); }

TEST(each_replay_sees_the_updates_before_it) {
    Chain chain = new_chain();
    void *recording = new_recording(), *commands[20];
    cl_uint values[COUNT(commands)];
    size_t items[COUNT(commands)];
    for (size_t i = 0; i < COUNT(commands); i++)
        commands[i] = record(recording, &chain, i % 2, values[i] = i), items[i] = ITEMS;
    CHECK_EQ(replay(recording), CL_INVALID_OPERATION);
    OK(CALL(clFinalizeCommandBufferKHR, recording));
    for (int round = 0; round < 50; round++) {
        OK(replay(recording));
        for (size_t i = 0; i < COUNT(commands); i++) expect(&chain, i % 2, values[i], items[i]);
        int at = random_number() % COUNT(commands);
        values[at] = random_number();
        items[at] = 32 << round % 2;
        Config config = {commands[at], 1, .argument_list = &(NewArgument){1, 4, &values[at]}, .global = &items[at]};
        OK(CALL(clUpdateMutableCommandsKHR, recording, 1, (cl_uint[]){0}, (void *[]){&config}));
    }
    check(&chain);
}

TEST(a_failed_update_changes_nothing) {
    Chain chain = new_chain();
    void *recording = new_recording(), *command = record(recording, &chain, 0, 7);
    OK(CALL(clFinalizeCommandBufferKHR, recording));
    Config good = {command, 1, .argument_list = &(NewArgument){1, 4, &(cl_uint){8}}};
    Config bad = {command, .local = SIZES(1 << 20)};
    CHECK_EQ(CALL(clUpdateMutableCommandsKHR, recording, 2, (cl_uint[]){0, 0}, (void *[]){&good, &bad}),
             CL_INVALID_WORK_GROUP_SIZE);
    OK(replay(recording));
    expect(&chain, 0, 7, ITEMS);
    check(&chain);
}
