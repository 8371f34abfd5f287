// The kernel of cuda_launch.c. Each work-group reverses its part of `values`, and scales and shifts it.
kernel void reverse(global float *values, local float *staged, float2 line, uint count) {
    size_t item = get_local_id(0), index = get_global_id(0);
    staged[item] = index < count ? values[index] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (index < count) values[index] = line.x * staged[get_local_size(0) - 1 - item] + line.y * get_global_size(0);
}
