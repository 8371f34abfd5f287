kernel void jacobi_2d(global float *out, global const float *in, int n) {
    int x = get_global_id(0), y = get_global_id(1), i = y * n + x;
    if (x > 0 && y > 0 && x < n - 1 && y < n - 1) out[i] = 0.25f * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
}

#define AT(x, y, z) ((x) + nx * ((y) + ny * (z)))
kernel void heat_3d(global float *out, global float *in, int nx, int ny, int nz) {
    int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
    if (x < 1 || y < 1 || z < 1 || x >= nx - 1 || y >= ny - 1 || z >= nz - 1) return;
    out[AT(x, y, z)] = 0.4f * in[AT(x, y, z)] + 0.1f * (in[AT(x - 1, y, z)] + in[AT(x + 1, y, z)] + in[AT(x, y - 1, z)] +
                                                        in[AT(x, y + 1, z)] + in[AT(x, y, z - 1)] + in[AT(x, y, z + 1)]);
}

kernel void life(global uchar *out, global const uchar *in, int n) {
    int x = get_global_id(0), y = get_global_id(1), count = 0;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) count += in[(y + dy + n) % n * n + (x + dx + n) % n];
    out[y * n + x] = count == 3 || (count == 4 && in[y * n + x]);
}

#define PIXEL(dx, dy) in[clamp(y + (dy), 0, n - 1) * n + clamp(x + (dx), 0, n - 1)]

kernel void convolve(global float *out, global const float *in, constant float *weights, int n, int radius) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0.0f;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) sum += PIXEL(dx, dy) * weights[(dy + radius) * (2 * radius + 1) + dx + radius];
    out[y * n + x] = sum;
}

kernel void bilateral(global float *out, global const float *in, int n, int radius, float sigma) {
    int x = get_global_id(0), y = get_global_id(1);
    float sum = 0.0f, total = 0.0f;
    for (int dy = -radius; dy <= radius; dy++)
        for (int dx = -radius; dx <= radius; dx++) {
            float delta = PIXEL(dx, dy) - PIXEL(0, 0);
            float weight = exp(-(dx * dx + dy * dy) / 8.0f - delta * delta / (2 * sigma * sigma));
            sum += weight * PIXEL(dx, dy);
            total += weight;
        }
    out[y * n + x] = sum / total;
}

kernel void sobel(global uchar *out, global const uchar *in, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    int gx = PIXEL(1, -1) + 2 * PIXEL(1, 0) + PIXEL(1, 1) - PIXEL(-1, -1) - 2 * PIXEL(-1, 0) - PIXEL(-1, 1);
    int gy = PIXEL(-1, 1) + 2 * PIXEL(0, 1) + PIXEL(1, 1) - PIXEL(-1, -1) - 2 * PIXEL(0, -1) - PIXEL(1, -1);
    out[y * n + x] = convert_uchar_sat((abs(gx) + abs(gy)) / 4);
}

kernel void median(global uchar *out, global const uchar *in, int n) {
    int x = get_global_id(0), y = get_global_id(1);
    uchar window[9];
    for (int i = 0; i < 9; i++) window[i] = PIXEL(i % 3 - 1, i / 3 - 1);
    for (int i = 0; i < 5; i++)
        for (int j = i + 1; j < 9; j++) {
            uchar low = min(window[i], window[j]);
            window[j] = max(window[i], window[j]);
            window[i] = low;
        }
    out[y * n + x] = window[4];
}
