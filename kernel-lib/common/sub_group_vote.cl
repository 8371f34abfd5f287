// Sub-group functions that carry one bit for each lane.

#include "common/collective.h"

HELPER uint ballot(bool predicate) { return __vg_ballot(__vg_active_mask(), predicate); }

// The lanes below this one, and those up to it.
#define BELOW ((1u << __vg_lane()) - 1)
#define UP_TO FIRST_LANES(__vg_lane() + 1)

BUILTIN int sub_group_any(int predicate) { return __vg_ballot(~0u, predicate) != 0; }
BUILTIN int sub_group_all(int predicate) { return !sub_group_any(!predicate); }
BUILTIN int sub_group_non_uniform_any(int predicate) { return ballot(predicate) != 0; }
BUILTIN int sub_group_non_uniform_all(int predicate) { return ballot(!predicate) == 0; }
BUILTIN int sub_group_elect(void) { return (__vg_active_mask() & BELOW) == 0; }

// A warp fits in the first component of OpenCL's ballots. All 32 bits count, in a short warp too.
HELPER uint4 widen(uint lanes) { return (uint4)(lanes, 0, 0, 0); }

BUILTIN uint4 sub_group_ballot(int predicate) { return widen(ballot(predicate)); }
BUILTIN int sub_group_ballot_bit_extract(uint4 lanes, uint lane) { return lanes.x >> lane & 1; }
BUILTIN int sub_group_inverse_ballot(uint4 lanes) { return lanes.x >> __vg_lane() & 1; }
BUILTIN uint sub_group_ballot_bit_count(uint4 lanes) { return popcount(lanes.x); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 lanes) { return popcount(lanes.x & UP_TO); }
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 lanes) { return popcount(lanes.x & BELOW); }
BUILTIN uint sub_group_ballot_find_lsb(uint4 lanes) { return ctz(lanes.x); }
BUILTIN uint sub_group_ballot_find_msb(uint4 lanes) { return 31 - clz(lanes.x); }

BUILTIN uint4 get_sub_group_eq_mask(void) { return widen(1u << __vg_lane()); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return widen(BELOW); }
BUILTIN uint4 get_sub_group_le_mask(void) { return widen(UP_TO); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return widen(~UP_TO & WHOLE_WARP); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return widen(~BELOW & WHOLE_WARP); }

HELPER int logical_and(int predicate, uint lanes) { return (ballot(!predicate) & lanes) == 0; }
HELPER int logical_or(int predicate, uint lanes) { return (ballot(predicate) & lanes) != 0; }
HELPER int logical_xor(int predicate, uint lanes) { return popcount(ballot(predicate) & lanes) & 1; }

#define LOGICAL(op) \
    BUILTIN int sub_group_non_uniform_reduce_##op(int predicate) { return op(predicate, ~0u); } \
    BUILTIN int sub_group_non_uniform_scan_inclusive_##op(int predicate) { return op(predicate, UP_TO); } \
    BUILTIN int sub_group_non_uniform_scan_exclusive_##op(int predicate) { return op(predicate, BELOW); } \
    BUILTIN int sub_group_clustered_reduce_##op(int predicate, uint cluster) { \
        return op(predicate, FIRST_LANES(cluster) << (__vg_lane() & -cluster)); \
    }
LOGICAL(logical_and)
LOGICAL(logical_or)
LOGICAL(logical_xor)
