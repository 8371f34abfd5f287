// Images and samplers.
#include "harness.h"

typedef struct {
    cl_mem_object_type type;
    size_t size[3]; // As a region: an array's length is its last dimension.
    const char *name, *coordinate;
} Shape;

static const Shape shapes[] = {
    {CL_MEM_OBJECT_IMAGE1D, {13, 1, 1}, "image1d_t", "p.x"},
    {CL_MEM_OBJECT_IMAGE1D_BUFFER, {13, 1, 1}, "image1d_buffer_t", "p.x"},
    {CL_MEM_OBJECT_IMAGE1D_ARRAY, {13, 5, 1}, "image1d_array_t", "p.xy"},
    {CL_MEM_OBJECT_IMAGE2D, {13, 5, 1}, "image2d_t", "p.xy"},
    {CL_MEM_OBJECT_IMAGE2D_ARRAY, {13, 5, 3}, "image2d_array_t", "p"},
    {CL_MEM_OBJECT_IMAGE3D, {13, 5, 3}, "image3d_t", "p"},
};
static const cl_image_format one_int = {CL_R, CL_SIGNED_INT32}, one_float = {CL_R, CL_FLOAT};
static const size_t corner[3];

static size_t pixels_of(const Shape *shape) { return shape->size[0] * shape->size[1] * shape->size[2]; }

static cl_mem int_image(const Shape *shape, cl_int *pixels) {
    const size_t *size = shape->size;
    cl_image_desc description = {.image_type = shape->type, size[0], size[1], size[2]};
    description.image_array_size = size[shape->type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? 1 : 2];
    if (shape->type != CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return MAKE(clCreateImage, context, CL_MEM_COPY_HOST_PTR, &one_int, &description, pixels);
    description.buffer = upload(pixels, 4 * size[0]);
    return MAKE(clCreateImage, context, 0, &one_int, &description, NULL);
}

static cl_mem flat_image(cl_image_format pixel, size_t width, size_t height, void *pixels) {
    return MAKE(clCreateImage2D, context, CL_MEM_COPY_HOST_PTR, &pixel, width, height, 0, pixels);
}

static void *read_image(cl_mem image, const size_t *size) {
    void *pixels = allocate(16 * size[0] * size[1] * size[2]);
    OK(clEnqueueReadImage(queue, image, CL_TRUE, corner, size, 0, 0, pixels, 0, NULL, NULL));
    return pixels;
}

TEST(kernels_read_and_write_every_shape) {
    for (const Shape *shape = shapes; shape < shapes + COUNT(shapes); shape++) {
        cl_kernel k = kernel_from(R"(
            #pragma OPENCL EXTENSION cl_khr_3d_image_writes : enable
            kernel void k(read_only IMAGE in, write_only IMAGE out) {
                int4 p = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);
                write_imagei(out, AT, 2 * read_imagei(in, AT) + get_image_width(in));
            })",
                                  format("-DIMAGE=%s -DAT=%s", shape->name, shape->coordinate));
        size_t count = pixels_of(shape);
        cl_mem out = int_image(shape, allocate(4 * count));
        ARGS(k, int_image(shape, iota(count)), out);
        OK(clEnqueueNDRangeKernel(queue, k, 3, NULL, shape->size, NULL, 0, NULL, NULL));
        CHECK_ARRAY((cl_int *)read_image(out, shape->size), count, 2 * i + 13);
    }
}

TEST(commands_match_a_model_on_every_shape) {
    for (const Shape *shape = shapes; shape < shapes + COUNT(shapes); shape++) {
        size_t count = pixels_of(shape);
        cl_int *model = allocate(4 * count);
        cl_mem image = int_image(shape, model), source = int_image(shape, iota(count)), relay = zeros(4 * count);
        for (int round = 0; round < 20; round++) {
            size_t at[3], region[3], row, slice;
            for (int d = 0; d < 3; d++) {
                at[d] = random_number() % shape->size[d];
                region[d] = 1 + random_number() % (shape->size[d] - at[d]);
            }
            char *mapped = NULL;
            enum { WRITE, FILL, COPY, THROUGH_BUFFER, MAP } command = round % 5;
            if (command == WRITE) {
                OK(clEnqueueWriteImage(queue, image, CL_FALSE, at, region, 0, 0, iota(count), 0, NULL, NULL));
            } else if (command == FILL) {
                OK(clEnqueueFillImage(queue, image, (cl_int[4]){-round}, at, region, 0, NULL, NULL));
            } else if (command == COPY) {
                OK(clEnqueueCopyImage(queue, source, image, at, at, region, 0, NULL, NULL));
            } else if (command == THROUGH_BUFFER) {
                OK(clEnqueueCopyImageToBuffer(queue, source, relay, at, region, 0, 0, NULL, NULL));
                OK(clEnqueueCopyBufferToImage(queue, relay, image, 0, at, region, 0, NULL, NULL));
            } else {
                mapped = NEW(clEnqueueMapImage, queue, image, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, at, region, &row,
                             &slice, 0, NULL, NULL);
                if (shape->type == CL_MEM_OBJECT_IMAGE1D_ARRAY) row = slice;
            }
            for (size_t n = 0; n < region[0] * region[1] * region[2]; n++) {
                size_t x = n % region[0], y = n / region[0] % region[1], z = n / region[0] / region[1];
                int i = at[0] + x + shape->size[0] * (at[1] + y + shape->size[1] * (at[2] + z));
                if (mapped) ((cl_int *)(mapped + y * row + z * slice))[x] += 1000;
                model[i] = (int[]){n, -round, i, i, model[i] + 1000}[command];
            }
            if (mapped) OK(clEnqueueUnmapMemObject(queue, image, mapped, 0, NULL, NULL));
            CHECK_ARRAY((cl_int *)read_image(image, shape->size), count, model[i]);
        }
    }
}

