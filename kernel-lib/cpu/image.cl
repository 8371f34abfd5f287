// Images in plain memory, sampled by the formulas of OpenCL's "Image Addressing and Filtering".

#include "common/image.h"

#define ADDRESSING_BITS 0xE

SHARED uint4 __vg_load_pixel(Image image, Geometry geometry, int3 at) {
    return __vg_load_packed(image, at);
}

SHARED void __vg_store_pixel(Image image, Geometry geometry, int3 at, uint4 pixel) {
    __vg_store_packed(image, at, pixel);
}

// Outside the image the channels are zero, which makes the border colour of every order.
SHARED uint4 __vg_fetch(Image image, Geometry geometry, bool floats, int3 at) {
    return __vg_to_color(image, __vg_unpack(image, __vg_load_packed(image, at)), ONE(floats));
}

// The two pixels along one axis that a coordinate reads, and the weight of the second.
HELPER int2 neighbours(uint sampler, float at, int size, float *weight) {
    uint addressing = sampler & ADDRESSING_BITS;
    if (addressing == CLK_ADDRESS_REPEAT) at -= floor(at);
    if (addressing == CLK_ADDRESS_MIRRORED_REPEAT) at = fabs(at - 2 * rint(at / 2));
    if (sampler & CLK_NORMALIZED_COORDS_TRUE) at *= size;
    if (sampler & CLK_FILTER_LINEAR) at -= 0.5f;
    *weight = isfinite(at) ? at - floor(at) : 0;

    int2 pixels = clamp(convert_int_sat_rtn(at), -2, size) + (int2)(0, 1);
    if (addressing == CLK_ADDRESS_REPEAT) return (pixels + size) % size;
    return addressing == CLK_ADDRESS_CLAMP ? pixels : clamp(pixels, 0, size - 1);
}

BUILTIN uint4 __vg_sample(Image image, Geometry geometry, uint sampler, bool floats, float3 at, int layer) {
    int axes = geometry == VOLUME ? 3 : geometry >= PLANE ? 2 : 1;
    float a, b = 0, c = 0;
    int2 x = neighbours(sampler, at.x, __vg_image_width(image), &a);
    int2 y = axes > 1 ? neighbours(sampler, at.y, __vg_image_height(image), &b) : 0;
    int2 z = axes > 2 ? neighbours(sampler, at.z, __vg_image_depth(image), &c) : layer;

    bool filtered = floats && (sampler & CLK_FILTER_LINEAR);
    float4 sum = 0;
#pragma nounroll
    for (int corner = 0; corner < 1 << axes; corner++) {
        int i = corner & 1, j = corner >> 1 & 1, k = corner >> 2;
        uint4 color = __vg_fetch(image, geometry, floats, (int3)(x[i], y[j], z[k]));
        if (!filtered) return color;
        sum += (i ? a : 1 - a) * (j ? b : 1 - b) * (k ? c : 1 - c) * as_float4(color);
    }
    return as_uint4(sum);
}

// Integer coordinates convert exactly wherever an image has pixels.
BUILTIN uint4 __vg_sample(Image image, Geometry geometry, uint sampler, bool floats, int3 at, int layer) {
    return __vg_sample(image, geometry, sampler, floats, convert_float3(at), layer);
}
