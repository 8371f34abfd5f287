// The builtins at their edges, and the float functions against the host's math library.
#include "harness.h"

// Runs `body` in `items` work-items of one group. Each EXPECT in it must hold in all of them. HIDE keeps a value from
// the optimiser, so that the device's own instructions are tested.
static void expect_all(const char *options, size_t items, const char *body) {
    const char *source = format("#define EXPECT(...) if (!(__VA_ARGS__)) *line = __LINE__;\n"
                                "#define HIDE(T, value) ({ volatile T hidden = value; hidden; })\n"
                                "#define SAME(a, b) ((a) == (b) && signbit(a) == signbit(b))\n"
                                "#ifdef cl_khr_fp16\n#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#endif\n"
                                "kernel void k(global int *line, global int *scratch) {\n#line 1\n%s\n}",
                                body);
    cl_kernel k = kernel_from(source, options);
    cl_mem line = zeros(sizeof(int));
    ARGS(k, line, zeros(1024));
    launch(k, items, items);
    int failed = *(int *)download(line);
    for (int i = 1; i < failed; i++) body = strchr(body, '\n') + 1;
    if (failed) FAIL("%.*s", (int)strcspn(body, "\n"), body);
}

TEST(math_edge_cases) {
    const char *body = R"(
        #define X(value) HIDE(T, value)
        T whole; int n;
        EXPECT(SAME(fract(X(-INFINITY), &whole), (T)-0.0) && whole == -INFINITY)
        EXPECT(fract(X(-0x1p-100), &whole) < 1 && whole == -1 && isnan(fract(X(NAN), &whole)))
        EXPECT(SAME(modf(X(-3), &whole), (T)-0.0) && whole == -3)
        EXPECT(round(X(2.5)) == 3 && round(nextafter(X(0.5), X(0))) == 0 && SAME(round(X(-0.25)), (T)-0.0))
        EXPECT(ilogb(X(0)) == FP_ILOGB0 && ilogb(X(NAN)) == FP_ILOGBNAN && ilogb(X(TINY)) == TINY_EXPONENT)
        EXPECT(frexp(X(TINY), &n) == 0.5f && n == TINY_EXPONENT + 1 && logb(X(0)) == -INFINITY)
        EXPECT(ldexp(X(3), HIDE(int, TINY_EXPONENT - 1)) == 2 * TINY && ldexp(X(TINY), -TINY_EXPONENT) == 1)
        EXPECT(ldexp(X(1), HIDE(int, INT_MIN)) == 0 && isinf(ldexp(X(TINY), HIDE(int, INT_MAX))))
        EXPECT(remquo(X(1001), X(-2), &n) == 1 && n == -(500 % 128))
        EXPECT(remquo(X(5), X(INFINITY), &n) == 5 && n == 0 && isnan(remquo(X(5), X(0), &n)) && n == 0)
        EXPECT(isnan(powr(X(0), X(0))) && isnan(powr(X(1), X(INFINITY))) && isnan(powr(X(-1), X(2))))
        EXPECT(pown(X(NAN), 0) == 1 && pown(X(-1), HIDE(int, 0x7fffffff)) == -1 && pown(X(-0.0), -3) == -INFINITY)
        EXPECT(isnan(rootn(X(-8), 2)) && isnan(rootn(X(8), 0)) && SAME(rootn(X(-0.0), 3), (T)-0.0))
        EXPECT(SAME(sinpi(X(-2)), (T)-0.0) && SAME(cospi(X(1.5)), (T)0) && tanpi(X(0.5)) == INFINITY)
        EXPECT(acospi(X(-1)) == 1 && atanpi(X(INFINITY)) == 0.5f && nextafter(X(0), X(-1)) == -TINY)
        EXPECT((lgamma_r(X(-0.5), &n), n == -1) && (lgamma_r(X(-1.5), &n), n == 1))
        EXPECT(hypot(X(LARGEST), X(7)) == LARGEST && hypot(X(NAN), X(-INFINITY)) == INFINITY && hypot(X(0), X(-0.3)) == (T)0.3)
        EXPECT(atan2pi(X(INFINITY), X(-INFINITY)) == 0.75f && SAME(atan2(X(-0.0), X(0)), (T)-0.0) && fabs(tgamma(X(11)) - 3628800) < 0.5f)
        EXPECT(isnan(rootn(X(-NAN), 1)) && !signbit(fabs(X(-NAN))) && signbit(-X(NAN)))
        EXPECT(fmax(X(NAN), X(2)) == 2 && maxmag(X(-3), X(2)) == -3 && sign(X(NAN)) == 0)
        EXPECT(fabs(length((T2)(X(3 * BIG), 4 * BIG)) / BIG - 5) < 1e-5f && length((T2)(X(0), TINY)) == TINY)
        EXPECT(fabs(normalize((T2)(X(-INFINITY), 7)).x + 1) < 1e-6f && normalize((T2)X(0)).y == 0)
        EXPECT(fabs(normalize((T2)(X(0x1p70), 0x1p-55)).y / 0x1p-125 - 1) < 1e-6f)
    )";
    expect_all("-DT=float -DT2=float2 -DTINY=0x1p-149f -DTINY_EXPONENT=-149 -DBIG=0x1p120f -DLARGEST=FLT_MAX", 1, body);
    expect_all("-DT=double -DT2=double2 -DTINY=0x1p-1074 -DTINY_EXPONENT=-1074 -DBIG=0x1p1000 -DLARGEST=DBL_MAX", 1,
               body);
}

