// The benchmark's platforms, filters and tables.
#include "bench.h"
#include <fnmatch.h>
#include <stdarg.h>
#include <time.h>

static const char *usage =
    "Usage: with-driver verdigris,nvidia bench [--tiny] [PATTERN...]\n"
    "Runs Verdigris and one other platform in turn, checks each result and prints median times as Markdown.\n"
    "A PATTERN is `kernels`, `host`, or a shell pattern for the names of rows.\n"
    "With BENCH_SPIRV=1, Verdigris gets the kernels as SPIR-V.\n";

bool tiny;
static char **patterns;
static struct {
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    char *name;
} sides[MAX_SIDES];
static int count, current;

void fail_at(const char *file, int line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s:%d: on %s: ", file, line, count ? sides[current].name : "no platform");
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    _exit(1);
}

void skip(const char *why) { FAIL("%s", why); }

double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + 1e-9 * time.tv_nsec;
}

int side_count(void) { return count; }

int current_side(void) { return current; }

void use_side(int side) {
    current = side;
    platform = sides[side].platform;
    device = sides[side].device;
    context = sides[side].context;
    queue = sides[side].queue;
}

bool selected(const char *section, const char *name) {
    for (char **pattern = patterns; *pattern; pattern++)
        if (!strcmp(*pattern, section) || !fnmatch(*pattern, name, 0)) return true;
    return !*patterns;
}

char *beside_program(const char *name) { return format("%s/%s", program_folder(), name); }

void begin_table(const char *title) {
    printf("\n| %s |", title);
    for (int side = 0; side < count; side++) printf(" %s |", sides[side].name);
    puts(count > 1 ? " Speed ratio |\n|---|---:|---:|---:|" : "\n|---|---:|");
}

static int ascending(const void *a, const void *b) {
    return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b);
}

double print_row(const char *name, double samples[MAX_SIDES][MAX_ROUNDS], int rounds, const char *unit) {
    printf("| %-28s |", name);
    for (int side = 0; side < count; side++) {
        qsort(samples[side], rounds, sizeof(double), ascending);
        printf(" %10.2f %s |", samples[side][rounds / 2], unit);
    }
    double ratio = samples[count - 1][rounds / 2] / samples[0][rounds / 2];
    count > 1 ? printf(" %5.2f |\n", ratio) : puts("");
    return ratio;
}

static void open_sides(void) {
    cl_platform_id platforms[MAX_SIDES];
    cl_uint found;
    OK(clGetPlatformIDs(MAX_SIDES, platforms, &found));
    if (found > MAX_SIDES) FAIL("%u platforms are registered; choose two with `with-driver`", found);
    platform = platforms[0];
    bool in_order = is_verdigris();
    for (; count < (int)found; count++) {
        platform = sides[count].platform = platforms[in_order ? count : (int)found - 1 - count];
        sides[count].name = INFO_TEXT(clGetPlatformInfo, platform, CL_PLATFORM_NAME);
        OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));
        sides[count].device = device;
        context = sides[count].context = MAKE(clCreateContext, NULL, 1, &device, NULL, NULL);
        sides[count].queue = queue_with(0);
        printf("%s: %s, driver %s\n", sides[count].name, INFO_TEXT(clGetDeviceInfo, device, CL_DEVICE_NAME),
               INFO_TEXT(clGetDeviceInfo, device, CL_DRIVER_VERSION));
    }
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc == 3 && !strcmp(argv[1], "--child")) return run_host_child(argv[2]);
    tiny = argc > 1 && !strcmp(argv[1], "--tiny");
    patterns = argv + 1 + tiny;
    if (*patterns && **patterns == '-') return fputs(usage, stderr), 2;
    double start = now();
    open_sides();
    int wrong = run_kernels();
    run_host_costs();
    printf("\n%d wrong results. The run took %.0f s.\n", wrong, now() - start);
    return wrong > 0;
}
