// Buffers and their commands.
#include "harness.h"

static cl_kernel doubler(void) {
    return kernel_from("kernel void k(global int *data) { data[get_global_id(0)] *= 2; }", NULL);
}

static size_t base_alignment(void) { return DEVICE_INFO(cl_uint, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8; }

static unsigned char *random_bytes(size_t size) {
    unsigned char *bytes = allocate(size);
    for (size_t i = 0; i < size; i++) bytes[i] = random_number();
    return bytes;
}

static void unmap(cl_mem buffer, void *mapped) { OK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL)); }

TEST(write_copy_and_read_at_odd_sizes_and_offsets) {
    for (size_t size = 1; size < 40 << 20; size = size * 7 + 2) {
        unsigned char *data = random_bytes(size), *back = allocate(size + 2);
        cl_mem a = zeros(size + 3), b = zeros(size + 9);
        OK(clEnqueueWriteBuffer(queue, a, CL_FALSE, 3, size, data, 0, NULL, NULL));
        OK(clEnqueueCopyBuffer(queue, a, b, 3, 5, size, 0, NULL, NULL));
        OK(clEnqueueReadBuffer(queue, b, CL_FALSE, 5, size, back + 1, 0, NULL, NULL));
        OK(clFinish(queue));
        CHECK_ARRAY(back, size + 2, i >= 1 && i <= size ? data[i - 1] : 0);
    }
}

TEST(blocking_write_frees_its_source_at_once) {
    for (size_t count = 1; count <= 1 << 22; count <<= 11) {
        cl_mem buffer = zeros(count * 4);
        cl_int *data = iota(count);
        OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, count * 4, data, 0, NULL, NULL));
        memset(data, 0xff, count * 4);
        CHECK_BUFFER(cl_int, buffer, count, i);
    }
}

TEST(write_takes_what_an_earlier_read_delivers) {
    cl_mem from = upload(iota(1000), 4000), to = zeros(4000);
    void *relay = allocate(4000);
    OK(clEnqueueReadBuffer(queue, from, CL_FALSE, 0, 4000, relay, 0, NULL, NULL));
    OK(clEnqueueWriteBuffer(queue, to, CL_FALSE, 0, 4000, relay, 0, NULL, NULL));
    CHECK_BUFFER(cl_int, to, 1000, i);
}

TEST(fill_patterns_of_1_to_128_bytes) {
    for (size_t size = 1; size <= 128; size *= 2) {
        unsigned char *pattern = random_bytes(size), *passed = memcpy(allocate(size), pattern, size);
        cl_mem buffer = zeros(1004 * size);
        OK(clEnqueueFillBuffer(queue, buffer, passed, size, 3 * size, 1000 * size, 0, NULL, NULL));
        memset(passed, 0, size);
        CHECK_BUFFER(unsigned char, buffer, 1004 * size, i >= 3 * size && i < 1003 * size ? pattern[i % size] : 0);
    }
}

TEST(fill_and_copy_over_4_gib) {
    need_gpu();
    size_t size = (4ul << 30) + 4096;
    if (DEVICE_INFO(cl_ulong, CL_DEVICE_GLOBAL_MEM_SIZE) < 4 * size) skip("needs 16 GiB");
    cl_kernel k = kernel_from(R"(
        kernel void k(global const uchar16 *data, uchar16 expected, global int *wrong) {
            if (any(data[get_global_id(0)] != expected)) *wrong = 1;
        })",
                              NULL);
    cl_mem a = MAKE(clCreateBuffer, context, 0, size, NULL), b = MAKE(clCreateBuffer, context, 0, size, NULL);
    cl_mem wrong = zeros(4);
    for (size_t width = 1; width <= 16; width *= 4) {
        cl_uchar16 pattern;
        for (size_t i = 0; i < 16; i++) pattern.s[i] = width + i % width;
        OK(clEnqueueFillBuffer(queue, a, &pattern, width, 0, size, 0, NULL, NULL));
        OK(clEnqueueCopyBuffer(queue, a, b, 0, 0, size, 0, NULL, NULL));
        ARGS(k, b, pattern, wrong);
        launch(k, size / 16, 0);
        CHECK_BUFFER(cl_int, wrong, 1, 0);
    }
}

typedef struct {
    size_t origin[3], row, slice;
} Layout;

