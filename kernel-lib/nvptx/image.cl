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

#define TEX_ANY(qualifier, type) \
    if (geometry == LINE_BUFFER) TEX(qualifier, "1d", type ".s32", "%5", "r"(index)); \
    else if (geometry == LINE) TEX(qualifier, "1d", type ".f32", "%5", "f"(x)); \
    else if (geometry == LINE_ARRAY) TEX(qualifier, "a1d", type ".f32", "%5, %6", "r"(index), "f"(x)); \
    else if (geometry == PLANE) TEX(qualifier, "2d", type ".f32", "%5, %6", "f"(x), "f"(y)); \
    else if (geometry == PLANE_ARRAY) \
        TEX(qualifier, "a2d", type ".f32", "%5, %6, %7, %7", "r"(index), "f"(x), "f"(y)); \
    else TEX(qualifier, "3d", type ".f32", "%5, %6, %7, %7", "f"(x), "f"(y), "f"(z));

// `index` is the layer of an array, or the pixel of a buffer.
#define CHANNELS(name, qualifier) \
    HELPER uint4 name(ulong texture, Geometry geometry, bool floats, float3 at, int index) { \
        float x = at.x, y = at.y, z = at.z; \
        uint r, g, b, a; \
        if (floats) { TEX_ANY(qualifier, "f32") } \
        else { TEX_ANY(qualifier, "u32") } \
        return (uint4)(r, g, b, a); \
    }
CHANNELS(channels, )
CHANNELS(channels_apart, volatile)

// Orders that need a swizzle have a fetch of their own, which LLVM cannot merge with the usual one.
// That one then asks only for the channels that the kernel uses, and nothing waits for it.
SHARED uint4 __vg_sample(Image image, Geometry geometry, uint sampler, bool floats, float3 at, int layer) {
    ulong texture = __vg_texture(image, sampler);
    uint order = __vg_image_order(image);
    if (UNLIKELY((order != CLK_RGBA) & (order != CLK_R) & (order != CLK_RG)))
        return __vg_to_color(image, channels_apart(texture, geometry, floats, at, layer), ONE(floats));
    uint4 color = channels(texture, geometry, floats, at, layer);
    return (uint4)(color.xyz, order == CLK_RGBA ? color.w : ONE(floats));
}

SHARED uint4 __vg_fetch(Image image, Geometry geometry, bool floats, int3 at) {
    int index = geometry == LINE_BUFFER ? at.x : at.z;
    return __vg_sample(image, geometry, NO_SAMPLER, floats, convert_float3(at), index);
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
