// Living in another program's process: exit, fork, signals, other drivers, and the files that the driver writes.
#include "harness.h"
#include <fenv.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

static void check_a_kernel_runs(void) {
    CHECK_BUFFER(cl_int, run(kernel_from("kernel void k(global int *out) { out[get_global_id(0)] = 3; }", NULL), 64),
                 64, 3);
}

static void open_verdigris(void) {
    open_device();
    need_verdigris();
}

// Starts a child that is killed if it hangs. Returns true in the child.
static bool start_child(void) {
    pid_t child = fork();
    CHECK(child >= 0);
    if (!child) alarm(100);
    return !child;
}

static void check_children(void) {
    for (int status; wait(&status) > 0;) CHECK_EQ(status, 0);
}

static char *folder_setting(const char *variable, const char *name) {
    char *path = format("%s/%s", scratch_folder(), name);
    setenv(variable, path, 1);
    return path;
}

static void CL_CALLBACK ignore(cl_event, cl_int, void *) {}

TEST_AS(ISOLATED, exit_with_work_in_flight) {
    need_verdigris();
    cl_kernel k = kernel_from("kernel void k(global volatile int *x, int n) { while (n--) *x += n; }", NULL);
    cl_mem large = zeros(32 << 20);
    cl_event done, never = MAKE(clCreateUserEvent, context);
    ARGS(k, large, 100000);
    for (int i = 0; i < 200; i++) launch(k, 64, 0);
    OK(clEnqueueReadBuffer(queue, large, CL_FALSE, 0, 32 << 20, allocate(32 << 20), 0, NULL, &done));
    OK(clSetEventCallback(done, CL_COMPLETE, ignore, NULL));
    OK(clEnqueueMarkerWithWaitList(queue, 1, &never, NULL));
    OK(clFlush(queue));
}

static atomic_int builds;

static void *build_for_ever(void *) {
    for (;;) {
        char options[32];
        snprintf(options, sizeof options, "-DN=%d.0", getpid() + 100000 * builds++);
        const char *source = "kernel void k(global double4 *x) { *x = pow(*x, N) + tgamma(*x); }";
        cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
        clBuildProgram(program, 0, NULL, options, NULL, NULL);
        clReleaseProgram(program);
    }
    return NULL;
}

TEST_AS(ISOLATED, exit_during_a_build) {
    need_verdigris();
    pthread_t thread;
    for (int i = 0; i < 4; i++) CHECK(!pthread_create(&thread, NULL, build_for_ever, NULL));
    EVENTUALLY(builds > 6);
}

static cl_mem kept;

static void release_at_exit(void) {
    // This may fail, since CUDA has shut down, but it must return.
    clFinish(queue);
    if (clReleaseMemObject(kept) || clReleaseCommandQueue(queue) || clReleaseContext(context)) _exit(1);
}

// C++ programs release their global objects after the driver's own exit handler has run.
TEST_AS(UNOPENED, release_from_an_exit_handler) {
    atexit(release_at_exit);
    open_device();
    kept = NEW(clCreateBuffer, context, 0, 1 << 20, NULL);
    OK(clEnqueueFillBuffer(queue, kept, "", 1, 0, 1 << 20, 0, NULL, NULL));
}

TEST_AS(UNOPENED, eight_ranks_on_one_cold_cache) {
    folder_setting("VERDIGRIS_CACHE_DIR", "cache");
    for (int rank = 0; rank < 8; rank++) {
        if (!start_child()) continue;
        open_device();
        check_a_kernel_runs();
        _exit(0);
    }
    check_children();
    open_device();
    check_a_kernel_runs();
}

TEST_AS(ISOLATED, child_forked_after_first_use_gets_errors) {
    need_verdigris();
    check_a_kernel_runs();
    cl_mem buffer = zeros(4);
    cl_program unbuilt = program_from("kernel void k(void) {}");
    if (start_child()) {
        CHECK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4, allocate(4), 0, NULL, NULL) < 0);
        CHECK(clBuildProgram(unbuilt, 0, NULL, NULL, NULL, NULL) < 0);
        CHECK(!clCreateContext(NULL, 1, &device, NULL, NULL, NULL));
        clFinish(queue);
        clReleaseMemObject(buffer);
        exit(0);
    }
    check_children();
    check_a_kernel_runs();
}

TEST_AS(ISOLATED, mapping_outlives_a_fork) {
    need_verdigris();
    size_t count = 2 << 20;
    cl_mem buffer = MAKE(clCreateBuffer, context, CL_MEM_ALLOC_HOST_PTR, 4 * count, NULL);
    cl_int *words = NEW(clEnqueueMapBuffer, queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, 4 * count, 0, NULL, NULL);
    int ends[2];
    CHECK(!pipe(ends));
    words[count - 1] = count - 1;
    // The child can read the mapping. While it lives, a page that is not shared moves when the parent writes to it.
    if (start_child()) _exit(read(ends[0], &(char){0}, 1) != 1 || words[count - 1] != (int)count - 1);
    for (size_t i = 0; i < count; i++) words[i] = i;
    OK(clEnqueueUnmapMemObject(queue, buffer, words, 0, NULL, NULL));
    CHECK_BUFFER(cl_int, buffer, count, i);
    CHECK(write(ends[1], "", 1) == 1);
    check_children();
}

