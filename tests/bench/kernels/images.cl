constant sampler_t linear = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

kernel void image_bilinear(global float4 *out, read_only image2d_t in, float scale) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * get_global_size(0) + x] = read_imagef(in, linear, (float2)(x, y) * scale);
}

kernel void image_nearest(global float4 *out, read_only image2d_t in, sampler_t sampler) {
    int x = get_global_id(0), y = get_global_id(1);
    float4 sum = 0.0f;
    for (int dy = -1; dy <= 1; dy++)
        for (int dx = -1; dx <= 1; dx++) sum += read_imagef(in, sampler, (int2)(x + dx, y + dy));
    out[y * get_global_size(0) + x] = sum / 9.0f;
}
