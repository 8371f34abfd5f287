// Times the builtins on Verdigris beside another driver, and checks that the two agree.
//
// Usage: builtin_speed FOLDER [--tiny] [--only TABLE] [--save DIRECTORY]
// FOLDER has the kernels. --tiny only checks that they run. --save keeps each program's binary, which is PTX.

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { IMAGE_SIDE = 1024, REPEATS = 5 };

typedef struct {
    char name[64];
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_mem out, images[2];
    cl_program program;
} Driver;

static Driver drivers[2];
static int driver_count;
static size_t items = IMAGE_SIDE * IMAGE_SIDE;
static int steps = 512;
static const char *folder, *only, *save;
static int disagreements;

static void require(cl_int status, const char *what) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "%s failed with %d\n", what, status);
    exit(1);
}

static cl_mem noise_image(cl_context context, cl_channel_order order, cl_channel_type type) {
    static float pixels[IMAGE_SIDE * IMAGE_SIDE];
    for (size_t i = 0; i < IMAGE_SIDE * IMAGE_SIDE; i++) pixels[i] = (float)(i * 7919 % 1009) / 1009;
    cl_image_format format = {order, type};
    cl_image_desc shape = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = IMAGE_SIDE, .image_height = IMAGE_SIDE};
    cl_int status;
    cl_mem image = clCreateImage(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format, &shape, pixels, &status);
    require(status, "clCreateImage");
    return image;
}

// Verdigris goes first.
static void open_drivers(void) {
    cl_platform_id platforms[2];
    cl_uint count;
    require(clGetPlatformIDs(2, platforms, &count), "clGetPlatformIDs");
    driver_count = count > 1 ? 2 : 1;
    for (int i = 0; i < driver_count; i++) {
        Driver d = {0};
        cl_int status;
        require(clGetPlatformInfo(platforms[i], CL_PLATFORM_NAME, sizeof d.name, d.name, NULL), "clGetPlatformInfo");
        require(clGetDeviceIDs(platforms[i], CL_DEVICE_TYPE_ALL, 1, &d.device, NULL), "clGetDeviceIDs");
        d.context = clCreateContext(NULL, 1, &d.device, NULL, NULL, &status);
        require(status, "clCreateContext");
        cl_queue_properties profiling[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0};
        d.queue = clCreateCommandQueueWithProperties(d.context, d.device, profiling, NULL);
        d.out = clCreateBuffer(d.context, CL_MEM_WRITE_ONLY, items * sizeof(float), NULL, NULL);
        d.images[0] = noise_image(d.context, CL_RGBA, CL_UNORM_INT8);
        d.images[1] = noise_image(d.context, CL_R, CL_FLOAT);
        if (i == 1 && strcmp(d.name, "Verdigris") == 0) {
            drivers[1] = drivers[0];
            drivers[0] = d;
        } else {
            drivers[i] = d;
        }
    }
}

static void save_binary(const Driver *d, const char *title) {
    size_t size;
    require(clGetProgramInfo(d->program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL), "clGetProgramInfo");
    char path[4096], *binary = malloc(size);
    require(clGetProgramInfo(d->program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL), "clGetProgramInfo");
    snprintf(path, sizeof path, "%s/%s-%s.ptx", save, title, d == drivers ? "ours" : "theirs");
    FILE *file = fopen(path, "w");
    require(!file || fwrite(binary, 1, size, file) != size || fclose(file), path);
    free(binary);
}

static void build(Driver *d, const char *title, const char *file, const char *options) {
    static char text[1 << 16];
    snprintf(text, sizeof text, "%s/%s", folder, file);
    FILE *source = fopen(text, "r");
    require(!source, text);
    size_t size = fread(text, 1, sizeof text, source);
    fclose(source);
    d->program = clCreateProgramWithSource(d->context, 1, &(const char *){text}, &size, NULL);
    cl_int status = clBuildProgram(d->program, 1, &d->device, options, NULL, NULL);
    if (status && !clGetProgramBuildInfo(d->program, d->device, CL_PROGRAM_BUILD_LOG, sizeof text, text, NULL))
        fputs(text, stderr);
    require(status, file);
    if (save) save_binary(d, title);
}

