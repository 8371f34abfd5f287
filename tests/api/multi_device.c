// A context of two devices. The runner lists one device twice, and pairs a GPU with the CPU device.
#include "harness.h"

static cl_device_id devices[2];
static cl_command_queue queues[2];

// Makes `context` one of two devices until the test ends, and `queue` the first device's.
static void open_pair(void) {
    cl_uint count;
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 2, devices, &count));
    if (count < 2) skip("needs two devices");
    static cl_context pair;
    context = pair = pair ?: NEW(clCreateContext, NULL, 2, devices, NULL, NULL);
    for (int d = 0; d < 2; d++) queues[d] = MAKE(clCreateCommandQueue, context, devices[d], 0);
    queue = queues[0];
}

static cl_kernel appender(void) {
    return kernel_from(
        "kernel void k(global int *data, int digit) { data += get_global_id(0); *data = *data * 10 + digit; }", NULL);
}

static cl_event append(int on, cl_kernel k, cl_mem data, size_t count, int digit, cl_event after) {
    cl_event done;
    ARGS(k, data, digit);
    OK(clEnqueueNDRangeKernel(queues[on], k, 1, NULL, &count, NULL, !!after, after ? &after : NULL, &done));
    OK(clFlush(queues[on]));
    return OWN(done);
}

TEST(buffer_follows_a_chain_of_events) {
    open_pair();
    cl_kernel k = appender();
    cl_mem data = zeros(4 << 16);
    cl_event gate = MAKE(clCreateUserEvent, context), last = gate;
    for (int digit = 1; digit <= 8; digit++) {
        last = append(digit % 2, k, data, 1 << 16, digit, last);
        if (digit == 4) OK(clSetUserEventStatus(gate, CL_COMPLETE));
    }
    CHECK_BUFFER(cl_int, data, 1 << 16, 12345678);
}

TEST(partial_write_keeps_what_the_other_device_wrote) {
    open_pair();
    cl_mem data = upload(iota(100), 400);
    cl_event done = append(1, appender(), data, 100, 7, NULL);
    OK(clEnqueueWriteBuffer(queue, data, CL_TRUE, 40, 4, &(cl_int){-1}, 1, &done, NULL));
    queue = queues[1];
    CHECK_BUFFER(cl_int, data, 100, i == 10 ? -1 : 10 * (int)i + 7);
}

TEST(devices_work_on_halves_of_a_buffer_at_once) {
    open_pair();
    cl_kernel k = appender();
    cl_mem whole = zeros(8 << 16), halves[] = {sub_buffer(whole, 0, 4 << 16), sub_buffer(whole, 4 << 16, 4 << 16)};
    for (int round = 0; round < 6; round++) append(round % 2, k, halves[round % 2], 1 << 16, 1 + round, NULL);
    OK(clFinish(queues[1]));
    CHECK_BUFFER(cl_int, whole, 2 << 16, i >> 16 ? 246 : 135);
}

TEST(migration_and_mapping) {
    open_pair();
    cl_mem data = upload(iota(100), 400);
    cl_event done = append(0, appender(), data, 100, 3, NULL);
    OK(clEnqueueMigrateMemObjects(queues[1], 1, &data, 0, 1, &done, NULL));
    cl_int *mapped = NEW(clEnqueueMapBuffer, queues[1], data, CL_TRUE, CL_MAP_WRITE, 0, 400, 0, NULL, NULL);
    mapped[5] = -1;
    OK(clEnqueueUnmapMemObject(queues[1], data, mapped, 0, NULL, NULL));
    OK(clFinish(queues[1]));
    CHECK_BUFFER(cl_int, data, 100, i == 5 ? -1 : 10 * (int)i + 3);
}

TEST(image_moves_between_devices) {
    open_pair();
    cl_mem image = MAKE(clCreateImage2D, context, 0, (&(cl_image_format){CL_R, CL_SIGNED_INT32}), 8, 8, 0, NULL);
    cl_kernel k = kernel_from(R"(
        kernel void k(read_only image2d_t in, global int *out) {
            int i = get_global_id(0);
            out[i] = read_imagei(in, (int2)(i % 8, i / 8)).x;
        })",
                              NULL);
    for (int writer = 0; writer < 2; writer++) {
        OK(clEnqueueWriteImage(queues[writer], image, CL_TRUE, SIZES(0, 0, 0), SIZES(8, 8, 1), 0, 0, iota(65) + writer,
                               0, NULL, NULL));
        OK(clFinish(queues[writer]));
        queue = queues[!writer];
        cl_mem out = zeros(64 * 4);
        ARGS(k, image, out);
        launch(k, 64, 0);
        CHECK_BUFFER(cl_int, out, 64, i + writer);
    }
}

TEST(program_built_for_one_device) {
    open_pair();
    cl_program program = program_from("kernel void k(global int *out) { *out = 6; }");
    OK(clBuildProgram(program, 1, &devices[1], NULL, NULL, NULL));
    CHECK_EQ(INFO(cl_build_status, clGetProgramBuildInfo, program, devices[0], CL_PROGRAM_BUILD_STATUS), CL_BUILD_NONE);
    cl_kernel k = MAKE(clCreateKernel, program, "k");
    queue = queues[1];
    CHECK_BUFFER(cl_int, run(k, 1), 1, 6);
    CHECK_EQ(clEnqueueTask(queues[0], k, 0, NULL, NULL), CL_INVALID_PROGRAM_EXECUTABLE);
}

TEST(binaries_load_on_the_other_device) {
    open_pair();
    cl_program program = build("kernel void k(global int *out) { *out = rint(exp2(*out + 3.0f)); }", NULL);
    size_t sizes[2];
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL));
    const unsigned char *binaries[] = {allocate(sizes[0]), allocate(sizes[1])};
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binaries, binaries, NULL));
    program =
        MAKE(clCreateProgramWithBinary, context, 2, ((cl_device_id[]){devices[1], devices[0]}), sizes, binaries, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    for (int d = 0; d < 2; d++) {
        queue = queues[d];
        CHECK_BUFFER(cl_int, run(MAKE(clCreateKernel, program, "k"), 1), 1, 8);
    }
}
