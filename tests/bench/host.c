// What the driver costs the host: launches, transfers, allocations, builds and waits.
#include "bench.h"
#include <pthread.h>

#include <time.h>

static const char *source = R"(
    kernel void add(global uint *data, uint n) { data[get_global_id(0)] += n; }
    kernel void spin(global uint *data, uint n) { uint x = *data; while (n--) x = x * x + 1; *data = x; })";

enum { ITEMS = 1024, THREADS = 4 };

// A queue with a counter that each launch raises, so that a lost launch shows.
typedef struct {
    cl_command_queue queue;
    cl_kernel add;
    cl_mem counter;
    cl_uint total;
    int launches;
    bool events;
} Lane;

static struct Side {
    Lane lanes[THREADS], profiled;
    cl_kernel spin;
    cl_mem big[2], pinned;
    cl_uint *pinned_memory;
} sides[MAX_SIDES], *side;
static cl_uint *host[2];
static size_t big_size;

static Lane make_lane(cl_program program, cl_command_queue_properties properties) {
    return (Lane){
        .queue = queue_with(properties), .add = MAKE(clCreateKernel, program, "add"), .counter = zeros(4 * ITEMS)};
}

static void bump(Lane *lane, cl_uint by, cl_event *event) {
    ARGS(lane->add, lane->counter, by);
    OK(clEnqueueNDRangeKernel(lane->queue, lane->add, 1, NULL, SIZES(ITEMS), SIZES(256), 0, NULL, event));
    lane->total += by;
}

static cl_uint word_at(cl_command_queue from, cl_mem buffer, size_t offset) {
    cl_uint word;
    OK(clEnqueueReadBuffer(from, buffer, CL_TRUE, offset, 4, &word, 0, NULL, NULL));
    return word;
}

static void check_lane(Lane *lane) { CHECK_EQ(word_at(lane->queue, lane->counter, 0), lane->total); }

// Each row returns the seconds that `count` operations take.
#define TIMED(count, ...)                   \
    ({                                      \
        double start_ = now();              \
        for (int i = 0; i < (count); i++) { \
            __VA_ARGS__;                    \
        }                                   \
        now() - start_;                     \
    })

static void *stream_on(void *argument) {
    Lane *lane = argument;
    for (int i = 0; i < lane->launches; i++) {
        cl_event event;
        bump(lane, i, lane->events ? &event : NULL);
        if (lane->events) OK(clReleaseEvent(event));
    }
    check_lane(lane);
    return NULL;
}

static double stream(int count, size_t events) {
    side->lanes[0].launches = count;
    side->lanes[0].events = events;
    return TIMED(1, stream_on(side->lanes));
}

static double threaded_stream(int count, size_t) {
    pthread_t threads[THREADS];
    for (int t = 0; t < THREADS; t++) side->lanes[t].launches = count / THREADS, side->lanes[t].events = false;
    double starting = TIMED(THREADS, OK(pthread_create(&threads[i], NULL, stream_on, &side->lanes[i])));
    return starting + TIMED(THREADS, OK(pthread_join(threads[i], NULL)));
}

// Four lanes' kernels in an order that does not repeat, on one queue.
static double irregular_stream(int count, size_t) {
    Lane *lane = side->lanes;
    for (int t = 0; t < THREADS; t++) ARGS(side->lanes[t].add, lane->counter, 1);
    lane->total += count;
    double seconds =
        TIMED(count, OK(clEnqueueNDRangeKernel(lane->queue, side->lanes[random_number() % THREADS].add, 1, NULL,
                                               SIZES(32 << random_number() % 6), SIZES(32), 0, NULL, NULL)));
    return seconds + TIMED(1, check_lane(lane));
}

// From the last launch of a run that is never flushed, until another queue sees its result or 10 ms pass.
static double unflushed_run(int count, size_t) {
    Lane *lane = side->lanes;
    double seconds = 0;
    while (count--) {
        for (int i = 0; i < 40; i++) bump(lane, 1, NULL);
        seconds += TIMED(1, while (word_at(queue, lane->counter, 0) != lane->total && now() - start_ < 0.01));
        OK(clFinish(lane->queue));
    }
    return seconds;
}

