kernel void sum_tree(global float *out, global const float *in, local float *scratch) {
    size_t id = get_local_id(0);
    scratch[id] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t step = get_local_size(0) / 2; step > 0; step /= 2) {
        if (id < step) scratch[id] += scratch[id + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (id == 0) out[get_group_id(0)] = scratch[0];
}

kernel void dot_strided(global double *out, global const double *a, global const double *b, int n) {
    local double scratch[256];
    int id = get_local_id(0);
    double sum = 0.0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += a[i] * b[i];
    scratch[id] = sum;
    for (int step = 128; step > 0; step >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < step) scratch[id] += scratch[id + step];
    }
    if (id == 0) out[get_group_id(0)] = scratch[0];
}

kernel void scan_groups(global uint *out, global const uint *in, global uint *totals, local uint *scratch) {
    int id = get_local_id(0), size = get_local_size(0);
    scratch[id] = in[get_global_id(0)];
    for (int step = 1; step < size; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint left = id >= step ? scratch[id - step] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        scratch[id] += left;
    }
    out[get_global_id(0)] = scratch[id];
    if (id == size - 1) totals[get_group_id(0)] = scratch[id];
}

kernel void scan_add(global uint *data, global const uint *totals) {
    if (get_group_id(0) > 0) data[get_global_id(0)] += totals[get_group_id(0) - 1];
}

kernel void softmax(global float *out, global const float *in, int cols) {
    local float scratch[128];
    int id = get_local_id(0), base = get_group_id(0) * cols;
    float sum = 0.0f;
    for (int j = id; j < cols; j += 128) sum += exp(in[base + j]);
    scratch[id] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 64; step > 0; step >>= 1) {
        if (id < step) scratch[id] += scratch[id + step];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    for (int j = id; j < cols; j += 128) out[base + j] = exp(in[base + j]) / scratch[0];
}

kernel void bitonic_pass(global uint *keys, uint size, uint stride) {
    uint i = get_global_id(0), partner = i ^ stride;
    if (partner < i) return;
    uint a = keys[i], b = keys[partner];
    if ((a > b) == ((i & size) == 0)) {
        keys[i] = b;
        keys[partner] = a;
    }
}

// Sorts each group's keys by counting the smaller ones.
kernel void rank_sort(global uint *out, global const uint *in, local uint *keys) {
    int id = get_local_id(0), size = get_local_size(0), rank = 0;
    uint mine = keys[id] = in[get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int j = 0; j < size; j++) rank += keys[j] < mine || (keys[j] == mine && j < id);
    out[get_group_id(0) * size + rank] = mine;
}

kernel void histogram_global(global uint *bins, global const uint *in, uint count) { atomic_inc(&bins[in[get_global_id(0)] % count]); }

kernel void histogram_local(global uint *bins, global const uchar *in, int n) {
    local uint mine[256];
    mine[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) atomic_inc(&mine[in[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[get_local_id(0)], mine[get_local_id(0)]);
}

// One radix-2 Stockham pass over each row.
kernel void fft_pass(global float2 *out, global const float2 *in, int n, int span) {
    int i = get_global_id(0), k = i & (span - 1), row = get_global_id(1) * n;
    float c, s = sincos(-M_PI_F * k / span, &c);
    float2 a = in[row + i], b = in[row + i + n / 2];
    b = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
    out[row + 2 * i - k] = a + b;
    out[row + 2 * i - k + span] = a - b;
}