TEST_AS(UNOPENED, signal_handlers_and_rounding_mode_stay) {
    struct sigaction before[32], after;
    for (int number = 1; number < 32; number++) sigaction(number, NULL, &before[number]);
    fesetround(FE_UPWARD);
    open_verdigris();
    build_error("not a program", NULL);
    cl_kernel k = kernel_from("kernel void k(global int *out) { *out = as_int(1 + (*out + 1e-9f)); }", NULL);
    CHECK_BUFFER(cl_int, run(k, 1), 1, 0x3f800000);
    CHECK_EQ(fegetround(), FE_UPWARD);
    for (int number = 1; number < 32; number++)
        if (!sigaction(number, NULL, &after) && after.sa_handler != before[number].sa_handler)
            FAIL("the handler of signal %d changed", number);
}

TEST_AS(UNOPENED, hidden_gpus_are_not_listed) {
    setenv("CUDA_VISIBLE_DEVICES", "", 1);
    unsetenv("VERDIGRIS_DEVICES");
    open_verdigris();
    CHECK(!is_gpu());
    check_a_kernel_runs();
}

TEST_AS(UNOPENED, every_platform_in_one_process) {
    cl_platform_id all[8];
    cl_uint count;
    OK(clGetPlatformIDs(COUNT(all), all, &count));
    if (count < 2) skip("needs a second platform");
    for (cl_uint turn = 0; turn < 2 * count; turn++) {
        OK(clGetDeviceIDs(all[turn % count], CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));
        context = MAKE(clCreateContext, NULL, 1, &device, NULL, NULL);
        queue = queue_with(0);
        cl_kernel k = kernel_from("kernel void k(global int *out) { *out = N; }", format("-DN=%d", getpid() + turn));
        CHECK_BUFFER(cl_int, run(k, 1), 1, getpid() + turn);
    }
}

TEST_AS(UNOPENED, cache_is_private) {
    char *cache = folder_setting("VERDIGRIS_CACHE_DIR", "cache");
    umask(0);
    open_verdigris();
    check_a_kernel_runs();
    struct stat about;
    CHECK(!stat(cache, &about) && files_in(cache) > 0);
    CHECK_EQ(about.st_mode & 077, 0);
}

TEST_AS(UNOPENED, folder_that_others_can_write_is_no_cache) {
    char *cache = folder_setting("VERDIGRIS_CACHE_DIR", "cache");
    CHECK(!mkdir(cache, 0700) && !chmod(cache, 0777));
    open_verdigris();
    check_a_kernel_runs();
    CHECK_EQ(files_in(cache), 0);
}

TEST_AS(UNOPENED, full_disk_does_not_stop_a_build) {
    char *cache = folder_setting("VERDIGRIS_CACHE_DIR", "cache");
    folder_setting("VERDIGRIS_DUMP", "dump");
    open_verdigris();
    // Writes past this limit fail as they do on a full disk.
    signal(SIGXFSZ, SIG_IGN);
    struct rlimit limit;
    CHECK(!getrlimit(RLIMIT_FSIZE, &limit) && !setrlimit(RLIMIT_FSIZE, &(struct rlimit){16, limit.rlim_max}));
    cl_program program = program_from("kernel void k(global int *out) { *out = 3; }");
    cl_int code = clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
    CHECK(!setrlimit(RLIMIT_FSIZE, &limit));
    OK(code);
    CHECK_BUFFER(cl_int, run(MAKE(clCreateKernel, program, "k"), 1), 1, 3);
    CHECK_EQ(files_in(cache), 0);
}

TEST_AS(UNOPENED, names_and_options_stay_in_the_cache_and_dump_folders) {
    folder_setting("VERDIGRIS_CACHE_DIR", "cache");
    char *dump = folder_setting("VERDIGRIS_DUMP", "dump");
    open_verdigris();
    CHECK(!chdir(scratch_folder()));
    cl_program program = program_from("#line 1 \"../named.cl\"\nkernel void $k(global int *out) { *out = sizeof A; }");
    if (clBuildProgram(program, 0, NULL, "-g '-DA=\"$(touch x); ../y\"' -I ../z", NULL, NULL))
        FAIL("%s", build_log(program));
    CHECK_BUFFER(cl_int, run(MAKE(clCreateKernel, program, "$k"), 1), 1, sizeof "$(touch x); ../y");
    CHECK_EQ(files_in(scratch_folder()), 2);
    CHECK(files_in(dump) >= 2);
}
