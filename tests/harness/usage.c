// What the process holds, for finding leaks.
#include "harness.h"
#include <dlfcn.h>
#include <malloc.h>

void *cuda_function(const char *name) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW), *function = library ? dlsym(library, name) : NULL;
    if (!function) FAIL("%s", dlerror());
    return function;
}

void enter_cuda(void) {
    void *primary;
    CUDA(cuInit, 0);
    CUDA(cuDevicePrimaryCtxRetain, &primary, 0);
    CUDA(cuCtxSetCurrent, primary);
}

Usage current_usage(void) {
    struct mallinfo2 heap = mallinfo2();
    size_t free = 0, total = 0, pages;
    if (is_gpu()) {
        enter_cuda();
        CUDA(cuMemGetInfo_v2, &free, &total);
    }
    FILE *memory = fopen("/proc/self/statm", "r");
    CHECK(memory && fscanf(memory, "%*u %zu", &pages) == 1 && !fclose(memory));
    return (Usage){heap.uordblks + heap.hblkhd, pages * getpagesize(), total - free, files_in("/proc/self/task"),
                   files_in("/proc/self/fd")};
}

void check_usage_is_flat(Usage before) {
    // Pools and idle threads go a moment after their last use.
    for (int tries = 0;; tries++, usleep(50000)) {
        Usage now = current_usage();
        char *change = format("heap %+ld KiB, resident %+ld KiB, device %+ld KiB, threads %+ld, descriptors %+ld",
                              (now.heap - before.heap) >> 10, (now.resident - before.resident) >> 10,
                              (now.device - before.device) >> 10, now.threads - before.threads,
                              now.descriptors - before.descriptors);
        if (now.heap - before.heap < 1 << 20 && now.resident - before.resident < 64 << 20 &&
            now.device - before.device < 8 << 20 && now.threads <= before.threads &&
            now.descriptors <= before.descriptors) {
            printf("  %s\n", change);
            return;
        }
        if (tries == 100) FAIL("%s", change);
    }
}
