// The execution primitives, and the other integer operations that are one instruction.

#include "library.h"

#define SPECIAL_REGISTER(name, reg) \
    SHARED uint __vg_##name##_x(void) { return __nvvm_read_ptx_sreg_##reg##_x(); } \
    SHARED uint __vg_##name##_y(void) { return __nvvm_read_ptx_sreg_##reg##_y(); } \
    SHARED uint __vg_##name##_z(void) { return __nvvm_read_ptx_sreg_##reg##_z(); }
SPECIAL_REGISTER(local_id, tid)
SPECIAL_REGISTER(block_id, ctaid)
SPECIAL_REGISTER(block_size, ntid)

SHARED uint __vg_lane(void) { return __nvvm_read_ptx_sreg_laneid(); }

SHARED void __vg_barrier(void) { __syncthreads(); }
SHARED void __vg_fence_block(void) { __nvvm_membar_cta(); }
SHARED void __vg_fence_device(void) { __nvvm_membar_gl(); }
SHARED void __vg_fence_system(void) { __nvvm_membar_sys(); }

SHARED uint __vg_active_mask(void) { return __nvvm_activemask(); }
SHARED void __vg_warp_barrier(uint mask) { __nvvm_bar_warp_sync(mask); }
SHARED uint __vg_ballot(uint mask, bool predicate) { return __nvvm_vote_ballot_sync(mask, predicate); }

// The last operand is the lane where a shuffle stops.
SHARED uint __vg_shuffle(uint mask, uint value, uint lane) {
    return __nvvm_shfl_sync_idx_i32(mask, value, lane, WARP_SIZE - 1);
}

SHARED uint __vg_shuffle_xor(uint mask, uint value, uint flip) {
    return __nvvm_shfl_sync_bfly_i32(mask, value, flip, WARP_SIZE - 1);
}

SHARED uint __vg_shuffle_up(uint mask, uint value, uint delta) {
    return __nvvm_shfl_sync_up_i32(mask, value, delta, 0);
}

bool in_shared(const void *pointer) NAMED("llvm.nvvm.isspacep.shared");
bool in_local(const void *pointer) NAMED("llvm.nvvm.isspacep.local");
SHARED bool __vg_is_local(const void *pointer) { return in_shared(pointer); }
SHARED bool __vg_is_private(const void *pointer) { return in_local(pointer); }

// Clang's builtins for these return `long long`, which has 128 bits in OpenCL C.
ulong global_timer(void) NAMED("llvm.nvvm.read.ptx.sreg.globaltimer");
ulong cycles(void) NAMED("llvm.nvvm.read.ptx.sreg.clock64");
SHARED ulong __vg_device_clock(void) { return global_timer(); }
SHARED ulong __vg_block_clock(void) { return cycles(); }

#define DP4A(R, signs, suffix) \
    R dp4a_##signs(uint a, uint b, R sum) NAMED("llvm.nvvm.idp4a." suffix); \
    BUILTIN R dot_4x8packed_##signs##_##R(uint a, uint b) { return dp4a_##signs(a, b, 0); }
DP4A(uint, uu, "u.u")
DP4A(int, ss, "s.s")
DP4A(int, us, "u.s")
DP4A(int, su, "s.u")
