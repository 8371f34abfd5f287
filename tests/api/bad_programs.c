// A bad program gets a quick error that names its cause, and the next build works.
#include "harness.h"
#include <sys/resource.h>
#include <time.h>

static double cpu_seconds(void) { return (double)clock() / CLOCKS_PER_SEC; }

// Each test is a process, under a cap on its time and on its heap.
static void start(void) {
    setenv("VERDIGRIS_CACHE", "0", 1);
    open_device();
    need_verdigris();
    CHECK(!setrlimit(RLIMIT_CPU, &(struct rlimit){60, 60}));
    // CUDA reserves much address space that counts against the limit.
    if (!is_gpu()) CHECK(!setrlimit(RLIMIT_DATA, &(struct rlimit){4ul << 30, 4ul << 30}));
}

static void refused(const char *source, const char *options, const char *cause) {
    double before = cpu_seconds();
    char *log = build_error(source, options);
    if (!strstr(log, cause)) FAIL("the log lacks \"%s\": %.600s", cause, log);
    if (cpu_seconds() - before > 15) FAIL("\"%s\" took %.0f s", cause, cpu_seconds() - before);
    CHECK_BUFFER(int, run(kernel_from("kernel void k(global int *out) { out[get_global_id(0)] = 5; }", NULL), 4), 4, 5);
}

static char *repeated(const char *text, size_t count) {
    size_t size = strlen(text);
    char *all = allocate(size * count + 1);
    for (size_t i = 0; i < count; i++) memcpy(all + i * size, text, size);
    return all;
}

static char *kernel_with(const char *body) {
    return format("kernel void k(global int *out) { int x = *out; %s }", body);
}

TEST_AS(UNOPENED, deep_nesting) {
    start();
    enum { DEPTH = 200000 };
    refused(kernel_with(format("*out = %sx%s;", repeated("(", DEPTH), repeated(")", DEPTH))), NULL, "nesting");
    refused(kernel_with(format("%s%s", repeated("{", DEPTH), repeated("}", DEPTH))), NULL, "nesting");
    refused(kernel_with(format("*out = %sx;", repeated("!", DEPTH))), NULL, "too ");
    refused(kernel_with(format("*out = x%s;", repeated("+x", DEPTH))), NULL, "too long");
    refused(kernel_with(format("%s *out = 1;", repeated("if (x) ", DEPTH))), NULL, "too deeply");
    refused(format("#if %s1%s\n#endif\n", repeated("(", 10 * DEPTH), repeated(")", 10 * DEPTH)), NULL, "too deeply");
}

TEST_AS(UNOPENED, long_chain_of_else_if_builds) {
    start();
    const char *source = kernel_with(format("%s *out = 3;", repeated("if (x) *out = 1; else ", 4000)));
    CHECK_BUFFER(int, run(kernel_from(source, NULL), 1), 1, 3);
}

TEST_AS(UNOPENED, kernel_that_is_no_function) {
    start();
    const char *sources[] = {"kernel int x;", "kernel void k global int *out) {}", "void f(kernel int x) {}",
                             "void f(void) { const kernel int x = 0; }", "kernel typedef void t(void);"};
    for (size_t i = 0; i < COUNT(sources); i++) refused(sources[i], NULL, "only applies to functions");
}

TEST_AS(UNOPENED, struct_that_contains_itself) {
    start();
    refused("struct s { struct s next; }; kernel void k(struct s first) {}", NULL, "incomplete type");
    refused("struct s { struct s next[2]; }; kernel void k(struct s first) {}", NULL, "incomplete element type");
    refused("struct s { s next; }; kernel void k(s first) {}", "-cl-std=CLC++", "incomplete type");
}

TEST_AS(UNOPENED, sampler_with_two_values) {
    start();
    refused("sampler_t s(CLK_ADDRESS_CLAMP, CLK_FILTER_LINEAR);", "-cl-std=CLC++", "excess elements");
}

