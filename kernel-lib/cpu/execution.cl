// The execution primitives of the CPU device. src/backend/cpu defines the __vg_host_* functions.

#include "primitives.h"

// Mirrors WorkItem in src/abi/host.rs.
typedef struct {
  ulong dynamic_local;
  ulong local_memory[2];
  ulong private_memory[2];
  uint local_id[3];
  uint linear_id;
  uint block_id[3];
  uint block_size[3];
} WorkItem;

VG_CONST const WorkItem *__vg_host_item(void);
void __vg_host_barrier(void);
uint __vg_host_converge(uint place);
uint __vg_host_ballot(uint mask, uint predicate);
uint __vg_host_shuffle(uint mask, uint value, uint lane);
ulong __vg_host_clock(void);

#define PER_DIMENSION(field)                                                                       \
  uint __vg_##field##_x(void) { return __vg_host_item()->field[0]; }                               \
  uint __vg_##field##_y(void) { return __vg_host_item()->field[1]; }                               \
  uint __vg_##field##_z(void) { return __vg_host_item()->field[2]; }

PER_DIMENSION(local_id)
PER_DIMENSION(block_id)
PER_DIMENSION(block_size)

uint __vg_lane(void) { return __vg_host_item()->linear_id % WARP_SIZE; }

void __vg_barrier(void) { __vg_host_barrier(); }

// A block runs on one thread, so only the compiler can reorder what its work-items see.
void __vg_fence_block(void) { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
void __vg_fence_device(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
void __vg_fence_system(void) { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

// The compiler gives each call its own place number.
uint __vg_active_mask(void) { return __vg_host_converge(0); }

void __vg_warp_barrier(uint mask) { __vg_host_ballot(mask, 0); }

uint __vg_ballot(uint mask, bool predicate) { return __vg_host_ballot(mask, predicate); }

uint __vg_shuffle(uint mask, uint value, uint lane) { return __vg_host_shuffle(mask, value, lane); }

uint __vg_shuffle_xor(uint mask, uint value, uint flip) {
  return __vg_host_shuffle(mask, value, __vg_lane() ^ flip);
}

uint __vg_shuffle_up(uint mask, uint value, uint delta) {
  return __vg_host_shuffle(mask, value, __vg_lane() - delta);
}

static bool is_within(const void *pointer, const ulong *range) {
  return (ulong)pointer >= range[0] && (ulong)pointer < range[1];
}

bool __vg_is_local(const void *pointer) {
  return is_within(pointer, __vg_host_item()->local_memory);
}

bool __vg_is_private(const void *pointer) {
  return is_within(pointer, __vg_host_item()->private_memory);
}

ulong __vg_device_clock(void) { return __vg_host_clock(); }
ulong __vg_block_clock(void) { return __vg_host_clock(); }
