// Atomic functions: OpenCL C 1.x's, C11's, and cl_ext_float_atomics.
//
// Each is a relaxed operation, between fences where its order asks for them. The operations drop
// `volatile`, which keeps LLVM from finding a generic pointer's address space.

#ifndef N
#include "library.h"

HELPER void fence(memory_order order, memory_scope scope) {
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE | CLK_LOCAL_MEM_FENCE, order, scope);
}

HELPER void before(memory_order order, memory_scope scope) {
    if (order != memory_order_acquire) fence(order, scope);
}

HELPER void after(memory_order order, memory_scope scope) {
    if (order != memory_order_relaxed && order != memory_order_release) fence(memory_order_acquire, scope);
}

#define ATOMIC CAT(atomic_, S)
#define COMPARE_EXCHANGE CAT(__vg_compare_exchange_, BITS)
#define UNPACK(...) __VA_ARGS__

// The three forms of a C11 function that makes `operation` on `p` and returns its result.
#define ORDERED(R, name, parameters, arguments, operation) \
    BUILTIN R name##_explicit(UNPACK parameters, memory_order order, memory_scope scope) { \
        before(order, scope); \
        R result = operation; \
        after(order, scope); \
        return result; \
    } \
    BUILTIN R name##_explicit(UNPACK parameters, memory_order order) { \
        return name##_explicit(UNPACK arguments, order, memory_scope_device); \
    } \
    BUILTIN R name parameters { return name##_explicit(UNPACK arguments, memory_order_seq_cst); }

#define STORE(name, parameters, operation) \
    BUILTIN void name##_explicit(UNPACK parameters, memory_order order, memory_scope scope) { \
        before(order, scope); \
        operation; \
    } \
    BUILTIN void name##_explicit(UNPACK parameters, memory_order order) { \
        before(order, memory_scope_device); \
        operation; \
    } \
    BUILTIN void name parameters { \
        before(memory_order_seq_cst, memory_scope_device); \
        operation; \
    }

#define FETCH_BY(space, op, Operand, operation) \
    ORDERED(S, atomic_fetch_##op, (volatile space ATOMIC *p, Operand value), (p, value), operation)
#define FETCH(space, op) FETCH_BY(space, op, S, __atomic_fetch_##op((space S *)p, value, __ATOMIC_RELAXED))
// The hardware only adds.
#define SUMS(space, Operand) \
    FETCH_BY(space, add, Operand, add((S *)p, (S)value)) FETCH_BY(space, sub, Operand, add((S *)p, -(S)value))

#define COMPARE(space, expected_space, name) \
    BUILTIN bool name##_explicit(volatile space ATOMIC *p, expected_space S *expected, S desired, \
                                 memory_order success, memory_order failure, memory_scope scope) { \
        U wanted = AS(U, *expected); \
        before(success, scope); \
        U old = COMPARE_EXCHANGE((space U *)p, wanted, AS(U, desired)); \
        after(failure == memory_order_relaxed ? success : failure, scope); \
        if (old != wanted) *expected = AS(S, old); \
        return old == wanted; \
    } \
    BUILTIN bool name##_explicit(volatile space ATOMIC *p, expected_space S *expected, S desired, \
                                 memory_order success, memory_order failure) { \
        return name##_explicit(p, expected, desired, success, failure, memory_scope_device); \
    } \
    BUILTIN bool name(volatile space ATOMIC *p, expected_space S *expected, S desired) { \
        return name##_explicit(p, expected, desired, memory_order_seq_cst, memory_order_seq_cst); \
    }

#define COMPARES(space, name) \
    COMPARE(space, generic, name) COMPARE(space, global, name) COMPARE(space, local, name)

#define LOAD_STORE(space) \
    BUILTIN void atomic_init(volatile space ATOMIC *p, S value) { *(space S *)p = value; } \
    ORDERED(S, atomic_load, (volatile space ATOMIC *p), (p), \
            AS(S, __atomic_load_n((space U *)p, __ATOMIC_RELAXED))) \
    ORDERED(S, atomic_exchange, (volatile space ATOMIC *p, S value), (p, value), \
            AS(S, __atomic_exchange_n((space U *)p, AS(U, value), __ATOMIC_RELAXED))) \
    STORE(atomic_store, (volatile space ATOMIC *p, STORED value), \
          __atomic_store_n((space U *)p, *(U *)&value, __ATOMIC_RELAXED))

