// Programs from SPIR-V. tests/spirv has the modules' sources.
#include "harness.h"

enum {
    HEADER_WORDS = 5,
    OP_CAPABILITY = 17,
    OP_MEMORY_MODEL = 14,
    OP_IADD = 128,
    OP_FADD = 129,
    OP_FREM = 140,
    OP_DPDX = 207
};

typedef struct {
    uint32_t *words;
    size_t count;
} Module;

static const char *path_of(const char *name) { return format("%s/../spirv/%s", program_folder(), name); }

static Module load(const char *name) {
    need_extension("cl_khr_il_program");
    size_t size;
    uint32_t *words = read_file(path_of(format("%s.spv", name)), &size);
    return (Module){words, size / 4};
}

static cl_program program_of(Module module) {
    return MAKE(clCreateProgramWithIL, context, module.words, 4 * module.count);
}

static cl_program built(cl_program program) {
    if (clBuildProgram(program, 0, NULL, NULL, NULL, NULL)) FAIL("the build failed: %s", build_log(program));
    return program;
}

static uint32_t *first(Module module, uint32_t opcode) {
    for (size_t at = HEADER_WORDS; at < module.count; at += module.words[at] >> 16)
        if ((module.words[at] & 0xFFFF) == opcode) return &module.words[at];
    FAIL("the module has no opcode %u", opcode);
}

static cl_uint *results(cl_program program, const char *name, const cl_uint *input) {
    cl_kernel kernel = MAKE(clCreateKernel, program, name);
    cl_mem out = zeros(80 * sizeof(cl_uint)), in = upload(input, 256 * sizeof(cl_uint));
    ARGS(kernel, out, in);
    launch(kernel, 80, 40);
    return download(out);
}

static void agrees_with_source(Module module) {
    cl_program source = build(read_file(path_of("kernels.cl"), NULL), "-cl-std=CL2.0");
    cl_program program = built(program_of(module));
    cl_uint input[256];
    for (size_t i = 0; i < COUNT(input); i++) input[i] = random_number();
    char *names = INFO_TEXT(clGetProgramInfo, source, CL_PROGRAM_KERNEL_NAMES);
    for (char *name; (name = strsep(&names, ";"));) {
        cl_uint *expected = results(source, name, input), *got = results(program, name, input);
        CHECK(expected[0] || expected[1]);
        for (int i = 0; i < 80; i++)
            if (got[i] != expected[i]) FAIL("%s: element %d is %#x, not %#x", name, i, got[i], expected[i]);
    }
}

TEST(from_llvms_back_end) { agrees_with_source(load("backend-O0")); }

TEST(from_llvms_back_end_optimised) { agrees_with_source(load("backend-O2")); }

TEST(from_the_translator) { agrees_with_source(load("translator-O0")); }

TEST(from_the_translator_optimised) { agrees_with_source(load("translator-O2")); }

static cl_int result_of(cl_program program) {
    cl_kernel kernel = NEW(clCreateKernel, program, "k");
    cl_int *values = download(run(kernel, 1));
    OK(clReleaseKernel(kernel));
    return values[0];
}

TEST(specialisation_constants_count_at_each_build) {
    cl_program program = program_of(load("constants"));
    CHECK_EQ(result_of(built(program)), 15);
    OK(clSetProgramSpecializationConstant(program, 1, sizeof(cl_int), &(cl_int){100}));
    OK(clSetProgramSpecializationConstant(program, 2, sizeof(cl_long), &(cl_long){7}));
    CHECK_EQ(result_of(built(program)), 107);
    OK(clSetProgramSpecializationConstant(program, 3, 1, &(cl_uchar){0}));
    CHECK_EQ(result_of(built(program)), 100);
    CHECK_EQ(clSetProgramSpecializationConstant(program, 4, sizeof(cl_int), &(cl_int){1}), CL_INVALID_SPEC_ID);
    CHECK_EQ(clSetProgramSpecializationConstant(program, 2, sizeof(cl_int), &(cl_int){1}), CL_INVALID_VALUE);

    Binary binary = binary_of(program);
    CHECK_EQ(result_of(built(MAKE(clCreateProgramWithBinary, context, 1, &device, &binary.size, &binary.bytes, NULL))),
             100);
}

TEST(either_byte_order) {
    Module module = load("constants");
    for (size_t i = 0; i < module.count; i++) module.words[i] = __builtin_bswap32(module.words[i]);
    CHECK_EQ(result_of(built(program_of(module))), 15);
}

