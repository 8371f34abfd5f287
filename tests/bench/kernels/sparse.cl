kernel void spmv_csr(global float *y, global const uint *start, global const uint *column, global const float *value, global const float *x) {
    int row = get_global_id(0);
    float sum = 0.0f;
    for (uint j = start[row]; j < start[row + 1]; j++) sum += value[j] * x[column[j]];
    y[row] = sum;
}

// Eight work-items share a row.
kernel void spmv_vector(global float *y, global const uint *start, global const uint *column, global const float *value, global const float *x) {
    local float partial[128];
    int row = get_global_id(0) / 8, id = get_local_id(0), lane = id % 8;
    float sum = 0.0f;
    for (uint j = start[row] + lane; j < start[row + 1]; j += 8) sum += value[j] * x[column[j]];
    partial[id] = sum;
    for (int step = 4; step > 0; step >>= 1) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lane < step) partial[id] += partial[id + step];
    }
    if (lane == 0) y[row] = partial[id];
}

kernel void spmv_ell(global float *y, global const uint *column, global const float *value, global const float *x, int rows, int width) {
    int row = get_global_id(0);
    float sum = 0.0f;
    for (int j = 0; j < width; j++) sum += value[j * rows + row] * x[column[j * rows + row]];
    y[row] = sum;
}

kernel void bfs_start(global uint *level) { level[get_global_id(0)] = get_global_id(0) < 16 ? 0 : UINT_MAX; }

kernel void bfs_expand(global uint *level, global const uint *start, global const uint *neighbour, uint depth) {
    int v = get_global_id(0);
    if (level[v] != depth) return;
    for (uint e = start[v]; e < start[v + 1]; e++)
        if (level[neighbour[e]] == UINT_MAX) level[neighbour[e]] = depth + 1;
}

kernel void pagerank(global float *next, global const uint *start, global const uint *source, global const float *rank, float damping, int n) {
    int v = get_global_id(0);
    float sum = 0.0f;
    for (uint e = start[v]; e < start[v + 1]; e++) {
        uint u = source[e];
        sum += rank[u] / (start[u + 1] - start[u]);
    }
    next[v] = (1.0f - damping) / n + damping * sum;
}
