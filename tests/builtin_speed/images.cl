// Sampling. The work-items form rows of 1024, like the image. The first has four 8-bit channels,
// and the second one float.

#define KERNEL(name) \
    kernel void name(global float *out, int steps, read_only image2d_t rgba, read_only image2d_t r)

#define NEAREST (CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST)
#define LINEAR (CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR)
constant sampler_t nearest = NEAREST;
constant sampler_t linear = LINEAR;

#define BLUR(name, T, read, total) \
    KERNEL(name) { \
        int2 at = (int2)(get_global_id(0) % 1024, get_global_id(0) / 1024); \
        T sum = 0; \
        for (int dy = 0; dy <= steps / 32; dy++) \
            for (int dx = -4; dx <= 4; dx++) sum += read; \
        out[get_global_id(0)] = total; \
    }
#define OFFSET (convert_float2(at) + (float2)(dx, dy) * 0.75f)

BLUR(nearest_rgba8, float4, read_imagef(rgba, nearest, at + (int2)(dx, dy)), dot(sum, (float4)1))
BLUR(bilinear_rgba8, float4, read_imagef(rgba, linear, OFFSET), dot(sum, (float4)1))
BLUR(nearest_r32f, float, read_imagef(r, nearest, at + (int2)(dx, dy)).x, sum)
BLUR(bilinear_r32f, float, read_imagef(r, linear, OFFSET).x, sum)
