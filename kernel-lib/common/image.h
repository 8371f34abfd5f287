// What OpenCL's image functions are built from. Inlining folds the Geometry away.
//
// A position is (x, y, z), with zero in what the image lacks. Both kinds of array have their layer
// in z. "Channels" are a pixel's values in stored order, each as the bits of a float or of a 32-bit
// integer, and zero beyond the image's own. A "pixel" is its stored bytes, from the lowest of x up.

#pragma once

#include "library.h"

typedef global void *Image;

typedef enum { LINE, LINE_BUFFER, LINE_ARRAY, PLANE, PLANE_ARRAY, VOLUME } Geometry;

// The compiler reads these from the kernel's parameters.
VG_CONST ulong __vg_image_storage(Image image);
VG_CONST uint __vg_image_width(Image image);
VG_CONST uint __vg_image_height(Image image);
VG_CONST uint __vg_image_depth(Image image);
VG_CONST uint __vg_image_order(Image image);
VG_CONST uint __vg_image_type(Image image);
VG_CONST uint __vg_image_pixel_size(Image image);
VG_CONST uint __vg_sampler_bits(sampler_t sampler);

#define NO_SAMPLER (CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_NONE | CLK_FILTER_NEAREST)

// common/image_format.cl

uint4 __vg_unpack(Image image, uint4 pixel);
BUILTIN uint4 __vg_pack(Image image, float4 channels);
BUILTIN uint4 __vg_pack(Image image, int4 channels);
BUILTIN uint4 __vg_pack(Image image, uint4 channels);
// Between channels and (r, g, b, a). `one` is the bits of an opaque alpha.
uint4 __vg_to_color(Image image, uint4 channels, uint one);
uint4 __vg_to_channels(Image image, uint4 color);
// Pixels of an image whose storage is an address. Outside it, loads give zero and stores nothing.
uint4 __vg_load_packed(Image image, int3 at);
void __vg_store_packed(Image image, int3 at, uint4 pixel);

// Each device

// The colour that a sampler gives. An array's layer is `layer`, which is in range, and not at.z.
BUILTIN uint4 __vg_sample(Image image, Geometry geometry, uint sampler, bool floats, float3 at, int layer);
BUILTIN uint4 __vg_sample(Image image, Geometry geometry, uint sampler, bool floats, int3 at, int layer);
// The colour of one pixel of a read-only image.
uint4 __vg_fetch(Image image, Geometry geometry, bool floats, int3 at);
// These two see each other's work.
uint4 __vg_load_pixel(Image image, Geometry geometry, int3 at);
void __vg_store_pixel(Image image, Geometry geometry, int3 at, uint4 pixel);

#define ONE(floats) ((floats) ? as_uint(1.0f) : 1)
