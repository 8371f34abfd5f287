// Program binaries, which applications store and load again.
#include "harness.h"

static const char *squares = "kernel void k(global int *out) { int i = get_global_id(0); out[i] = i * i + OFFSET; }";

static cl_program load(Binary binary) {
    cl_int status = 1;
    cl_program program = MAKE(clCreateProgramWithBinary, context, 1, &device, &binary.size, &binary.bytes, &status);
    OK(status);
    return program;
}

static cl_kernel kernel_in(Binary binary) {
    cl_program program = load(binary);
    if (clBuildProgram(program, 0, NULL, NULL, NULL, NULL)) FAIL("%s", build_log(program));
    return MAKE(clCreateKernel, program, "k");
}

TEST(executable_survives_two_round_trips) {
    cl_kernel k = kernel_in(binary_of(build(squares, "-DOFFSET=3")));
    k = kernel_in(binary_of(INFO(cl_program, clGetKernelInfo, k, CL_KERNEL_PROGRAM)));
    CHECK_BUFFER(cl_int, run(k, 100), 100, i * i + 3);
}

TEST(object_links_after_a_round_trip) {
    cl_program object = program_from(squares);
    OK(clCompileProgram(object, 0, NULL, "-DOFFSET=4", 0, NULL, NULL, NULL, NULL));
    object = load(binary_of(object));
    CHECK_EQ(INFO(cl_program_binary_type, clGetProgramBuildInfo, object, device, CL_PROGRAM_BINARY_TYPE),
             CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    cl_program program = MAKE(clLinkProgram, context, 0, NULL, NULL, 1, &object, NULL, NULL);
    CHECK_BUFFER(cl_int, run(MAKE(clCreateKernel, program, "k"), 100), 100, i * i + 4);
}

TEST(unbuilt_program_has_no_binary) {
    need_verdigris();
    CHECK_EQ(INFO(size_t, clGetProgramInfo, program_from(squares), CL_PROGRAM_BINARY_SIZES), 0);
}

TEST(binary_reads_as_ptx) {
    need_gpu();
    CHECK_CONTAINS((const char *)binary_of(build(squares, "-DOFFSET=0")).bytes, ".entry k(");
}

TEST(damaged_binary_is_refused) {
    need_verdigris();
    Binary whole = binary_of(build(squares, "-DOFFSET=0"));
    for (int round = 0; round < 100; round++) {
        unsigned char *bytes = memcpy(allocate(whole.size), whole.bytes, whole.size);
        size_t at = 1 + random_number() % (whole.size - 1), size = round % 2 ? at : whole.size;
        bytes[at] ^= 1 + random_number() % 255;
        cl_int status = 1;
        NEW_FAILS(CL_INVALID_BINARY, clCreateProgramWithBinary, context, 1, &device, &size,
                  (const unsigned char **)&bytes, &status);
        CHECK_EQ(status, CL_INVALID_BINARY);
    }
}

// A binary that release 0.1 made from data/format-1.cl. It must load for ever, so it is never made again.
TEST(binary_of_format_1) {
    need_verdigris();
    Binary stored;
    stored.bytes = read_file(data_path("format-1.bin"), &stored.size);
    cl_kernel k = kernel_in(stored);
    struct {
        cl_char tag;
        cl_float4 scale;
    } settings = {1, {{2, 3, 4, 5}}};
    cl_float pixels[4] = {100, 200, 300, 400};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 4, .image_height = 1};
    cl_mem image =
        MAKE(clCreateImage, context, CL_MEM_COPY_HOST_PTR, (&(cl_image_format){CL_R, CL_FLOAT}), &shape, pixels);
    cl_mem out = zeros(5 * 4);
    ARGS(k, out, upload(iota(4), 16), LOCAL(16), settings, image);
    begin_capture(stdout);
    launch(k, 4, 4);
    clFinish(queue);
    CHECK_TEXT(end_capture(), "stored 2.0,3.0\n");
    const int expected[] = {100 + 3 + 2 * 4 + 1, 200 + 2 + 3 * 4 + 1, 300 + 1 + 5 * 4 + 1, 400 + 0 + 7 * 4 + 1, 4};
    CHECK_BUFFER(cl_int, out, 5, expected[i]);
    CHECK_TEXT(INFO_TEXT(clGetKernelArgInfo, k, 3, CL_KERNEL_ARG_NAME), "settings");
}