static double launch_and_finish(int count, size_t) {
    return TIMED(count, bump(side->lanes, 1, NULL), OK(clFinish(side->lanes->queue)));
}

static double small_read(int count, size_t) { return TIMED(count, check_lane(side->lanes)); }

static double profiled_launch(int count, size_t) {
    cl_event event;
    return TIMED(count, bump(&side->profiled, 1, &event); OK(clWaitForEvents(1, &event));
                 CHECK(INFO(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_START) <=
                       INFO(cl_ulong, clGetEventProfilingInfo, event, CL_PROFILING_COMMAND_END));
                 OK(clReleaseEvent(event)));
}

// Sends `size` bytes through the kernel, which adds 1 to each word.
static void pass_through(cl_mem buffer, const cl_uint *from, cl_uint *to, size_t size) {
    ARGS(side->lanes->add, buffer, 1);
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, size, from, 0, NULL, NULL));
    launch(side->lanes->add, size / 4, 256);
    to[size / 4 - 1] = 0;
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, to, 0, NULL, NULL));
    CHECK_EQ(to[size / 4 - 1], from[size / 4 - 1] + 1);
}

static double round_trip(int count, size_t size) {
    return TIMED(count, pass_through(side->big[0], host[0], host[1], size));
}

static double stream_arrays(int count, size_t size) {
    size_t piece = size / 4, words = piece / 4;
    return TIMED(4 * count, pass_through(side->big[0], host[0] + i % 4 * words, host[1] + i % 4 * words, piece));
}

// Marks the last word of a transfer with a value that no earlier one had.
static cl_uint mark(cl_uint *memory, size_t size) {
    static cl_uint serial;
    return memory[size / 4 - 1] = ++serial;
}

static cl_uint mark_buffer(cl_mem buffer, size_t size) {
    cl_uint value, last = mark(&value, 4);
    OK(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, size - 4, 4, &value, 0, NULL, NULL));
    return last;
}

static double write_from(cl_uint *memory, int count, size_t size) {
    cl_uint last = mark(memory, size);
    double seconds =
        TIMED(count, OK(clEnqueueWriteBuffer(queue, side->big[0], CL_TRUE, 0, size, memory, 0, NULL, NULL)));
    seconds += TIMED(1, OK(clFinish(queue)));
    CHECK_EQ(word_at(queue, side->big[0], size - 4), last);
    return seconds;
}

static double read_into(cl_uint *memory, int count, size_t size) {
    cl_uint last = mark_buffer(side->big[0], size);
    double seconds =
        TIMED(count, OK(clEnqueueReadBuffer(queue, side->big[0], CL_TRUE, 0, size, memory, 0, NULL, NULL)));
    CHECK_EQ(memory[size / 4 - 1], last);
    return seconds;
}

static double write_plain(int count, size_t size) { return write_from(host[0], count, size); }
static double read_plain(int count, size_t size) { return read_into(host[1], count, size); }
static double write_pinned(int count, size_t size) { return write_from(side->pinned_memory, count, size); }
static double read_pinned(int count, size_t size) { return read_into(side->pinned_memory, count, size); }

// A kernel on one queue, and on another a copy that takes about as long.
static double copy_beside_kernel(int count, size_t size) {
    ARGS(side->spin, side->big[1], SIZE(300000, 1000));
    return TIMED(count, launch(side->spin, 1, 1); OK(clFlush(queue)); OK(clEnqueueWriteBuffer(
        side->lanes->queue, side->big[0], CL_TRUE, 0, size, side->pinned_memory, 0, NULL, NULL));
                 OK(clFinish(queue)));
}

static double fill(int count, size_t size) {
    cl_uint value, last = mark(&value, 4);
    double seconds = TIMED(count, OK(clEnqueueFillBuffer(queue, side->big[0], &value, 4, 0, size, 0, NULL, NULL)));
    return seconds + TIMED(1, CHECK_EQ(word_at(queue, side->big[0], size - 4), last));
}

