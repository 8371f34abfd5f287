// A kernel that faults, and CUDA calls that fail.
#include "harness.h"
#include <dlfcn.h>

static atomic_bool named;
static cl_event fated[2];
static atomic_int told;

static void CL_CALLBACK look_for_name(const char *message, const void *, size_t, void *) {
    if (strstr(message, "stray")) named = true;
}

static void CL_CALLBACK note_status(cl_event, cl_int status, void *) { told = status; }

static void wait_for_failure(int thread) {
    CHECK_EQ(clWaitForEvents(1, &fated[thread % 2]), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    CHECK(status_of(fated[thread % 2]) < 0);
}

TEST_AS(ISOLATED, stray_write_fails_its_event_and_wakes_every_waiter) {
    need_gpu();
    need_verdigris();
    context = MAKE(clCreateContext, NULL, 1, &device, look_for_name, NULL);
    queue = queue_with(0);
    cl_command_queue other = queue_with(0);
    cl_program program = build(R"(
        kernel void stray(global volatile int *data) {
            for (int i = 0; i < 100000; i++) data[0] += i;
            data[1ul << 44] = 1;
        })",
                               NULL);
    cl_kernel k = MAKE(clCreateKernel, program, "stray");
    cl_mem data = zeros(4);
    ARGS(k, data);
    OK(clEnqueueTask(queue, k, 0, NULL, &fated[0]));
    OK(clEnqueueFillBuffer(other, data, "", 1, 0, 4, 1, &fated[0], &fated[1]));
    OK(clSetEventCallback(fated[0], CL_COMPLETE, note_status, NULL));
    in_threads(8, wait_for_failure);
    EVENTUALLY(told < 0 && named);
    CHECK(clEnqueueReadBuffer(queue, data, CL_TRUE, 0, 4, allocate(4), 0, NULL, NULL) < 0);
}

// The driver finds CUDA's functions with dlsym. This program's dlsym gives it stand-ins, which can fail a call.

typedef int CudaFunction(long, long, long, long, long, long, long, long, long, long, long);

enum { CUDA_OUT_OF_MEMORY = 2, CUDA_UNKNOWN = 999 };

static struct {
    char name[64];
    CudaFunction *real;
    atomic_int calls, failing_call;
} functions[100];
static atomic_int function_count, injected_error;
static bool injecting;

#define STAND_IN(n)                                                                                                   \
    static int stand_in_##n(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k) { \
        if (++functions[n - 100].calls == functions[n - 100].failing_call) return injected_error;                     \
        return functions[n - 100].real(a, b, c, d, e, f, g, h, i, j, k);                                              \
    }
#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define HUNDRED(X) \
    TEN(X, 10) TEN(X, 11) TEN(X, 12) TEN(X, 13) TEN(X, 14) TEN(X, 15) TEN(X, 16) TEN(X, 17) TEN(X, 18) TEN(X, 19)
#define LISTED(n) stand_in_##n,
HUNDRED(STAND_IN)
static CudaFunction *const stand_ins[] = {HUNDRED(LISTED)};

void *dlsym(void *library, const char *name) {
    void *(*real_dlsym)(void *, const char *) = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    void *found = real_dlsym(library, name);
    Dl_info caller;
    bool from_driver = dladdr(__builtin_return_address(0), &caller) && strstr(caller.dli_fname, "libverdigris");
    // A failed release leaks whatever the driver does.
    bool releases = strstr(name, "Free") || strstr(name, "Destroy") || strstr(name, "Unload") ||
                    strstr(name, "Unregister") || strstr(name, "Pop");
    if (!injecting || !found || !from_driver || strncmp(name, "cu", 2) || releases) return found;
    int n = function_count++;
    CHECK(n < (int)COUNT(functions));
    snprintf(functions[n].name, sizeof functions[n].name, "%s", name);
    functions[n].real = found;
    return stand_ins[n];
}

enum { WORDS = 1 << 20, LAUNCHES = 200 };

