// Kernel arguments of every kind, barriers, atomics and math.
#include "harness.h"

TEST(scalar_arguments) {
    cl_kernel k = kernel_from(R"(
        kernel void k(char a, long b, ushort c, float d, uchar e, double f, int g, global double *out) {
            out[0] = a; out[1] = b; out[2] = c; out[3] = d; out[4] = e; out[5] = f; out[6] = g;
        })",
                              NULL);
    cl_mem out = zeros(7 * sizeof(double));
    ARGS(k, (cl_char)-3, -(1l << 40), (cl_ushort)65535, 1.5f, (cl_uchar)200, 1e100, -7, out);
    launch(k, 1, 1);
    const double expected[] = {-3, -0x1p40, 65535, 1.5, 200, 1e100, -7};
    CHECK_BUFFER(double, out, 7, expected[i]);
}

TEST(vector_arguments_of_every_type_and_width) {
    const struct {
        const char *name;
        size_t size;
    } types[] = {{"char", 1}, {"ushort", 2}, {"int", 4}, {"float", 4}, {"ulong", 8}, {"double", 8}};
    const int widths[] = {2, 3, 4, 8, 16};
    unsigned char bytes[128];
    for (size_t i = 0; i < sizeof bytes; i++) bytes[i] = 1 + i % 61;
    for (size_t t = 0; t < COUNT(types); t++) {
        // The leading char makes each vector need padding.
        cl_program program = build(R"(
            #define JOIN(a, b) a##b
            #define VECTOR(t, n) JOIN(t, n)
            #define K(n) kernel void k##n(char pad, VECTOR(T, n) v, global T *out) { vstore##n(v, 0, out); }
            K(2) K(3) K(4) K(8) K(16))",
                                   format("-DT=%s", types[t].name));
        for (size_t w = 0; w < COUNT(widths); w++) {
            cl_kernel k = MAKE(clCreateKernel, program, format("k%d", widths[w]));
            cl_mem out = zeros(sizeof bytes);
            ARGS(k, (cl_char)0);
            OK(clSetKernelArg(k, 1, types[t].size * (widths[w] == 3 ? 4 : widths[w]), bytes));
            OK(clSetKernelArg(k, 2, sizeof out, &out));
            launch(k, 1, 1);
            CHECK_BUFFER(unsigned char, out, sizeof bytes, i < types[t].size * widths[w] ? bytes[i] : 0);
        }
    }
}

TEST(structs_by_value) {
    struct {
        cl_char a;
        cl_double b;
        cl_short c[3];
        cl_float4 d;
    } padded = {1, 2, {3, 4, 5}, {{6, 7, 8, 9}}};
    struct __attribute__((packed)) {
        cl_char a;
        cl_int b;
    } packed = {10, 11};
    struct {
        cl_int table[200];
    } large;
    for (int i = 0; i < 200; i++) large.table[i] = 1000 * i;
    cl_kernel k = kernel_from(R"(
        typedef struct { char a; double b; short c[3]; float4 d; } Padded;
        typedef struct __attribute__((packed)) { char a; int b; } Packed;
        typedef struct { int table[200]; } Large;
        kernel void k(Packed p, Padded s, Large l, global int *out) {
            int i = get_global_id(0);
            s.c[i % 3] += i; // Each work-item has its own copy.
            out[i] = l.table[i] + s.a + s.b + s.c[0] + s.c[1] + s.c[2] + s.d.w + p.a + p.b;
        })",
                              NULL);
    cl_mem out = zeros(200 * 4);
    ARGS(k, packed, padded, large, out);
    launch(k, 200, 0);
    CHECK_BUFFER(cl_int, out, 200, 1001 * i + 45);
}

