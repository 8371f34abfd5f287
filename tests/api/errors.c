// Bad arguments get the specification's error code, and a message that says why.
#include "harness.h"

static cl_kernel small_kernel(void) {
    return kernel_from("kernel void k(global int *out, int value, local int *shared) { *out = *shared = value; }",
                       NULL);
}

static cl_context other_context(void) { return MAKE(clCreateContext, NULL, 1, &device, NULL, NULL); }

TEST(devices_and_contexts) {
    cl_device_id found;
    CHECK_EQ(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 1, &found, NULL), CL_DEVICE_NOT_FOUND);
    CHECK_EQ(clGetDeviceIDs(platform, 0, 1, &found, NULL), CL_INVALID_DEVICE_TYPE);
    CHECK_EQ(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, &found, NULL), CL_INVALID_VALUE);
    CHECK_EQ(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, NULL, NULL), CL_INVALID_VALUE);
    cl_context_properties ours = (cl_context_properties)platform;
    cl_context_properties unknown[] = {CL_CONTEXT_PLATFORM, ours, 0x7777, 1, 0};
    cl_context_properties twice[] = {CL_CONTEXT_PLATFORM, ours, CL_CONTEXT_PLATFORM, ours, 0};
    NEW_FAILS(CL_INVALID_PROPERTY, clCreateContext, unknown, 1, &device, NULL, NULL);
    NEW_FAILS(CL_INVALID_PROPERTY, clCreateContext, twice, 1, &device, NULL, NULL);
    NEW_FAILS(CL_INVALID_VALUE, clCreateContext, NULL, 1, &device, NULL, &found);
    NEW_FAILS(CL_INVALID_VALUE, clCreateCommandQueue, context, device, 1 << 20);
    NEW_FAILS(CL_INVALID_DEVICE, clCreateCommandQueue, context, NULL, 0);
}

TEST(handles_of_the_wrong_type) {
    need_verdigris();
    void *buffer = zeros(4), *kernel = small_kernel();
    cl_int value;
    CHECK_EQ(clRetainContext(buffer), CL_INVALID_CONTEXT);
    CHECK_EQ(clFinish(buffer), CL_INVALID_COMMAND_QUEUE);
    CHECK_EQ(clReleaseMemObject(kernel), CL_INVALID_MEM_OBJECT);
    CHECK_EQ(clReleaseKernel(buffer), CL_INVALID_KERNEL);
    CHECK_EQ(clReleaseSampler(buffer), CL_INVALID_SAMPLER);
    CHECK_EQ(clBuildProgram(kernel, 0, NULL, NULL, NULL, NULL), CL_INVALID_PROGRAM);
    CHECK_EQ(clWaitForEvents(1, (cl_event *)&buffer), CL_INVALID_EVENT);
    CHECK_EQ(clGetDeviceInfo(buffer, CL_DEVICE_VENDOR_ID, 4, &value, NULL), CL_INVALID_DEVICE);
    CHECK_EQ(clEnqueueReadBuffer(queue, kernel, CL_TRUE, 0, 4, &value, 0, NULL, NULL), CL_INVALID_MEM_OBJECT);
    CHECK_EQ(clEnqueueMarkerWithWaitList(queue, 1, (cl_event *)&buffer, NULL), CL_INVALID_EVENT_WAIT_LIST);
    CHECK_EQ(clSetKernelArg(kernel, 0, sizeof kernel, &kernel), CL_INVALID_MEM_OBJECT);
}

TEST(creating_buffers) {
    char host[4];
    NEW_FAILS(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, 0, NULL);
    NEW_FAILS(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, SIZE_MAX, NULL);
    NEW_FAILS(CL_INVALID_HOST_PTR, clCreateBuffer, context, 0, 4, host);
    NEW_FAILS(CL_INVALID_HOST_PTR, clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 4, NULL);
    NEW_FAILS(CL_INVALID_VALUE, clCreateBuffer, context, CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, 4, NULL);
    NEW_FAILS(CL_INVALID_VALUE, clCreateBuffer, context, CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR, 4, host);
    NEW_FAILS(CL_INVALID_PROPERTY, clCreateBufferWithProperties, context, ((cl_mem_properties[]){0x7777, 1, 0}), 0, 4,
              NULL);
}

