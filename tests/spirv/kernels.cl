// Kernels that must give the same results from source and from SPIR-V. Each runs as two groups of
// 40 work-items, reads random words from `in`, and mixes all that it computes into one word.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#define KERNEL(name) kernel void name(global uint *out, global uint *in)
#define ID get_global_id(0)
#define MIX(value) (out[ID] = out[ID] * 31 + (uint)(value))
#define MIX_FLOAT(value) MIX(as_uint((float)(value)))
#define REAL(index) ((int)in[ID + index] % 1000 / 8.0f)

KERNEL(work_items) {
    for (uint axis = 0; axis < 3; axis++) {
        MIX(get_global_id(axis) + 3 * get_local_id(axis) + 5 * get_group_id(axis));
        MIX(get_global_size(axis) + 3 * get_local_size(axis) + 5 * get_num_groups(axis));
    }
    MIX(get_global_offset(0) + get_work_dim() + get_enqueued_local_size(0));
    MIX(get_global_linear_id() + 3 * get_local_linear_id());
}

KERNEL(integers) {
    uint a = in[ID], b = in[ID + 1] | 1;
    int s = a, t = b >> 3 | 1;
    MIX(a / b + a % b + s / t + s % t + (s >> 5) + (a >> (b & 31)) + ((ulong)a << 20 >> 30));
    MIX(abs(s) + abs_diff(a, b) + add_sat(s, t) + sub_sat(a, b) + hadd(s, t) + rhadd(a, b));
    MIX(clamp(s, -9, 99) + clz(a) + ctz(b) + popcount(a) + rotate(a, b) + mul_hi(s, t));
    MIX(mad_hi(a, b, a) + mad_sat(s, t, s) + mul24(a & 255, b & 255) + min(a, b) + max(s, t));
    MIX(upsample((short)s, (ushort)b) + upsample((uchar)a, (uchar)b) + bitselect(a, b, 0xF0F0u));
    MIX(convert_uchar_sat(s) + convert_short_sat(a) + convert_uint_sat(s) + convert_int_sat(a));
}

KERNEL(floats) {
    float x = REAL(0), y = REAL(1), whole;
    int exponent;
    MIX_FLOAT(fma(x, y, x));
    MIX_FLOAT(sin(x));
    MIX_FLOAT(pown(x, 3));
    MIX_FLOAT(fract(x, &whole) + whole);
    MIX_FLOAT(frexp(y, &exponent) + exponent);
    MIX_FLOAT(clamp(x, -1.0f, 9.0f) + fmax(x, y) + step(x, y) + fmod(x, 3.0f));
    MIX_FLOAT(sqrt((double)fabs(x)));
    MIX_FLOAT((half)x + (half)y);
    MIX(isnan(nan(in[ID])) + 2 * isinf(x) + 4 * isnormal(x) + 8 * signbit(y) + 16 * isless(x, y));
    MIX(convert_int_rtp(x) + convert_uchar_sat_rte(y) + as_uint(convert_float_rtz(in[ID])));
}

KERNEL(vectors) {
    uint4 a = vload4(0, in + ID), b = vload4(1, in + ID);
    uint8 both = (uint8)(a.wzyx, b.lo, b.odd);
    both[a.x & 7] = b[a.y & 3];
    uint3 picked = select(a, both.hi, a > b).xyz + shuffle2(a, b, both.lo).yzw;
    MIX(picked.x + picked.y * picked.z + any(a > b) + 2 * all(a != b) + as_uchar16(a).sb);
    float3 u = (float3)(REAL(0), REAL(1), REAL(2));
    MIX_FLOAT(dot(u * 2, u.zxy) + cross(u, u.zxy).y);
    ushort halves[4];
    vstore_half3_rtz(u / 4, 0, (half *)halves);
    MIX_FLOAT(vload_half(2, (half *)halves) + vload_half2(0, (half *)halves).y);
}

typedef struct {
    char tag;
    long wide;
    short list[5];
} Record;

typedef struct __attribute__((packed)) {
    char tag;
    int4 vector;
} Packed;

constant Record records[2] = {{1, 2, {3, 4, 5, 6, 7}}, {8, 9, {10}}};

static __attribute__((noinline)) Record changed(Record record, uint index) {
    record.list[index % 5] += record.tag;
    return record;
}

KERNEL(aggregates) {
    Record before = records[in[ID] & 1], after = changed(before, in[ID + 1]);
    MIX(after.wide + after.list[in[ID + 2] % 5] + before.list[in[ID + 1] % 5]);
    MIX(((global Packed *)in)[ID % 8].vector.z);
}

KERNEL(control_flow) {
    uint state = in[ID];
#pragma unroll 2
    for (uint turn = 0; turn < in[ID + 1] % 20; turn++) {
        switch ((int)state % 7) {
        case 0:
        case 3: continue;
        case 1: state += turn; break;
        case 2: state ^= 99;
        default: state = state / 3 + 5;
        }
        if (state % 11 == 0) break;
    }
    MIX(state);
}

KERNEL(local_memory) {
    local uint shared[40], total;
    uint index = get_local_id(0);
    event_t event = async_work_group_copy(shared, in, 40, 0);
    wait_group_events(1, &event);
    if (index == 0) total = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&total, shared[39 - index]);
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint at = 0; at < get_local_size(0); at++) MIX(shared[at]);
    uint *anywhere = index & 1 ? (uint *)&total : (uint *)in;
    MIX(*anywhere + (to_local(anywhere) != 0) + 2 * (to_global(anywhere) != 0));
}

KERNEL(atomics) {
    uint value = in[ID];
    global uint *own = &in[ID + 128];
    MIX(atomic_inc(own) + atomic_max(own, value) * 3);
    MIX(atomic_min((global int *)own, (int)value));
    MIX(atomic_cmpxchg(own, value, 5));
    MIX(atomic_xor(own, value));
    MIX(atomic_fetch_sub_explicit((atomic_uint *)own, 7, memory_order_acq_rel, memory_scope_device));
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_seq_cst, memory_scope_device);
    MIX(atomic_load((atomic_uint *)own));
}

KERNEL(groups) {
    uint value = in[ID];
    MIX(get_sub_group_size() + 3 * get_sub_group_id() + 5 * get_sub_group_local_id());
    MIX(work_group_reduce_max((int)value));
    MIX(work_group_scan_inclusive_add(value));
    MIX(work_group_broadcast(value, 7));
    MIX(sub_group_scan_exclusive_min(value));
    MIX(sub_group_broadcast(value, 3));
    MIX(!!sub_group_any(value % 9 == 0));
    MIX(sub_group_shuffle_xor(value, 2));
    if (value & 1) {
        MIX(sub_group_ballot(value & 2).x);
        MIX(sub_group_non_uniform_reduce_xor(value));
        MIX(sub_group_elect());
    }
}