static double copy(int count, size_t size) {
    cl_uint last = mark_buffer(side->big[0], size);
    double seconds =
        TIMED(count, OK(clEnqueueCopyBuffer(queue, side->big[0], side->big[1], 0, 0, size, 0, NULL, NULL)));
    return seconds + TIMED(1, CHECK_EQ(word_at(queue, side->big[1], size - 4), last));
}

static double map_and_unmap(int count, size_t size) {
    cl_uint last = mark_buffer(side->big[1], size), *mapped;
    double seconds = TIMED(count, mapped = NEW(clEnqueueMapBuffer, queue, side->big[1], CL_TRUE,
                                               CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL);
                           CHECK_EQ(mapped[size / 4 - 1], last); last = mark(mapped, size);
                           OK(clEnqueueUnmapMemObject(queue, side->big[1], mapped, 0, NULL, NULL)));
    return seconds + TIMED(1, CHECK_EQ(word_at(queue, side->big[1], size - 4), last));
}

static double create_use_release(int count, size_t size) {
    return TIMED(count, cl_mem buffer = NEW(clCreateBuffer, context, 0, size, NULL); ARGS(side->lanes->add, buffer, 1);
                 launch(side->lanes->add, ITEMS, 256); OK(clFinish(queue)); OK(clReleaseMemObject(buffer)));
}

static void build_and_run(cl_uint value) {
    cl_kernel k = kernel_from(
        format("kernel void k(global uint *out) { out[get_global_id(0)] = %uu + get_global_id(0); }", value), NULL);
    CHECK_BUFFER(cl_uint, run(k, 64), 64, value + i);
}

static cl_uint never_before(void) { return (cl_ulong)(now() * 1e9); }

static double build_new(int count, size_t) { return TIMED(count, build_and_run(never_before())); }

static double build_large(int count, size_t) {
    char *text = read_file(beside_program("kernels/compute.cl"), NULL);
    char *more = read_file(beside_program("kernels/cooperative.cl"), NULL);
    cl_kernel kernels[32];
    cl_uint found;
    double seconds = TIMED(count, OK(clCreateKernelsInProgram(
                                      build(format("%s%s kernel void k%u(void) {}", text, more, never_before()), NULL),
                                      COUNT(kernels), kernels, &found)));
    while (found) OWN(kernels[--found]);
    return seconds;
}

int run_host_child(const char *what) {
    double start = TIMED(1, open_device());
    printf("%.9f\n", strcmp(what, "start") ? TIMED(1, build_and_run(1)) : start);
    return 0;
}

static double in_new_process(int, size_t build) {
    const char *driver = is_verdigris() ? "verdigris" : "nvidia";
    CHECK(!setenv("BENCH_FOLDER", program_folder(), 1));
    FILE *child = popen(format("\"$BENCH_FOLDER/../with-driver\" %s \"$BENCH_FOLDER/bench\" --child %s", driver,
                               build ? "build" : "start"),
                        "r");
    double seconds;
    CHECK(child && fscanf(child, "%lf", &seconds) == 1 && !pclose(child));
    return seconds;
}

// Returns the share of a core that the process uses, in the unit that makes the table show percent.
static double waiting(int, size_t) {
    ARGS(side->spin, side->big[0], SIZE(150000000, 100000));
    launch(side->spin, 1, 1);
    clock_t before = clock();
    double seconds = TIMED(1, OK(clFinish(queue)));
    return 1e-4 * (clock() - before) / CLOCKS_PER_SEC / seconds;
}

