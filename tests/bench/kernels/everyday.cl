kernel void vector_add(global float *c, global const float *a, global const float *b, uint n) {
    size_t i = get_global_id(0);
    if (i < n) c[i] = a[i] + b[i];
}

kernel void sigmoid_prime_size(global float *out, global const float *in) {
    out[get_global_id(0)] = 1.0f / (1.0f + exp(-in[get_global_id(0)]));
}

kernel void rgb_to_grey(global uchar *out, global const uchar *in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x >= width || y >= height) return;
    global const uchar *p = in + 3 * (y * width + x);
    out[y * width + x] = (77 * p[0] + 150 * p[1] + 29 * p[2]) >> 8;
}

kernel void transpose_naive(global float *out, global const float *in, int n) {
    out[get_global_id(0) * n + get_global_id(1)] = in[get_global_id(1) * n + get_global_id(0)];
}

kernel void gemm_by_rows(global float *c, global const float *a, global const float *b, int n) {
    int row = get_global_id(0), col = get_global_id(1);
    float sum = 0.0f;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * b[k * n + col];
    c[row * n + col] = sum;
}

kernel void gemv_by_rows(global float *y, global float *a, global float *x, int n) {
    int row = get_global_id(0);
    y[row] = 0.0f;
    for (int j = 0; j < n; j++) y[row] += a[row * n + j] * x[j];
}

kernel void convolution_layer(global float *out, global const float *in, global const float *weights, int n, int channels) {
    int x = get_global_id(0), y = get_global_id(1), filter = get_global_id(2);
    float sum = 0.0f;
    for (int c = 0; c < channels; c++)
        for (int v = 0; v < 3; v++)
            for (int u = 0; u < 3; u++)
                if (x + u < n && y + v < n) sum += in[(c * n + y + v) * n + x + u] * weights[((filter * channels + c) * 3 + v) * 3 + u];
    out[(filter * n + y) * n + x] = fmax(sum, 0.0f);
}

kernel void shortest_path_step(global uint *out, global const uint *in, uint n, uint via) {
    uint x = get_global_id(0), y = get_global_id(1);
    out[y * n + x] = min(in[y * n + x], in[y * n + via] / 2 + in[via * n + x] / 2);
}

kernel void maximum_interleaved(global float *out, global const float *in, local float *scratch, uint n) {
    uint id = get_local_id(0);
    scratch[id] = get_global_id(0) < n ? in[get_global_id(0)] : 0.0f;
    for (uint step = 1; step < get_local_size(0); step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id % (2 * step) == 0) scratch[id] = fmax(scratch[id], scratch[id + step]);
    }
    if (id == 0) out[get_group_id(0)] = scratch[0];
}

kernel void blur_tiled(global float *out, global const float *in, int n) {
    local float tile[18][18];
    int x = get_local_id(0), y = get_local_id(1), left = get_group_id(0) * 16 - 1, top = get_group_id(1) * 16 - 1;
    for (int i = y * 16 + x; i < 18 * 18; i += 256) tile[i / 18][i % 18] = in[clamp(top + i / 18, 0, n - 1) * n + clamp(left + i % 18, 0, n - 1)];
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0.0f;
    for (int i = 0; i < 9; i++) sum += tile[y + i / 3][x + i % 3];
    out[get_global_id(1) * n + get_global_id(0)] = sum / 9.0f;
}

#define FOUR(f, i) f(i), f(i + 1), f(i + 2), f(i + 3)
#define SIXTEEN(f, i) FOUR(f, i), FOUR(f, i + 4), FOUR(f, i + 8), FOUR(f, i + 12)
#define SIXTY_FOUR(f, i) SIXTEEN(f, i), SIXTEEN(f, i + 16), SIXTEEN(f, i + 32), SIXTEEN(f, i + 48)
#define TAP(i) 1.0f / (i + 1)
#define ENTRY(i) (i) * 2654435761u
constant float taps[64] = {SIXTY_FOUR(TAP, 0)};
constant uint table[256] = {SIXTY_FOUR(ENTRY, 0), SIXTY_FOUR(ENTRY, 64), SIXTY_FOUR(ENTRY, 128), SIXTY_FOUR(ENTRY, 192)};

kernel void fir_filter(global float *out, global const float *in, int length) {
    int i = get_global_id(0);
    float sum = 0.0f;
    for (int j = 0; j < length; j++) sum += taps[j] * in[i + j];
    out[i] = sum;
}

kernel void table_checksum(global uint *out, global const uint *in, int rounds) {
    uint sum = in[get_global_id(0)];
    for (int i = 0; i < rounds; i++) sum = table[sum & 255] ^ sum >> 8;
    out[get_global_id(0)] = sum;
}