// The best time in milliseconds. `total` gets the sum of the results' magnitudes.
static double measure(const Driver *d, const char *name, double *total) {
    cl_kernel kernel = clCreateKernel(d->program, name, NULL);
    cl_uint count;
    require(clGetKernelInfo(kernel, CL_KERNEL_NUM_ARGS, sizeof count, &count, NULL), name);
    require(clSetKernelArg(kernel, 0, sizeof d->out, &d->out) || clSetKernelArg(kernel, 1, sizeof steps, &steps), name);
    for (cl_uint i = 2; i < count; i++) require(clSetKernelArg(kernel, i, sizeof(cl_mem), &d->images[i - 2]), name);

    double best = INFINITY;
    for (int i = 0; i < REPEATS; i++) {
        cl_event event;
        cl_ulong start, end;
        require(clEnqueueNDRangeKernel(d->queue, kernel, 1, NULL, &items, &(size_t){256}, 0, NULL, &event), name);
        require(clWaitForEvents(1, &event), name);
        require(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL), name);
        require(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL), name);
        best = fmin(best, (double)(end - start) / 1e6);
        clReleaseEvent(event);
    }
    clReleaseKernel(kernel);

    float results[256];
    require(clEnqueueReadBuffer(d->queue, d->out, CL_TRUE, 0, sizeof results, results, 0, NULL, NULL), name);
    *total = 0;
    for (size_t i = 0; i < 256; i++) *total += fabs(results[i]);
    return best;
}

// Times each kernel of a file on the first `count` drivers.
static void table(const char *title, const char *file, const char *options, int count) {
    static char names[1 << 14];
    if (only && strcmp(only, title)) return;
    for (int i = 0; i < count; i++) build(&drivers[i], title, file, options);
    require(clGetProgramInfo(drivers[0].program, CL_PROGRAM_KERNEL_NAMES, sizeof names, names, NULL), file);
    printf("\n%-28s %12s", title, drivers[0].name);
    if (count > 1) printf(" %12s   speed", drivers[1].name);
    puts("");

    double logarithms = 0, lowest = INFINITY;
    int rows = 0;
    for (char *name = strtok(names, ";"); name; name = strtok(NULL, ";"), rows++) {
        double totals[2], ours = measure(&drivers[0], name, &totals[0]);
        bool right = isfinite(totals[0]) && totals[0] > 0;
        printf("%-28s %9.3f ms", name, ours);
        if (count > 1) {
            double theirs = measure(&drivers[1], name, &totals[1]);
            printf(" %9.3f ms %6.2fx", theirs, theirs / ours);
            logarithms += log(theirs / ours);
            lowest = fmin(lowest, theirs / ours);
            right &= fabs(totals[0] - totals[1]) <= 1e-3 * totals[1];
        }
        puts(right ? "" : "  WRONG RESULT");
        disagreements += !right;
    }
    if (count > 1) printf("%d kernels: geometric mean %.2fx, lowest %.2fx\n", rows, exp(logarithms / rows), lowest);
    fflush(stdout);
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--tiny") == 0)
            items = 256, steps = 4;
        else if (strcmp(argv[i], "--only") == 0)
            only = argv[++i];
        else if (strcmp(argv[i], "--save") == 0)
            save = argv[++i];
        else
            folder = argv[i];
    }
    if (!folder) {
        fputs("usage: builtin_speed FOLDER [--tiny] [--only TABLE] [--save DIRECTORY]\n", stderr);
        return 2;
    }
    open_drivers();
    table("math", "math.cl", "", driver_count);
    table("relaxed", "math.cl", "-DRELAXED -cl-fast-relaxed-math", driver_count);
    table("extensions", "extensions.cl", "-cl-std=CL3.0", 1);
    table("images", "images.cl", "", driver_count);
    return disagreements != 0;
}