enum { RECT_BYTES = 8192 };

static Layout random_layout(const size_t region[3]) {
    Layout layout = {.origin = {random_number() % 4, random_number() % 3, random_number() % 3}};
    layout.row = region[0] + 4 + random_number() % 5;
    layout.slice = layout.row * (region[1] + 3 + random_number() % 3);
    return layout;
}

static size_t offset_in(Layout l, size_t x, size_t y, size_t z) {
    return l.origin[0] + x + (l.origin[1] + y) * l.row + (l.origin[2] + z) * l.slice;
}

TEST(rectangles_match_a_model) {
    for (int round = 0; round < 60; round++) {
        size_t region[] = {1 + random_number() % 20, 1 + random_number() % 9, 1 + random_number() % 5};
        Layout f = random_layout(region), t = random_layout(region);
        unsigned char *source = random_bytes(RECT_BYTES), *expected = allocate(RECT_BYTES), *got = allocate(RECT_BYTES);
        for (size_t z = 0; z < region[2]; z++)
            for (size_t y = 0; y < region[1]; y++)
                memcpy(expected + offset_in(t, 0, y, z), source + offset_in(f, 0, y, z), region[0]);
        cl_mem from = upload(source, RECT_BYTES), written = zeros(RECT_BYTES), copied = zeros(RECT_BYTES);
        OK(clEnqueueWriteBufferRect(queue, written, CL_FALSE, t.origin, f.origin, region, t.row, t.slice, f.row,
                                    f.slice, source, 0, NULL, NULL));
        OK(clEnqueueCopyBufferRect(queue, from, copied, f.origin, t.origin, region, f.row, f.slice, t.row, t.slice, 0,
                                   NULL, NULL));
        OK(clEnqueueReadBufferRect(queue, from, CL_TRUE, f.origin, t.origin, region, f.row, f.slice, t.row, t.slice,
                                   got, 0, NULL, NULL));
        CHECK_ARRAY(got, RECT_BYTES, expected[i]);
        CHECK_BUFFER(unsigned char, written, RECT_BYTES, expected[i]);
        CHECK_BUFFER(unsigned char, copied, RECT_BYTES, expected[i]);
    }
}

TEST(interleaved_rectangles_of_one_buffer_do_not_overlap) {
    cl_mem buffer = upload(iota(16), 64);
    OK(clEnqueueCopyBufferRect(queue, buffer, buffer, SIZES(0, 0, 0), SIZES(8, 0, 0), SIZES(8, 4, 1), 16, 0, 16, 0, 0,
                               NULL, NULL));
    CHECK_BUFFER(cl_int, buffer, 16, i & ~2);
    CHECK_EQ(clEnqueueCopyBufferRect(queue, buffer, buffer, SIZES(0, 0, 0), SIZES(4, 0, 0), SIZES(8, 4, 1), 16, 0, 16,
                                     0, 0, NULL, NULL),
             CL_MEM_COPY_OVERLAP);
}

TEST(sub_buffers_share_their_parent) {
    size_t bytes = base_alignment(), count = bytes / 4;
    cl_mem parent = upload(iota(4 * count), 4 * bytes);
    cl_mem first = sub_buffer(parent, bytes, 2 * bytes), second = sub_buffer(parent, 2 * bytes, bytes);
    CHECK(INFO(cl_mem, clGetMemObjectInfo, first, CL_MEM_ASSOCIATED_MEMOBJECT) == parent);
    CHECK_EQ(INFO(size_t, clGetMemObjectInfo, second, CL_MEM_OFFSET), 2 * bytes);
    cl_kernel k = doubler();
    ARGS(k, first);
    launch(k, 2 * count, 0);
    ARGS(k, second);
    launch(k, count, 0);
    CHECK_BUFFER(cl_int, parent, 4 * count, i << (i / count % 3));
    CHECK_BUFFER(cl_int, second, count, 4 * (2 * count + i));
}

