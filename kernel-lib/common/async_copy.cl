// Async copies and prefetch. Each work-item copies its share at once, and wait_group_events is a
// barrier.

#ifndef N

#define COPY(to_space, from_space, to_step, from_step) \
    BUILTIN event_t async_work_group_strided_copy(to_space T *to, const from_space T *from, \
                                                  size_t count, size_t stride, event_t event) { \
        for (uint i = LINEAR_ID; i < (uint)count; i += BLOCK_SIZE) \
            to[i * to_step] = from[i * from_step]; \
        return event; \
    } \
    BUILTIN event_t async_work_group_copy(to_space T *to, const from_space T *from, size_t count, \
                                          event_t event) { \
        return async_work_group_strided_copy(to, from, count, 1, event); \
    }

#include "template.h"
#else

COPY(local, global, 1, stride)
COPY(global, local, stride, 1)

// A hint that changes no result. A GPU hides the wait for memory by running other warps.
BUILTIN void prefetch(const global T *p, size_t count) {}

#endif
