kernel void saxpy(global float *y, global const float *x, float a, int n) {
    int i = get_global_id(0);
    if (i < n) y[i] += a * x[i];
}

kernel void triad(global double *a, global const double *b, global const double *c, double s) {
    size_t i = get_global_id(0);
    a[i] = b[i] + s * c[i];
}

kernel void gemm_naive(global float *c, global const float *a, global const float *b, int n) {
    int col = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
    c[row * n + col] = sum;
}

kernel void gemm_in_place(global float *c, global float *a, global float *b, int n) {
    int col = get_global_id(0), row = get_global_id(1);
    if (row < n && col < n) {
        c[row * n + col] = 0.0f;
        for (int k = 0; k < n; k++) c[row * n + col] += a[row * n + k] * b[k * n + col];
    }
}

kernel void gemm_tiled(global float *c, global const float *a, global const float *b, int n) {
    local float ta[16][16], tb[16][16];
    int x = get_local_id(0), y = get_local_id(1), col = get_global_id(0), row = get_global_id(1);
    float sum = 0.0f;
    for (int t = 0; t < n; t += 16) {
        ta[y][x] = a[row * n + t + x];
        tb[y][x] = b[(t + y) * n + col];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 16; k++) sum += ta[y][k] * tb[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    c[row * n + col] = sum;
}

// Each work-item computes 4 x 4 results of a 64 x 64 tile.
__attribute__((reqd_work_group_size(16, 16, 1)))
kernel void gemm_blocked(global float4 *restrict c, global const float *restrict a, global const float4 *restrict b, int n) {
    local float ta[64][16];
    local float4 tb[16][16];
    int x = get_local_id(0), y = get_local_id(1), col = get_global_id(0), row = get_global_id(1) * 4;
    float4 sum[4] = {0.0f, 0.0f, 0.0f, 0.0f};
    for (int t = 0; t < n; t += 16) {
        for (int r = 0; r < 4; r++) ta[y * 4 + r][x] = a[(row + r) * n + t + x];
        tb[y][x] = b[(t + y) * (n / 4) + col];
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll
        for (int k = 0; k < 16; k++)
            for (int r = 0; r < 4; r++) sum[r] += ta[y * 4 + r][k] * tb[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int r = 0; r < 4; r++) c[(row + r) * (n / 4) + col] = sum[r];
}

kernel void gemv(global float *y, global const float *a, global const float *x, int rows, int cols) {
    int row = get_global_id(0);
    if (row >= rows) return;
    float sum = 0.0f;
    for (int j = 0; j < cols; j++) sum += a[j * rows + row] * x[j];
    y[row] = sum;
}

kernel void transpose(global float *out, global const float *in, int n) {
    local float tile[16][17];
    int x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = in[get_global_id(1) * n + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[(get_group_id(0) * 16 + y) * n + get_group_id(1) * 16 + x] = tile[x][y];
}

kernel void nearest_centre(global uint *label, global const float *points, global const float *centres, int n, int k, int dims) {
    int i = get_global_id(0), best = 0;
    float least = FLT_MAX;
    for (int c = 0; c < k; c++) {
        float distance = 0.0f;
        for (int d = 0; d < dims; d++) {
            float delta = points[d * n + i] - centres[c * dims + d];
            distance += delta * delta;
        }
        if (distance < least) {
            least = distance;
            best = c;
        }
    }
    label[i] = best;
}
