// A CUDA program that launches a kernel written in OpenCL C. It needs neither OpenCL nor Verdigris to run.
//
//     verdigris compile cuda_launch.cl --arch sm_80,sm_90 -o reverse.fatbin
//     nvcc cuda_launch.c -lcuda -o cuda_launch && ./cuda_launch reverse.fatbin
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

enum { GROUPS = 8, GROUP_SIZE = 128, COUNT = GROUPS * GROUP_SIZE };

static void check(CUresult result, const char *what) {
    if (result == CUDA_SUCCESS) return;
    fprintf(stderr, "%s failed with CUDA error %d\n", what, result);
    exit(1);
}

int main(int argc, char **argv) {
    if (argc != 2) return fputs("Usage: cuda_launch PTX|CUBIN|FATBIN\n", stderr), 2;
    CUcontext context;
    CUmodule module;
    CUfunction kernel;
    check(cuInit(0), "starting");
    check(cuDevicePrimaryCtxRetain(&context, 0), "opening the GPU");
    check(cuCtxSetCurrent(context), "opening the GPU");
    check(cuModuleLoad(&module, argv[1]), "loading the module");
    check(cuModuleGetFunction(&kernel, module, "reverse"), "finding the kernel");

    static float values[COUNT];
    for (int i = 0; i < COUNT; i++) values[i] = i;
    CUdeviceptr buffer;
    check(cuMemAlloc(&buffer, sizeof values), "allocating");
    check(cuMemcpyHtoD(buffer, values, sizeof values), "writing");

    // A `local` argument is an offset into the launch's dynamic shared memory.
    unsigned staged = 0, shared_bytes = GROUP_SIZE * sizeof(float), count = COUNT;
    float line[2] = {2, 3};
    void *arguments[] = {&buffer, &staged, line, &count};
    check(cuLaunchKernel(kernel, GROUPS, 1, 1, GROUP_SIZE, 1, 1, shared_bytes, NULL, arguments, NULL), "launching");
    check(cuMemcpyDtoH(values, buffer, sizeof values), "reading");

    int right = 0;
    for (int i = 0; i < COUNT; i++) right += values[i] == 2 * (i ^ (GROUP_SIZE - 1)) + 3 * COUNT;
    printf("The kernel got %d of %d values right.\n", right, COUNT);
    return right != COUNT;
}