TEST(host_pointer_with_a_row_pitch) {
    cl_int *host = iota(40);
    cl_mem image = MAKE(clCreateImage2D, context, CL_MEM_USE_HOST_PTR, &one_int, 3, 4, 40, host);
    CHECK_ARRAY((cl_int *)read_image(image, SIZES(3, 4, 1)), 12, i / 3 * 10 + i % 3);
    OK(clEnqueueFillImage(queue, image, (cl_int[4]){-1}, corner, SIZES(3, 4, 1), 0, NULL, NULL));
    size_t row;
    void *mapped =
        NEW(clEnqueueMapImage, queue, image, CL_TRUE, CL_MAP_READ, corner, SIZES(3, 4, 1), &row, NULL, 0, NULL, NULL);
    CHECK(mapped == host && row == 40);
    CHECK_ARRAY(host, 40, i % 10 < 3 ? -1 : (int)i);
    OK(clEnqueueUnmapMemObject(queue, image, mapped, 0, NULL, NULL));
}

// The pixel that an addressing mode takes for column `x` of 4, whose value is x + 1. The border is 0.
static float addressed(cl_addressing_mode mode, int x) {
    if (mode == CL_ADDRESS_REPEAT) return 1 + (x & 3);
    if (mode == CL_ADDRESS_MIRRORED_REPEAT) return 1 + ((x & 4 ? ~x : x) & 3);
    if (mode == CL_ADDRESS_CLAMP_TO_EDGE) return 1 + fmin(fmax(x, 0), 3);
    return x >= 0 && x < 4 ? 1 + x : 0;
}

TEST(every_addressing_and_filter_mode) {
    cl_kernel k = kernel_from(R"(
        kernel void k(read_only image2d_t in, sampler_t sampler, float scale, global float *out) {
            int i = get_global_id(0);
            out[i] = read_imagef(in, sampler, (float2)((i - 7.25f) * scale, 0.5f)).x;
        })",
                              NULL);
    cl_mem image = flat_image(one_float, 4, 1, (cl_float[]){1, 2, 3, 4}), out = zeros(20 * 4);
    for (cl_addressing_mode mode = CL_ADDRESS_CLAMP_TO_EDGE; mode <= CL_ADDRESS_MIRRORED_REPEAT; mode++) {
        for (int variant = 0; variant < 4; variant++) {
            bool normalized = variant & 1, linear = variant & 2;
            if (!normalized && mode >= CL_ADDRESS_REPEAT) continue;
            cl_sampler sampler = MAKE(clCreateSampler, context, normalized, mode, CL_FILTER_NEAREST + linear);
            ARGS(k, image, sampler, normalized ? 0.25f : 1.0f, out);
            launch(k, 20, 0);
            CHECK_BUFFER(cl_float, out, 20,
                         linear ? 0.75f * addressed(mode, i - 8) + 0.25f * addressed(mode, i - 7)
                                : addressed(mode, i - 8));
        }
    }
}

TEST(bilinear_with_a_sampler_in_the_source) {
    cl_kernel k = kernel_from(R"(
        constant sampler_t smooth = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;
        kernel void k(read_only image2d_t in, global float *out) { *out = read_imagef(in, smooth, (float2)(1, 0.75f)).x; })",
                              NULL);
    cl_mem out = zeros(4);
    ARGS(k, flat_image(one_float, 2, 2, (cl_float[]){0, 2, 40, 42}), out);
    launch(k, 1, 1);
    CHECK_BUFFER(cl_float, out, 1, 11);
}

