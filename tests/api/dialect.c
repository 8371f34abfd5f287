// What NVIDIA's compiler accepts beyond the specification, and programs written for it therefore use.
#include "harness.h"

static void check_gives(int expected, const char *source) {
    CHECK_BUFFER(cl_int, run(kernel_from(source, NULL), 1), 1, expected);
}

TEST(global_pointer_as_an_unqualified_pointer) {
    check_gives(7, R"(
        void add(int *to, int value) { *to += value; }
        kernel void k(global int *out) { add(out, 3); *(int *)out += 4; })");
}

TEST(tables_with_no_address_space) {
    check_gives(13, R"(
        const int outer[] = {1, 2, 3};
        int look_up(int i) { static const int inner[] = {10, 20}; return inner[i]; }
        kernel void k(global int *out) { *out = outer[*out + 2] + look_up(*out); })");
}

TEST(variadic_macros_and_colour_components) {
    check_gives(6, R"(
        #define VECTOR(...) (int4)(__VA_ARGS__)
        kernel void k(global int *out) { int4 v = VECTOR(1, 2, 3, 4); *out = v.g + v.rgba.a; })");
}

TEST(lax_types) {
    check_gives(9, R"(
        one() { return 1; }
        kernel void k(global int *out) {
            global uint *same = out;
            ulong address = out;
            long long wide = 1LL << 40;
            *same = one() + (address != 0) + 7 * (int)(wide >> 40);
        })");
}

TEST(chained_comparison) { check_gives(1, "kernel void k(global int *out) { *out = 5 < *out + 9 <= 1; }"); }

TEST(sampler_that_is_not_const) {
    check_gives(1, R"(
        sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        float4 corner(read_only image2d_t image, const sampler_t how) { return read_imagef(image, how, (int2)0); }
        kernel void other(read_only image2d_t image, global float4 *out) { *out = corner(image, nearest); }
        kernel void k(global int *out) { *out = 1; })");
}

TEST(own_overloads_stand_beside_the_builtins) {
    const char *source = R"(
        __attribute__((overloadable)) float dot(float8 a, float8 b) { return dot(a.lo, b.lo) + dot(a.hi, b.hi); }
        __attribute__((overloadable)) int max(int a, float b) { return 1000; }
        kernel void k(global int *out) {
            *out = dot((float8)1, (float8)2) + dot((float2)1, (float2)2) + max(*out, 100) + max(0, 0.0f);
        })";
    check_gives(1120, source);
    need_verdigris();
    CHECK_BUFFER(cl_int, run(kernel_from(source, "-cl-std=CLC++2021"), 1), 1, 1120);
}

TEST(own_overload_replaces_the_builtin_with_its_parameters) {
    need_verdigris();
    check_gives(53, R"(
        __attribute__((overloadable)) int min(const int a, const int b) { return 50; }
        kernel void k(global int *out) { *out = min(*out, 1) + min(3u, 4u); })");
}

TEST(long_long_has_64_bits) {
    need_verdigris();
    check_gives(8, "kernel void k(global int *out) { *out = sizeof(long long); }");
}

TEST(inline_function_that_is_not_inlined) {
    const char *source = R"(
        inline __attribute__((noinline)) int next(int x) { return x + 1; }
        kernel void k(global int *out) { *out = next(*out); })";
    check_gives(1, source);
    need_verdigris();
    CHECK_BUFFER(cl_int, run(kernel_from(source, "-cl-opt-disable"), 1), 1, 1);
}

TEST(pointer_passed_to_an_array_parameter) {
    need_verdigris();
    check_gives(3, R"(
        int sum(int terms[2]) { return terms[0] + terms[1]; }
        int forward(int *terms) { return sum(terms); }
        kernel void k(global int *out) { int terms[] = {1, 2}; *out = forward(terms); })");
}

TEST(type_punned_loads) {
    cl_kernel k = kernel_from(R"(
        kernel void k(global int *out) {
            out[0] = 1;
            *(global float *)out = 2;
            out[1] = out[0];
        })",
                              NULL);
    cl_mem out = zeros(8);
    ARGS(k, out);
    launch(k, 1, 1);
    CHECK_BUFFER(cl_int, out, 2, 0x40000000);
}