#define FLAG(space) \
    ORDERED(bool, atomic_flag_test_and_set, (volatile space atomic_flag *p), (p), \
            __atomic_exchange_n((space int *)p, 1, __ATOMIC_RELAXED)) \
    STORE(atomic_flag_clear, (volatile space atomic_flag *p), \
          __atomic_store_n((space int *)p, 0, __ATOMIC_RELAXED))
EACH_SPACE(FLAG)

#define LEGACY_FETCH(space, prefix, op) \
    BUILTIN S prefix##op(volatile space S *p, S value) { \
        return __atomic_fetch_##op((space S *)p, value, __ATOMIC_RELAXED); \
    }

#define LEGACY_EXCHANGE(space, prefix) \
    BUILTIN S prefix##xchg(volatile space S *p, S value) { \
        return AS(S, __atomic_exchange_n((space U *)p, AS(U, value), __ATOMIC_RELAXED)); \
    }

#define LEGACY(space, prefix) \
    LEGACY_FETCH(space, prefix, add) LEGACY_FETCH(space, prefix, sub) \
    LEGACY_FETCH(space, prefix, min) LEGACY_FETCH(space, prefix, max) \
    LEGACY_FETCH(space, prefix, and) LEGACY_FETCH(space, prefix, or) \
    LEGACY_FETCH(space, prefix, xor) LEGACY_EXCHANGE(space, prefix) \
    BUILTIN S prefix##inc(volatile space S *p) { return prefix##add(p, (S)1); } \
    BUILTIN S prefix##dec(volatile space S *p) { return prefix##add(p, (S)-1); } \
    BUILTIN S prefix##cmpxchg(volatile space S *p, S expected, S desired) { \
        return COMPARE_EXCHANGE((space U *)p, expected, desired); \
    }

#include "template.h"
#elif N == 1 && (IS_FLOAT || BITS >= 32)

U COMPARE_EXCHANGE(U *object, U expected, U desired);

HELPER S add(S *p, S value) {
#if IS_FLOAT && BITS == 32
    // The GPU's instruction flushes subnormal numbers, which only so small a value can show.
    if (!__vg_option_denorms_are_zero() && UNLIKELY(fabs(value) < 0x1p-101f)) {
        for (U seen = __atomic_load_n((U *)p, __ATOMIC_RELAXED);;) {
            U old = seen, sum = AS(U, AS(S, old) + value);
            if (sum == old || (seen = COMPARE_EXCHANGE((U *)p, old, sum)) == old) return AS(S, old);
        }
    }
#endif
    return __atomic_fetch_add(p, value, __ATOMIC_RELAXED);
}

// Clang declares the value of a half store as atomic too.
#if BITS == 16
#define STORED ATOMIC
#else
#define STORED S
#endif
EACH_SPACE(LOAD_STORE)
#undef STORED

EACH_SPACE(SUMS, S)
EACH_SPACE(FETCH, min)
EACH_SPACE(FETCH, max)

#if BITS >= 32
EACH_SPACE(COMPARES, atomic_compare_exchange_strong)
EACH_SPACE(COMPARES, atomic_compare_exchange_weak)
#endif

#if IS_FLOAT && BITS == 32
EACH_SPACE(LEGACY_EXCHANGE, atomic_)
#elif !IS_FLOAT
EACH_SPACE(FETCH, and)
EACH_SPACE(FETCH, or)
EACH_SPACE(FETCH, xor)
EACH_SPACE(LEGACY, atom_)
#if BITS == 32
EACH_SPACE(LEGACY, atomic_)
#elif !IS_SIGNED
// atomic_uintptr_t takes a ptrdiff_t.
EACH_SPACE(SUMS, long)
#endif
#endif

#endif
