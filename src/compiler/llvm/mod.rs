//! LLVM in this process.

use std::sync::Once;

unsafe extern "C" {
    safe fn vg_initialize_targets();
}

/// Registers NVPTX and the host's target. Call it in place of inkwell's `Target::initialize_*`.
pub fn initialize() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| vg_initialize_targets());
}