TEST(constant_pointers_and_tables) {
    cl_kernel k = kernel_from(R"(
        constant int primes[] = {2, 3, 5, 7};
        int at(constant int *p, int i) { return p[i]; }
        kernel void k(global int *out, constant int *in) {
            int i = get_global_id(0);
            out[i] = at(i & 4 ? primes : in, i & 3);
        })",
                              NULL);
    cl_mem out = zeros(8 * 4);
    ARGS(k, out, upload(iota(4), 16));
    launch(k, 8, 0);
    const int expected[] = {0, 1, 2, 3, 2, 3, 5, 7};
    CHECK_BUFFER(cl_int, out, 8, expected[i]);
}

TEST(unused_constant_argument) {
    cl_kernel k = kernel_from("kernel void k(constant int *unused, global int *out) { *out = 5; }", NULL);
    cl_mem out = zeros(4);
    ARGS(k, zeros(4), out);
    launch(k, 1, 1);
    CHECK_BUFFER(cl_int, out, 1, 5);
}

TEST(null_buffer_argument) {
    cl_kernel k = kernel_from("kernel void k(global int *out, global int *a, global int *b) { *out = !a + !b; }", NULL);
    cl_mem out = zeros(4);
    ARGS(k, out, (cl_mem)NULL);
    OK(clSetKernelArg(k, 2, sizeof(cl_mem), NULL));
    launch(k, 1, 1);
    CHECK_BUFFER(cl_int, out, 1, 2);
}

TEST(one_buffer_as_two_arguments) {
    cl_kernel k = kernel_from("kernel void k(global int *a, global int *b) { *a = 1; *b += 2; *a *= 5; }", NULL);
    cl_mem both = zeros(4);
    ARGS(k, both, both);
    launch(k, 1, 1);
    CHECK_BUFFER(cl_int, both, 1, 15);
}

TEST(arguments_are_captured_at_enqueue) {
    cl_kernel k = kernel_from("kernel void k(global int *out, int i) { out[i] = i + 1; }", NULL);
    cl_mem out = zeros(500 * 4);
    cl_event gate = MAKE(clCreateUserEvent, context);
    OK(clEnqueueBarrierWithWaitList(queue, 1, &gate, NULL));
    for (int i = 0; i < 500; i++) {
        ARGS(k, out, i);
        launch(k, 1, 1);
        if (i == 100) OK(clSetUserEventStatus(gate, CL_COMPLETE));
    }
    CHECK_BUFFER(cl_int, out, 500, i + 1);
}

TEST(local_arguments_are_aligned_and_apart) {
    cl_kernel k = kernel_from(R"(
        kernel void k(global int *out, local char *a, local double4 *b, local char *c, local long16 *d) {
            local short fixed[3];
            int i = get_local_id(0), j = 2 - i;
            a[i] = 1 + i; b[i] = 10 * i; c[i] = 100; d[i] = 1000; fixed[i] = 10000;
            barrier(CLK_LOCAL_MEM_FENCE);
            bool aligned = (size_t)b % 32 == 0 && (size_t)d % 128 == 0;
            out[i] = aligned ? a[j] + b[j].w + c[j] + d[j].sf + fixed[j] : -1;
        })",
                              NULL);
    cl_mem out = zeros(3 * 4);
    ARGS(k, out, LOCAL(3), LOCAL(3 * 32), LOCAL(5), LOCAL(3 * 128));
    launch(k, 3, 3);
    CHECK_BUFFER(cl_int, out, 3, 11101 + 11 * (2 - i));
}

TEST(barriers_in_a_loop) {
    cl_kernel k = kernel_from(R"(
        kernel void k(global const int *in, global int *out, local int *sums) {
            int i = get_local_id(0);
            sums[i] = in[get_global_id(0)];
            for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
                barrier(CLK_LOCAL_MEM_FENCE);
                if (i < step) sums[i] += sums[i + step];
            }
            if (i == 0) out[get_group_id(0)] = sums[0];
        })",
                              NULL);
    cl_mem out = zeros(16 * 4);
    ARGS(k, upload(iota(16 * 256), 16 * 256 * 4), out, LOCAL(256 * 4));
    launch(k, 16 * 256, 256);
    CHECK_BUFFER(cl_int, out, 16, 256 * 256 * i + 255 * 128);
}

