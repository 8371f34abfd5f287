// Stencils and image filters.
#include "bench.h"

static long clamp(long x, long n) { return x < 0 ? 0 : x >= n ? n - 1 : x; }

static bool inside(long x, long n) { return x > 0 && x < n - 1; }

#define PIXEL(dx, dy) in[clamp(i / n + (dy), n) * n + clamp(i % n + (dx), n)]
#define WINDOW(radius, term) SUM(dy, -radius, radius + 1, SUM(dx, -radius, radius + 1, term))

CASE(grids, jacobi_2d) {
    int n = SIZE(4096, 64);
    const float *in = floats(n * n);
    STEP(kernel, RANGE({n, n}, {0}), output(4l * n * n, NULL), INPUT(in, n * n), n);
    EXPECT(FLOATS, 1e-6,
           inside(i % n, n) && inside(i / n, n) ? (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]) / 4 : 0);
}

CASE(grids, heat_3d) {
    int n = SIZE(256, 32), plane = n * n;
    const float *in = floats(n * plane);
    STEP(kernel, RANGE({n, n, n}, {32, 4, 2}), output(4l * n * plane, NULL), INPUT(in, n * plane), n, n, n);
    EXPECT(FLOATS, 1e-6,
           inside(i % n, n) && inside(i / n % n, n) && inside(i / plane, n)
               ? 0.4 * in[i] + 0.1 * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + in[i - plane] + in[i + plane])
               : 0);
}

CASE(grids, life) {
    int n = SIZE(4000, 48);
    uint8_t *in = memcpy(allocate(n * n), uints(n * n / 4), n * n);
    for (int i = 0; i < n * n; i++) in[i] &= 1;
    STEP(kernel, RANGE({n, n}, {16, 16}), output(n * n, NULL), INPUT(in, n * n), n);
    EXPECT(BYTES, 0, ({
               int count = WINDOW(1, in[(i / n + dy + n) % n * n + (i + dx + n) % n]) - in[i];
               count == 3 || (count == 2 && in[i]);
           }));
}

CASE(grids, convolve) {
    int n = SIZE(2048, 32), radius = 3;
    const float *in = floats(n * n), *weights = floats(49);
    STEP(kernel, RANGE({n, n}, {16, 16}), output(4l * n * n, NULL), INPUT(in, n * n), INPUT(weights, 49), n, radius);
    EXPECT(FLOATS, 1e-5, WINDOW(radius, PIXEL(dx, dy) * weights[(dy + 3) * 7 + dx + 3]));
}

CASE(grids, bilateral) {
    int n = SIZE(2048, 32), radius = 2;
    const float *in = floats(n * n);
    STEP(kernel, RANGE({n, n}, {32, 8}), output(4l * n * n, NULL), INPUT(in, n * n), n, radius, 0.5f);
#define WEIGHT exp(-(dx * dx + dy * dy) / 8.0 - 2 * pow(PIXEL(dx, dy) - in[i], 2))
    EXPECT(FLOATS, 1e-5, WINDOW(radius, WEIGHT * PIXEL(dx, dy)) / WINDOW(radius, WEIGHT));
}

CASE(grids, sobel) {
    int n = SIZE(4096, 64);
    const uint8_t *in = (const uint8_t *)uints(n * n / 4);
    STEP(kernel, RANGE({n, n}, {0}), output(n * n, NULL), INPUT(in, n * n), n);
    EXPECT(BYTES, 0,
           fmin(255, floor((fabs(WINDOW(1, dx * (2 - dy * dy) * PIXEL(dx, dy))) +
                            fabs(WINDOW(1, dy * (2 - dx * dx) * PIXEL(dx, dy)))) /
                           4)));
}

CASE(grids, median) {
    int n = SIZE(4096, 64);
    const uint8_t *in = (const uint8_t *)uints(n * n / 4);
    STEP(kernel, RANGE({n, n}, {16, 16}), output(n * n, NULL), INPUT(in, n * n), n);
    EXPECT(BYTES, 0, SUM(level, 0, 256, WINDOW(1, PIXEL(dx, dy) <= level) < 5));
}

static cl_mem rgba_image(const uint8_t *pixels, int n) {
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = n, .image_height = n};
    cl_image_format rgba = {CL_RGBA, CL_UNORM_INT8};
    return MAKE(clCreateImage, context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &rgba, &shape, (void *)pixels);
}
#define TEXEL(x, y) (in[4 * (clamp(y, n) * n + clamp(x, n)) + i % 4] / 255.0)

CASE(images, image_bilinear) {
    int n = SIZE(3072, 32);
    const uint8_t *in = (const uint8_t *)uints(n * n);
    STEP(kernel, RANGE({n, n}, {16, 16}), output(16l * n * n, NULL), rgba_image(in, n), 0.75f);
    EXPECT(FLOATS, 5e-3, ({
               double x = i / 4 % n * 0.75 - 0.5, y = i / 4 / n * 0.75 - 0.5;
               SUM(v, floor(y), floor(y) + 2,
                   SUM(u, floor(x), floor(x) + 2, (1 - fabs(x - u)) * (1 - fabs(y - v)) * TEXEL(u, v)));
           }));
}

CASE(images, image_nearest) {
    int n = SIZE(3072, 32);
    const uint8_t *in = (const uint8_t *)uints(n * n);
    cl_sampler sampler = MAKE(clCreateSampler, context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST);
    STEP(kernel, RANGE({n, n}, {16, 16}), output(16l * n * n, NULL), rgba_image(in, n), sampler);
    EXPECT(FLOATS, 1e-5, WINDOW(1, TEXEL(i / 4 % n + dx, i / 4 / n + dy)) / 9);
}
