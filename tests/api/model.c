// Random calls, a third of them bad, checked against a model of the buffers' contents and of the error codes.
//
// Each command waits for the one before it, whichever queue that was on, so the model can apply it at once. A bad
// call has exactly one fault, so that only one error code is right.
#include "harness.h"

enum { BUFFERS = 6, QUEUES = 3, LARGEST = 3000, READS = 16 };

// The bytes of a buffer, which its sub-buffers keep alive.
typedef struct {
    int users;
    unsigned char bytes[LARGEST];
} Store;

typedef struct {
    cl_mem handle;
    int references;
    Store *store;
    size_t origin, size;
    bool is_sub_buffer;
} Buffer;

// Host memory that a command has until the next `settle`.
typedef struct {
    size_t size;
    unsigned char actual[LARGEST], expected[LARGEST];
} Transfer;

static Buffer buffers[BUFFERS];
static cl_command_queue queues[QUEUES];
static Transfer transfers[READS];
static size_t transfer_count, calls, alignment;
static cl_event last, gate, foreign_event;
static cl_mem foreign_buffer;
static cl_kernel increment;

static size_t below(size_t limit) { return random_number() % limit; }

static unsigned char *contents(const Buffer *buffer) { return buffer->store->bytes + buffer->origin; }

#define EXPECT(code, call)                                                                             \
    ({                                                                                                 \
        cl_int got_ = (call);                                                                          \
        if (got_ != (code)) FAIL("call %zu, %s, gave %d, not %d", calls, #call, got_, (cl_int)(code)); \
        calls++;                                                                                       \
    })

static void settle(void) {
    if (gate) {
        EXPECT(CL_SUCCESS, clSetUserEventStatus(gate, CL_COMPLETE));
        EXPECT(CL_SUCCESS, clReleaseEvent(gate));
        gate = NULL;
    }
    EXPECT(CL_SUCCESS, clWaitForEvents(1, &last));
    for (Transfer *t = transfers; t < transfers + transfer_count; t++) CHECK_ARRAY(t->actual, t->size, t->expected[i]);
    transfer_count = 0;
}

// The arguments that commands share, and the code that they call for.
typedef struct {
    cl_command_queue queue;
    Buffer *buffer;
    cl_mem handle;
    size_t offset, size;
    cl_uint wait_count;
    cl_event waits[2], *wait_list, done;
    cl_int code;
} Call;

#define EVENTS(call) (call)->wait_count, (call)->wait_list, &(call)->done

static void spoil(Call *call) {
    void *wrong = below(2) ? NULL : increment;
    switch (below(8)) {
    case 0:
        call->queue = wrong, call->code = CL_INVALID_COMMAND_QUEUE;
        break;
    case 1:
        call->handle = wrong, call->code = CL_INVALID_MEM_OBJECT;
        break;
    case 2:
        call->handle = foreign_buffer, call->code = CL_INVALID_CONTEXT;
        break;
    case 3:
        call->waits[call->wait_count++] = wrong, call->code = CL_INVALID_EVENT_WAIT_LIST;
        break;
    case 4:
        call->wait_list = NULL, call->code = CL_INVALID_EVENT_WAIT_LIST;
        break;
    case 5:
        call->waits[call->wait_count++] = foreign_event, call->code = CL_INVALID_CONTEXT;
        break;
    case 6:
        call->offset = below(2) ? call->buffer->size : -call->size, call->code = CL_INVALID_VALUE;
        break;
    default:
        call->size = below(2) ? call->buffer->size + 1 : SIZE_MAX - below(9), call->code = CL_INVALID_VALUE;
    }
}

static void draw(Call *call, Buffer *buffer) {
    *call = (Call){queues[below(QUEUES)], buffer, buffer->handle, .wait_count = 1, {last}, call->waits};
    call->offset = below(buffer->size);
    call->size = 1 + below(buffer->size - call->offset);
}

static void draw_any(Call *call, Buffer *buffer) {
    draw(call, buffer);
    if (below(3) == 0) spoil(call);
}

// Returns the bytes that the call names, or null if it was bad.
static unsigned char *accepted(Call *call) {
    if (call->code) {
        CHECK(!call->done);
        return NULL;
    }
    if (below(2)) EXPECT(CL_SUCCESS, clFlush(call->queue));
    EXPECT(CL_SUCCESS, clReleaseEvent(last));
    last = call->done;
    return contents(call->buffer) + call->offset;
}

static Transfer *new_transfer(void) {
    if (transfer_count == READS) settle();
    Transfer *t = &transfers[transfer_count++];
    t->size = 0;
    return t;
}

static cl_bool may_block(void) { return !gate && below(4) == 0; }

static void write_some(Buffer *buffer) {
    Transfer *t = new_transfer();
    Call c;
    draw_any(&c, buffer);
    for (size_t i = 0, seed = random_number(); i < LARGEST; i++) t->actual[i] = seed + i * (seed >> 8);
    EXPECT(c.code, clEnqueueWriteBuffer(c.queue, c.handle, may_block(), c.offset, c.size, t->actual, EVENTS(&c)));
    unsigned char *bytes = accepted(&c);
    if (bytes) memcpy(bytes, t->actual, c.size);
}

static void read_some(Buffer *buffer) {
    Transfer *t = new_transfer();
    Call c;
    draw_any(&c, buffer);
    EXPECT(c.code, clEnqueueReadBuffer(c.queue, c.handle, may_block(), c.offset, c.size, t->actual, EVENTS(&c)));
    unsigned char *bytes = accepted(&c);
    if (bytes) memcpy(t->expected, bytes, t->size = c.size);
}

static void fill_some(Buffer *buffer) {
    Call c;
    draw_any(&c, buffer);
    unsigned char value = random_number();
    EXPECT(c.code, clEnqueueFillBuffer(c.queue, c.handle, &value, 1, c.offset, c.size, EVENTS(&c)));
    unsigned char *bytes = accepted(&c);
    if (bytes) memset(bytes, value, c.size);
}

static void copy_some(Buffer *buffer) {
    Buffer *from = &buffers[below(BUFFERS)];
    Call c;
    draw(&c, buffer);
    if (c.size > from->size) c.size = from->size;
    size_t start = below(from->size - c.size + 1);
    if (from->store == buffer->store && labs(contents(from) + start - (contents(buffer) + c.offset)) < (long)c.size)
        c.code = CL_MEM_COPY_OVERLAP;
    else if (below(3) == 0)
        spoil(&c);
    EXPECT(c.code, clEnqueueCopyBuffer(c.queue, from->handle, c.handle, start, c.offset, c.size, EVENTS(&c)));
    unsigned char *bytes = accepted(&c);
    if (bytes) memcpy(bytes, contents(from) + start, c.size);
}

static void map_some(Buffer *buffer) {
    settle();
    Call c;
    draw_any(&c, buffer);
    cl_int code;
    unsigned char *mapped =
        clEnqueueMapBuffer(c.queue, c.handle, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, c.offset, c.size, EVENTS(&c), &code);
    EXPECT(c.code, code);
    unsigned char *bytes = accepted(&c);
    if (!bytes) return;
    CHECK_ARRAY(mapped, c.size, bytes[i]);
    mapped[c.size / 2] = ++bytes[c.size / 2];
    draw(&c, buffer);
    EXPECT(CL_SUCCESS, clEnqueueUnmapMemObject(c.queue, c.handle, mapped, EVENTS(&c)));
    accepted(&c);
}

static void launch_some(Buffer *buffer) {
    Call c;
    draw(&c, buffer);
    cl_uchar step = random_number();
    EXPECT(CL_SUCCESS, clSetKernelArg(increment, 0, sizeof c.handle, &c.handle));
    EXPECT(CL_SUCCESS, clSetKernelArg(increment, 1, 1, &step));
    if (below(3) == 0) EXPECT(CL_INVALID_MEM_OBJECT, clSetKernelArg(increment, 0, sizeof last, &last));
    if (below(3) == 0) EXPECT(CL_INVALID_ARG_SIZE, clSetKernelArg(increment, 1, 2 + below(7), &calls));
    cl_uint dimensions = below(4) ? 1 : 4 * below(3);
    c.code = dimensions == 1 ? CL_SUCCESS : CL_INVALID_WORK_DIMENSION;
    EXPECT(c.code, clEnqueueNDRangeKernel(c.queue, increment, dimensions, &c.offset, &c.size, NULL, EVENTS(&c)));
    unsigned char *bytes = accepted(&c);
    for (size_t i = 0; bytes && i < c.size; i++) bytes[i] += step;
}

// Commands pile up behind the gate until the next `settle`.
static void close_gate(Buffer *buffer) {
    if (gate) return;
    Call c;
    draw(&c, buffer);
    c.waits[c.wait_count++] = gate = NEW(clCreateUserEvent, context);
    EXPECT(CL_SUCCESS, clEnqueueMarkerWithWaitList(c.queue, EVENTS(&c)));
    accepted(&c);
}

// A command behind a failed event changes nothing, though its queue and its event's source are released first.
static void doom_a_fill(Buffer *buffer) {
    cl_command_queue doomed = NEW(clCreateCommandQueue, context, device, 0);
    cl_event user = NEW(clCreateUserEvent, context), done;
    EXPECT(CL_SUCCESS, clEnqueueFillBuffer(doomed, buffer->handle, "x", 1, 0, buffer->size, 1, &user, &done));
    EXPECT(CL_SUCCESS, clReleaseCommandQueue(doomed));
    EXPECT(CL_SUCCESS, clSetUserEventStatus(user, -1 - below(100)));
    EXPECT(CL_INVALID_OPERATION, clSetUserEventStatus(user, CL_COMPLETE));
    EXPECT(CL_SUCCESS, clReleaseEvent(user));
    EXPECT(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, clWaitForEvents(1, &done));
    EXPECT(CL_SUCCESS, clReleaseEvent(done));
}

static void create(Buffer *buffer) {
    Buffer *parent = &buffers[below(BUFFERS)];
    if (parent->references && !parent->is_sub_buffer && below(2)) {
        cl_buffer_region region = {.origin = below(parent->size) / alignment * alignment};
        region.size = 1 + below(parent->size - region.origin);
        cl_mem handle = NEW(clCreateSubBuffer, parent->handle, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
        *buffer = (Buffer){handle, 1, parent->store, region.origin, region.size, true};
    } else {
        *buffer = (Buffer){.references = 1, calloc(1, sizeof(Store)), .size = 1 + below(LARGEST)};
        cl_mem_flags flags = CL_MEM_COPY_HOST_PTR | (below(4) ? 0 : CL_MEM_ALLOC_HOST_PTR);
        buffer->handle = NEW(clCreateBuffer, context, flags, buffer->size, contents(buffer));
    }
    buffer->store->users++;
}

static void drop(Buffer *buffer) {
    EXPECT(CL_SUCCESS, clReleaseMemObject(buffer->handle));
    if (!--buffer->references && !--buffer->store->users) free(buffer->store);
}

static void retain_or_release(Buffer *buffer) {
    if (below(3) == 0) {
        EXPECT(CL_SUCCESS, clRetainMemObject(buffer->handle));
        buffer->references++;
        return;
    }
    drop(buffer);
    if (!buffer->references) create(buffer);
}

static void replace_queue(Buffer *) {
    cl_command_queue *slot = &queues[below(QUEUES)];
    EXPECT(CL_SUCCESS, clReleaseCommandQueue(*slot));
    // The two bits ask for out-of-order execution and for profiling.
    *slot = NEW(clCreateCommandQueue, context, device, below(4));
}

TEST(random_calls) {
    need_verdigris();
    void (*const steps[])(Buffer *) = {write_some,  write_some, read_some,   read_some,     read_some,
                                       fill_some,   copy_some,  copy_some,   map_some,      launch_some,
                                       launch_some, close_gate, doom_a_fill, replace_queue, retain_or_release};
    cl_context other = MAKE(clCreateContext, NULL, 1, &device, NULL, NULL);
    foreign_buffer = MAKE(clCreateBuffer, other, 0, LARGEST, NULL);
    foreign_event = MAKE(clCreateUserEvent, other);
    increment = kernel_from("kernel void k(global uchar *data, uchar step) { data[get_global_id(0)] += step; }", NULL);
    alignment = DEVICE_INFO(cl_uint, CL_DEVICE_MEM_BASE_ADDR_ALIGN) / 8;
    for (int q = 0; q < QUEUES; q++) queues[q] = NEW(clCreateCommandQueue, context, device, q);
    for (int b = 0; b < BUFFERS; b++) create(&buffers[b]);
    OK(clEnqueueMarker(queue, &last));

    while (calls < scaled(20000)) steps[below(COUNT(steps))](&buffers[below(BUFFERS)]);

    settle();
    for (Buffer *buffer = buffers; buffer < buffers + BUFFERS; buffer++) {
        CHECK_BUFFER(unsigned char, buffer->handle, buffer->size, contents(buffer)[i]);
        while (buffer->references) drop(buffer);
    }
    for (int q = 0; q < QUEUES; q++) OK(clReleaseCommandQueue(queues[q]));
    OK(clReleaseEvent(last));
}