static double sine_of_pi(double x) { return sinl(M_PIl * remainder(x, 2)); }
static double tangent_of_pi(double x) { return tanl(M_PIl * remainder(x, 1)); }
static double seventh_root(double x) { return pow(x, 1.0 / 7); }
static double large_power(double x) { return pow(x, 33554433); }
static double fifteenth_power(double x) { return pow(x, 15); }
static double thousandth_power(double x) { return pow(x, 1000); }
static double power(double x) { return pow(x, 17.25); }

TEST(float_functions_keep_their_error_bounds) {
    const struct {
        const char *call;
        double (*reference)(double), low, high, ulps;
    } cases[] = {
        {"sin(x)", sin, -1e6, 1e6, 4},
        {"tan(x)", tan, -100, 100, 5},
        {"exp(x)", exp, -103, 88, 3},
        {"log(x)", log, 0.5, 2, 3},
        {"cbrt(x)", cbrt, -1e30, 1e30, 2},
        {"erfc(x)", erfc, -3, 10, 16},
        {"sinpi(x)", sine_of_pi, -9, 9, 4},
        {"tanpi(x)", tangent_of_pi, -9, 9, 6},
        {"rootn(x, 7)", seventh_root, 0, 1e38, 16},
        {"powr(x, 17.25f)", power, 0, 170, 16},
        {"pown(x, 33554433)", large_power, 1 - 2e-6, 1 + 2e-6, 16},
        {"pown(x, 15)", fifteenth_power, -300, 300, 16},
        {"half_log(x)", log, 0.998, 1.002, 8192},
        {"half_sin(x)", sin, -65536, 65536, 8192},
        {"half_sin(x)", sin, 505.79, 505.8, 8192},
        {"half_cos(x)", cos, 252.89, 252.9, 8192},
        {"half_tan(x)", tan, -65536, 65536, 8192},
        {"half_powr(x, 1000.0f)", thousandth_power, 0.92, 1.09, 8192},
    };
    float inputs[4096];
    for (size_t c = 0; c < COUNT(cases); c++) {
        for (size_t i = 0; i < COUNT(inputs); i++)
            inputs[i] = cases[c].low + (cases[c].high - cases[c].low) * 0x1p-32 * random_number();
        const char *source = "kernel void k(global float8 *p) { float8 x = *(p += get_global_id(0)); *p = %s; }";
        cl_kernel k = kernel_from(format(source, cases[c].call), NULL);
        cl_mem buffer = upload(inputs, sizeof inputs);
        ARGS(k, buffer);
        launch(k, COUNT(inputs) / 8, 0);
        float *results = download(buffer);
        for (size_t i = 0; i < COUNT(inputs); i++) {
            double exact = cases[c].reference(inputs[i]), ulp = ldexp(1, fmax(logb(exact), -126) - 23);
            if (!(fabs(results[i] - exact) <= cases[c].ulps * ulp))
                FAIL("%s at %a is %a, not %a", cases[c].call, inputs[i], results[i], exact);
        }
    }
}

