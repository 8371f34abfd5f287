// Device addresses of buffers, and sharing memory and streams with CUDA.
#include "harness.h"
#include <CL/cl_verdigris.h>

// From cl_ext_buffer_device_address, which older headers lack.
enum { PRIVATE_ADDRESS = 0x5000, DEVICE_ADDRESS, DEVICE_POINTERS };

static void *extension_function(const char *extension, const char *name) {
    need_extension(extension);
    void *function = clGetExtensionFunctionAddressForPlatform(platform, name);
    CHECK(function);
    return function;
}

static cl_mem addressed(cl_int *data, size_t size, cl_ulong *address) {
    need_extension("cl_ext_buffer_device_address");
    cl_mem_properties properties[] = {PRIVATE_ADDRESS, CL_TRUE, 0};
    cl_mem buffer = MAKE(clCreateBufferWithProperties, context, properties, CL_MEM_COPY_HOST_PTR, size, data);
    *address = INFO(cl_ulong, clGetMemObjectInfo, buffer, DEVICE_ADDRESS);
    return buffer;
}

static cl_kernel doubler(void) {
    return kernel_from("kernel void k(global int *data) { data[get_global_id(0)] *= 2; }", NULL);
}

TEST(address_as_an_argument) {
    cl_int (*set)(cl_kernel, cl_uint, cl_ulong) =
        extension_function("cl_ext_buffer_device_address", "clSetKernelArgDevicePointerEXT");
    cl_ulong address;
    cl_mem buffer = addressed(iota(100), 400, &address);
    cl_kernel k = doubler();
    OK(set(k, 0, address + 40));
    launch(k, 90, 0);
    CHECK_BUFFER(cl_int, buffer, 100, i < 10 ? i : 2 * i);
    CHECK_EQ(clGetMemObjectInfo(zeros(4), DEVICE_ADDRESS, sizeof address, &address, NULL), CL_INVALID_OPERATION);
}

TEST(address_inside_another_buffer) {
    cl_ulong address;
    cl_mem buffer = addressed(iota(100), 400, &address);
    cl_kernel k = kernel_from("kernel void k(global ulong *at) { ((global int *)*at)[get_global_id(0)] += 1; }", NULL);
    ARGS(k, upload(&address, sizeof address));
    OK(clSetKernelExecInfo(k, DEVICE_POINTERS, sizeof address, &address));
    launch(k, 100, 0);
    CHECK_BUFFER(cl_int, buffer, 100, i + 1);
}

TEST(cuda_and_opencl_take_turns_on_one_stream) {
    clCreateBufferFromCudaPointerVERDIGRIS_fn wrap =
        extension_function("cl_verdigris_cuda_sharing", "clCreateBufferFromCudaPointerVERDIGRIS");
    enter_cuda();
    cl_ulong pointer;
    CUDA(cuMemAlloc_v2, &pointer, 4096ul);
    NEW_FAILS(CL_INVALID_VALUE, wrap, context, 0, (cl_ulong)allocate(4), 4);
    cl_mem buffer = NEW(wrap, context, 0, pointer + 1024, 1024);
    void *stream = INFO(void *, clGetCommandQueueInfo, queue, CL_QUEUE_CUDA_STREAM_VERDIGRIS);
    cl_kernel k = doubler();
    ARGS(k, buffer);
    cl_int *result = allocate(4096);
    CUDA(cuMemsetD32Async, pointer, 1, 1024ul, stream);
    for (int i = 0; i < 20; i++) launch(k, 256, 0);
    CUDA(cuMemcpyAsync, result, pointer, 4096ul, stream);
    CUDA(cuStreamSynchronize, stream);
    CHECK_ARRAY(result, 1024, i / 256 == 1 ? 1 << 20 : 1);
    OK(clFinish(queue));
    OK(clReleaseMemObject(buffer));
    CUDA(cuMemFree_v2, pointer);
}

TEST(current_cuda_context_is_left_alone) {
    need_gpu();
    need_verdigris();
    void *mine, *current;
    CUDA(cuCtxCreate_v2, &mine, 0, 0);
    CHECK_BUFFER(cl_int, run(kernel_from("kernel void k(global int *out) { *out = 1; }", NULL), 1), 1, 1);
    CUDA(cuCtxGetCurrent, &current);
    CUDA(cuCtxDestroy_v2, mine);
    CHECK(current == mine);
}
