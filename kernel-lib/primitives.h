// How work-items learn where they are and wait for each other. nvptx/ and cpu/ each define all of
// these, under these unmangled names, and common/ builds OpenCL's functions on them.
//
// The library is OpenCL C 3.0 with the generic address space. A block is one work-group of one
// grid. A warp is 32 work-items of a block with consecutive linear local ids, x running fastest; the
// last warp may be short. A mask has a bit per lane.

#pragma once

#define VG_CONST __attribute__((const))

#define WARP_SIZE 32u

// The work-item within its block.
VG_CONST uint __vg_local_id_x(void);
VG_CONST uint __vg_local_id_y(void);
VG_CONST uint __vg_local_id_z(void);

// The block within its grid.
VG_CONST uint __vg_block_id_x(void);
VG_CONST uint __vg_block_id_y(void);
VG_CONST uint __vg_block_id_z(void);

VG_CONST uint __vg_block_size_x(void);
VG_CONST uint __vg_block_size_y(void);
VG_CONST uint __vg_block_size_z(void);

// The linear local id, modulo WARP_SIZE.
VG_CONST uint __vg_lane(void);

// Waits for every work-item of the block that has not ended, and orders their memory accesses.
void __vg_barrier(void);

// Sequentially consistent fences, as seen by the block, the device, and the host too.
void __vg_fence_block(void);
void __vg_fence_device(void);
void __vg_fence_system(void);

// The lanes that reach this call together. Lanes that took the same branches must be reported
// together, since the non-uniform sub-group functions act on exactly this set.
uint __vg_active_mask(void);

// Each of these waits for the lanes of `mask`, which all make the same call with the same mask.
// `mask` includes the caller. Lanes that have ended or do not exist are not waited for.
void __vg_warp_barrier(uint mask);
// A bit for each lane of `mask` whose `predicate` is true.
uint __vg_ballot(uint mask, bool predicate);
// The `value` of lane `lane % WARP_SIZE`: any bits if that lane is not in `mask`.
uint __vg_shuffle(uint mask, uint value, uint lane);
// As __vg_shuffle from lane `__vg_lane() ^ flip`.
uint __vg_shuffle_xor(uint mask, uint value, uint flip);
// As __vg_shuffle from lane `__vg_lane() - delta`; any bits where that is negative.
uint __vg_shuffle_up(uint mask, uint value, uint delta);

// Where a generic pointer points. What is neither is global.
VG_CONST bool __vg_is_local(const void *pointer);
VG_CONST bool __vg_is_private(const void *pointer);

// Counters that never run backwards: one for the whole device, and a finer one for the block.
ulong __vg_device_clock(void);
ulong __vg_block_clock(void);
