// Building, compiling and linking: sources, options, logs and argument information.
#include "harness.h"

// What a kernel named `k` stores in its one argument.
static int result_of(cl_program program) { return *(cl_int *)download(run(MAKE(clCreateKernel, program, "k"), 1)); }

static int value_of(const char *expression, const char *options) {
    return result_of(build(format("kernel void k(global int *out) { *out = %s; }", expression), options));
}

static cl_program compiled(const char *source, const char *options) {
    cl_program program = program_from(source);
    if (clCompileProgram(program, 0, NULL, options, 0, NULL, NULL, NULL, NULL)) FAIL("%s", build_log(program));
    return program;
}

static cl_program linked(const char *options, cl_program a, cl_program b) {
    return MAKE(clLinkProgram, context, 0, NULL, options, b ? 2 : 1, ((cl_program[]){a, b}), NULL, NULL);
}

static cl_program_binary_type binary_type(cl_program program) {
    return INFO(cl_program_binary_type, clGetProgramBuildInfo, program, device, CL_PROGRAM_BINARY_TYPE);
}

static char *include_scratch(void) { return format("-I \"%s\"", scratch_folder()); }

TEST(source_in_pieces) {
    const char *pieces[] = {"kernel void k(global i", "nt *out) { *out = 4; garbage", "}"};
    cl_program program = MAKE(clCreateProgramWithSource, context, 3, pieces, SIZES(0, 20, 0));
    OK(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    CHECK_EQ(result_of(program), 4);
}

TEST(length_that_counts_the_nul) {
    const char *source = "kernel void k(global int *out) { *out = 4; }";
    cl_program program = MAKE(clCreateProgramWithSource, context, 1, &source, SIZES(strlen(source) + 1));
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    CHECK_EQ(result_of(program), 4);
}

TEST(sources_as_editors_save_them) {
    need_verdigris();
    const char *saved[] = {
        "#define FIVE \\\r\n 5\r\n// comment\r\nkernel void k(global int *out) {\r\n*out = FIVE;\r\n}\r\n",
        "\xef\xbb\xbf#define FIVE 5\nkernel void k(global int *out) { *out = FIVE; }",
        "// Größe, été, 核\nkernel void k(global int *out) { *out = 5; /* ± */ }",
        "// Gr\xf6\xdf in Latin-1\nkernel void k(global int *out) { *out = 5; } // no final newline",
    };
    for (size_t i = 0; i < COUNT(saved); i++) {
        write_file("saved é.h", saved[i]);
        cl_program programs[] = {build(saved[i], NULL), build("#include \"saved é.h\"", include_scratch())};
        for (size_t p = 0; p < COUNT(programs); p++) {
            CHECK_TEXT(build_log(programs[p]), "");
            CHECK_EQ(result_of(programs[p]), 5);
        }
    }
}

TEST(clean_kernel_has_an_empty_log) {
    need_verdigris();
    const char *options[] = {"", "-cl-std=CL1.1", "-cl-std=CL3.0", "-cl-fast-relaxed-math", "-Werror -cl-opt-disable"};
    for (size_t i = 0; i < COUNT(options); i++)
        CHECK_TEXT(build_log(build("kernel void k(global float8 *x) { *x = sin(*x); }", options[i])), "");
}

TEST(error_has_its_line_and_column) {
    char *log = build_error("kernel void k(global int *out) {\n    *out = missing;\n}", NULL);
    CHECK_CONTAINS(log, ":2:12: error");
    CHECK_CONTAINS(log, "missing");
    write_file("broken.h", "\n\nint x = ;");
    CHECK_CONTAINS(build_error("#include \"broken.h\"", include_scratch()), "broken.h:3:9");
}

TEST(undefined_function_is_named) {
    CHECK_CONTAINS(build_error("int absent(int); kernel void k(global int *out) { *out = absent(1); }", NULL),
                   "absent");
}

TEST(warnings_obey_their_options) {
    need_verdigris();
    const char *source = "#warning take care\nkernel void k(void) {}";
    // The second build comes from the cache.
    for (int i = 0; i < 2; i++) CHECK_CONTAINS(build_log(build(source, NULL)), "take care");
    CHECK_TEXT(build_log(build(source, "-w")), "");
    CHECK_CONTAINS(build_error(source, "-Werror"), "take care");
}

TEST(failed_build_can_be_repeated) {
    cl_program program = program_from("kernel void k(global int *out) { *out = VALUE; }");
    CHECK_EQ(INFO(cl_build_status, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS), CL_BUILD_NONE);
    CHECK_EQ(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    OK(clBuildProgram(program, 0, NULL, "-DVALUE=1", NULL, NULL));
    OK(clBuildProgram(program, 0, NULL, "-DVALUE=2", NULL, NULL));
    CHECK_EQ(result_of(program), 2);
}

TEST(options_reach_the_kernel) {
    CHECK_EQ(value_of("A + B + F(4)", " -DA -D B=20\t-DF(x)=x*100\n"), 421);
    CHECK_EQ(value_of("__OPENCL_C_VERSION__", "-cl-std=CL1.1"), 110);
    CHECK_EQ(value_of("__OPENCL_C_VERSION__", "-cl-std=CL3.0"), 300);
    CHECK_EQ(value_of("__FAST_RELAXED_MATH__", "-cl-fast-relaxed-math"), 1);
    CHECK_EQ(value_of("sizeof(1.0)", "-cl-single-precision-constant"), 4);
    CHECK_EQ(value_of("6", "-cl-opt-disable -cl-mad-enable -cl-no-signed-zeros -cl-unsafe-math-optimizations "
                           "-cl-finite-math-only -cl-denorms-are-zero -cl-fp32-correctly-rounded-divide-sqrt "
                           "-cl-kernel-arg-info -cl-strict-aliasing -w -Werror"),
             6);
}

TEST_AS(UNOPENED, setting_adds_options) {
    setenv("VERDIGRIS_BUILD_OPTIONS", "-DB=20", 1);
    open_device();
    need_verdigris();
    cl_program program = program_from("kernel void k(global int *out) { *out = A + B; }");
    OK(clBuildProgram(program, 0, NULL, "-DA=1", NULL, NULL));
    CHECK_EQ(result_of(program), 21);
    CHECK_EQ(result_of(linked(NULL, compiled("kernel void k(global int *out) { *out = B; }", NULL), NULL)), 20);
}

TEST(unknown_option_is_named) {
    need_verdigris();
    cl_program program = program_from("kernel void k(void) {}");
    CHECK_EQ(clBuildProgram(program, 0, NULL, "-cl-frobnicate", NULL, NULL), CL_INVALID_BUILD_OPTIONS);
    CHECK_CONTAINS(build_log(program), "-cl-frobnicate");
    CHECK_EQ(clCompileProgram(program, 0, NULL, "-create-library", 0, NULL, NULL, NULL, NULL),
             CL_INVALID_COMPILER_OPTIONS);
}

TEST(changed_header_is_seen) {
    need_verdigris();
    write_file("outer.h", "#include \"inner.h\"");
    for (int value = 1; value <= 3; value++) {
        write_file("inner.h", format("#define VALUE %d", value));
        const char *source = "#include <outer.h>\nkernel void k(global int *out) { *out = VALUE; }";
        CHECK_EQ(result_of(build(source, include_scratch())), value);
    }
}

TEST(hundreds_of_headers) {
    char *source = "kernel void k(global int *out) { *out = 0\n";
    for (int i = 1; i <= 600; i++) {
        write_file(format("term%d.h", i), format("+ %d\n", i));
        source = format("%s#include \"term%d.h\"\n", source, i);
    }
    CHECK_EQ(result_of(build(format("%s; }", source), include_scratch())), 300 * 601);
}

TEST(compile_with_headers_and_link_with_a_library) {
    cl_program headers[] = {program_from("#include \"factor.h\"\nint triple(int);"), program_from("#define FACTOR 7")};
    const char *names[] = {"folder/triple.h", "factor.h"};
    cl_program main = program_from(R"(
        #include "folder/triple.h"
        kernel void k(global int *out) { *out = triple(FACTOR); })");
    if (clCompileProgram(main, 0, NULL, NULL, 2, headers, names, NULL, NULL)) FAIL("%s", build_log(main));
    cl_program library = linked("-create-library", compiled("int add(int a, int b) { return a + b; }", NULL),
                                compiled("int add(int, int); int triple(int x) { return add(x, 2 * x); }", NULL));
    cl_program program = linked(NULL, main, library);
    CHECK_EQ(binary_type(main), CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT);
    CHECK_EQ(binary_type(library), CL_PROGRAM_BINARY_TYPE_LIBRARY);
    CHECK_EQ(binary_type(program), CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    CHECK_EQ(result_of(program), 21);
}

TEST(inline_in_one_unit_and_extern_inline_in_another) {
    const char *twice = "inline int twice(int x) { return 2 * x; }";
    cl_program user = compiled(format("%s kernel void k(global int *out) { *out = twice(4); }", twice), NULL);
    CHECK_EQ(result_of(linked(NULL, user, compiled(format("extern %s", twice), NULL))), 8);
}

TEST(static_functions_of_two_units_stay_apart) {
    cl_program a = compiled("static int own(void) { return 1; } int other(void) { return own(); }", NULL);
    cl_program b = compiled(R"(
        static int own(void) { return 20; }
        int other(void);
        kernel void k(global int *out) { *out = own() + other(); })",
                            "-cl-std=CL3.0");
    CHECK_EQ(result_of(linked(NULL, a, b)), 21);
}

TEST(failed_link_has_a_log) {
    need_verdigris();
    cl_program unit = compiled("int twin(void) { return 1; }", NULL);
    cl_int error;
    cl_program program = clLinkProgram(context, 0, NULL, NULL, 2, (cl_program[]){unit, unit}, NULL, NULL, &error);
    CHECK_EQ(error, CL_LINK_PROGRAM_FAILURE);
    CHECK_CONTAINS(build_log(OWN(program)), "twin");
}

static void CL_CALLBACK note_status(cl_program program, void *status) {
    *(atomic_int *)status = INFO(cl_build_status, clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_STATUS);
}

TEST(build_callback_sees_the_outcome) {
    static atomic_int good = 1, bad = 1;
    OK(clBuildProgram(program_from("kernel void k(void) {}"), 0, NULL, NULL, note_status, &good));
    clBuildProgram(program_from("kernel void k(void) {"), 0, NULL, NULL, note_status, &bad);
    EVENTUALLY(good == CL_BUILD_SUCCESS && bad == CL_BUILD_ERROR);
}

TEST(all_kernels_of_a_program) {
    cl_program program = build("kernel void a(void) {} void helper(void) {} kernel void b(void) {}", NULL);
    cl_kernel kernels[2];
    cl_uint count;
    CHECK_EQ(clCreateKernelsInProgram(program, 1, kernels, NULL), CL_INVALID_VALUE);
    OK(clCreateKernelsInProgram(program, 2, kernels, &count));
    CHECK_EQ(count, 2);
    char *names[2];
    for (int i = 0; i < 2; i++) names[i] = INFO_TEXT(clGetKernelInfo, OWN(kernels[i]), CL_KERNEL_FUNCTION_NAME);
    CHECK_TEXT(INFO_TEXT(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), format("%s;%s", names[0], names[1]));
    OK(clCreateKernelsInProgram(build("void helper(void) {}", NULL), 0, NULL, &count));
    CHECK_EQ(count, 0);
}

TEST(argument_information) {
    cl_kernel k = kernel_from(R"(
        typedef struct { int a; } Pair;
        kernel void k(global const float4 *restrict in, local volatile unsigned int *count, constant char *table,
                      Pair pair, write_only image2d_t picture) {})",
                              "-cl-kernel-arg-info");
    const struct {
        const char *name, *type;
        cl_uint address, qualifiers;
    } expected[] = {
        {"in", "float4*", CL_KERNEL_ARG_ADDRESS_GLOBAL, CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT},
        {"count", "uint*", CL_KERNEL_ARG_ADDRESS_LOCAL, CL_KERNEL_ARG_TYPE_VOLATILE},
        {"table", "char*", CL_KERNEL_ARG_ADDRESS_CONSTANT, CL_KERNEL_ARG_TYPE_CONST},
        {"pair", "Pair", CL_KERNEL_ARG_ADDRESS_PRIVATE, 0},
        {"picture", "image2d_t", CL_KERNEL_ARG_ADDRESS_GLOBAL, 0},
    };
    for (cl_uint i = 0; i < COUNT(expected); i++) {
        CHECK_TEXT(INFO_TEXT(clGetKernelArgInfo, k, i, CL_KERNEL_ARG_NAME), expected[i].name);
        CHECK_TEXT(INFO_TEXT(clGetKernelArgInfo, k, i, CL_KERNEL_ARG_TYPE_NAME), expected[i].type);
        CHECK_EQ(INFO(cl_uint, clGetKernelArgInfo, k, i, CL_KERNEL_ARG_ADDRESS_QUALIFIER), expected[i].address);
        CHECK_EQ(INFO(cl_bitfield, clGetKernelArgInfo, k, i, CL_KERNEL_ARG_TYPE_QUALIFIER), expected[i].qualifiers);
        CHECK_EQ(INFO(cl_uint, clGetKernelArgInfo, k, i, CL_KERNEL_ARG_ACCESS_QUALIFIER),
                 i == 4 ? CL_KERNEL_ARG_ACCESS_WRITE_ONLY : CL_KERNEL_ARG_ACCESS_NONE);
    }
}