TEST_AS(UNOPENED, odd_kernels_that_clang_alone_crashes_on) {
    start();
    const char *heads[][2] = {
        {"kernel void (k)(global int *out)", ""},
        {"__attribute__((cdecl)) kernel void k(global int *out)", ""},
        {"typedef void Kernel(global int *); kernel Kernel k; kernel void k(global int *out)", ""},
        {"extern \"C\" kernel void (k)(global int *out)", "-cl-std=CLC++"},
        {"#pragma clang __debug crash\nkernel void k(global int *out)", ""},
    };
    for (size_t head = 0; head < COUNT(heads); head++)
        CHECK_BUFFER(int, run(kernel_from(format("%s { *out = 7; }", heads[head][0]), heads[head][1]), 1), 1, 7);
}

TEST_AS(UNOPENED, mistyped_programs_build_or_get_an_error_with_a_place) {
    start();
    char *text = format("%s", R"(
        typedef struct { float4 at ; int id [ 2 ] ; } Body ;
        constant sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST ;
        constant float weights [ ] = { 0.25f , 0.75f } ;
        static inline float pull ( const Body * body , float4 to ) { return dot ( body -> at . xyz , to . wzy ) ; }
        kernel __attribute__ ( ( reqd_work_group_size ( 8 , 1 , 1 ) ) )
        void k ( global Body * restrict bodies , read_only image2d_t field , local float * sums , uint count ) {
            size_t i = get_local_id ( 0 ) ;
            Body own = bodies [ i ] ;
            for ( uint j = 0 ; j < count ; j ++ )
                sums [ i ] += weights [ j & 1 ] * pull ( & own , read_imagef ( field , nearest , ( int2 ) ( i , j ) ) ) ;
            barrier ( CLK_LOCAL_MEM_FENCE ) ;
            switch ( own . id [ 1 ] ) { case 1 : atomic_inc ( bodies -> id ) ; break ; default : printf ( "%f" , * sums ) ; }
        })");
    const char *words[400];
    size_t count = 0, refusals = 0, rounds = scaled(200);
    for (char *word = strtok(text, " \n"); word; word = strtok(NULL, " \n")) words[count++] = word;
    for (size_t round = 0; round <= rounds; round++) {
        // A word is dropped, or replaced or joined by another. The last round changes nothing.
        size_t place = round < rounds ? random_number() % count : count, change = random_number() % 3;
        char *source = allocate(4096), *end = source;
        for (size_t i = 0; i < count; i++) {
            if (i == place && change) end += sprintf(end, "%s ", words[random_number() % count]);
            if (i != place || change == 2) end += sprintf(end, "%s ", words[i]);
        }
        cl_program program = program_from(source);
        cl_int status = clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
        if (status == CL_SUCCESS) continue;
        if (status != CL_BUILD_PROGRAM_FAILURE || round == rounds || !strstr(build_log(program), "<source>:1:"))
            FAIL("%s gave %d: %s", source, status, build_log(program));
        refusals++;
    }
    CHECK(refusals > rounds / 2);
}

TEST_AS(UNOPENED, recursion) {
    start();
    refused("int f(int n) { return n ? f(n - 1) * n : 1; } kernel void k(global int *out) { *out = f(*out); }", NULL,
            "'f' is recursive");
    refused("int odd(int n); int even(int n) { return !n || odd(n - 1); } int odd(int n) { return n && even(n - 1); }"
            "kernel void k(global int *out) { *out = even(*out); }",
            NULL, "is recursive");
}

TEST_AS(UNOPENED, recursive_includes) {
    start();
    const char *options = format("-I \"%s\"", scratch_folder());
    write_file("once.h", "#include \"once.h\"\n");
    refused("#include \"once.h\"\n", options, "nested too deeply");
    write_file("twice.h", "#if __INCLUDE_LEVEL__ < 100\n#include \"twice.h\"\n#include \"twice.h\"\n#endif\n");
    refused("#include \"twice.h\"\n", options, "too many tokens");
    refused("#include \"/dev/zero\"\n", NULL, "not found");
}

