// Loads the program in a header from `verdigris compile`, runs its kernel `k`, and prints the number that it stores.
#define CL_TARGET_OPENCL_VERSION 120
#include "my-kernels.h"
#include <CL/cl.h>
#include <stdio.h>

int main(void) {
    cl_platform_id platform;
    cl_device_id device;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL);
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    const unsigned char *binary = my_kernels_binary;
    cl_program program = clCreateProgramWithBinary(context, 1, &device, &my_kernels_binary_size, &binary, NULL, NULL);
    clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "k", NULL);
    cl_int result = 0;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_WRITE_ONLY, sizeof result, NULL, NULL);
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    clEnqueueTask(queue, kernel, 0, NULL, NULL);
    cl_int error = clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof result, &result, 0, NULL, NULL);
    printf("%d\n", result);
    return error != CL_SUCCESS;
}
