// The source of format-1.bin. It uses each thing whose meaning a stored binary relies on.
typedef struct {
    char tag;
    float4 scale;
} Settings;

constant int primes[] = {2, 3, 5, 7};
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

kernel void k(global int *out, constant int *in, local int *shared, Settings settings, read_only image2d_t image) {
    local float exponent;
    int i = get_global_id(0);
    shared[i] = in[i];
    if (i == 0) exponent = settings.scale.x;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = read_imagef(image, nearest, (int2)(i, 0)).x + shared[3 - i] + primes[i] * rint(exp2(exponent)) + settings.tag;
    if (atomic_inc(out + 4) == 0) printf("%s %.1v2hlf\n", "stored", settings.scale.xy);
}
