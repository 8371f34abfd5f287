// Queues, events, callbacks and profiling.
#include "harness.h"

// data[0] = data[0] * 10 + digit, after a delay, so that the result spells the order of the launches.
static cl_kernel appender(void) {
    return kernel_from(R"(
        kernel void k(global volatile int *data, int digit, int delay) {
            int before = data[0];
            for (int i = 0; i < delay; i++) data[1] += i;
            data[0] = before * 10 + digit;
        })",
                       NULL);
}

static cl_event append(cl_command_queue to, cl_kernel k, cl_mem data, int digit, cl_event after) {
    cl_event done;
    ARGS(k, data, digit, 20000);
    OK(clEnqueueNDRangeKernel(to, k, 1, NULL, SIZES(1), NULL, after ? 1 : 0, after ? &after : NULL, &done));
    OK(clFlush(to));
    return OWN(done);
}

static cl_event user_event(void) { return MAKE(clCreateUserEvent, context); }

static void wait_for(cl_event event) { OK(clWaitForEvents(1, &event)); }

TEST(event_info) {
    cl_event done = append(queue, appender(), zeros(8), 1, NULL), user = user_event();
    wait_for(done);
    CHECK_EQ(status_of(done), CL_COMPLETE);
    CHECK_EQ(INFO(cl_command_type, clGetEventInfo, done, CL_EVENT_COMMAND_TYPE), CL_COMMAND_NDRANGE_KERNEL);
    CHECK(INFO(cl_command_queue, clGetEventInfo, done, CL_EVENT_COMMAND_QUEUE) == queue);
    CHECK_EQ(status_of(user), CL_SUBMITTED);
    CHECK_EQ(INFO(cl_command_type, clGetEventInfo, user, CL_EVENT_COMMAND_TYPE), CL_COMMAND_USER);
    CHECK(INFO(cl_command_queue, clGetEventInfo, user, CL_EVENT_COMMAND_QUEUE) == NULL);
    CHECK(INFO(cl_context, clGetEventInfo, user, CL_EVENT_CONTEXT) == context);
    CHECK_EQ(clSetUserEventStatus(user, CL_RUNNING), CL_INVALID_VALUE);
    OK(clSetUserEventStatus(user, CL_COMPLETE));
    CHECK_EQ(clSetUserEventStatus(user, CL_COMPLETE), CL_INVALID_OPERATION);
    CHECK_EQ(clSetUserEventStatus(done, CL_COMPLETE), CL_INVALID_EVENT);
}

TEST(polling_sees_a_read_complete) {
    cl_mem data = zeros(8);
    append(queue, appender(), data, 4, NULL);
    cl_int *value = allocate(4);
    cl_event read;
    OK(clEnqueueReadBuffer(queue, data, CL_FALSE, 0, 4, value, 0, NULL, &read));
    OK(clFlush(queue));
    OWN(read);
    EVENTUALLY(status_of(read) == CL_COMPLETE);
    CHECK_EQ(*value, 4);
}

TEST(user_event_holds_back_only_its_own_queue) {
    cl_kernel k = appender();
    cl_mem data = zeros(8);
    cl_event gate = user_event(), held = append(queue, k, data, 2, gate), behind = append(queue, k, data, 3, NULL);
    wait_for(append(queue_with(0), k, data, 1, NULL));
    CHECK(status_of(held) > CL_RUNNING && status_of(behind) > CL_RUNNING);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK_BUFFER(cl_int, data, 1, 123);
}

TEST(write_behind_a_user_event_reads_its_source_late) {
    need_verdigris();
    cl_mem data = zeros(4);
    cl_int *value = allocate(4);
    cl_event gate = user_event();
    OK(clEnqueueWriteBuffer(queue, data, CL_FALSE, 0, 4, value, 1, &gate, NULL));
    *value = 5;
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK_BUFFER(cl_int, data, 1, 5);
}

TEST(wait_lists_order_queues) {
    cl_kernel k = appender();
    cl_mem data = zeros(8);
    cl_command_queue queues[] = {queue, queue_with(0), queue_with(0)};
    cl_event last = NULL;
    for (int digit = 1; digit <= 9; digit++) last = append(queues[digit % 3], k, data, digit, last);
    wait_for(last);
    CHECK_BUFFER(cl_int, data, 1, 123456789);
}

