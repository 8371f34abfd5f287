// N-body, Monte Carlo and hashing.
#include "bench.h"

static double pull(const float *on, const float *from, int axis) {
    double square = 0.01 + SUM(d, 0, 3, (from[d] - on[d]) * (from[d] - on[d]));
    return axis == 3 ? 0 : (from[axis] - on[axis]) * from[3] / (square * sqrt(square));
}

static void nbody(const char *kernel) {
    int n = SIZE(32768, 256);
    float *body = memcpy(allocate(16 * n), floats(4 * n), 16 * n);
    for (int j = 0; j < n; j++) body[4 * j + 3] /= n;
    cl_mem out = output(16 * n, NULL), in = INPUT(body, 4 * n);
    if (strcmp(kernel, "nbody_tiled"))
        STEP(kernel, RANGE({n}, {128}), out, in, n);
    else
        STEP(kernel, RANGE({n}, {128}), out, in, n, LOCAL(128 * 16));
    EXPECT(FLOATS, 1e-4, SUM(j, 0, n, pull(body + i / 4 * 4, body + 4 * j, i % 4)));
}
CASE_AS(compute, nbody_naive, nbody)
CASE_AS(compute, nbody_tiled, nbody)

static double uniform(uint32_t *state) {
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return ((*state >> 8) + 1) * 0x1p-24;
}

CASE(compute, monte_carlo_pi) {
    int n = SIZE(1 << 18, 64), samples = 1000;
    const uint32_t *seed = uints(n);
    STEP(kernel, RANGE({n}, {0}), output(4 * n, NULL), INPUT(seed, n), samples);
    EXPECT(FLOATS, 2e-3, ({
               uint32_t state = seed[i] | 1;
               SUM(j, 0, samples, hypot(uniform(&state), uniform(&state)) <= 1);
           }));
}

CASE(compute, monte_carlo_paths) {
    int n = SIZE(1 << 19, 256), steps = 100;
    const uint32_t *seed = uints(n);
    STEP(kernel, RANGE({n}, {256}), output(4 * n, NULL), INPUT(seed, n), steps, 0.02f);
    EXPECT(FLOATS, 1e-4, ({
               uint32_t state = seed[i] | 1;
               double price = 1;
               SUM(j, 0, steps, ({
                       double radius = sqrt(-2 * log(uniform(&state)));
                       price *= exp(0.02 * radius * cos(2 * M_PI * uniform(&state)));
                   })) /
                   steps;
           }));
}

CASE(compute, black_scholes) {
    int n = SIZE(1 << 22, 1024);
    const double *spot = doubles(n), *years = doubles(n);
    STEP(kernel, RANGE({n}, {128}), output(8l * n, NULL), INPUT(spot, n), INPUT(years, n), 0.02, 0.3);
    EXPECT(DOUBLES, 1e-13, ({
               double s = 0.5 + spot[i], t = 0.25 + years[i], d = (log(s) + 0.065 * t) / (0.3 * sqrt(t));
               (s * erfc(-d / M_SQRT2) - exp(-0.02 * t) * erfc((0.3 * sqrt(t) - d) / M_SQRT2)) / 2;
           }));
}

CASE(compute, mandelbrot) {
    int n = SIZE(2048, 32), limit = 256;
    STEP(kernel, RANGE({n, n}, {16, 16}), output(4l * n * n, NULL), n, limit);
    EXPECT(UINTS, 0, ({
               long step = (3 << 24) / n, x = 0, y = 0, count = 0;
               for (; count < limit && x * x + y * y <= 4l << 48; count++) {
                   long next = ((x * x - y * y) >> 24) + i % n * step - (2 << 24);
                   y = (x * y >> 23) + i / n * step - (3 << 23);
                   x = next;
               }
               count;
           }));
}

static uint32_t rotate(uint32_t x, int by) { return x << by | x >> (32 - by); }

static uint32_t sha1_rounds(const uint32_t *message, uint32_t salt) {
    uint32_t w[80], s[] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
    const uint32_t k[] = {0x5a827999, 0x6ed9eba1, 0x8f1bbcdc, 0xca62c1d6};
    for (int t = 0; t < 80; t++) {
        w[t] = t < 16 ? message[t] ^ salt : rotate(w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16], 1);
        uint32_t b = s[1], c = s[2], d = s[3],
                 f[] = {(b & c) | (~b & d), b ^ c ^ d, (b & c) | (b & d) | (c & d), b ^ c ^ d};
        memcpy(s, (uint32_t[]){rotate(s[0], 5) + f[t / 20] + s[4] + k[t / 20] + w[t], s[0], rotate(b, 30), c, d},
               sizeof s);
    }
    return s[0] ^ s[1] ^ s[2] ^ s[3] ^ s[4];
}

CASE(compute, sha1_block) {
    int n = SIZE(1 << 23, 512);
    const uint32_t *message = uints(16);
    STEP(kernel, RANGE({n}, {256}), output(4l * n, NULL), INPUT(message, 16));
    EXPECT(UINTS, 0, sha1_rounds(message, i));
}

CASE(compute, fnv_strings) {
    int n = SIZE(1 << 21, 512), length = 24;
    const uint8_t *text = (const uint8_t *)uints(n * length / 4);
    STEP(kernel, RANGE({n}, {0}), output(4l * n, NULL), INPUT(text, n * length), length, 1000003);
    EXPECT(UINTS, 0, ({
               uint64_t hash = 0xcbf29ce484222325;
               for (int j = 0; j < length; j++) hash = (hash ^ text[i * length + j]) * 0x100000001b3;
               hash % 1000003;
           }));
}
