// Pairs of kernels that do the same work without and with an extension.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// Eight chains of fused multiply-adds.
#define CHAINS(name, S) \
    kernel void name(global float *out, int steps) { \
        S##8 x = (S##8)(0, 1, 2, 3, 4, 5, 6, 7) + (S)(get_global_id(0) % 8), a = x / (S)32; \
        for (int i = 0; i < steps; i++) x = fma(fma(x, a, a), a, a); \
        S##4 sum = x.lo + x.hi; \
        out[get_global_id(0)] = sum.x + sum.y + sum.z + sum.w; \
    }
CHAINS(fma_float8, float)
CHAINS(fma_half8, half)

// Sums over each run of 32 work-items.
#define SUMS(T) \
    kernel void sum_##T##_in_local_memory(global float *out, int steps) { \
        local T shared[256]; \
        uint id = get_local_id(0); \
        T total = 0; \
        for (int i = 0; i < steps / 8 + 1; i++) { \
            shared[id] = (id + i) % 8; \
            for (uint gap = 16; gap > 0; gap /= 2) { \
                barrier(CLK_LOCAL_MEM_FENCE); \
                if (id % 32 < gap) shared[id] += shared[id + gap]; \
            } \
            barrier(CLK_LOCAL_MEM_FENCE); \
            total += shared[id - id % 32]; \
            barrier(CLK_LOCAL_MEM_FENCE); \
        } \
        out[get_global_id(0)] = total; \
    } \
    kernel void sum_##T##_in_sub_group(global float *out, int steps) { \
        T total = 0; \
        for (int i = 0; i < steps / 8 + 1; i++) \
            total += sub_group_reduce_add((T)(((uint)get_local_id(0) + i) % 8)); \
        out[get_global_id(0)] = total; \
    }
SUMS(int)
SUMS(float)
