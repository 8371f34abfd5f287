// The device under test.
#include "harness.h"

cl_platform_id platform;
cl_device_id device;
cl_context context;
cl_command_queue queue;

void open_device(void) {
    if (!context) {
        OK(clGetPlatformIDs(1, &platform, NULL));
        OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));
        context = NEW(clCreateContext, NULL, 1, &device, NULL, NULL);
    }
    queue = queue_with(0);
}

bool is_gpu(void) { return DEVICE_INFO(cl_device_type, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU; }

bool is_verdigris(void) { return !strcmp(INFO_TEXT(clGetPlatformInfo, platform, CL_PLATFORM_NAME), "Verdigris"); }

bool is_nvidia(void) { return DEVICE_INFO(cl_uint, CL_DEVICE_VENDOR_ID) == 0x10DE; }

void need_gpu(void) {
    if (!is_gpu()) skip("needs a GPU");
}

void need_verdigris(void) {
    if (!is_verdigris()) skip("checks a promise of Verdigris that OpenCL does not make");
}

void need_extension(const char *name) {
    if (!strstr(INFO_TEXT(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS), name)) skip(format("needs %s", name));
}
