// The harness of the C tests. A program is one file of TESTs, which run on the default device of the first platform.
//
//     PROGRAM [--list | --device | TEST...]
//
// A failed check ends its test and the next one starts. Checks belong on the test's own thread; on another thread a
// failed check ends the process. Whatever a function below returns is released when the test ends.
#pragma once

#define _GNU_SOURCE
#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <math.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern cl_platform_id platform;
extern cl_device_id device;
extern cl_context context;
extern cl_command_queue queue; // In order, and new for each test.

// Declaring tests

typedef enum {
    SHARED,   // Runs in the program's process.
    ISOLATED, // Runs in a process of its own, which must exit with status 0.
    UNOPENED, // Likewise, and no OpenCL call has been made: the test calls open_device().
} Isolation;

void add_test(const char *name, void (*body)(void), Isolation isolation, int line);

#define TEST_AS(isolation, name)                                                                                     \
    static void test_##name(void);                                                                                   \
    __attribute__((constructor)) static void add_##name(void) { add_test(#name, test_##name, isolation, __LINE__); } \
    static void test_##name(void)
#define TEST(name) TEST_AS(SHARED, name)

void open_device(void);
_Noreturn void skip(const char *why);
void need_extension(const char *name);
void need_verdigris(void);
void need_gpu(void);
bool is_gpu(void);
bool is_verdigris(void);
bool is_nvidia(void); // The device is NVIDIA's hardware, on whichever platform.

// Checks