TEST_AS(UNOPENED, runaway_macros) {
    start();
    char *chain = "#define M0 ;\n", *nested = "1";
    for (int i = 1; i <= 40; i++) {
        chain = format("%s#define M%d M%d M%d\n", chain, i, i - 1, i - 1);
        nested = format("D(%s)", nested);
    }
    refused(format("%sM40", chain), "-w", "too many tokens");
    refused(format("#define D(x) x x\n%s", nested), NULL, "too many tokens");
}

TEST_AS(UNOPENED, runaway_inlining) {
    start();
    char *source = "int f0(void) { return get_global_id(0); }\n";
    for (int i = 1; i <= 40; i++)
        source = format("%sint f%d(void) { return f%d() * f%d(); }\n", source, i, i - 1, i - 1);
    refused(format("%skernel void k(global int *out) { *out = f40(); }", source), NULL, "inlines to over");
}

TEST_AS(UNOPENED, runaway_unrolling_is_declined) {
    start();
    const char *loop = "_Pragma(\"unroll\") for (int i = 0; i < 300; i++) ";
    build(kernel_with(format("%s x = x * x + out[i]; *out = x;", repeated(loop, 4))), NULL);
    build(kernel_with("_Pragma(\"unroll 100000000\") for (int i = 0; i < out[1]; i++) x = x * x + 1; *out = x;"), NULL);
    CHECK(cpu_seconds() < 15);
}

TEST_AS(UNOPENED, huge_arrays) {
    start();
    refused(kernel_with("int a[1 << 28]; a[x] = 1; *out = a[out[1]];"), NULL, "private variable");
    refused(kernel_with("int a[1 << 28] = {1}; *out = a[x];"), NULL, "takes 1073741824 bytes");
    refused(kernel_with("local int a[1 << 28]; a[x] = 1; *out = a[out[1]];"), NULL, "local variable");
    refused(format("constant int a[1L << 36] = {1}; %s", kernel_with("*out = a[x];")), NULL, "program-scope variable");
}

TEST_AS(UNOPENED, bad_inline_ptx) {
    start();
    refused(kernel_with("asm(\"mov.u32 %0, %7;\" : \"=r\"(x)); *out = x;"), NULL, "operand number");
    refused(kernel_with("asm(\"mov.u32 %0, 1;\" : \"=z\"(x)); *out = x;"), NULL, "constraint");
    refused(kernel_with("asm(\"mov.u32 %0, %1;\" : \"=r\"(x) : \"n\"(out[1])); *out = x;"), NULL,
            is_gpu() ? "constraint" : "inline PTX");
    refused(kernel_with("asm volatile(\"frobnicate;\");"), NULL, is_gpu() ? "frobnicate" : "inline PTX");
}

static double seconds_to_build(int kernels, int statements) {
    const char *body = repeated("x = x * x + out[x & 255]; if (x == 7) out[1] = x;\n", statements);
    char *source = allocate(kernels * (strlen(body) + 100)), *end = source;
    for (int i = 0; i < kernels; i++)
        end += sprintf(end, "kernel void k%d(global int *out) { int x = %d; %s *out = x; }\n", i, i, body);
    double before = cpu_seconds();
    build(source, NULL);
    return cpu_seconds() - before;
}

TEST_AS(UNOPENED, ten_times_the_program_takes_about_ten_times_as_long) {
    start();
    seconds_to_build(1, 1);
    double many = seconds_to_build(200, 5) / seconds_to_build(20, 5);
    double long_one = seconds_to_build(1, 1000) / seconds_to_build(1, 100);
    if (many > 30 || long_one > 40) FAIL("more kernels took %.0f times as long, and a longer one %.0f", many, long_one);
}