TEST(formats_convert_both_ways) {
    cl_kernel write = kernel_from(
        "kernel void k(write_only image2d_t to) { write_imagef(to, (int2)(0), (float4)(1, 0.25f, -2, 0)); }", NULL);
    cl_kernel read = kernel_from(
        "kernel void k(read_only image2d_t in, global float4 *out) { *out = read_imagef(in, (int2)(0)); }", NULL);
    const struct {
        cl_image_format format;
        cl_ulong stored;
        float read[4];
    } cases[] = {
        {{CL_RGBA, CL_UNORM_INT8}, 0x000040ff, {1, 0.25, 0, 0}},
        {{CL_BGRA, CL_UNORM_INT8}, 0x00ff4000, {1, 0.25, 0, 0}},
        {{CL_RGBA, CL_SNORM_INT8}, 0x0081207f, {1, 0.25, -1, 0}},
        {{CL_RG, CL_UNORM_INT16}, 0x4000ffff, {1, 0.25, 0, 1}},
        {{CL_RGBA, CL_HALF_FLOAT}, 0x0000c00034003c00, {1, 0.25, -2, 0}},
        {{CL_LUMINANCE, CL_FLOAT}, 0x3f800000, {1, 1, 1, 1}},
        {{CL_INTENSITY, CL_UNORM_INT8}, 0xff, {1, 1, 1, 1}},
    };
    for (size_t c = 0; c < COUNT(cases); c++) {
        cl_mem image = flat_image(cases[c].format, 1, 1, iota(4)), out = zeros(16);
        ARGS(write, image);
        launch(write, 1, 1);
        ARGS(read, image, out);
        launch(read, 1, 1);
        cl_ulong stored = *(cl_ulong *)read_image(image, SIZES(1, 1, 1));
        // -128 and -127 both stand for -1.
        CHECK_EQ(stored | (cases[c].format.image_channel_data_type == CL_SNORM_INT8) << 16, cases[c].stored);
        cl_float *got = download(out);
        for (int i = 0; i < 4; i++) CHECK_NEAR(got[i], cases[c].read[i], 0.004);
    }
}

TEST(every_listed_format_keeps_its_bytes) {
    cl_image_format formats[256];
    cl_uint count;
    OK(clGetSupportedImageFormats(context, CL_MEM_READ_ONLY, CL_MEM_OBJECT_IMAGE2D, COUNT(formats), formats, &count));
    CHECK(count >= 11 && count <= COUNT(formats));
    unsigned char *bytes = (unsigned char *)iota(24);
    for (cl_uint f = 0; f < count; f++) {
        cl_mem image =
            MAKE(clCreateImage2D, context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &formats[f], 3, 2, 0, bytes);
        size_t size = INFO(size_t, clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
        CHECK_ARRAY((unsigned char *)read_image(image, SIZES(3, 2, 1)), 6 * size, bytes[i]);
    }
}

TEST(image_and_sampler_info) {
    cl_mem image = int_image(&shapes[4], iota(pixels_of(&shapes[4])));
    CHECK_EQ(INFO(size_t, clGetImageInfo, image, CL_IMAGE_WIDTH), 13);
    CHECK_EQ(INFO(size_t, clGetImageInfo, image, CL_IMAGE_HEIGHT), 5);
    CHECK_EQ(INFO(size_t, clGetImageInfo, image, CL_IMAGE_DEPTH), 0);
    CHECK_EQ(INFO(size_t, clGetImageInfo, image, CL_IMAGE_ARRAY_SIZE), 3);
    CHECK_EQ(INFO(cl_image_format, clGetImageInfo, image, CL_IMAGE_FORMAT).image_channel_order, CL_R);
    cl_sampler_properties properties[] = {CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, 0};
    cl_sampler sampler = MAKE(clCreateSamplerWithProperties, context, properties);
    CHECK_EQ(INFO(cl_filter_mode, clGetSamplerInfo, sampler, CL_SAMPLER_FILTER_MODE), CL_FILTER_LINEAR);
    CHECK_EQ(INFO(cl_addressing_mode, clGetSamplerInfo, sampler, CL_SAMPLER_ADDRESSING_MODE), CL_ADDRESS_CLAMP);
    CHECK_EQ(INFO(cl_bool, clGetSamplerInfo, sampler, CL_SAMPLER_NORMALIZED_COORDS), CL_TRUE);
}

TEST(image_errors) {
    size_t widest = DEVICE_INFO(size_t, CL_DEVICE_IMAGE2D_MAX_WIDTH);
    NEW_FAILS(CL_INVALID_IMAGE_SIZE, clCreateImage2D, context, 0, &one_int, widest + 1, 1, 0, NULL);
    NEW_FAILS(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, clCreateImage2D, context, 0, (&(cl_image_format){CL_R, 1}), 1, 1, 0,
              NULL);
    NEW_FAILS(CL_INVALID_VALUE, clCreateSampler, context, CL_TRUE, CL_FILTER_LINEAR, CL_FILTER_LINEAR);
    cl_mem ints = flat_image(one_int, 2, 2, iota(4)), floats = flat_image(one_float, 2, 2, iota(4));
    CHECK_EQ(clEnqueueReadImage(queue, ints, CL_TRUE, SIZES(1, 0, 0), SIZES(2, 1, 1), 0, 0, iota(4), 0, NULL, NULL),
             CL_INVALID_VALUE);
    CHECK_EQ(clEnqueueCopyImage(queue, ints, floats, corner, corner, SIZES(1, 1, 1), 0, NULL, NULL),
             CL_IMAGE_FORMAT_MISMATCH);
    CHECK_EQ(clEnqueueCopyImage(queue, ints, ints, corner, corner, SIZES(1, 1, 1), 0, NULL, NULL), CL_MEM_COPY_OVERLAP);
    CHECK_EQ(clEnqueueReadBuffer(queue, ints, CL_TRUE, 0, 4, iota(1), 0, NULL, NULL), CL_INVALID_MEM_OBJECT);
}