TEST(sub_buffer_errors) {
    cl_mem parent = MAKE(clCreateBuffer, context, CL_MEM_READ_ONLY, 4096, NULL);
    cl_buffer_region whole = {0, 4096}, misaligned = {1, 16}, beyond = {0, 4097}, empty = {0, 0};
    NEW_FAILS(CL_MISALIGNED_SUB_BUFFER_OFFSET, clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &misaligned);
    NEW_FAILS(CL_INVALID_VALUE, clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &beyond);
    NEW_FAILS(CL_INVALID_BUFFER_SIZE, clCreateSubBuffer, parent, 0, CL_BUFFER_CREATE_TYPE_REGION, &empty);
    NEW_FAILS(CL_INVALID_VALUE, clCreateSubBuffer, parent, CL_MEM_WRITE_ONLY, CL_BUFFER_CREATE_TYPE_REGION, &whole);
    NEW_FAILS(CL_INVALID_MEM_OBJECT, clCreateSubBuffer, sub_buffer(parent, 0, 4096), 0, CL_BUFFER_CREATE_TYPE_REGION,
              &whole);
}

TEST(map_and_unmap_with_each_host_pointer_flag) {
    const cl_mem_flags flags[] = {CL_MEM_COPY_HOST_PTR, CL_MEM_USE_HOST_PTR,
                                  CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR};
    cl_kernel k = doubler();
    for (size_t f = 0; f < COUNT(flags); f++) {
        cl_int *host = iota(1000);
        cl_mem buffer = MAKE(clCreateBuffer, context, flags[f], 4000, host);
        ARGS(k, buffer);
        launch(k, 1000, 0);
        cl_int *both =
            NEW(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 400, 400, 0, NULL, NULL);
        cl_int *fresh =
            NEW(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_WRITE_INVALIDATE_REGION, 800, 400, 0, NULL, NULL);
        CHECK_EQ(INFO(cl_uint, clGetMemObjectInfo, buffer, CL_MEM_MAP_COUNT), 2);
        if (flags[f] == CL_MEM_USE_HOST_PTR) CHECK(both == host + 100);
        CHECK_ARRAY(both, 100, 2 * (100 + i));
        for (int i = 0; i < 100; i++) both[i] = fresh[i] = -1;
        unmap(buffer, both);
        unmap(buffer, fresh);
        launch(k, 1000, 0);
        cl_int *all = NEW(clEnqueueMapBuffer, queue, buffer, CL_FALSE, CL_MAP_READ, 0, 4000, 0, NULL, NULL);
        OK(clFinish(queue));
        CHECK_ARRAY(all, 1000, i >= 100 && i < 300 ? -2 : 4 * (int)i);
        unmap(buffer, all);
    }
}

TEST(large_mappings_carry_every_word_both_ways) {
    const size_t counts[] = {(15 << 16) - 1, 1 << 20, (9 << 18) + 1};
    cl_kernel k = doubler();
    for (size_t turn = 0; turn < 2 * COUNT(counts); turn++) {
        size_t count = counts[turn / 2];
        cl_mem buffer = MAKE(clCreateBuffer, context, turn % 2 ? CL_MEM_ALLOC_HOST_PTR : 0, 4 * count, NULL);
        cl_int *words = NEW(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 4 * count, 0, NULL, NULL);
        for (size_t i = 0; i < count; i++) words[i] = i + turn;
        unmap(buffer, words);
        ARGS(k, buffer);
        launch(k, count, 0);
        words = NEW(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_READ, 0, 4 * count, 0, NULL, NULL);
        CHECK_ARRAY(words, count, 2 * (i + turn));
        unmap(buffer, words);
    }
}

TEST(mapped_memory_stages_transfers) {
    size_t count = 1 << 18;
    cl_mem pinned = MAKE(clCreateBuffer, context, CL_MEM_ALLOC_HOST_PTR, 8 * count, NULL), buffer = zeros(4 * count);
    cl_int *host =
        NEW(clEnqueueMapBuffer, queue, pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, 8 * count, 0, NULL, NULL);
    memcpy(host, iota(count), 4 * count);
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4 * count, host, 0, NULL, NULL));
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4 * count, host + count, 0, NULL, NULL));
    CHECK_ARRAY(host + count, count, i);
    unmap(pinned, host);
}