TEST(transfers_out_of_bounds) {
    cl_mem a = upload(iota(16), 64), b = zeros(64);
    char host[64] = {0};
    CHECK_EQ(clEnqueueWriteBuffer(queue, a, CL_TRUE, 1, 64, host, 0, NULL, NULL), CL_INVALID_VALUE);
    CHECK_EQ(clEnqueueReadBuffer(queue, a, CL_TRUE, 0, 4, NULL, 0, NULL, NULL), CL_INVALID_VALUE);
    CHECK_EQ(clEnqueueCopyBuffer(queue, b, a, 0, 40, 32, 0, NULL, NULL), CL_INVALID_VALUE);
    CHECK_EQ(clEnqueueCopyBuffer(queue, a, a, 0, 16, 32, 0, NULL, NULL), CL_MEM_COPY_OVERLAP);
    CHECK_EQ(clEnqueueFillBuffer(queue, a, host, 3, 0, 12, 0, NULL, NULL), CL_INVALID_VALUE);
    CHECK_EQ(clEnqueueFillBuffer(queue, a, host, 4, 2, 12, 0, NULL, NULL), CL_INVALID_VALUE);
    CHECK_EQ(clEnqueueUnmapMemObject(queue, a, host, 0, NULL, NULL), CL_INVALID_VALUE);
    NEW_FAILS(CL_INVALID_VALUE, clEnqueueMapBuffer, queue, a, CL_TRUE, CL_MAP_READ, 60, 8, 0, NULL, NULL);
    CHECK_BUFFER(cl_int, a, 16, i);
}

TEST(sizes_that_overflow) {
    need_verdigris();
    cl_mem a = upload(iota(16), 64);
    char host[64] = {0};
    size_t half = SIZE_MAX / 2 + 1, *zero = SIZES(0, 0, 0);
    CHECK_EQ(clEnqueueWriteBuffer(queue, a, CL_TRUE, -4, 8, host, 0, NULL, NULL), CL_INVALID_VALUE);
    CHECK_EQ(clEnqueueFillBuffer(queue, a, host, 4, 8, -4, 0, NULL, NULL), CL_INVALID_VALUE);
    CHECK_EQ(clEnqueueWriteBufferRect(queue, a, CL_TRUE, SIZES(0, 2, 0), zero, SIZES(4, 1, 1), half, 0, 0, 0, host, 0,
                                      NULL, NULL),
             CL_INVALID_VALUE);
    CHECK_EQ(clEnqueueCopyBufferRect(queue, zeros(64), a, zero, zero, SIZES(2, half, 1), 0, 0, 0, 0, 0, NULL, NULL),
             CL_INVALID_VALUE);
    CHECK_BUFFER(cl_int, a, 16, i);
}

TEST(wait_lists) {
    cl_event foreign = MAKE(clCreateUserEvent, other_context()), null = NULL;
    CHECK_EQ(clEnqueueMarkerWithWaitList(queue, 1, NULL, NULL), CL_INVALID_EVENT_WAIT_LIST);
    CHECK_EQ(clEnqueueMarkerWithWaitList(queue, 0, &foreign, NULL), CL_INVALID_EVENT_WAIT_LIST);
    CHECK_EQ(clEnqueueMarkerWithWaitList(queue, 1, &null, NULL), CL_INVALID_EVENT_WAIT_LIST);
    CHECK_EQ(clEnqueueMarkerWithWaitList(queue, 1, &foreign, NULL), CL_INVALID_CONTEXT);
    OK(clSetUserEventStatus(foreign, CL_COMPLETE));
}

TEST(objects_of_another_context) {
    cl_context other = other_context();
    cl_command_queue foreign = MAKE(clCreateCommandQueue, other, device, 0);
    cl_kernel k = small_kernel();
    cl_mem buffer = zeros(4);
    ARGS(k, buffer, 1, LOCAL(4));
    CHECK_EQ(clEnqueueTask(foreign, k, 0, NULL, NULL), CL_INVALID_CONTEXT);
    CHECK_EQ(clEnqueueReadBuffer(foreign, buffer, CL_TRUE, 0, 4, allocate(4), 0, NULL, NULL), CL_INVALID_CONTEXT);
}

TEST(kernel_arguments) {
    cl_kernel k = small_kernel();
    cl_mem out = zeros(4);
    cl_long wide = 1;
    CHECK_EQ(clSetKernelArg(k, 3, 4, &wide), CL_INVALID_ARG_INDEX);
    CHECK_EQ(clSetKernelArg(k, 0, 4, &out), CL_INVALID_ARG_SIZE);
    CHECK_EQ(clSetKernelArg(k, 1, 8, &wide), CL_INVALID_ARG_SIZE);
    CHECK_EQ(clSetKernelArg(k, 1, 4, NULL), CL_INVALID_ARG_VALUE);
    CHECK_EQ(clSetKernelArg(k, 2, 4, &wide), CL_INVALID_ARG_VALUE);
    CHECK_EQ(clSetKernelArg(k, 2, 0, NULL), CL_INVALID_ARG_SIZE);
    ARGS(k, out, 7);
    CHECK_EQ(clEnqueueTask(queue, k, 0, NULL, NULL), CL_INVALID_KERNEL_ARGS);
    OK(clSetKernelArg(k, 2, 4, NULL));
    launch(k, 1, 1);
    CHECK_BUFFER(cl_int, out, 1, 7);
}

