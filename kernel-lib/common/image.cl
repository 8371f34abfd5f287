// Image functions.

#include "common/image.h"

#define IMAGE AS(Image, image)

// Where each kind's coordinates go in a position.
#define POSITION_LINE(type, at) (type)(at, 0, 0)
#define POSITION_LINE_BUFFER POSITION_LINE
#define POSITION_LINE_ARRAY(type, at) (type)(at.x, 0, at.y)
#define POSITION_PLANE(type, at) (type)(at, 0)
#define POSITION_PLANE_ARRAY(type, at) at.xyz
#define POSITION_VOLUME(type, at) at.xyz

// Each calls `macro` with a function's suffix, its component type, and the 32-bit type that holds it.
#define EACH_RESULT(macro, ...) \
    macro(f, float, float, __VA_ARGS__) macro(h, half, float, __VA_ARGS__) \
    macro(i, int, int, __VA_ARGS__) macro(ui, uint, uint, __VA_ARGS__)
#define FLOATS(wide) (PROPERTY(KIND, wide) == KIND_FLOATING)
#define RESULT(type, wide, color) convert_##type##4(as_##wide##4(color))

HELPER int layer(Image image, int z) { return clamp(z, 0, (int)__vg_image_depth(image) - 1); }
HELPER int layer(Image image, float z) { return layer(image, convert_int_sat_rte(z)); }

#define SAMPLE(suffix, type, wide, kind, geometry, coordinate, width) \
    BUILTIN type##4 read_image##suffix(read_only kind image, sampler_t sampler, coordinate##width at) { \
        coordinate##3 position = POSITION_##geometry(coordinate##3, at); \
        return RESULT(type, wide, __vg_sample(IMAGE, geometry, __vg_sampler_bits(sampler), FLOATS(wide), \
                                              position, layer(IMAGE, position.z))); \
    }

HELPER int3 within_layers(Image image, Geometry geometry, int3 at) {
    return geometry == LINE_ARRAY || geometry == PLANE_ARRAY ? (int3)(at.xy, layer(image, at.z)) : at;
}
#define PIXEL_AT(geometry) within_layers(IMAGE, geometry, POSITION_##geometry(int3, at))

#define READ(suffix, type, wide, kind, geometry, width) \
    BUILTIN type##4 read_image##suffix(read_only kind image, int##width at) { \
        return RESULT(type, wide, __vg_fetch(IMAGE, geometry, FLOATS(wide), PIXEL_AT(geometry))); \
    } \
    BUILTIN type##4 read_image##suffix(read_write kind image, int##width at) { \
        uint4 channels = __vg_unpack(IMAGE, __vg_load_pixel(IMAGE, geometry, PIXEL_AT(geometry))); \
        return RESULT(type, wide, __vg_to_color(IMAGE, channels, ONE(FLOATS(wide)))); \
    }

#define WRITE(suffix, type, wide, access, kind, geometry, width) \
    BUILTIN void write_image##suffix(access kind image, int##width at, type##4 color) { \
        uint4 channels = __vg_to_channels(IMAGE, as_uint4(convert_##wide##4(color))); \
        __vg_store_pixel(IMAGE, geometry, POSITION_##geometry(int3, at), \
                         __vg_pack(IMAGE, as_##wide##4(channels))); \
    }

#define QUERY(R, name, kind, value) \
    BUILTIN R get_image_##name(read_only kind image) { return value; } \
    BUILTIN R get_image_##name(write_only kind image) { return value; } \
    BUILTIN R get_image_##name(read_write kind image) { return value; }

#define UNSAMPLED(kind, geometry, coordinates) \
    EACH_RESULT(READ, kind, geometry, coordinates) \
    EACH_RESULT(WRITE, write_only, kind, geometry, coordinates) \
    EACH_RESULT(WRITE, read_write, kind, geometry, coordinates) \
    QUERY(int, width, kind, __vg_image_width(IMAGE)) \
    QUERY(int, channel_order, kind, __vg_image_order(IMAGE)) \
    QUERY(int, channel_data_type, kind, __vg_image_type(IMAGE))

#define SAMPLED(kind, geometry, coordinates) \
    UNSAMPLED(kind, geometry, coordinates) \
    EACH_RESULT(SAMPLE, kind, geometry, int, coordinates) \
    EACH_RESULT(SAMPLE, kind, geometry, float, coordinates)

UNSAMPLED(image1d_buffer_t, LINE_BUFFER, )
SAMPLED(image1d_t, LINE, )
SAMPLED(image1d_array_t, LINE_ARRAY, 2)
SAMPLED(image2d_t, PLANE, 2)
SAMPLED(image2d_array_t, PLANE_ARRAY, 4)
SAMPLED(image3d_t, VOLUME, 4)

#define WIDTH_AND_HEIGHT (int2)(__vg_image_width(IMAGE), __vg_image_height(IMAGE))

QUERY(int, height, image2d_t, __vg_image_height(IMAGE))
QUERY(int, height, image2d_array_t, __vg_image_height(IMAGE))
QUERY(int, height, image3d_t, __vg_image_height(IMAGE))
QUERY(int, depth, image3d_t, __vg_image_depth(IMAGE))
QUERY(size_t, array_size, image1d_array_t, __vg_image_depth(IMAGE))
QUERY(size_t, array_size, image2d_array_t, __vg_image_depth(IMAGE))
QUERY(int2, dim, image2d_t, WIDTH_AND_HEIGHT)
QUERY(int2, dim, image2d_array_t, WIDTH_AND_HEIGHT)
QUERY(int4, dim, image3d_t, (int4)(WIDTH_AND_HEIGHT, __vg_image_depth(IMAGE), 0))