TEST(barrier_in_a_helper_orders_global_memory) {
    cl_kernel k = kernel_from(R"(
        __attribute__((noinline)) void meet(void) { barrier(CLK_GLOBAL_MEM_FENCE); }
        kernel void k(global int *data) {
            int i = get_global_id(0);
            for (int round = 0; round < 5; round++) {
                int next = data[(i + 1) % 100];
                meet();
                data[i] = next;
                meet();
            }
        })",
                              NULL);
    cl_mem data = upload(iota(100), 400);
    ARGS(k, data);
    launch(k, 100, 100);
    CHECK_BUFFER(cl_int, data, 100, (i + 5) % 100);
}

TEST(atomics_32_bit) {
    cl_kernel k = kernel_from(R"(
        kernel void k(global int *out) {
            local int count;
            int i = get_global_id(0);
            if (get_local_id(0) == 0) count = 0;
            barrier(CLK_LOCAL_MEM_FENCE);
            atomic_inc(&count);
            atomic_add(out, i); atomic_dec(out + 1); atomic_min(out + 2, -i); atomic_max(out + 3, i);
            atomic_or(out + 4, 1 << i % 20); atomic_xor(out + 5, i + 1);
            for (int old = 0, seen; (seen = atomic_cmpxchg(out + 6, old, old + 3)) != old;) old = seen;
            barrier(CLK_LOCAL_MEM_FENCE);
            if (get_local_id(0) == 0) atomic_add(out + 7, count);
        })",
                              NULL);
    const int expected[] = {1023 * 512, -1024, -1023, 1023, 0xfffff, 1024, 3072, 1024};
    CHECK_BUFFER(cl_int, run(k, 1024), 8, expected[i]);
}

TEST(atomics_64_bit) {
    need_extension("cl_khr_int64_extended_atomics");
    cl_kernel k = kernel_from(R"(
        #pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
        #pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable
        kernel void k(global long *out) { atom_add(out, 1l << 33); atom_max(out + 1, (long)get_global_id(0) << 40); })",
                              NULL);
    CHECK_BUFFER(cl_long, run(k, 256), 2, i ? 255l << 40 : 1l << 41);
}

TEST(common_math) {
    const char *source = R"(
        kernel void k(global T *out) {
            T x = (get_global_id(0) + 1) / (T)8;
            vstore8((T8)(sin(x), cos(x), exp(x), log(x), sqrt(x), pow(x, (T)2.5), atan2(x, (T)3), 1 / x), get_global_id(0), out);
        })";
    for (int wide = 0; wide < 2; wide++) {
        cl_kernel k = kernel_from(source, wide ? "-DT=double -DT8=double8" : "-DT=float -DT8=float8");
        cl_mem out = zeros(64 * 8 * 8);
        ARGS(k, out);
        launch(k, 64, 0);
        void *got = download(out);
        for (int i = 0; i < 64 * 8; i++) {
            double x = (i / 8 + 1) / 8.0;
            double expected =
                (double[]){sin(x), cos(x), exp(x), log(x), sqrt(x), pow(x, 2.5), atan2(x, 3), 1 / x}[i % 8];
            CHECK_NEAR(wide ? ((double *)got)[i] : ((float *)got)[i], expected, fabs(expected) * (wide ? 4e-15 : 2e-6));
        }
    }
}

TEST(large_structs_are_copied_and_cleared) {
    cl_kernel k = kernel_from(R"(
        typedef struct { int values[75]; } Large;
        kernel void k(global Large *data, int at) {
            Large copy = data[0], blank = {0};
            copy.values[at] = blank.values[at + 1] = -1;
            data[1] = copy;
            data[2] = blank;
        })",
                              NULL);
    cl_mem data = upload(iota(226), 226 * 4);
    ARGS(k, data, 5);
    launch(k, 1, 1);
    CHECK_BUFFER(cl_int, data, 226, i == 80 || i == 156 ? -1 : i < 150 ? (int)i % 75 : i < 225 ? 0 : 225);
    if (!is_gpu() || !is_verdigris()) return;
    const char *ptx = (const char *)binary_of(INFO(cl_program, clGetKernelInfo, k, CL_KERNEL_PROGRAM)).bytes;
    CHECK(!strstr(ptx, ".global.b8") && !strstr(ptx, ".local.b8"));
}

