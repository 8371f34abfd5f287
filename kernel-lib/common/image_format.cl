// Channel types and orders.

#include "common/image.h"

HELPER uchar4 bytes(uint4 pixel) { return as_uchar4(pixel.x); }
HELPER ushort4 shorts(uint4 pixel) { return as_ushort4(pixel.xy); }
HELPER uint4 from(uchar4 values) { return (uint4)(as_uint(values), 0, 0, 0); }
HELPER uint4 from(ushort4 values) { return (uint4)(as_uint2(values), 0, 0); }
HELPER uint4 from(char4 values) { return from(as_uchar4(values)); }
HELPER uint4 from(short4 values) { return from(as_ushort4(values)); }

HELPER uint4 normalized(float4 values, float largest) { return as_uint4(fmax(values / largest, -1.0f)); }

SHARED uint4 __vg_unpack(Image image, uint4 pixel) {
    switch (__vg_image_type(image)) {
    case CLK_SNORM_INT8: return normalized(convert_float4(as_char4(bytes(pixel))), CHAR_MAX);
    case CLK_SNORM_INT16: return normalized(convert_float4(as_short4(shorts(pixel))), SHRT_MAX);
    case CLK_UNORM_INT8: return normalized(convert_float4(bytes(pixel)), UCHAR_MAX);
    case CLK_UNORM_INT16: return normalized(convert_float4(shorts(pixel)), USHRT_MAX);
    case CLK_SIGNED_INT8: return convert_uint4(as_char4(bytes(pixel)));
    case CLK_SIGNED_INT16: return convert_uint4(as_short4(shorts(pixel)));
    case CLK_UNSIGNED_INT8: return convert_uint4(bytes(pixel));
    case CLK_UNSIGNED_INT16: return convert_uint4(shorts(pixel));
    case CLK_HALF_FLOAT: return as_uint4(convert_float4(as_half4(shorts(pixel))));
    default: return pixel;
    }
}

// One function for each kind of value, since a kernel needs only the kind that it writes.
BUILTIN uint4 __vg_pack(Image image, float4 channels) {
    uint type = __vg_image_type(image);
    if (type == CLK_FLOAT) return as_uint4(channels);
    if (type == CLK_UNORM_INT8) return from(convert_uchar4_sat_rte(channels * UCHAR_MAX));
    if (type == CLK_UNORM_INT16) return from(convert_ushort4_sat_rte(channels * USHRT_MAX));
    if (type == CLK_SNORM_INT8) return from(convert_char4_sat_rte(channels * CHAR_MAX));
    if (type == CLK_SNORM_INT16) return from(convert_short4_sat_rte(channels * SHRT_MAX));
    return from(as_ushort4(convert_half4(channels)));
}

BUILTIN uint4 __vg_pack(Image image, int4 channels) {
    uint type = __vg_image_type(image);
    if (type == CLK_SIGNED_INT8) return from(convert_char4_sat(channels));
    return type == CLK_SIGNED_INT16 ? from(convert_short4_sat(channels)) : as_uint4(channels);
}

BUILTIN uint4 __vg_pack(Image image, uint4 channels) {
    uint type = __vg_image_type(image);
    if (type == CLK_UNSIGNED_INT8) return from(convert_uchar4_sat(channels));
    return type == CLK_UNSIGNED_INT16 ? from(convert_ushort4_sat(channels)) : channels;
}

// The bits of `value` if the order is one of `orders`, else none. Masks stay out of a kernel's loops,
// where a switch would stop them from being unrolled.
#define ORDER(name) (1u << (CLK_##name - CLK_R))
#define IF(orders, value) ((value) & -((orders) >> (__vg_image_order(image) - CLK_R) & 1))

SHARED uint4 __vg_to_color(Image image, uint4 channels, uint one) {
    uint x = channels.x, y = channels.y, z = channels.z, w = channels.w;
    uint grey = ORDER(INTENSITY) | ORDER(LUMINANCE), opaque = ORDER(R) | ORDER(RG) | ORDER(LUMINANCE);
    uint red_first = grey | ORDER(R) | ORDER(RG) | ORDER(RA) | ORDER(RGBA);
    return (uint4)(
        IF(red_first, x) | IF(ORDER(ARGB), y) | IF(ORDER(BGRA), z),
        IF(grey, x) | IF(ORDER(RG) | ORDER(RGBA) | ORDER(BGRA), y) | IF(ORDER(ARGB), z),
        IF(grey | ORDER(BGRA), x) | IF(ORDER(RGBA), z) | IF(ORDER(ARGB), w),
        IF(ORDER(A) | ORDER(ARGB) | ORDER(INTENSITY), x) | IF(ORDER(RA), y) |
            IF(ORDER(RGBA) | ORDER(BGRA), w) | IF(opaque, one));
}

SHARED uint4 __vg_to_channels(Image image, uint4 color) {
    uint order = __vg_image_order(image);
    if (order == CLK_BGRA) return color.zyxw;
    if (order == CLK_ARGB || order == CLK_A) return color.wxyz;
    return order == CLK_RA ? color.xwzw : color;
}

// The pixel's address, or null outside the image.
HELPER global void *address(Image image, int3 at) {
    uint3 size = (uint3)(__vg_image_width(image), __vg_image_height(image), __vg_image_depth(image));
    if (any(as_uint3(at) >= size)) return NULL;
    size_t index = ((size_t)at.z * size.y + at.y) * size.x + at.x;
    return (global void *)(__vg_image_storage(image) + index * __vg_image_pixel_size(image));
}

SHARED uint4 __vg_load_packed(Image image, int3 at) {
    global void *p = address(image, at);
    uint4 pixel = 0;
    switch (p ? __vg_image_pixel_size(image) : 0) {
    case 1: pixel.x = *(global uchar *)p; break;
    case 2: pixel.x = *(global ushort *)p; break;
    case 4: pixel.x = *(global uint *)p; break;
    case 8: pixel.xy = *(global uint2 *)p; break;
    case 16: pixel = *(global uint4 *)p; break;
    }
    return pixel;
}

SHARED void __vg_store_packed(Image image, int3 at, uint4 pixel) {
    global void *p = address(image, at);
    switch (p ? __vg_image_pixel_size(image) : 0) {
    case 1: *(global uchar *)p = pixel.x; break;
    case 2: *(global ushort *)p = pixel.x; break;
    case 4: *(global uint *)p = pixel.x; break;
    case 8: *(global uint2 *)p = pixel.xy; break;
    case 16: *(global uint4 *)p = pixel; break;
    }
}
