// Reductions, scans, sorts, histograms and the FFT.
#include "bench.h"

CASE(cooperative, sum_tree) {
    int n = SIZE(1 << 24, 2048);
    const float *in = floats(n);
    STEP(kernel, RANGE({n}, {256}), output(n / 256 * 4, NULL), INPUT(in, n), LOCAL(1024));
    EXPECT(FLOATS, 1e-5, SUM(j, 0, 256, in[256 * i + j]));
}

CASE(cooperative, dot_strided) {
    int n = SIZE(1 << 24, 8192), items = SIZE(1 << 18, 1024);
    const double *a = doubles(n), *b = doubles(n);
    STEP(kernel, RANGE({items}, {256}), output(items / 256 * 8, NULL), INPUT(a, n), INPUT(b, n), n);
    EXPECT(DOUBLES, 1e-12, SUM(r, 0, n / items, SUM(j, r * items + 256 * i, r * items + 256 * (i + 1), a[j] * b[j])));
}

// `out` receives the running totals of `in`, whose length is a power of `group`.
static void scan_steps(cl_mem out, cl_mem in, int n, int group) {
    cl_mem totals = zeros(n / group * 4);
    STEP("scan_groups", RANGE({n}, {group}), out, in, totals, LOCAL(4 * group));
    if (n == group) return;
    cl_mem scanned = zeros(n / group * 4);
    scan_steps(scanned, totals, n / group, group);
    STEP("scan_add", RANGE({n}, {group}), out, scanned);
}

CASE(cooperative, scan) {
    int group = SIZE(256, 16), n = group * group * group;
    const uint32_t *in = uints(n);
    uint32_t *sums = allocate(4l * n), sum = 0;
    for (int i = 0; i < n; i++) sums[i] = sum += in[i];
    scan_steps(output(4l * n, NULL), INPUT(in, n), n, group);
    EXPECT(UINTS, 0, sums[i]);
}

CASE(cooperative, softmax) {
    int rows = SIZE(16384, 8), cols = 1000;
    const float *in = floats(rows * cols);
    STEP(kernel, RANGE({128 * rows}, {128}), output(4l * rows * cols, NULL), INPUT(in, rows * cols), cols);
    EXPECT(FLOATS, 1e-8, exp(in[i]) / SUM(j, 0, cols, exp(in[i / cols * cols + j])));
}

CASE(cooperative, bitonic_sort) {
    uint32_t n = SIZE(1 << 22, 512), *keys = allocate(4l * n);
    // An odd multiplier permutes the numbers below n.
    for (uint32_t i = 0; i < n; i++) keys[i] = i * 2654435761u % n;
    cl_mem out = output(4l * n, keys);
    for (uint32_t size = 2; size <= n; size *= 2)
        for (uint32_t stride = size / 2; stride > 0; stride /= 2)
            STEP("bitonic_pass", RANGE({n}, {256}), out, size, stride);
    EXPECT(UINTS, 0, i);
}

CASE(cooperative, rank_sort) {
    int n = SIZE(1 << 21, 512);
    const uint32_t *in = uints(n);
    STEP(kernel, RANGE({n}, {128}), output(4l * n, NULL), INPUT(in, n), LOCAL(512));
    EXPECT(UINTS, 0, ({
               const uint32_t *keys = in + i / 128 * 128;
               uint32_t found = 0;
               for (int j = 0; j < 128; j++)
                   if (keys[j] > found && SUM(k, 0, 128, keys[k] < keys[j]) <= i % 128) found = keys[j];
               found;
           }));
}

CASE(cooperative, histogram_global) {
    uint32_t n = SIZE(1 << 23, 4096), bins = 10000, *counts = allocate(4 * bins);
    const uint32_t *in = uints(n);
    for (uint32_t i = 0; i < n; i++) counts[in[i] % bins]++;
    STEP(kernel, RANGE({n}, {0}), output(4 * bins, NULL), INPUT(in, n), bins);
    EXPECT(UINTS, 0, counts[i]);
}

CASE(cooperative, histogram_local) {
    int n = SIZE(1 << 26, 8192), counts[256] = {0};
    const uint8_t *in = (const uint8_t *)uints(n / 4);
    for (int i = 0; i < n; i++) counts[in[i]]++;
    STEP(kernel, RANGE({SIZE(1 << 18, 512)}, {256}), output(1024, NULL), INPUT(in, n), n);
    EXPECT(UINTS, 0, counts[i]);
}

CASE(cooperative, fft) {
    int n = SIZE(1024, 64), rows = SIZE(4096, 4);
    const float *in = floats(2 * n * rows);
    cl_mem from = INPUT(in, 2 * n * rows), out = output(8l * n * rows, NULL), spare = zeros(8l * n * rows);
    // The number of passes is even, so the last one writes `out`.
    for (int span = 1; span < n; span *= 2) {
        cl_mem to = from == spare ? out : spare;
        STEP("fft_pass", RANGE({n / 2, rows}, {0}), to, from, n, span);
        from = to;
    }
    EXPECT(FLOATS, 5e-4, SUM(j, 0, n, ({
                                 const float *z = in + 2 * (i / 2 / n * n + j);
                                 double angle = -2 * M_PI * j * (i / 2 % n) / n;
                                 i % 2 ? z[0] * sin(angle) + z[1] * cos(angle) : z[0] * cos(angle) - z[1] * sin(angle);
                             })));
}