TEST(predefined_macros) {
    CHECK_BUFFER(cl_int,
                 run(kernel_from(R"(
        kernel void k(global int *out) {
        #if defined __NV_CL_C_VERSION && defined __NVPTX__ && defined cl_nv_pragma_unroll
            *out += 1;
        #endif
        #ifdef __CUDA_ARCH__
            *out += 2;
        #endif
        })",
                                 NULL),
                     1),
                 1, is_nvidia());
}

TEST(nvidia_build_options) {
    cl_kernel k = nvidia_kernel("kernel void k(global int *out) { *out = 2; }",
                                "-cl-nv-verbose -cl-nv-maxrregcount=32 -cl-nv-opt-level=3 -cl-nv-arch sm_70 "
                                "-cl-nv-cstd=CL1.2 -nv-line-info -cl-strict-aliasing");
    CHECK_BUFFER(cl_int, run(k, 1), 1, 2);
    if (is_verdigris()) CHECK_CONTAINS(build_log(INFO(cl_program, clGetKernelInfo, k, CL_KERNEL_PROGRAM)), "registers");
}

TEST(cached_build_has_the_assemblers_report_too) {
    need_gpu();
    need_verdigris();
    for (int i = 0; i < 2; i++)
        CHECK_CONTAINS(build_log(build("kernel void k(global int *out) { *out = 3; }", "-cl-nv-verbose")), "registers");
}

TEST(debug_information) {
    const char *source =
        "int twice(int x) { return 2 * x; } kernel void k(global int *out) { *out = twice(*out + 1); }";
    CHECK_BUFFER(cl_int, run(kernel_from(source, "-g"), 1), 1, 2);
    CHECK_BUFFER(cl_int, run(kernel_from(source, "-g -cl-opt-disable"), 1), 1, 2);
}

TEST(inline_ptx) {
    cl_kernel k = nvidia_kernel(R"(
        inline uint lop3(uint a, uint b, uint c, uint table) {
            uint r;
            asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(r) : "r"(a), "r"(b), "r"(c), "i"(table));
            return r;
        }
        kernel void k(global int *out) {
            local int shared[32];
            uint i = get_local_id(0), lane, neighbour, dot, loaded;
            asm("mov.u32 %0, %%laneid;" : "=r"(lane));
            asm volatile("shfl.sync.bfly.b32 %0, %1, 1, 31, -1;" : "=r"(neighbour) : "r"(i));
            asm("dp4a.u32.u32 %0, %1, %2, %3;" : "=r"(dot) : "r"(0x01020304), "r"(0x01010101), "r"(0));
            shared[i] = 1000;
            asm volatile("membar.cta;" ::: "memory");
            asm volatile("ld.shared.u32 %0, [%1];" : "=r"(loaded) : "l"(shared + i) : "memory");
            out[i] = lop3(lane, neighbour, 2, 0x96) + dot + loaded;
        })",
                                NULL);
    cl_mem out = zeros(32 * 4);
    ARGS(k, out);
    launch(k, 32, 32);
    CHECK_BUFFER(cl_int, out, 32, 1013);
}

TEST(rejected_ptx_fails_the_build) {
    need_gpu();
    CHECK_CONTAINS(build_error("kernel void k(void) { asm volatile(\"frobnicate.b32;\"); }", NULL), "frobnicate");
}

TEST(warp_synchronous_reduction) {
    cl_kernel k = nvidia_kernel(R"(
        kernel void k(global int *out) {
            local int fenced[64];
            local volatile int marked[64];
            int i = get_local_id(0);
            fenced[i] = marked[i] = i;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (i >= 32) return;
            for (int step = 32; step > 0; step /= 2) {
                marked[i] += marked[i + step];
                fenced[i] += fenced[i + step];
                mem_fence(CLK_LOCAL_MEM_FENCE);
            }
            if (i == 0) vstore2((int2)(fenced[0], marked[0]), 0, out);
        })",
                                NULL);
    cl_mem out = zeros(8);
    ARGS(k, out);
    launch(k, 64, 64);
    CHECK_BUFFER(cl_int, out, 2, 63 * 32);
}