#define MIB (1 << 20)
static const struct Row {
    const char *name;
    double (*measure)(int count, size_t parameter);
    int count, rounds;
    size_t parameter;
} rows[] = {
    {"launch_stream", stream, 4000, 5, false},
    {"launch_stream_with_events", stream, 4000, 5, true},
    {"launch_stream_4_threads", threaded_stream, 4000, 5, 0},
    {"launch_stream_irregular", irregular_stream, 2000, 5, 0},
    {"end_of_unflushed_run", unflushed_run, 20, 5, 0},
    {"launch_and_finish", launch_and_finish, 300, 7, 0},
    {"launch_wait_profile", profiled_launch, 300, 7, 0},
    {"write_launch_read_4KiB", round_trip, 200, 7, 4096},
    {"read_4B", small_read, 300, 7, 0},
    {"read_4KiB", read_plain, 200, 5, 4096},
    {"read_64KiB", read_plain, 100, 5, 65536},
    {"read_1MiB", read_plain, 20, 5, MIB},
    {"read_16MiB", read_plain, 3, 5, 16 * MIB},
    {"read_256MiB", read_plain, 1, 5, 256 * MIB},
    {"write_4B", write_plain, 300, 5, 4},
    {"write_4KiB", write_plain, 200, 5, 4096},
    {"write_64KiB", write_plain, 100, 5, 65536},
    {"write_1MiB", write_plain, 20, 5, MIB},
    {"write_16MiB", write_plain, 3, 5, 16 * MIB},
    {"write_256MiB", write_plain, 1, 5, 256 * MIB},
    {"read_pinned_64MiB", read_pinned, 2, 5, 64 * MIB},
    {"write_pinned_64MiB", write_pinned, 2, 5, 64 * MIB},
    {"write_pinned_beside_kernel", copy_beside_kernel, 2, 5, 64 * MIB},
    {"fill_256MiB", fill, 20, 5, 256 * MIB},
    {"copy_256MiB", copy, 20, 5, 256 * MIB},
    {"map_and_unmap_64MiB", map_and_unmap, 2, 5, 64 * MIB},
    {"create_use_release_64MiB", create_use_release, 20, 5, 64 * MIB},
    {"stream_256MiB_through_kernel", stream_arrays, 1, 3, 256 * MIB},
    {"build_and_run_new_kernel", build_new, 1, 5, 0},
    {"build_18_kernels", build_large, 1, 3, 0},
    {"process_first_context", in_new_process, 1, 3, false},
    {"process_first_cached_build", in_new_process, 1, 3, true},
    {"cpu_while_waiting", waiting, 1, 1, 0},
};

static void prepare_side(void) {
    cl_program program = build(source, NULL);
    for (int t = 0; t < THREADS; t++) side->lanes[t] = make_lane(t ? build(source, NULL) : program, 0);
    side->profiled = make_lane(program, CL_QUEUE_PROFILING_ENABLE);
    side->spin = MAKE(clCreateKernel, program, "spin");
    for (int i = 0; i < 2; i++) side->big[i] = MAKE(clCreateBuffer, context, 0, big_size, NULL);
    size_t size = SIZE(64 * MIB, big_size);
    side->pinned = MAKE(clCreateBuffer, context, CL_MEM_ALLOC_HOST_PTR, size, NULL);
    side->pinned_memory =
        NEW(clEnqueueMapBuffer, queue, side->pinned, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL);
    // This fills the disk cache for the new processes.
    build_and_run(1);
}

void run_host_costs(void) {
    big_size = SIZE(256 * MIB, MIB / 4);
    for (const struct Row *row = rows; row < rows + COUNT(rows); row++) {
        if (!selected("host", row->name)) continue;
        if (!host[0]) {
            begin_table("Host work, each");
            for (int i = 0; i < 2; i++) host[i] = memset(allocate(big_size), 1, big_size);
        }
        double samples[MAX_SIDES][MAX_ROUNDS];
        int rounds = SIZE(row->rounds, 1), count = SIZE(row->count, 1 + row->count / 100);
        size_t parameter = row->parameter < big_size ? row->parameter : big_size;
        bool warm_up = row->measure != in_new_process && row->measure != waiting && row->measure != build_large;
        for (int round = -warm_up; round < rounds; round++)
            for (int s = 0; s < side_count(); s++) {
                use_side(s);
                side = &sides[s];
                if (!side->spin) prepare_side();
                // This brings the GPU back from the other platform's context.
                launch_and_finish(1, 0);
                check_lane(side->lanes);
                samples[s][round < 0 ? 0 : round] = 1e6 * row->measure(count, parameter) / count;
            }
        print_row(row->name, samples, rounds, row->measure == waiting ? "%" : "us");
    }
}