TEST(low_bits_of_a_float_result) {
    cl_kernel k = kernel_from(R"(
        typedef struct __attribute__((packed)) { int before; double value; } Packed;
        kernel void k(global Packed *packed, global uint *word, global ushort *half_word, global uchar *byte, double x) {
            packed->value = x + x;
            *word = as_ulong(x * x);
            *half_word = as_uint((float)x + 1);
            *byte = as_uint((float)x * 3);
        })",
                              NULL);
    cl_mem packed = zeros(12), word = zeros(4), half_word = zeros(2), byte = zeros(1);
    union {
        double doubles[2];
        float floats[2];
        cl_uint words[4];
    } wide = {.doubles = {10.1 + 10.1, 10.1 * 10.1}}, narrow = {.floats = {10.1f + 1, 10.1f * 3}};
    ARGS(k, packed, word, half_word, byte, 10.1);
    launch(k, 1, 1);
    CHECK_BUFFER(cl_uint, packed, 3, i ? wide.words[i - 1] : 0);
    CHECK_BUFFER(cl_uint, word, 1, wide.words[2]);
    CHECK_BUFFER(cl_ushort, half_word, 1, narrow.words[0]);
    CHECK_BUFFER(cl_uchar, byte, 1, narrow.words[1]);
}

TEST(integer_division_by_zero_does_not_trap) {
    cl_kernel k = kernel_from(R"(
        kernel void k(global int *out, int zero, int lowest, int minus_one) {
            out[1] = 7 / zero + 7 % zero + lowest / minus_one + (int)(7ul / (ulong)zero);
            out[0] = 1;
        })",
                              NULL);
    cl_mem out = zeros(8);
    ARGS(k, out, 0, INT32_MIN, -1);
    launch(k, 1, 1);
    CHECK_BUFFER(cl_int, out, 1, 1);
}

TEST(kernel_calls_kernel) {
    cl_program program = build(R"(
        kernel void inner(global int *out) { out[get_global_id(0)] += get_global_id(0); }
        kernel void outer(global int *out) { inner(out); inner(out); })",
                               NULL);
    CHECK_BUFFER(cl_int, run(MAKE(clCreateKernel, program, "outer"), 10), 10, 2 * i);
    CHECK_BUFFER(cl_int, run(MAKE(clCreateKernel, program, "inner"), 10), 10, i);
}

TEST(names_that_ptx_reserves) {
    need_verdigris();
    const char *names[] = {"_", "WARP_SZ", "function_name", "größe"};
    for (size_t n = 0; n < COUNT(names); n++) {
        cl_program program = build(format("kernel void %s(global int *out) { *out = 9; }", names[n]), NULL);
        CHECK_BUFFER(cl_int, run(MAKE(clCreateKernel, program, names[n]), 1), 1, 9);
    }
}

TEST(register_heavy_kernel_at_its_largest_group) {
    cl_kernel k = kernel_from(R"(
        kernel void k(global uint *data, int rounds) {
            uint r[160];
            #pragma unroll
            for (int j = 0; j < 160; j++) r[j] = data[get_global_id(0)] + j;
            for (int n = 0; n < rounds; n++) {
                #pragma unroll
                for (int j = 0; j < 160; j++) r[j] = r[j] * r[(j + 7) % 160] + 1;
            }
            uint sum = 0;
            #pragma unroll
            for (int j = 0; j < 160; j++) sum += r[j];
            data[get_global_id(0)] = sum;
        })",
                              NULL);
    cl_uint r[160], sum = 0;
    for (int j = 0; j < 160; j++) r[j] = j;
    for (int j = 0; j < 3 * 160; j++) r[j % 160] = r[j % 160] * r[(j + 7) % 160] + 1;
    for (int j = 0; j < 160; j++) sum += r[j];
    size_t group = INFO(size_t, clGetKernelWorkGroupInfo, k, device, CL_KERNEL_WORK_GROUP_SIZE);
    cl_mem data = zeros(group * 4);
    ARGS(k, data, 3);
    launch(k, group, group);
    CHECK_BUFFER(cl_uint, data, group, sum);
}

