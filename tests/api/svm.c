// Shared virtual memory.
#include "harness.h"

static void free_shared(void *pointer) { clSVMFree(context, pointer); }

static void *shared(cl_svm_mem_flags flags, size_t size) {
    cl_device_svm_capabilities needed = flags ? CL_DEVICE_SVM_FINE_GRAIN_BUFFER : CL_DEVICE_SVM_COARSE_GRAIN_BUFFER;
    if (!(DEVICE_INFO(cl_device_svm_capabilities, CL_DEVICE_SVM_CAPABILITIES) & needed)) skip("needs this kind of SVM");
    void *pointer = clSVMAlloc(context, CL_MEM_READ_WRITE | flags, size, 0);
    CHECK(pointer && (uintptr_t)pointer % sizeof(cl_long16) == 0);
    return own(pointer, (void (*)(void))free_shared);
}

static void map(void *pointer, size_t size) {
    OK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, pointer, size, 0, NULL, NULL));
}

static void unmap(void *pointer) { OK(clEnqueueSVMUnmap(queue, pointer, 0, NULL, NULL)); }

static cl_kernel doubler(void) {
    return kernel_from("kernel void k(global int *data) { data[get_global_id(0)] *= 2; }", NULL);
}

TEST(kernel_takes_a_pointer_into_an_allocation) {
    cl_int *data = shared(0, 400);
    map(data, 400);
    memcpy(data, iota(100), 400);
    unmap(data);
    cl_kernel k = doubler();
    OK(clSetKernelArgSVMPointer(k, 0, data + 30));
    launch(k, 70, 0);
    map(data, 400);
    CHECK_ARRAY(data, 100, i < 30 ? i : 2 * i);
    unmap(data);
}

TEST(kernel_follows_a_list_that_the_host_linked) {
    typedef struct Node {
        struct Node *next;
        cl_int value;
    } Node;
    Node *nodes[10];
    for (int i = 0; i < 10; i++) {
        map(nodes[i] = shared(0, sizeof(Node)), sizeof(Node));
        *nodes[i] = (Node){i ? nodes[i - 1] : NULL, 1 << i};
        unmap(nodes[i]);
    }
    cl_kernel k = kernel_from(R"(
        typedef struct Node { global struct Node *next; int value; } Node;
        kernel void k(global int *out, global Node *at) { for (; at; at = at->next) *out += at->value; })",
                              NULL);
    OK(clSetKernelArgSVMPointer(k, 1, nodes[9]));
    OK(clSetKernelExecInfo(k, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof nodes, nodes));
    CHECK_BUFFER(cl_int, run(k, 1), 1, 1023);
}

TEST(fill_copy_and_migrate) {
    cl_int *a = shared(0, 400), *b = shared(0, 400), *back = allocate(400);
    OK(clEnqueueSVMMemcpy(queue, CL_FALSE, a, iota(100), 400, 0, NULL, NULL));
    OK(clEnqueueSVMMemFill(queue, a + 10, (cl_int[]){-1, -2}, 8, 80, 0, NULL, NULL));
    OK(clEnqueueSVMMigrateMem(queue, 1, (const void **)&a, NULL, 0, 0, NULL, NULL));
    OK(clEnqueueSVMMemcpy(queue, CL_FALSE, b, a, 400, 0, NULL, NULL));
    OK(clEnqueueSVMMemcpy(queue, CL_TRUE, back, b, 400, 0, NULL, NULL));
    CHECK_ARRAY(back, 100, i >= 10 && i < 30 ? -1 - (int)i % 2 : (int)i);
    CHECK_EQ(clEnqueueSVMMemcpy(queue, CL_TRUE, a + 1, a, 8, 0, NULL, NULL), CL_MEM_COPY_OVERLAP);
    CHECK_EQ(clEnqueueSVMMemFill(queue, a + 1, back, 8, 8, 0, NULL, NULL), CL_INVALID_VALUE);
}

TEST(buffer_over_shared_memory) {
    cl_int *data = shared(0, 400);
    OK(clEnqueueSVMMemcpy(queue, CL_TRUE, data, iota(100), 400, 0, NULL, NULL));
    cl_mem buffer = MAKE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, 400, data);
    CHECK(INFO(cl_bool, clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER));
    cl_kernel k = doubler();
    OK(clSetKernelArgSVMPointer(k, 0, data));
    launch(k, 100, 0);
    ARGS(k, buffer);
    launch(k, 100, 0);
    CHECK_BUFFER(cl_int, buffer, 100, 4 * i);
}

TEST(fine_grained_memory_needs_no_map) {
    cl_int *data = memcpy(shared(CL_MEM_SVM_FINE_GRAIN_BUFFER, 400), iota(100), 400);
    cl_kernel k = doubler();
    OK(clSetKernelArgSVMPointer(k, 0, data));
    launch(k, 100, 0);
    OK(clFinish(queue));
    CHECK_ARRAY(data, 100, 2 * i);
}

static void CL_CALLBACK note_free(cl_command_queue, cl_uint count, void **pointers, void *freed) {
    *(_Atomic(void *) *)freed = pointers[count - 1];
}

TEST(enqueued_free_waits_for_its_turn) {
    static _Atomic(void *) freed;
    void *pointer = shared(0, 4);
    cl_event gate = MAKE(clCreateUserEvent, context);
    OK(clEnqueueSVMFree(queue, 1, &pointer, note_free, &freed, 1, &gate, NULL));
    usleep(20000);
    CHECK(!freed);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    CHECK(freed == pointer);
    CHECK(!clSVMAlloc(context, CL_MEM_READ_WRITE, 0, 0) && !clSVMAlloc(context, CL_MEM_READ_WRITE, 4, 3));
}
