// Buffers, programs and launches for tests.
#include "harness.h"
#include <errno.h>

cl_mem zeros(size_t size) { return upload(allocate(size), size); }

cl_mem upload(const void *data, size_t size) {
    return MAKE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, size, (void *)data);
}

void *download(cl_mem buffer) {
    size_t size = INFO(size_t, clGetMemObjectInfo, buffer, CL_MEM_SIZE);
    void *data = allocate(size);
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, data, 0, NULL, NULL));
    return data;
}

cl_mem sub_buffer(cl_mem parent, size_t origin, size_t size) {
    cl_buffer_region region = {origin, size};
    return MAKE(clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
}

cl_command_queue queue_with(cl_command_queue_properties properties) {
    return MAKE(clCreateCommandQueue, context, device, properties);
}

cl_int status_of(cl_event event) { return INFO(cl_int, clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS); }

static void save(const char *source, const char *options) {
    static atomic_int count;
    const char *folder = getenv("TEST_KERNELS");
    if (!folder || (options && strstr(options, "-I"))) return;
    char *stem = format("%s/%s-%d-%d", folder, program_invocation_short_name, getpid(), count++);
    const char *parts[][2] = {{"cl", source}, {"options", options ? options : ""}};
    for (size_t i = 0; i < COUNT(parts); i++) {
        FILE *file = fopen(format("%s.%s", stem, parts[i][0]), "w");
        CHECK(file && fputs(parts[i][1], file) >= 0 && !fclose(file));
    }
}

cl_program program_from(const char *source) { return MAKE(clCreateProgramWithSource, context, 1, &source, NULL); }

char *build_log(cl_program program) { return INFO_TEXT(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG); }

cl_program build(const char *source, const char *options) {
    save(source, options);
    cl_program program = program_from(source);
    cl_int error = clBuildProgram(program, 0, NULL, options, NULL, NULL);
    if (error) FAIL("clBuildProgram with \"%s\" gave %d: %s", options ? options : "", error, build_log(program));
    return program;
}

char *build_error(const char *source, const char *options) {
    cl_program program = program_from(source);
    CHECK_EQ(clBuildProgram(program, 0, NULL, options, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    CHECK_EQ(INFO(cl_build_status, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS), CL_BUILD_ERROR);
    return build_log(program);
}

cl_kernel kernel_from(const char *source, const char *options) {
    return MAKE(clCreateKernel, build(source, options), "k");
}

cl_kernel nvidia_kernel(const char *source, const char *options) {
    if (is_nvidia()) return kernel_from(source, options);
    save(source, options);
    skip("needs an NVIDIA GPU");
}

Binary binary_of(cl_program program) {
    size_t size = INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES);
    unsigned char *bytes = allocate(size + 1);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL));
    return (Binary){size, bytes};
}

void set_arguments(cl_kernel kernel, const Argument *arguments) {
    for (cl_uint i = 0; arguments[i].value; i++) {
        Argument a = arguments[i];
        cl_int error = a.local ? clSetKernelArg(kernel, i, ((const Local *)a.value)->size, NULL)
                               : clSetKernelArg(kernel, i, a.size, a.value);
        if (error) FAIL("setting argument %u gave %d", i, error);
    }
}

void launch(cl_kernel kernel, size_t global, size_t local) {
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, local ? &local : NULL, 0, NULL, NULL));
}

cl_mem run(cl_kernel kernel, size_t count) {
    cl_mem out = zeros(count * sizeof(cl_int));
    ARGS(kernel, out);
    launch(kernel, count, 0);
    return out;
}