TEST(out_of_order_queue_passes_a_blocked_command) {
    if (is_nvidia()) need_verdigris();
    cl_command_queue loose = queue_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_kernel k = appender();
    cl_mem data = zeros(8);
    cl_event gate = user_event();
    append(loose, k, data, 2, gate);
    wait_for(append(loose, k, data, 1, NULL));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(loose));
    CHECK_BUFFER(cl_int, data, 1, 12);
}

TEST(markers_and_barriers_order_an_out_of_order_queue) {
    cl_command_queue loose = queue_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_kernel k = appender();
    cl_mem data = zeros(8);
    cl_event gate = user_event(), marker;
    append(loose, k, data, 1, gate);
    OK(clEnqueueBarrierWithWaitList(loose, 0, NULL, NULL));
    append(loose, k, data, 2, NULL);
    OK(clEnqueueMarkerWithWaitList(loose, 0, NULL, &marker));
    append(loose, k, data, 3, OWN(marker));
    CHECK(status_of(marker) != CL_COMPLETE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(loose));
    CHECK_BUFFER(cl_int, data, 1, 123);
}

TEST(markers_and_barriers_of_opencl_1_1) {
    if (!is_nvidia()) need_verdigris();
    cl_command_queue loose = queue_with(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    cl_kernel k = appender();
    cl_mem data = zeros(8);
    cl_event first = append(queue, k, data, 1, NULL), marker;
    OK(clEnqueueWaitForEvents(loose, 1, &first));
    append(loose, k, data, 2, NULL);
    OK(clEnqueueBarrier(loose));
    append(loose, k, data, 3, NULL);
    OK(clEnqueueMarker(loose, &marker));
    wait_for(OWN(marker));
    CHECK_BUFFER(cl_int, data, 1, 123);
}

TEST(failed_event_fails_its_dependents) {
    need_verdigris();
    cl_kernel k = appender();
    cl_mem data = zeros(8);
    cl_event gate = user_event(), first = append(queue_with(0), k, data, 1, gate);
    cl_event second = append(queue_with(0), k, data, 2, first);
    OK(clSetUserEventStatus(gate, -1234));
    CHECK_EQ(clWaitForEvents(1, &second), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    CHECK_EQ(status_of(gate), -1234);
    CHECK(status_of(first) < 0 && status_of(second) < 0);
    cl_int value;
    CHECK_EQ(clEnqueueReadBuffer(queue_with(0), data, CL_TRUE, 0, 4, &value, 1, &second, NULL),
             CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
    append(queue, k, data, 7, NULL);
    CHECK_BUFFER(cl_int, data, 1, 7);
}

static void CL_CALLBACK store_status(cl_event, cl_int status, void *slot) { *(atomic_int *)slot = status; }

TEST(callbacks_fire_for_each_status_without_a_wait) {
    static atomic_int seen[4] = {99, 99, 99, 99};
    cl_event gate = user_event(), done = append(queue, appender(), zeros(8), 1, gate);
    for (int status = CL_COMPLETE; status <= CL_SUBMITTED; status++)
        OK(clSetEventCallback(done, status, store_status, &seen[status]));
    CHECK_EQ(seen[CL_COMPLETE], 99);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    for (int status = CL_COMPLETE; status <= CL_SUBMITTED; status++) EVENTUALLY(seen[status] == status);
    OK(clSetEventCallback(done, CL_COMPLETE, store_status, &seen[3]));
    EVENTUALLY(seen[3] == CL_COMPLETE);
}

TEST(callback_reports_a_failure) {
    need_verdigris();
    static atomic_int seen = 99;
    cl_event gate = user_event();
    OK(clSetEventCallback(append(queue_with(0), appender(), zeros(8), 1, gate), CL_COMPLETE, store_status, &seen));
    OK(clSetUserEventStatus(gate, -5));
    EVENTUALLY(seen < 0);
}

static void CL_CALLBACK open_gate(cl_event, cl_int, void *gate) { OK(clSetUserEventStatus(gate, CL_COMPLETE)); }

TEST(callback_releases_later_work) {
    cl_kernel k = appender();
    cl_mem data = zeros(8);
    cl_event gate = user_event();
    OK(clSetEventCallback(append(queue, k, data, 1, NULL), CL_COMPLETE, open_gate, gate));
    append(queue, k, data, 2, gate);
    CHECK_BUFFER(cl_int, data, 1, 12);
}

TEST(work_outlives_its_released_queue_and_kernel) {
    cl_command_queue brief = NEW(clCreateCommandQueue, context, device, 0);
    cl_kernel k = NEW(clCloneKernel, appender());
    cl_mem data = zeros(8);
    cl_event gate = user_event(), done = append(brief, k, data, 6, gate);
    OK(clReleaseKernel(k));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clReleaseCommandQueue(brief));
    wait_for(done);
    CHECK_BUFFER(cl_int, data, 1, 6);
}

static cl_ulong time_of(cl_event event, cl_profiling_info moment) {
    return INFO(cl_ulong, clGetEventProfilingInfo, event, moment);
}

TEST(profiling_times_are_ordered_and_plausible) {
    cl_command_queue timed = queue_with(CL_QUEUE_PROFILING_ENABLE);
    cl_kernel k = appender();
    cl_mem data = zeros(8);
    cl_event first = append(timed, k, data, 1, NULL);
    wait_for(first);
    usleep(50000);
    cl_event second = append(timed, k, data, 2, NULL), third = append(timed, k, data, 3, NULL);
    wait_for(third);
    for (cl_profiling_info moment = CL_PROFILING_COMMAND_QUEUED; moment < CL_PROFILING_COMMAND_END; moment++)
        CHECK(time_of(second, moment) <= time_of(second, moment + 1));
    CHECK(time_of(second, CL_PROFILING_COMMAND_END) - time_of(second, CL_PROFILING_COMMAND_START) > 2000);
    CHECK(time_of(second, CL_PROFILING_COMMAND_END) <= time_of(third, CL_PROFILING_COMMAND_START));
    cl_ulong pause = time_of(second, CL_PROFILING_COMMAND_START) - time_of(first, CL_PROFILING_COMMAND_END);
    CHECK(pause > 49e6 && pause < 20e9);
}

TEST(profiling_is_unavailable_unless_asked_for_and_complete) {
    cl_kernel k = appender();
    cl_event gate = user_event(), plain = append(queue, k, zeros(8), 1, NULL);
    cl_event held = append(queue_with(CL_QUEUE_PROFILING_ENABLE), k, zeros(8), 1, gate);
    wait_for(plain);
    cl_event events[] = {gate, plain, held};
    cl_ulong time;
    for (size_t i = 0; i < COUNT(events); i++)
        CHECK_EQ(clGetEventProfilingInfo(events[i], CL_PROFILING_COMMAND_END, 8, &time, NULL),
                 CL_PROFILING_INFO_NOT_AVAILABLE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    wait_for(held);
}

TEST(device_timer_brackets_a_profiled_command) {
    if (!INFO(cl_ulong, clGetPlatformInfo, platform, CL_PLATFORM_HOST_TIMER_RESOLUTION)) skip("needs device timers");
    cl_kernel k = appender();
    cl_ulong before, after, host;
    OK(clGetDeviceAndHostTimer(device, &before, &host));
    usleep(1000);
    cl_event done = append(queue_with(CL_QUEUE_PROFILING_ENABLE), k, zeros(8), 1, NULL);
    wait_for(done);
    usleep(1000);
    OK(clGetDeviceAndHostTimer(device, &after, &host));
    CHECK(before < time_of(done, CL_PROFILING_COMMAND_START) && time_of(done, CL_PROFILING_COMMAND_END) < after);
}

typedef struct {
    int digit;
    cl_int *data;
} NativeArguments;

static void CL_CALLBACK append_natively(void *block) {
    NativeArguments *arguments = block;
    *arguments->data = *arguments->data * 10 + arguments->digit;
}

TEST(native_kernel_between_device_kernels) {
    if (!is_verdigris() && is_gpu()) skip("needs native kernels");
    cl_kernel k = appender();
    cl_mem data = zeros(8);
    append(queue, k, data, 1, NULL);
    NativeArguments arguments = {2, (void *)data};
    const void *location = &arguments.data;
    OK(clEnqueueNativeKernel(queue, append_natively, &arguments, sizeof arguments, 1, &data, &location, 0, NULL, NULL));
    arguments.digit = 9;
    append(queue, k, data, 3, NULL);
    CHECK_BUFFER(cl_int, data, 1, 123);
}
