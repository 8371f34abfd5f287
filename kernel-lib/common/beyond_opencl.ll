; What the library needs and OpenCL C cannot say.

target triple = "nvptx64-nvidia-nvcl"

; Local memory outside a kernel: 64 bits for each warp, for the work-group functions.
@__vg_warp_slots = internal addrspace(3) global [32 x i64] undef, align 8

define ptr addrspace(3) @__vg_warp_slot(i32 %warp) alwaysinline {
  %slot = getelementptr inbounds i64, ptr addrspace(3) @__vg_warp_slots, i32 %warp
  ret ptr addrspace(3) %slot
}

; Compare and exchange at device scope. Clang gives every atomic on this triple system scope.
define i32 @__vg_compare_exchange_32(ptr %object, i32 %expected, i32 %desired) alwaysinline {
  %result = cmpxchg ptr %object, i32 %expected, i32 %desired syncscope("device") monotonic monotonic
  %old = extractvalue { i32, i1 } %result, 0
  ret i32 %old
}

define i64 @__vg_compare_exchange_64(ptr %object, i64 %expected, i64 %desired) alwaysinline {
  %result = cmpxchg ptr %object, i64 %expected, i64 %desired syncscope("device") monotonic monotonic
  %old = extractvalue { i64, i1 } %result, 0
  ret i64 %old
}

; Fences that take no place in the one order of all sequentially consistent operations.
define void @__vg_acquire_release_block() alwaysinline {
  fence syncscope("block") acq_rel
  ret void
}

define void @__vg_acquire_release_device() alwaysinline {
  fence syncscope("device") acq_rel
  ret void
}
