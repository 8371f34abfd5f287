// Images on the texture and surface units. A 1D buffer image is a linear texture for read-only
// kernels, and plain memory otherwise.

#include "common/image.h"

// The texture object that reads `image` through a sampler.
VG_CONST ulong __vg_texture(Image image, uint sampler);

// `qualifier` is `volatile` or nothing.
#define TEX(qualifier, shape, type, coordinates, ...) \
    __asm__ qualifier("tex." shape ".v4." type " {%0, %1, %2, %3}, [%4, {" coordinates "}];" \
                      : "=r"(r), "=r"(g), "=r"(b), "=r"(a) \
                      : "l"(texture), __VA_ARGS__)

#define TEX_ANY(qualifier, types) \
    if (geometry == LINE || geometry == LINE_BUFFER) TEX(qualifier, "1d", types, "%5", "r"(x)); \
    else if (geometry == LINE_ARRAY) TEX(qualifier, "a1d", types, "%5, %6", "r"(layer), "r"(x)); \
    else if (geometry == PLANE) TEX(qualifier, "2d", types, "%5, %6", "r"(x), "r"(y)); \
    else if (geometry == PLANE_ARRAY) TEX(qualifier, "a2d", types, "%5, %6, %7, %7", "r"(layer), "r"(x), "r"(y)); \
    else TEX(qualifier, "3d", types, "%5, %6, %7, %7", "r"(x), "r"(y), "r"(z));

#define CHANNELS(name, qualifier, C) \
    HELPER uint4 name(ulong texture, Geometry geometry, bool floats, C##3 at, int layer) { \
        uint x = as_uint(at.x), y = as_uint(at.y), z = as_uint(at.z), r, g, b, a; \
        if (floats) { TEX_ANY(qualifier, "f32." PROPERTY(PTX, C)) } \
        else { TEX_ANY(qualifier, "u32." PROPERTY(PTX, C)) } \
        return (uint4)(r, g, b, a); \
    }

// With integer coordinates the unit ignores the sampler, and gives zeros outside the image.
HELPER float3 addressed(Image image, uint sampler, float3 at) { return at; }
HELPER int3 addressed(Image image, uint sampler, int3 at) {
    int3 size = (int3)(__vg_image_width(image), __vg_image_height(image), __vg_image_depth(image));
    return sampler & CLK_ADDRESS_CLAMP_TO_EDGE ? clamp(at, (int3)0, size - 1) : at;
}

// Orders that need a swizzle have a fetch of their own, which LLVM cannot merge with the usual one.
// That one then asks only for the channels that the kernel uses, and nothing waits for it.
#define SAMPLE(C) \
    CHANNELS(channels, , C) \
    CHANNELS(channels_apart, volatile, C) \
    HELPER uint4 sample(Image image, Geometry geometry, uint sampler, bool floats, C##3 at, int layer) { \
        ulong texture = __vg_texture(image, sampler); \
        uint order = __vg_image_order(image); \
        at = addressed(image, sampler, at); \
        if (UNLIKELY((order != CLK_RGBA) & (order != CLK_R) & (order != CLK_RG))) \
            return __vg_to_color(image, channels_apart(texture, geometry, floats, at, layer), ONE(floats)); \
        uint4 color = channels(texture, geometry, floats, at, layer); \
        return (uint4)(color.xyz, order == CLK_RGBA ? color.w : ONE(floats)); \
    }
SAMPLE(float)
SAMPLE(int)

BUILTIN uint4 __vg_sample(Image image, Geometry geometry, uint sampler, bool floats, float3 at, int layer) {
    return sample(image, geometry, sampler, floats, at, layer);
}

// In one dimension, integer coordinates serve only buffers.
BUILTIN uint4 __vg_sample(Image image, Geometry geometry, uint sampler, bool floats, int3 at, int layer) {
    if (geometry == LINE) return sample(image, geometry, sampler, floats, convert_float3(at), layer);
    return sample(image, geometry, sampler, floats, at, layer);
}

SHARED uint4 __vg_fetch(Image image, Geometry geometry, bool floats, int3 at) {
    return __vg_sample(image, geometry, NO_SAMPLER, floats, at, at.z);
}

// Surfaces count x in bytes. The operands are %0 to %3 for the pixel, then the surface, x, y and z.
#define SURFACE_ANY(access, size, words) \
    if (geometry == LINE) access("1d", size, words, "%5"); \
    else if (geometry == LINE_ARRAY) access("a1d", size, words, "%7, %5"); \
    else if (geometry == PLANE) access("2d", size, words, "%5, %6"); \
    else if (geometry == PLANE_ARRAY) access("a2d", size, words, "%7, %5, %6, %6"); \
    else access("3d", size, words, "%5, %6, %7, %7");

#define SURFACE(access) \
    ulong surface = __vg_image_storage(image); \
    uint size = __vg_image_pixel_size(image); \
    int x = at.x * size, y = at.y, z = at.z; \
    if (size == 4) { SURFACE_ANY(access, "b32", "%0") } \
    else if (size == 16) { SURFACE_ANY(access, "v4.b32", "%0, %1, %2, %3") } \
    else if (size == 8) { SURFACE_ANY(access, "v2.b32", "%0, %1") } \
    else if (size == 2) { SURFACE_ANY(access, "b16", "%0") } \
    else { SURFACE_ANY(access, "b8", "%0") }

#define SULD(shape, size, words, coordinates) \
    __asm__ volatile("suld.b." shape "." size ".zero {" words "}, [%4, {" coordinates "}];" \
                     : "+r"(r), "+r"(g), "+r"(b), "+r"(a) \
                     : "l"(surface), "r"(x), "r"(y), "r"(z) \
                     : "memory")

#define SUST(shape, size, words, coordinates) \
    __asm__ volatile("sust.b." shape "." size ".zero [%4, {" coordinates "}], {" words "};" \
                     : \
                     : "r"(pixel.x), "r"(pixel.y), "r"(pixel.z), "r"(pixel.w), "l"(surface), "r"(x), \
                       "r"(y), "r"(z))

SHARED uint4 __vg_load_pixel(Image image, Geometry geometry, int3 at) {
    if (geometry == LINE_BUFFER) return __vg_load_packed(image, at);
    uint r = 0, g = 0, b = 0, a = 0;
    SURFACE(SULD)
    return (uint4)(r, g, b, a);
}

SHARED void __vg_store_pixel(Image image, Geometry geometry, int3 at, uint4 pixel) {
    if (geometry == LINE_BUFFER) return __vg_store_packed(image, at, pixel);
    SURFACE(SUST)
}