static cl_int try_range(cl_kernel k, cl_uint dimensions, const size_t *offset, const size_t *global,
                        const size_t *local) {
    return clEnqueueNDRangeKernel(queue, k, dimensions, offset, global, local, 0, NULL, NULL);
}

TEST(ranges) {
    cl_kernel k = small_kernel();
    ARGS(k, zeros(4), 1, LOCAL(4));
    CHECK_EQ(try_range(k, 0, NULL, SIZES(1), NULL), CL_INVALID_WORK_DIMENSION);
    CHECK_EQ(try_range(k, 4, NULL, SIZES(1, 1, 1, 1), NULL), CL_INVALID_WORK_DIMENSION);
    CHECK_EQ(try_range(k, 1, NULL, SIZES(10), SIZES(4)), CL_INVALID_WORK_GROUP_SIZE);
    CHECK_EQ(try_range(k, 2, NULL, SIZES(512, 512), SIZES(512, 512)), CL_INVALID_WORK_GROUP_SIZE);
    CHECK_EQ(try_range(k, 1, SIZES(SIZE_MAX - 1), SIZES(4), NULL), CL_INVALID_GLOBAL_OFFSET);
}

TEST(programs_and_kernels) {
    const char *none = NULL;
    NEW_FAILS(CL_INVALID_VALUE, clCreateProgramWithSource, context, 0, &none, NULL);
    NEW_FAILS(CL_INVALID_VALUE, clCreateProgramWithSource, context, 1, &none, NULL);
    cl_program program = program_from("kernel void k(void) {}");
    NEW_FAILS(CL_INVALID_PROGRAM_EXECUTABLE, clCreateKernel, program, "k");
    CHECK_EQ(clBuildProgram(program, 1, NULL, NULL, NULL, NULL), CL_INVALID_VALUE);
    CHECK_EQ(clBuildProgram(program, 0, NULL, NULL, NULL, &none), CL_INVALID_VALUE);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    NEW_FAILS(CL_INVALID_KERNEL_NAME, clCreateKernel, program, "missing");
    NEW_FAILS(CL_INVALID_VALUE, clCreateKernel, program, NULL);
    MAKE(clCreateKernel, program, "k");
    CHECK_EQ(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_INVALID_OPERATION);
}

TEST(features_that_are_absent) {
    need_verdigris();
    cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    cl_uint count;
    CHECK_EQ(clCreateSubDevices(device, equally, 0, NULL, &count), CL_INVALID_VALUE);
    NEW_FAILS(CL_INVALID_OPERATION, clCreatePipe, context, 0, 4, 4, NULL);
    NEW_FAILS(CL_INVALID_VALUE, clCreateProgramWithBuiltInKernels, context, 1, &device, "none");
    CHECK_EQ(clSetDefaultDeviceCommandQueue(context, device, queue), CL_INVALID_OPERATION);
    CHECK(!clGetExtensionFunctionAddressForPlatform(platform, "clNoSuchFunction"));
}

static void CL_CALLBACK keep_message(const char *message, const void *, size_t, void *kept) {
    *(_Atomic(char *) *)kept = strdup(message);
}

TEST(context_callback_says_why) {
    need_verdigris();
    static _Atomic(char *) message;
    cl_context watched = MAKE(clCreateContext, NULL, 1, &device, keep_message, &message);
    NEW_FAILS(CL_INVALID_BUFFER_SIZE, clCreateBuffer, watched, 0, 0, NULL);
    EVENTUALLY(message);
    CHECK_CONTAINS(message, "clCreateBuffer");
    CHECK_CONTAINS(message, "size");
}

static char *complaints(void) {
    open_device();
    need_verdigris();
    begin_capture(stderr);
    clCreateBuffer(context, 0, 0, NULL, NULL);
    clBuildProgram(program_from("not a program"), 0, NULL, NULL, NULL, NULL);
    return end_capture();
}

TEST_AS(UNOPENED, log_says_why) {
    setenv("VERDIGRIS_LOG", "1", 1);
    char *log = complaints();
    CHECK_CONTAINS(log, "clCreateBuffer");
    CHECK_CONTAINS(log, "CL_INVALID_BUFFER_SIZE");
    CHECK_CONTAINS(log, "clBuildProgram");
}

TEST_AS(UNOPENED, nothing_is_printed_unasked) {
    unsetenv("VERDIGRIS_LOG");
    CHECK_TEXT(complaints(), "");
}
