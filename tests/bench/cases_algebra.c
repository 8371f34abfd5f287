// Dense and sparse algebra, and graphs.
#include "bench.h"

CASE(dense, saxpy) {
    int n = SIZE(1 << 24, 4096);
    const float *x = floats(n), *y = floats(n);
    STEP(kernel, RANGE({n}, {0}), output(4l * n, y), INPUT(x, n), 0.5f, n);
    EXPECT(FLOATS, 1e-6, y[i] + 0.5 * x[i]);
}

CASE(dense, triad) {
    int n = SIZE(1 << 23, 4096);
    const double *b = doubles(n), *c = doubles(n);
    STEP(kernel, RANGE({n}, {256}), output(8l * n, NULL), INPUT(b, n), INPUT(c, n), 3.0);
    EXPECT(DOUBLES, 1e-15, b[i] + 3 * c[i]);
}

static void gemm(const char *kernel) {
    int block = strcmp(kernel, "gemm_blocked") ? 1 : 4, n = SIZE(block > 1 ? 2048 : 1024, 64);
    const float *a = floats(n * n), *b = floats(n * n);
    STEP(kernel, RANGE({n / block, n / block}, {16, 16}), output(4l * n * n, NULL), INPUT(a, n * n), INPUT(b, n * n),
         n);
    EXPECT(FLOATS, 1e-4, SUM(k, 0, n, a[i / n * n + k] * b[k * n + i % n]));
}
CASE_AS(dense, gemm_naive, gemm)
CASE_AS(dense, gemm_in_place, gemm)
CASE_AS(dense, gemm_tiled, gemm)
CASE_AS(dense, gemm_blocked, gemm)

CASE(dense, gemv) {
    int rows = SIZE(65536, 256), cols = SIZE(512, 32);
    const float *a = floats(rows * cols), *x = floats(cols);
    STEP(kernel, RANGE({rows}, {128}), output(4l * rows, NULL), INPUT(a, rows * cols), INPUT(x, cols), rows, cols);
    EXPECT(FLOATS, 1e-4, SUM(j, 0, cols, a[j * rows + i] * x[j]));
}

CASE(dense, transpose) {
    int n = SIZE(4096, 64);
    const float *in = floats(n * n);
    STEP(kernel, RANGE({n, n}, {16, 16}), output(4l * n * n, NULL), INPUT(in, n * n), n);
    EXPECT(FLOATS, 0, in[i % n * n + i / n]);
}

// Whole numbers keep the distances exact, so that every platform breaks ties alike.
static float *small_integers(size_t count) {
    const uint32_t *random = uints(count);
    float *values = allocate(4 * count);
    for (size_t i = 0; i < count; i++) values[i] = random[i] % 100;
    return values;
}

CASE(dense, nearest_centre) {
    int n = SIZE(1 << 19, 512), k = 32, dims = 8;
    const float *points = small_integers(n * dims), *centres = small_integers(k * dims);
    STEP(kernel, RANGE({n}, {256}), output(4l * n, NULL), INPUT(points, n * dims), INPUT(centres, k * dims), n, k,
         dims);
#define DISTANCE(c) SUM(d, 0, dims, pow(points[d * n + i] - centres[c * dims + d], 2))
    EXPECT(UINTS, 0, ({
               int best = 0;
               for (int c = 1; c < k; c++) best = DISTANCE(c) < DISTANCE(best) ? c : best;
               best;
           }));
}

// Rows of 1 to 31 entries, within a band around the diagonal or anywhere.
typedef struct {
    int rows, entries;
    uint32_t *start, *column;
} Csr;

static Csr csr(uint32_t band) {
    Csr m = {.rows = SIZE(1 << 19, 512)};
    const uint32_t *length = uints(m.rows), *random = uints(31 * m.rows);
    m.start = allocate(4 * (m.rows + 1));
    m.column = allocate(4l * 31 * m.rows);
    for (int row = 0; row < m.rows; m.start[++row] = m.entries)
        for (uint32_t j = 0; j <= length[row] % 31; j++, m.entries++)
            m.column[m.entries] = (row + (random[m.entries] & (band - 1))) & (m.rows - 1);
    return m;
}
#define CSR_INPUTS(m) INPUT(m.start, m.rows + 1), INPUT(m.column, m.entries)

static void spmv(const char *kernel) {
    Csr m = csr(4096);
    const float *value = floats(m.entries), *x = floats(m.rows);
    int lanes = strcmp(kernel, "spmv_vector") ? 1 : 8;
    STEP(kernel, RANGE({lanes * m.rows}, {128}), output(4l * m.rows, NULL), CSR_INPUTS(m), INPUT(value, m.entries),
         INPUT(x, m.rows));
    EXPECT(FLOATS, 1e-5, SUM(j, m.start[i], m.start[i + 1], value[j] * x[m.column[j]]));
}
CASE_AS(sparse, spmv_csr, spmv)
CASE_AS(sparse, spmv_vector, spmv)

CASE(sparse, spmv_ell) {
    int rows = SIZE(1 << 20, 512), width = 12;
    const float *value = floats(rows * width), *x = floats(rows);
    uint32_t *column = allocate(4l * rows * width);
    for (int j = 0; j < rows * width; j++) column[j] = (j + 97 * (j / rows)) & (rows - 1);
    STEP(kernel, RANGE({rows}, {256}), output(4l * rows, NULL), INPUT(column, rows * width), INPUT(value, rows * width),
         INPUT(x, rows), rows, width);
    EXPECT(FLOATS, 1e-5, SUM(j, 0, width, value[j * rows + i] * x[column[j * rows + i]]));
}

CASE(sparse, bfs) {
    Csr m = csr(0);
    uint32_t *level = memset(allocate(4l * m.rows), 0xff, 4l * m.rows), *order = allocate(4l * m.rows), found = 0;
    for (; found < 16; found++) level[order[found] = found] = 0;
    for (uint32_t *v = order; v < order + found; v++)
        for (uint32_t e = m.start[*v]; e < m.start[*v + 1]; e++)
            if (level[m.column[e]] == UINT32_MAX) level[order[found++] = m.column[e]] = level[*v] + 1;
    cl_mem out = output(4l * m.rows, NULL), graph[] = {CSR_INPUTS(m)};
    STEP("bfs_start", RANGE({m.rows}, {256}), out);
    for (uint32_t depth = 0; depth < level[order[found - 1]]; depth++)
        STEP("bfs_expand", RANGE({m.rows}, {256}), out, graph[0], graph[1], depth);
    EXPECT(UINTS, 0, level[i]);
}

CASE(sparse, pagerank) {
    Csr m = csr(0);
    const float *rank = floats(m.rows);
    STEP(kernel, RANGE({m.rows}, {0}), output(4l * m.rows, NULL), CSR_INPUTS(m), INPUT(rank, m.rows), 0.85f, m.rows);
    EXPECT(FLOATS, 1e-5,
           0.15 / m.rows + 0.85 * SUM(e, m.start[i], m.start[i + 1],
                                      rank[m.column[e]] / (m.start[m.column[e] + 1] - m.start[m.column[e]])));
}