TEST(clone_keeps_arguments) {
    cl_kernel k = kernel_from("kernel void k(global int *out, int i) { out[i] = 1 + i; }", NULL);
    cl_mem out = zeros(8);
    ARGS(k, out, 0);
    cl_kernel clone = MAKE(clCloneKernel, k);
    ARGS(k, out, 1);
    launch(clone, 1, 1);
    OK(clEnqueueTask(queue, k, 0, NULL, NULL));
    CHECK_BUFFER(cl_int, out, 2, 1 + i);
}

TEST(one_index_into_elements_of_two_sizes) {
    cl_kernel k = kernel_from(R"(
        kernel void k(global int *out, global const int *in, uint step) {
            uint i = (get_global_id(0) * step) & 255;
            out[i] = ((global const int4 *)in)[i].x - in[i];
        })",
                              NULL);
    cl_mem out = zeros(1024);
    ARGS(k, out, upload(iota(1024), 4096), 1u);
    launch(k, 256, 64);
    CHECK_BUFFER(cl_int, out, 256, 3 * i);
}

// The compiler moves sums to the multiplier where bit operations abound.
TEST(hash_of_scalars_and_vectors) {
    cl_program program = build(R"(
        #define MIX(T) kernel void mix_##T(global T *data) { \
            T a = data[get_global_id(0)], b = ~a, c = 7 * a; \
            _Pragma("unroll") for (uint i = 0; i < 40; i++) { \
                T next = rotate(a + (b ^ c) + c + i, (T)7) ^ b >> 3; \
                a = b, b = c, c = next; \
            } \
            data[get_global_id(0)] = a + b + c; \
        }
        MIX(uint) MIX(uint4))",
                               NULL);
    cl_uint expected[256];
    for (cl_uint item = 0; item < 256; item++) {
        cl_uint a = item, b = ~a, c = 7 * a;
        for (cl_uint i = 0; i < 40; i++) {
            cl_uint sum = a + (b ^ c) + c + i, next = (sum << 7 | sum >> 25) ^ b >> 3;
            a = b, b = c, c = next;
        }
        expected[item] = a + b + c;
    }
    for (int lanes = 1; lanes <= 4; lanes *= 4) {
        cl_kernel k = MAKE(clCreateKernel, program, lanes == 1 ? "mix_uint" : "mix_uint4");
        cl_mem data = upload(iota(256), 1024);
        ARGS(k, data);
        launch(k, 256 / lanes, 0);
        CHECK_BUFFER(cl_uint, data, 256, expected[i]);
    }
}

TEST(kernel_with_many_registers_advises_a_small_group) {
    need_gpu();
    need_verdigris();
    const char *source = R"(
        kernel void k(global volatile int *data) {
            int held[N];
            for (int i = 0; i < N; i++) held[i] = data[i];
            for (int i = 0; i < N; i++) data[i] = held[N - 1 - i];
        })";
    cl_kernel light = kernel_from(source, "-DN=2"), heavy = kernel_from(source, "-DN=40");
    CHECK_EQ(INFO(size_t, clGetKernelWorkGroupInfo, light, device, CL_KERNEL_WORK_GROUP_SIZE), 1024);
    CHECK_EQ(INFO(size_t, clGetKernelWorkGroupInfo, heavy, device, CL_KERNEL_WORK_GROUP_SIZE), 256);
    ARGS(heavy, zeros(160));
    launch(heavy, 1024, 1024);
}