// Uses most of the CUDA layer, and releases all that it made. It returns the first error; with none, it checks the
// result.
static cl_int workload(void) {
    static cl_int host[WORDS];
    const char *source = R"(
        kernel void k(global int *data, read_only image2d_t step) { data[get_global_id(0)] += read_imagei(step, (int2)(0)).x; })";
    cl_context c = NULL;
    cl_command_queue first = NULL, second = NULL;
    cl_program program = NULL;
    cl_kernel k = NULL;
    cl_mem data = NULL, pinned = NULL, image = NULL;
    cl_event done = NULL;
    cl_int e, step = 1, *mapped = NULL;
    for (int i = 0; i < WORDS; i++) host[i] = i;

    c = clCreateContext(NULL, 1, &device, NULL, NULL, &e);
    if (!e) first = clCreateCommandQueue(c, device, 0, &e);
    if (!e) second = clCreateCommandQueue(c, device, CL_QUEUE_PROFILING_ENABLE, &e);
    if (!e) program = clCreateProgramWithSource(c, 1, &source, NULL, &e);
    if (!e) e = clBuildProgram(program, 0, NULL, "-cl-nv-verbose", NULL, NULL);
    if (!e) k = clCreateKernel(program, "k", &e);
    if (!e) data = clCreateBuffer(c, 0, sizeof host, NULL, &e);
    if (!e) pinned = clCreateBuffer(c, CL_MEM_ALLOC_HOST_PTR, sizeof host, NULL, &e);
    if (!e)
        image = clCreateImage2D(c, CL_MEM_COPY_HOST_PTR, &(cl_image_format){CL_R, CL_SIGNED_INT32}, 1, 1, 0, &step, &e);
    if (!e) e = clEnqueueWriteBuffer(first, data, CL_TRUE, 0, sizeof host, host, 0, NULL, NULL);
    if (!e) e = clEnqueueFillBuffer(first, data, (cl_int[]){0, 1, 2, 3}, 16, 0, 16, 0, NULL, NULL);
    if (!e) ARGS(k, data, image);
    for (int i = 0; i < LAUNCHES && !e; i++)
        e = clEnqueueNDRangeKernel(first, k, 1, NULL, SIZES(64), NULL, 0, NULL, i == LAUNCHES - 1 ? &done : NULL);
    if (!e) e = clEnqueueCopyBuffer(second, data, pinned, 0, 0, sizeof host, 1, &done, NULL);
    if (!e) e = clEnqueueReadBuffer(second, pinned, CL_TRUE, 0, sizeof host, host, 0, NULL, NULL);
    if (!e) e = clFinish(first);
    if (!e) CHECK_ARRAY(host, WORDS, i + (i < 64) * LAUNCHES);
    if (!e) mapped = clEnqueueMapBuffer(first, pinned, CL_TRUE, CL_MAP_READ, 0, sizeof host, 0, NULL, NULL, &e);
    if (!e) CHECK(!memcmp(mapped, host, sizeof host));
    if (!e) e = clEnqueueUnmapMemObject(first, pinned, mapped, 0, NULL, NULL);

    clFinish(first), clFinish(second);
    clReleaseEvent(done), clReleaseMemObject(image), clReleaseMemObject(pinned), clReleaseMemObject(data);
    clReleaseKernel(k), clReleaseProgram(program);
    clReleaseCommandQueue(second), clReleaseCommandQueue(first), clReleaseContext(c);
    return e;
}

// Fails the first, the middle and the last call of each function in turn.
static void fail_each_function(void) {
    int errors = 0;
    for (int n = 0; n < function_count; n++) {
        functions[n].calls = 0;
        OK(workload());
        int calls = functions[n].calls;
        for (int part = 0; part < 3 && part < calls; part++) {
            injected_error = part == 1 ? CUDA_UNKNOWN : CUDA_OUT_OF_MEMORY;
            functions[n].calls = 0;
            functions[n].failing_call = 1 + (calls - 1) * part / 2;
            printf("  failing call %d of %s\n", functions[n].failing_call, functions[n].name);
            errors += workload() != CL_SUCCESS;
            functions[n].failing_call = 0;
        }
    }
    OK(workload());
    CHECK(errors > 20);
}

TEST_AS(UNOPENED, failed_cuda_call_is_an_error_and_leaks_nothing) {
    injecting = true;
    setenv("VERDIGRIS_POOL", "0", 1);
    open_device();
    need_gpu();
    need_verdigris();
    // CUDA keeps what it sets up on the first use of each feature, so only the second round must be flat.
    fail_each_function();
    Usage before = current_usage();
    fail_each_function();
    check_usage_is_flat(before);
}