TEST(unaligned_and_overlapping_host_pointers) {
    cl_kernel k = kernel_from(R"(
        kernel void k(global const uchar16 *a, global const uchar16 *b, global uchar16 *out) {
            size_t i = get_global_id(0);
            out[i] = a[i] ^ b[i];
        })",
                              NULL);
    if (!is_nvidia()) need_verdigris();
    unsigned char *in = random_bytes(10000), *result = allocate(8200);
    cl_mem a = MAKE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY, 8192, in + 1);
    cl_mem b = MAKE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR | CL_MEM_READ_ONLY, 8192, in + 102);
    cl_mem out = MAKE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 8192, result + 3);
    ARGS(k, a, b, out);
    launch(k, 512, 0);
    void *mapped = NEW(clEnqueueMapBuffer, queue, out, CL_TRUE, CL_MAP_READ, 0, 8192, 0, NULL, NULL);
    CHECK_ARRAY(result, 8200, i >= 3 && i < 8195 ? in[i - 2] ^ in[i + 99] : 0);
    unmap(out, mapped);
}

TEST(host_access_flags) {
    const cl_mem_flags flags[] = {CL_MEM_HOST_READ_ONLY, CL_MEM_HOST_WRITE_ONLY, CL_MEM_HOST_NO_ACCESS};
    for (int f = 0; f < 3; f++) {
        cl_int value = 7;
        cl_mem buffer = MAKE(clCreateBuffer, context, flags[f] | CL_MEM_COPY_HOST_PTR, 4, &value), copy = zeros(4);
        CHECK_EQ(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, &value, 0, NULL, NULL),
                 f == 0 ? 0 : CL_INVALID_OPERATION);
        CHECK_EQ(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, 4, &value, 0, NULL, NULL),
                 f == 1 ? 0 : CL_INVALID_OPERATION);
        NEW_FAILS(CL_INVALID_OPERATION, clEnqueueMapBuffer, queue, buffer, CL_TRUE, f ? CL_MAP_READ : CL_MAP_WRITE, 0,
                  4, 0, NULL, NULL);
        OK(clEnqueueCopyBuffer(queue, buffer, copy, 0, 0, 4, 0, NULL, NULL));
        CHECK_BUFFER(cl_int, copy, 1, 7);
    }
}

TEST(migration_keeps_contents) {
    cl_mem buffer = upload(iota(100), 400);
    cl_kernel k = doubler();
    ARGS(k, buffer);
    launch(k, 100, 0);
    OK(clEnqueueMigrateMemObjects(queue, 1, &buffer, CL_MIGRATE_MEM_OBJECT_HOST, 0, NULL, NULL));
    launch(k, 100, 0);
    OK(clEnqueueMigrateMemObjects(queue, 1, &buffer, 0, 0, NULL, NULL));
    CHECK_BUFFER(cl_int, buffer, 100, 4 * i);
}

static atomic_int destroyed;

static void CL_CALLBACK note_destruction(cl_mem, void *digit) { destroyed = 10 * destroyed + (intptr_t)digit; }

TEST(destructors_run_in_reverse_after_the_last_use) {
    cl_mem buffer = NEW(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, 400, iota(100)), copy = zeros(400);
    OK(clSetMemObjectDestructorCallback(buffer, note_destruction, (void *)1));
    OK(clSetMemObjectDestructorCallback(buffer, note_destruction, (void *)2));
    cl_event gate = MAKE(clCreateUserEvent, context);
    OK(clEnqueueCopyBuffer(queue, buffer, copy, 0, 0, 400, 1, &gate, NULL));
    OK(clReleaseMemObject(buffer));
    usleep(20000);
    CHECK_EQ(destroyed, 0);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK_BUFFER(cl_int, copy, 100, i);
    OK(clFinish(queue));
    EVENTUALLY(destroyed == 21);
}

TEST(released_memory_is_not_reused_while_a_kernel_reads_it) {
    cl_kernel k = kernel_from(R"(
        kernel void k(global volatile int *in, global int *out, int at) {
            for (int i = 0; i < 20000; i++) out[at] += in[i % 256];
        })",
                              NULL);
    cl_command_queue other = queue_with(0);
    cl_mem out = zeros(20 * 4);
    for (int round = 0; round < 20; round++) {
        cl_mem in = NEW(clCreateBuffer, context, 0, 1024, NULL);
        OK(clEnqueueFillBuffer(other, in, &round, 4, 0, 1024, 0, NULL, NULL));
        OK(clFinish(other));
        ARGS(k, in, out, round);
        launch(k, 1, 1);
        OK(clReleaseMemObject(in));
    }
    CHECK_BUFFER(cl_int, out, 20, 20000 * i);
}
