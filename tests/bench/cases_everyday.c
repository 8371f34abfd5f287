// Awkward sizes, small groups and first attempts.
#include "bench.h"

static size_t round_up(size_t count, size_t group) { return (count + group - 1) / group * group; }

static long clamp(long x, long n) { return x < 0 ? 0 : x >= n ? n - 1 : x; }

CASE(everyday, vector_add) {
    uint32_t n = SIZE(10000000, 1000);
    const float *a = floats(n), *b = floats(n);
    STEP(kernel, RANGE({round_up(n, 64)}, {64}), output(4l * n, NULL), INPUT(a, n), INPUT(b, n), n);
    EXPECT(FLOATS, 0, a[i] + b[i]);
}

CASE(everyday, sigmoid_prime_size) {
    int n = SIZE(1000003, 4099);
    const float *in = floats(n);
    STEP(kernel, RANGE({n}, {0}), output(4l * n, NULL), INPUT(in, n));
    EXPECT(FLOATS, 1e-6, 1 / (1 + exp(-in[i])));
}

CASE(everyday, rgb_to_grey) {
    int width = SIZE(6000, 60), height = SIZE(4000, 40), n = width * height;
    const uint8_t *in = (const uint8_t *)uints(n);
    STEP(kernel, RANGE({round_up(width, 16), round_up(height, 16)}, {16, 16}), output(n, NULL), INPUT(in, 3 * n), width,
         height);
    EXPECT(BYTES, 0, (77 * in[3 * i] + 150 * in[3 * i + 1] + 29 * in[3 * i + 2]) >> 8);
}

CASE(everyday, transpose_naive) {
    int n = SIZE(4096, 64);
    const float *in = floats(n * n);
    STEP(kernel, RANGE({n, n}, {16, 16}), output(4l * n * n, NULL), INPUT(in, n * n), n);
    EXPECT(FLOATS, 0, in[i % n * n + i / n]);
}

CASE(everyday, gemm_by_rows) {
    int n = SIZE(1000, 40);
    const float *a = floats(n * n), *b = floats(n * n);
    STEP(kernel, RANGE({n, n}, {0}), output(4l * n * n, NULL), INPUT(a, n * n), INPUT(b, n * n), n);
    EXPECT(FLOATS, 1e-4, SUM(k, 0, n, a[i / n * n + k] * b[k * n + i % n]));
}

CASE(everyday, gemv_by_rows) {
    int n = SIZE(4096, 256);
    const float *a = floats(n * n), *x = floats(n);
    STEP(kernel, RANGE({n}, {256}), output(4 * n, NULL), INPUT(a, n * n), INPUT(x, n), n);
    EXPECT(FLOATS, 1e-4, SUM(j, 0, n, a[i * n + j] * x[j]));
}

CASE(everyday, convolution_layer) {
    int n = SIZE(112, 16), depth = SIZE(64, 4), plane = n * n;
    const float *in = floats(plane * depth), *weights = floats(9 * depth * depth);
    STEP(kernel, RANGE({n, n, depth}, {8, 8, 1}), output(4l * plane * depth, NULL), INPUT(in, plane * depth),
         INPUT(weights, 9 * depth * depth), n, depth);
#define TERM (i % n + j % 3 < n && i / n % n + j / 3 < n ? in[c * plane + i % plane + j / 3 * n + j % 3] : 0)
    EXPECT(FLOATS, 1e-4, SUM(c, 0, depth, SUM(j, 0, 9, TERM * weights[(i / plane * depth + c) * 9 + j])));
}

CASE(everyday, shortest_path_step) {
    uint32_t n = SIZE(3072, 32), last = 7;
    const uint32_t *in = uints(n * n);
    cl_mem out = output(4l * n * n, NULL), from = INPUT(in, n * n);
    for (uint32_t via = 0; via <= last; via++) STEP(kernel, RANGE({n, n}, {16, 16}), out, from, n, via);
    EXPECT(UINTS, 0, fmin(in[i], in[i / n * n + last] / 2 + in[last * n + i % n] / 2));
}

CASE(everyday, maximum_interleaved) {
    uint32_t n = SIZE(10000000, 1000), groups = round_up(n, 256) / 256;
    const float *in = floats(n);
    STEP(kernel, RANGE({256 * groups}, {256}), output(4 * groups, NULL), INPUT(in, n), LOCAL(1024), n);
    EXPECT(FLOATS, 0, ({
               float most = 0;
               for (long j = 256 * i; j < 256 * (i + 1) && j < n; j++) most = fmaxf(most, in[j]);
               most;
           }));
}

CASE(everyday, blur_tiled) {
    int n = SIZE(4096, 32);
    const float *in = floats(n * n);
    STEP(kernel, RANGE({n, n}, {16, 16}), output(4l * n * n, NULL), INPUT(in, n * n), n);
    EXPECT(FLOATS, 1e-6, SUM(j, 0, 9, in[clamp(i / n + j / 3 - 1, n) * n + clamp(i % n + j % 3 - 1, n)]) / 9);
}

CASE(everyday, fir_filter) {
    int n = SIZE(1 << 22, 512), length = 63;
    const float *in = floats(n + length);
    STEP(kernel, RANGE({n}, {128}), output(4l * n, NULL), INPUT(in, n + length), length);
    EXPECT(FLOATS, 1e-5, SUM(j, 0, length, in[i + j] / (j + 1.0)));
}

CASE(everyday, table_checksum) {
    int n = SIZE(1 << 20, 512), rounds = 32;
    const uint32_t *in = uints(n);
    STEP(kernel, RANGE({n}, {256}), output(4l * n, NULL), INPUT(in, n), rounds);
    EXPECT(UINTS, 0, ({
               uint32_t sum = in[i];
               for (int j = 0; j < rounds; j++) sum = (sum & 255) * 2654435761u ^ sum >> 8;
               sum;
           }));
}