TEST(links_with_source_both_ways) {
    cl_program units[] = {program_of(load("linking")),
                          program_from("int exported(int x); int imported(int x) { return exported(x) + 1; }")};
    for (size_t i = 0; i < COUNT(units); i++) OK(clCompileProgram(units[i], 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
    CHECK_EQ(result_of(MAKE(clLinkProgram, context, 0, NULL, NULL, COUNT(units), units, NULL, NULL)), 81);
}

static char *refusal(Module module) {
    need_verdigris();
    cl_program program = program_of(module);
    CHECK_EQ(clBuildProgram(program, 0, NULL, NULL, NULL, NULL), CL_BUILD_PROGRAM_FAILURE);
    return build_log(program);
}

// The log of the linking module, with one word of its first `opcode` changed.
static char *refusal_with(uint32_t opcode, int index, uint32_t word) {
    Module module = load("linking");
    first(module, opcode)[index] = word;
    return refusal(module);
}

TEST(errors_name_the_instruction) {
    CHECK_CONTAINS(refusal(load("linking")), "undefined function 'imported'");
    CHECK_CONTAINS(refusal_with(OP_CAPABILITY, 1, 17), "OpCapability at word 5: Pipes is not supported");
    CHECK_CONTAINS(refusal_with(OP_MEMORY_MODEL, 1, 1), "OpMemoryModel at word 11: Physical32");
    CHECK_CONTAINS(refusal_with(OP_IADD, 0, 5 << 16 | OP_DPDX), "%77 = OpDPdx at word");
    CHECK_CONTAINS(refusal_with(OP_IADD, 0, 5 << 16 | OP_FADD), "%77 = OpFAdd at word");
    CHECK_CONTAINS(refusal_with(OP_IADD, 0, 5 << 16 | OP_FREM), ": OpenCL has no function fmod(int, int)");
    CHECK_CONTAINS(refusal_with(OP_IADD, 3, 999), "%999 is not a value here");
}

TEST(what_is_no_module_is_an_invalid_value) {
    Module module = load("linking");
    size_t size = 4 * module.count;
    NEW_FAILS(CL_INVALID_VALUE, clCreateProgramWithIL, context, "kernel void k() {}  ", 20);
    NEW_FAILS(CL_INVALID_VALUE, clCreateProgramWithIL, context, module.words, size - 1);
    NEW_FAILS(CL_INVALID_VALUE, clCreateProgramWithIL, context, module.words, 4 * HEADER_WORDS + 4);
    module.words[1] = 0x20000;
    NEW_FAILS(CL_INVALID_VALUE, clCreateProgramWithIL, context, module.words, size);
}

// Changes one word of an instruction, mostly to something that could be valid there.
static void damage(Module module, const uint32_t *original) {
    size_t start = HEADER_WORDS, at = start + random_number() % (module.count - start);
    while (start + (original[start] >> 16) <= at) start += original[start] >> 16;
    uint32_t *word = &module.words[at], other = original[random_number() % module.count];
    if (at == start && random_number() % 16)
        *word = (*word & 0xFFFF0000) | random_number() % 404;
    else
        *word = (uint32_t[]){*word + 1, *word - 1, other, random_number() % 32, random_number()}[random_number() % 5];
}

// SPIRV_FUZZ_ROUNDS lengthens it. Damaged modules are built, and never run.
TEST_AS(ISOLATED, a_damaged_module_builds_or_says_why_not) {
    need_verdigris();
    const char *names[] = {"constants", "linking", "constants", "backend-O2", "constants", "translator-O2"};
    int rounds = atoi(getenv("SPIRV_FUZZ_ROUNDS") ?: "150"), accepted = 0;
    Module originals[COUNT(names)], module = {allocate(1 << 20), 0};
    for (size_t i = 0; i < COUNT(names); i++) originals[i] = load(names[i]);
    for (int round = 0; round < rounds; round++) {
        Module original = originals[round % COUNT(names)];
        memcpy(module.words, original.words, 4 * (module.count = original.count));
        for (int changes = 1 + random_number() % 2; changes--;) damage(module, original.words);
        cl_int error;
        cl_program program = clCreateProgramWithIL(context, module.words, 4 * module.count, &error);
        if (error == CL_INVALID_VALUE) continue;
        OK(error);
        error = clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
        char *log = build_log(program);
        if (error && (error != CL_BUILD_PROGRAM_FAILURE || !strstr(log, "error: ") || strstr(log, "internal error")))
            FAIL("round %d gave %d: %s", round, error, log);
        accepted += !error;
        OK(clReleaseProgram(program));
    }
    CHECK(accepted > 0 && accepted < rounds / 2);
}