// A GPU tries every float as `x`, and the CPU device a sample. `y` is a hash of it, of about its size half of the time.
TEST(float_functions_agree_with_double) {
    const struct {
        const char *call;
        float ulps;
    } cases[] = {
        {"acos(x)", 4},       {"acospi(x)", 5},   {"asin(x)", 4},     {"asinpi(x)", 5},    {"erf(x)", 16},
        {"expm1(x)", 3},      {"log1p(x)", 2},    {"tanpi(x)", 6},    {"tgamma(x)", 16},   {"atan2(y, x)", 6},
        {"atan2pi(y, x)", 6}, {"hypot(x, y)", 4}, {"pown(x, n)", 16}, {"rootn(x, n)", 16}, {"x / y", 2.5f},
    };
    const char *source = R"(
        float approximate(float x, float y, int n) { return %s; }
        double exact(double x, double y, int n) { return %s; }
        kernel void k(global ulong *worst, uint stride) {
            uint bits = get_global_id(0) * stride, hash = bits * 2654435761u;
            hash = (hash ^ hash >> 15) * 2246822519u;
            float x = as_float(bits), y = as_float(hash & 0x100 ? hash : bits ^ (hash & 0x81ffffff));
            int n = (int)(hash >> 27) - 12;
            double wanted = exact(x, y, n), got = approximate(x, y, n);
            if (isnan(wanted) ? isnan(got) : got == (float)wanted && signbit(got) == signbit(wanted)) return;
            double distance = fabs(clamp(got, -0x1p128, 0x1p128) - clamp(wanted, -0x1p128, 0x1p128));
            float error = ldexp(distance, 23 - clamp(ilogb(wanted), -126, 127));
            if (isnan(got + wanted) || (wanted == 0 && got == 0)) error = INFINITY;
            ulong record = upsample(as_uint(error), bits);
            if (record > *worst) atom_max(worst, record);
        })";
    need_verdigris();
    uint32_t stride = is_gpu() ? 1 : 32771;
    bool within = true;
    for (size_t c = 0; c < COUNT(cases); c++) {
        cl_kernel k = kernel_from(format(source, cases[c].call, cases[c].call), NULL);
        cl_mem worst = zeros(sizeof(cl_ulong));
        ARGS(k, worst, stride);
        launch(k, (1ul << 32) / stride, 0);
        float *found = download(worst), x = found[0], error = found[1];
        printf("  %s: %.2f ulp at %a\n", cases[c].call, error, x);
        within &= error <= cases[c].ulps;
    }
    CHECK(within);
}

TEST(conversions_round_and_saturate) {
    expect_all(NULL, 1, R"(
        EXPECT(convert_int_sat(HIDE(float, NAN)) == 0 && convert_long_sat(HIDE(float, NAN)) == 0)
        EXPECT(convert_uchar_sat(HIDE(double, NAN)) == 0 && convert_ulong_sat(HIDE(double, -1)) == 0)
        EXPECT(convert_char_sat_rte(HIDE(float, 127.5f)) == 127 && convert_char_sat(HIDE(float, -1e9f)) == -128)
        EXPECT(convert_int_rte(HIDE(float, 2.5f)) == 2 && convert_int_rtn(HIDE(float, -0x1p-149f)) == -1)
        EXPECT(convert_float_rtz(HIDE(ulong, ULONG_MAX)) == 0x1.fffffep63f)
        EXPECT(convert_float_rtp(HIDE(long, (1l << 60) + 1)) == 0x1.000002p60f)
        EXPECT(convert_double_rtn(HIDE(long, -(1l << 60) - 1)) == -0x1.0000000000001p60)
        EXPECT(convert_float_rtz(HIDE(double, 1e300)) == FLT_MAX && convert_float_rtp(HIDE(double, 1e-300)) > 0)
        EXPECT(all(convert_uchar3_sat(HIDE(int3, ((int3)(-1, 7, 300)))) == (uchar3)(0, 7, 255)))
        EXPECT(convert_long_sat(HIDE(ulong, ULONG_MAX)) == LONG_MAX && convert_ulong_sat(HIDE(char, -1)) == 0)
        global half *halves = (global half *)scratch;
        vstore_half_rtz(HIDE(float, 1e9f), 0, halves);
        vstore_half(HIDE(double, 1 + 0x1p-11 + 0x1p-40), 1, halves);
        vstore_half_rtn(HIDE(float, -1e-30f), 2, halves);
        EXPECT(all(vload_half3(0, halves) == (float3)(65504, 1 + 0x1p-10f, -0x1p-24f)))
    )");
}

