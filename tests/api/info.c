// The clGet*Info queries, and the identity that programs written for NVIDIA's OpenCL look for.
#include "harness.h"

static char *device_text(cl_device_info name) { return INFO_TEXT(clGetDeviceInfo, device, name); }

static bool has_word(const char *list, const char *word) { return strstr(format(" %s ", list), format(" %s ", word)); }

static cl_name_version *named_versions(cl_device_info name, size_t *count) {
    OK(clGetDeviceInfo(device, name, 0, NULL, count));
    *count /= sizeof(cl_name_version);
    return (cl_name_version *)device_text(name);
}

TEST(platform_identity) {
    CHECK_TEXT(INFO_TEXT(clGetPlatformInfo, platform, CL_PLATFORM_PROFILE), "FULL_PROFILE");
    CHECK_CONTAINS(INFO_TEXT(clGetPlatformInfo, platform, CL_PLATFORM_VERSION), "OpenCL 3.0 ");
    CHECK_EQ(CL_VERSION_MAJOR(INFO(cl_version, clGetPlatformInfo, platform, CL_PLATFORM_NUMERIC_VERSION)), 3);
    CHECK(has_word(INFO_TEXT(clGetPlatformInfo, platform, CL_PLATFORM_EXTENSIONS), "cl_khr_icd"));
    CHECK(DEVICE_INFO(cl_platform_id, CL_DEVICE_PLATFORM) == platform);
    if (is_verdigris()) CHECK_TEXT(INFO_TEXT(clGetPlatformInfo, platform, CL_PLATFORM_VENDOR), "Verdigris");
}

TEST_AS(UNOPENED, platform_vendor_setting) {
    setenv("VERDIGRIS_PLATFORM_VENDOR", "NVIDIA Corporation", 1);
    open_device();
    need_verdigris();
    CHECK_TEXT(INFO_TEXT(clGetPlatformInfo, platform, CL_PLATFORM_VENDOR), "NVIDIA Corporation");
}

TEST(all_devices_as_a_widened_int) {
    cl_uint count = 0;
    OK(clGetDeviceIDs(platform, (int)CL_DEVICE_TYPE_ALL, 0, NULL, &count));
    CHECK(count > 0);
}

TEST(answers_respect_the_size_given) {
    size_t size = 0;
    char text[1024];
    OK(clGetDeviceInfo(device, CL_DEVICE_NAME, 0, NULL, &size));
    CHECK_EQ(size, strlen(device_text(CL_DEVICE_NAME)) + 1);
    memset(text, '#', sizeof text);
    CHECK_EQ(clGetDeviceInfo(device, CL_DEVICE_NAME, size - 1, text, NULL), CL_INVALID_VALUE);
    CHECK_EQ(text[size - 1], '#');
    OK(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof text, text, NULL));
    CHECK_EQ(text[size - 1], 0);
    CHECK_EQ(clGetDeviceInfo(device, CL_DEVICE_MAX_COMPUTE_UNITS, 3, text, NULL), CL_INVALID_VALUE);
    CHECK_EQ(clGetDeviceInfo(device, CL_PLATFORM_NAME, sizeof text, text, NULL), CL_INVALID_VALUE);
}