__attribute__((format(printf, 3, 4))) _Noreturn void fail_at(const char *file, int line, const char *format, ...);
#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s is false", #condition))
#define CHECK_EQ(got, expected)                                                     \
    ({                                                                              \
        long long got_ = (long long)(got), expected_ = (long long)(expected);       \
        if (got_ != expected_) FAIL("%s is %lld, not %lld", #got, got_, expected_); \
    })
#define CHECK_NEAR(got, expected, tolerance)                                                               \
    ({                                                                                                     \
        double got_ = (got), expected_ = (expected);                                                       \
        if (!(fabs(got_ - expected_) <= (tolerance))) FAIL("%s is %.9g, not %.9g", #got, got_, expected_); \
    })
#define CHECK_TEXT(got, expected)                                                             \
    ({                                                                                        \
        const char *got_ = (got), *expected_ = (expected);                                    \
        if (strcmp(got_, expected_)) FAIL("%s is \"%s\", not \"%s\"", #got, got_, expected_); \
    })
#define CHECK_CONTAINS(text, part)                                                 \
    ({                                                                             \
        const char *text_ = (text);                                                \
        if (!strstr(text_, part)) FAIL("%s lacks \"%s\": %s", #text, part, text_); \
    })
#define OK(call) CHECK_EQ(call, CL_SUCCESS)

// Checks `count` elements against an expression in `i`.
#define CHECK_ARRAY(array, count, expected)                                                                   \
    ({                                                                                                        \
        __typeof__(&(array)[0]) array_ = (array);                                                             \
        for (size_t i = 0; i < (size_t)(count); i++) {                                                        \
            __typeof__((array)[0]) expected_ = (expected);                                                    \
            if (array_[i] != expected_)                                                                       \
                FAIL("element %zu is %.20Lg, not %.20Lg", i, (long double)array_[i], (long double)expected_); \
        }                                                                                                     \
    })
#define CHECK_BUFFER(type, buffer, count, expected) CHECK_ARRAY((type *)download(buffer), count, expected)

// Calls a function whose last parameter receives the error code. The caller releases the result, or passes it to OWN.
#define NEW(function, ...)                                             \
    ({                                                                 \
        cl_int error_ = 1;                                             \
        __auto_type object_ = function(__VA_ARGS__, &error_);          \
        if (error_ || !object_) FAIL("%s gave %d", #function, error_); \
        object_;                                                       \
    })
#define NEW_FAILS(code, function, ...)                                                         \
    ({                                                                                         \
        cl_int error_ = 1;                                                                     \
        const void *object_ = function(__VA_ARGS__, &error_);                                  \
        if (error_ != (code) || object_) FAIL("%s gave %d, not %s", #function, error_, #code); \
    })

// The answer to a clGet*Info query, which must have exactly this type's size.
#define INFO(type, function, ...)                                  \
    ({                                                             \
        type value_;                                               \
        size_t size_ = 0;                                          \
        OK(function(__VA_ARGS__, sizeof value_, &value_, &size_)); \
        CHECK_EQ(size_, sizeof value_);                            \
        value_;                                                    \
    })
#define INFO_TEXT(function, ...)                         \
    ({                                                   \
        size_t size_ = 0;                                \
        OK(function(__VA_ARGS__, 0, NULL, &size_));      \
        char *answer_ = allocate(size_ + 1);             \
        OK(function(__VA_ARGS__, size_, answer_, NULL)); \
        answer_;                                         \
    })
#define DEVICE_INFO(type, name) INFO(type, clGetDeviceInfo, device, name)

// Waits up to 20 s for something that another thread makes true.
#define EVENTUALLY(condition)                                  \
    for (int tries_ = 0; !(condition); tries_++, usleep(1000)) \
        if (tries_ == 20000) FAIL("%s never came true", #condition)

// Objects

void *own(void *object, void (*release)(void));
#define OWN(object)                                                       \
    ((__typeof__(object))own(object, (void (*)(void)) _Generic((object),  \
                                 cl_mem: clReleaseMemObject,              \
                                 cl_kernel: clReleaseKernel,              \
                                 cl_program: clReleaseProgram,            \
                                 cl_event: clReleaseEvent,                \
                                 cl_sampler: clReleaseSampler,            \
                                 cl_command_queue: clReleaseCommandQueue, \
                                 cl_context: clReleaseContext)))
#define MAKE(function, ...)                             \
    ({                                                  \
        __auto_type made_ = NEW(function, __VA_ARGS__); \
        OWN(made_);                                     \
    })

void *allocate(size_t size); // Zeroed.
__attribute__((format(printf, 1, 2))) char *format(const char *format, ...);
cl_int *iota(size_t count);
uint32_t random_number(void); // The same sequence in each test.
const char *scratch_folder(void);
void write_file(const char *name, const char *text); // In the scratch folder.
void *read_file(const char *path, size_t *size);
size_t files_in(const char *folder);
const char *program_folder(void);
const char *data_path(const char *name); // In tests/data.
// What the process writes to a standard stream between these two calls.
void begin_capture(FILE *stream);
char *end_capture(void);

cl_mem zeros(size_t size);
cl_mem upload(const void *data, size_t size);
void *download(cl_mem buffer);
cl_mem sub_buffer(cl_mem parent, size_t origin, size_t size);
cl_command_queue queue_with(cl_command_queue_properties properties);
cl_int status_of(cl_event event);

// Programs. If TEST_KERNELS names a folder, `build` and `nvidia_kernel` save each source and its options there, so
// that it can be compiled for a GPU on a machine that has none.

cl_program program_from(const char *source);
char *build_log(cl_program program);
cl_program build(const char *source, const char *options);
char *build_error(const char *source, const char *options);       // The log of a build that must fail.
cl_kernel kernel_from(const char *source, const char *options);   // The kernel is named `k`.
cl_kernel nvidia_kernel(const char *source, const char *options); // Skips the test on other hardware.

typedef struct {
    size_t size;
    const unsigned char *bytes; // With a NUL after them.
} Binary;
Binary binary_of(cl_program program);

// Launches

typedef struct {
    size_t size;
} Local;
#define LOCAL(size) ((Local){size})
typedef struct {
    size_t size;
    const void *value;
    bool local;
} Argument;
void set_arguments(cl_kernel kernel, const Argument *arguments);

#define ARG_(x) {sizeof(x), (__typeof__(x)[]){x}, _Generic((x), Local: true, default: false)},
#define ARGS_1(x) ARG_(x)
#define ARGS_2(x, ...) ARG_(x) ARGS_1(__VA_ARGS__)
#define ARGS_3(x, ...) ARG_(x) ARGS_2(__VA_ARGS__)
#define ARGS_4(x, ...) ARG_(x) ARGS_3(__VA_ARGS__)
#define ARGS_5(x, ...) ARG_(x) ARGS_4(__VA_ARGS__)
#define ARGS_6(x, ...) ARG_(x) ARGS_5(__VA_ARGS__)
#define ARGS_7(x, ...) ARG_(x) ARGS_6(__VA_ARGS__)
#define ARGS_8(x, ...) ARG_(x) ARGS_7(__VA_ARGS__)
#define ARGS_N(a, b, c, d, e, f, g, h, n, ...) ARGS_##n
#define ARGUMENTS(...) ((Argument[]){ARGS_N(__VA_ARGS__, 8, 7, 6, 5, 4, 3, 2, 1)(__VA_ARGS__){0}})
// Sets a kernel's first arguments, each with the size of its C type.
#define ARGS(kernel, ...) set_arguments(kernel, ARGUMENTS(__VA_ARGS__))

#define SIZES(...) ((size_t[]){__VA_ARGS__})
#define COUNT(array) (sizeof(array) / sizeof *(array))

// Enqueues one dimension on `queue`. A `local` of 0 leaves the choice to the driver.
void launch(cl_kernel kernel, size_t global, size_t local);
// Runs a kernel whose one argument is a zeroed buffer of `count` ints, in `count` work-items, and returns the buffer.
cl_mem run(cl_kernel kernel, size_t count);

// Long runs

size_t scaled(size_t count); // Multiplied by TEST_SCALE, if that is set.
void in_threads(int count, void (*body)(int index));

typedef struct {
    long heap, resident, device, threads, descriptors;
} Usage;
Usage current_usage(void); // The device's share counts other processes too.
void check_usage_is_flat(Usage before);

// CUDA's driver API, for functions whose arguments are all integers and pointers.

void *cuda_function(const char *name);
#define CUDA(function, ...) CHECK_EQ(((int (*)())cuda_function(#function))(__VA_ARGS__), 0)
void enter_cuda(void); // Makes the first GPU's primary context current.