TEST(integer_edge_cases) {
    expect_all(NULL, 1, R"(
        EXPECT(mul_hi(HIDE(long, LONG_MIN), LONG_MIN) == 1l << 62 && mul_hi(HIDE(ulong, -1), -1ul) == -2ul)
        EXPECT(mad_sat(HIDE(long, LONG_MAX), 2l, LONG_MIN) == LONG_MAX - 1 && mad_sat(HIDE(int, -70000), 70000, 1) == INT_MIN)
        EXPECT(abs(HIDE(int, INT_MIN)) == 1u << 31 && abs_diff(HIDE(char, -128), (char)127) == 255)
        EXPECT(hadd(HIDE(int, INT_MAX), INT_MAX) == INT_MAX && rhadd(HIDE(char, -1), (char)0) == 0)
        EXPECT(add_sat(HIDE(char, 100), (char)100) == 127 && sub_sat(HIDE(ushort, 1), (ushort)2) == 0)
        EXPECT(clz(HIDE(uchar, 0)) == 8 && clz(HIDE(short, -1)) == 0 && popcount(HIDE(char, -1)) == 8)
        EXPECT(rotate(HIDE(uchar, 0x81), (uchar)9) == 3 && rotate(HIDE(long, 1), -1l) == LONG_MIN)
        EXPECT((as_uint(HIDE(float, as_float(0xffc01234))) & INT_MAX) == 0x7fc01234)
        EXPECT((as_ulong(HIDE(double, as_double(-5l))) ^ LONG_MIN) == LONG_MAX - 4)
        EXPECT(upsample(HIDE(char, -1), (uchar)2) == -254 && select(1, 2, HIDE(int, 1)) == 2)
        EXPECT(all(select((int2)1, (int2)2, HIDE(int2, ((int2)(1, -1)))) == (int2)(1, 2)))
        EXPECT(all(shuffle2((int2)(5, 6), (int2)(7, 8), HIDE(uint4, ((uint4)(3, 4, 6, 1)))) == (int4)(8, 5, 7, 6)))
    )");
}

TEST(a_program_may_define_names_that_the_library_uses) {
    cl_kernel k = kernel_from(R"(
        float sinf(float x) { return sin(x); }
        float __attribute__((overloadable)) acos(float x) { return 7; }
        kernel void k(global int *out) { *out = 100 * acospi((float)*out) + acos(sinf(*out)); })",
                              NULL);
    CHECK_BUFFER(int, run(k, 1), 1, 57);
}

// 75 work-items leave the last warp short.
TEST(collectives_with_a_short_last_warp) {
    need_extension("cl_khr_subgroup_non_uniform_arithmetic");
    expect_all("-cl-std=CL3.0", 75, R"(
        int id = get_local_id(0), lane = get_sub_group_local_id(), size = get_sub_group_size();
        EXPECT(size == (id < 64 ? 32 : 11) && get_num_sub_groups() == 3)
        EXPECT(sub_group_reduce_add(lane) == size * (size - 1) / 2)
        EXPECT(sub_group_reduce_max((double)lane) == size - 1)
        EXPECT(sub_group_scan_exclusive_add(1l << 32) == (long)lane << 32)
        EXPECT(sub_group_ballot_bit_count(sub_group_ballot(1)) == size && sub_group_ballot_find_msb((uint4)-1) == 31)
        EXPECT(sub_group_clustered_reduce_add(1, 8) == min(8, size - lane / 8 * 8))
        EXPECT(work_group_reduce_add((float)id) == 75 * 37)
        EXPECT(work_group_scan_inclusive_add(id) == id * (id + 1) / 2)
        EXPECT(work_group_scan_exclusive_min(-id) == (id ? 1 - id : INT_MAX))
        EXPECT(work_group_broadcast(id, 70) == 70)
        if (lane % 3 == 1) EXPECT(sub_group_non_uniform_scan_inclusive_add(1) == lane / 3 + 1)
    )");
}