TEST(device_meets_the_full_profile) {
    CHECK(DEVICE_INFO(cl_uint, CL_DEVICE_MAX_COMPUTE_UNITS) >= 1);
    CHECK_EQ(DEVICE_INFO(cl_uint, CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS), 3);
    CHECK_EQ(DEVICE_INFO(cl_uint, CL_DEVICE_ADDRESS_BITS), 64);
    CHECK(DEVICE_INFO(size_t, CL_DEVICE_MAX_WORK_GROUP_SIZE) >= 256);
    CHECK(DEVICE_INFO(size_t, CL_DEVICE_MAX_PARAMETER_SIZE) >= 1024);
    CHECK(DEVICE_INFO(cl_ulong, CL_DEVICE_LOCAL_MEM_SIZE) >= 32 << 10);
    CHECK(DEVICE_INFO(cl_ulong, CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE) >= 64 << 10);
    CHECK(DEVICE_INFO(cl_uint, CL_DEVICE_MEM_BASE_ADDR_ALIGN) >= 8 * sizeof(cl_long16));
    CHECK(DEVICE_INFO(size_t, CL_DEVICE_PRINTF_BUFFER_SIZE) >= 1 << 20);
    cl_ulong memory = DEVICE_INFO(cl_ulong, CL_DEVICE_GLOBAL_MEM_SIZE);
    cl_ulong largest = DEVICE_INFO(cl_ulong, CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    CHECK(largest >= memory / 4 && largest <= memory);
    CHECK(DEVICE_INFO(cl_bool, CL_DEVICE_COMPILER_AVAILABLE) && DEVICE_INFO(cl_bool, CL_DEVICE_LINKER_AVAILABLE));
    CHECK(DEVICE_INFO(cl_bool, CL_DEVICE_IMAGE_SUPPORT));
    CHECK(DEVICE_INFO(cl_device_fp_config, CL_DEVICE_DOUBLE_FP_CONFIG) & CL_FP_FMA);
    CHECK(DEVICE_INFO(cl_command_queue_properties, CL_DEVICE_QUEUE_PROPERTIES) & CL_QUEUE_PROFILING_ENABLE);
}

TEST(extension_lists_agree) {
    char *text = device_text(CL_DEVICE_EXTENSIONS);
    size_t count, words = 0;
    cl_name_version *list = named_versions(CL_DEVICE_EXTENSIONS_WITH_VERSION, &count);
    for (size_t i = 0; i < count; i++)
        if (!has_word(text, list[i].name)) FAIL("%s is in one list only", list[i].name);
    for (char *word = strtok(text, " "); word; word = strtok(NULL, " ")) words++;
    CHECK_EQ(words, count);
}

TEST(kernels_see_each_extension_and_feature_as_a_macro) {
    need_verdigris();
    char *source = "kernel void k(global int *out) { *out = 1; }\n";
    const cl_device_info lists[] = {CL_DEVICE_EXTENSIONS_WITH_VERSION, CL_DEVICE_OPENCL_C_FEATURES};
    for (size_t l = 0, count; l < COUNT(lists); l++) {
        cl_name_version *list = named_versions(lists[l], &count);
        for (size_t i = 0; i < count; i++)
            source = format("%s#ifndef %s\n#error %s\n#endif\n", source, list[i].name, list[i].name);
    }
    cl_program program = program_from(source);
    if (clBuildProgram(program, 0, NULL, "-cl-std=CL3.0", NULL, NULL)) FAIL("%s", build_log(program));
}

TEST(only_a_gpu_says_nvidia) {
    CHECK_EQ(is_nvidia(), is_gpu());
    CHECK_EQ(!strcmp(device_text(CL_DEVICE_VENDOR), "NVIDIA Corporation"), is_gpu());
    const char *names[] = {"cl_nv_device_attribute_query", "cl_nv_compiler_options", "cl_nv_pragma_unroll",
                           "cl_khr_pci_bus_info", "cl_khr_device_uuid"};
    for (size_t i = 0; i < COUNT(names); i++) CHECK_EQ(has_word(device_text(CL_DEVICE_EXTENSIONS), names[i]), is_gpu());
}

TEST(nvidia_attributes) {
    need_extension("cl_nv_device_attribute_query");
    CHECK(atoi(device_text(CL_DRIVER_VERSION)) >= 525);
    CHECK(DEVICE_INFO(cl_uint, CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) >= 7);
    CHECK(DEVICE_INFO(cl_uint, CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV) <= 9);
    CHECK_EQ(DEVICE_INFO(cl_uint, CL_DEVICE_WARP_SIZE_NV), 32);
    CHECK_EQ(DEVICE_INFO(cl_uint, CL_DEVICE_REGISTERS_PER_BLOCK_NV), 65536);
    CHECK(DEVICE_INFO(cl_bool, CL_DEVICE_GPU_OVERLAP_NV));
    enum { PCI_BUS_ID_NV = 0x4008, PCI_SLOT_ID_NV, PCI_DOMAIN_ID_NV };
    cl_device_pci_bus_info_khr pci = DEVICE_INFO(cl_device_pci_bus_info_khr, CL_DEVICE_PCI_BUS_INFO_KHR);
    CHECK_EQ(DEVICE_INFO(cl_uint, PCI_BUS_ID_NV), pci.pci_bus);
    CHECK_EQ(DEVICE_INFO(cl_uint, PCI_SLOT_ID_NV) >> 3, pci.pci_device);
    CHECK_EQ(DEVICE_INFO(cl_uint, PCI_DOMAIN_ID_NV), pci.pci_domain);
    CHECK(memcmp(device_text(CL_DEVICE_UUID_KHR), allocate(CL_UUID_SIZE_KHR), CL_UUID_SIZE_KHR));
}

static atomic_int contexts_destroyed;

static void CL_CALLBACK count_destruction(cl_context, void *) { contexts_destroyed++; }

TEST(context_info) {
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    cl_context c = NEW(clCreateContextFromType, properties, CL_DEVICE_TYPE_DEFAULT, NULL, NULL);
    CHECK_EQ(INFO(cl_uint, clGetContextInfo, c, CL_CONTEXT_NUM_DEVICES), 1);
    CHECK(INFO(cl_device_id, clGetContextInfo, c, CL_CONTEXT_DEVICES) == device);
    CHECK_ARRAY((cl_context_properties *)INFO_TEXT(clGetContextInfo, c, CL_CONTEXT_PROPERTIES), 3, properties[i]);
    OK(clRetainContext(c));
    CHECK_EQ(INFO(cl_uint, clGetContextInfo, c, CL_CONTEXT_REFERENCE_COUNT), 2);
    OK(clSetContextDestructorCallback(c, count_destruction, NULL));
    OK(clReleaseContext(c));
    CHECK_EQ(contexts_destroyed, 0);
    OK(clReleaseContext(c));
    EVENTUALLY(contexts_destroyed == 1);
}

TEST(queue_info) {
    cl_queue_properties properties[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
    cl_command_queue q = MAKE(clCreateCommandQueueWithProperties, context, device, properties);
    CHECK(INFO(cl_context, clGetCommandQueueInfo, q, CL_QUEUE_CONTEXT) == context);
    CHECK(INFO(cl_device_id, clGetCommandQueueInfo, q, CL_QUEUE_DEVICE) == device);
    CHECK_EQ(INFO(cl_uint, clGetCommandQueueInfo, q, CL_QUEUE_REFERENCE_COUNT), 1);
    CHECK_EQ(INFO(cl_command_queue_properties, clGetCommandQueueInfo, q, CL_QUEUE_PROPERTIES), properties[1]);
    CHECK_ARRAY((cl_queue_properties *)INFO_TEXT(clGetCommandQueueInfo, q, CL_QUEUE_PROPERTIES_ARRAY), 3,
                properties[i]);
}

TEST(buffer_info) {
    void *host = allocate(100);
    cl_mem_flags flags = CL_MEM_READ_ONLY | CL_MEM_USE_HOST_PTR;
    cl_mem buffer = MAKE(clCreateBuffer, context, flags, 100, host);
    CHECK_EQ(INFO(cl_mem_object_type, clGetMemObjectInfo, buffer, CL_MEM_TYPE), CL_MEM_OBJECT_BUFFER);
    CHECK_EQ(INFO(cl_mem_flags, clGetMemObjectInfo, buffer, CL_MEM_FLAGS), flags);
    CHECK_EQ(INFO(size_t, clGetMemObjectInfo, buffer, CL_MEM_SIZE), 100);
    CHECK(INFO(void *, clGetMemObjectInfo, buffer, CL_MEM_HOST_PTR) == host);
    CHECK(INFO(cl_context, clGetMemObjectInfo, buffer, CL_MEM_CONTEXT) == context);
    CHECK_EQ(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_REFERENCE_COUNT), 1);
    CHECK(INFO(void *, clGetMemObjectInfo, zeros(4), CL_MEM_HOST_PTR) == NULL);
}

TEST(program_and_kernel_info) {
    const char *source = R"(
        kernel __attribute__((work_group_size_hint(8, 1, 1))) void k(global int *out, local int *extra) {
            local int shared[100];
            shared[get_local_id(0)] = extra[0] = 1;
            barrier(CLK_LOCAL_MEM_FENCE);
            *out = shared[*out];
        })";
    cl_program program = build(source, "-DUNUSED");
    CHECK_TEXT(INFO_TEXT(clGetProgramInfo, program, CL_PROGRAM_SOURCE), source);
    CHECK_TEXT(INFO_TEXT(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "k");
    CHECK_EQ(INFO(size_t, clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS), 1);
    CHECK(INFO(cl_device_id, clGetProgramInfo, program, CL_PROGRAM_DEVICES) == device);
    CHECK_TEXT(INFO_TEXT(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_OPTIONS), "-DUNUSED");

    cl_kernel k = MAKE(clCreateKernel, program, "k");
    CHECK_TEXT(INFO_TEXT(clGetKernelInfo, k, CL_KERNEL_FUNCTION_NAME), "k");
    CHECK_EQ(INFO(cl_uint, clGetKernelInfo, k, CL_KERNEL_NUM_ARGS), 2);
    CHECK(INFO(cl_program, clGetKernelInfo, k, CL_KERNEL_PROGRAM) == program);
    CHECK_CONTAINS(INFO_TEXT(clGetKernelInfo, k, CL_KERNEL_ATTRIBUTES), "work_group_size_hint(8,1,1)");
    CHECK_EQ(INFO(size_t, clGetKernelWorkGroupInfo, k, NULL, CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE), 32);
    ARGS(k, zeros(4), LOCAL(1000));
    cl_ulong local = INFO(cl_ulong, clGetKernelWorkGroupInfo, k, device, CL_KERNEL_LOCAL_MEM_SIZE);
    CHECK(local >= 1400 && local < 2000);
}
