// What OpenCL C 2.0, the optional features of 3.0, and C++ for OpenCL add to the language.
#include "harness.h"

static const char *const standards[] = {"-cl-std=CL2.0", "-cl-std=CL3.0", "-cl-std=CLC++", "-cl-std=CLC++2021"};

#define EACH_STANDARD(options)                                                                                    \
    need_verdigris();                                                                                             \
    for (const char *const *next = standards, *options; next < standards + COUNT(standards) && (options = *next); \
         next++)

TEST(one_function_takes_every_address_space) {
    const char *source = R"(
        __attribute__((noinline)) int mark(int *p) {
            *p += 1;
            return (to_global(p) != NULL) + 2 * (to_local(p) != NULL) + 4 * (to_private(p) != NULL);
        }
        kernel void k(global int *out) {
            local int shared[48];
            int i = get_global_id(0), own = 20;
            shared[i] = 10;
            int *places[] = {out + i, shared + i, &own}, *p = places[i % 3];
            int space = mark(p);
            out[i] = 100 * space + *p;
        })";
    const int expected[] = {101, 211, 421};
    EACH_STANDARD(options) CHECK_BUFFER(int, run(kernel_from(source, options), 48), 48, expected[i % 3]);
}

TEST(program_scope_variables_last_between_launches) {
    const char *source = R"(
        global int table[3] = {5, 6, 7};
        global int *global cursor = table;
        kernel void k(global int *out) {
            static global int calls;
            *out = *cursor++ * 10 + calls++;
        })";
    EACH_STANDARD(options) {
        cl_kernel k = kernel_from(source, options), other = kernel_from(source, options);
        for (int call = 0; call < 3; call++) CHECK_BUFFER(int, run(k, 1), 1, 50 + 11 * call);
        CHECK_BUFFER(int, run(other, 1), 1, 50);
    }
}

TEST(the_last_group_may_be_smaller) {
    const char *source = R"(
        kernel void k(global int *out) {
            int members = work_group_reduce_add(1);
            bool agrees = members == get_local_size(0) * get_local_size(1) && get_enqueued_local_size(0) == 16 &&
                          get_num_groups(0) == 3 && get_group_id(1) == get_global_id(1) / 4;
            out[get_global_linear_id()] = agrees ? members : -1;
        })";
    EACH_STANDARD(options) {
        cl_kernel k = kernel_from(source, options);
        cl_mem out = zeros(37 * 7 * sizeof(int));
        ARGS(k, out);
        OK(clEnqueueNDRangeKernel(queue, k, 2, NULL, SIZES(37, 7), SIZES(16, 4), 0, NULL, NULL));
        CHECK_BUFFER(int, out, 37 * 7, (i % 37 < 32 ? 16 : 5) * (i / 37 < 4 ? 4 : 3));
    }
}

// Whichever group finishes last reads what all the others wrote.
TEST(release_and_acquire_carry_data_between_groups) {
    const char *source = R"(
        global atomic_int finished;
        global int parts[500];
        kernel void k(global int *total) {
            int sum = work_group_reduce_add((int)get_global_id(0));
            if (get_local_id(0) != 0) return;
            parts[get_group_id(0)] = sum;
            if (atomic_fetch_add_explicit(&finished, 1, memory_order_acq_rel, memory_scope_device) == 499)
                for (int i = 0; i < 500; i++) *total += parts[i];
        })";
    EACH_STANDARD(options) {
        cl_kernel k = kernel_from(source, options);
        cl_mem total = zeros(sizeof(int));
        ARGS(k, total);
        launch(k, 20000, 40);
        CHECK_BUFFER(int, total, 1, 20000 * 19999 / 2);
    }
}

TEST(cxx_classes_templates_and_lambdas) {
    need_extension("cl_ext_cxx_for_opencl");
    const char *source = R"(
        template <typename T, int N> struct Polynomial {
            T terms[N];
            Polynomial(T first) { for (T &term : terms) term = first++; }
            ~Polynomial() { terms[0] = 0; }
            T operator()(T x) const {
                T sum = 0;
                for (T term : terms) sum = mad(sum, x, term);
                return sum;
            }
        };
        Polynomial<float, 3> constructed_once(clz(1u << 30));
        kernel void k(global int *out) {
            auto twice = [](auto x) { return x + x; };
            out[get_global_id(0)] = twice(constructed_once(get_global_id(0)));
        })";
    CHECK_BUFFER(int, run(kernel_from(source, "-cl-std=CLC++"), 9), 9, 2 * (i * i + 2 * i + 3));
}

TEST(a_pipe_is_named_as_unsupported) {
    need_verdigris();
    CHECK_CONTAINS(build_error("kernel void k(read_only pipe int p) {}", "-cl-std=CL2.0"), "unsupported type 'pipe'");
}

TEST(an_undefined_function_is_named) {
    CHECK_CONTAINS(build_error("int absent(int); kernel void k(global int *p) { *p = absent(*p); }", NULL), "absent");
}