TEST(sub_group_votes_and_shuffles) {
    need_extension("cl_khr_subgroup_rotate");
    expect_all("-cl-std=CL3.0", 64, R"(
        int lane = get_sub_group_local_id();
        EXPECT(sub_group_any(lane == 7) && !sub_group_all(lane == 7) && sub_group_elect() == (lane == 0))
        EXPECT(sub_group_shuffle_xor((double)lane, 5) == (lane ^ 5) && sub_group_rotate(lane, 3) == (lane + 3) % 32)
        EXPECT(sub_group_clustered_rotate((char)lane, 1, 4) == lane / 4 * 4 + (lane + 1) % 4)
        EXPECT(all(sub_group_broadcast((short3)(lane, 1, -lane), 9) == (short3)(9, 1, -9)))
        if (lane >= 20) EXPECT(sub_group_broadcast_first(lane) == 20 && sub_group_ballot(1).x == 0xFFF00000)
    )");
}

TEST(clocks_and_hints) {
    need_extension("cl_khr_kernel_clock");
    need_extension("cl_khr_expect_assume");
    expect_all("-cl-std=CL3.0", 1, R"(
        ulong device = clock_read_device(), group = clock_read_work_group();
        for (int i = 0; i < 10000; i++) atomic_inc(scratch);
        __builtin_assume(*scratch > 0);
        EXPECT(__builtin_expect(*scratch, 0) == 10000 && clock_read_device() > device && clock_read_work_group() > group)
    )");
}

TEST(half_precision) {
    need_extension("cl_khr_fp16");
    expect_all(NULL, 1, R"(
        EXPECT(fma(HIDE(half, 1 + 0x1p-10h), 1 + 0x1p-10h, -1 - 0x1p-9h) == 0x1p-20h)
        EXPECT(nextafter(HIDE(half, 0), 1.0h) == 0x1p-24h && ilogb(HIDE(half, 0x1p-24h)) == -24)
        EXPECT(fabs(length((half2)(HIDE(half, 30000), 40000.0h)) - 50000) <= 64)
        EXPECT(convert_half_rtz(HIDE(int, 100000)) == HALF_MAX && convert_char_sat(HIDE(half, -300)) == -128)
    )");
}

TEST(bit_fields_and_dot_products) {
    need_extension("cl_khr_extended_bit_ops");
    need_extension("cl_khr_integer_dot_product");
    expect_all("-cl-std=CL3.0", 1, R"(
        EXPECT(bitfield_extract_signed(HIDE(uchar, 0xF0), 4, 4) == -1 && bitfield_extract_unsigned(-1, 32, 0) == 0)
        EXPECT(bitfield_insert(HIDE(long, 0), -1l, 0, 64) == -1 && bit_reverse(HIDE(short, 1)) == SHRT_MIN)
        EXPECT(dot(HIDE(uchar4, 255), (char4)-128) == -4 * 255 * 128)
        EXPECT(dot_acc_sat_4x8packed_uu_uint(HIDE(uint, 1), 2, UINT_MAX) == UINT_MAX)
    )");
}

TEST(ordered_atomics) {
    need_extension("cl_ext_float_atomics");
    expect_all("-cl-std=CL3.0", 256, R"(
        global atomic_float *sum = (global atomic_float *)scratch, *least = sum + 1, *tiny = sum + 2;
        global atomic_half *halves = (global atomic_half *)(scratch + 3);
        local atomic_long counter;
        if (get_local_id(0) == 0) atomic_init(&counter, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_fetch_add_explicit(sum, 0.5f, memory_order_relaxed);
        atomic_fetch_sub(tiny, get_local_id(0) % 2 * 0x1p-149f);
        atomic_fetch_add(halves + get_local_id(0) % 2, 0.25h);
        atomic_fetch_min(least, -(float)get_local_id(0));
        for (long seen = 0; !atomic_compare_exchange_weak(&counter, &seen, seen + (1l << 32));) {}
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        EXPECT(atomic_load(sum) == 128 && atomic_load(least) == -255 && atomic_load(&counter) == 1l << 40)
        EXPECT(atomic_load(tiny) == -0x1p-142f && atomic_load(halves) == 32 && atomic_load(halves + 1) == 32)
        EXPECT(to_local((void *)&counter) && !to_global((void *)&counter) && to_global((void *)sum))
    )");
}
