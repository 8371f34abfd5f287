//! The first bytes of every object that the application holds a handle to.

use std::sync::atomic::Ordering::{AcqRel, Relaxed};
use std::sync::atomic::{AtomicU32, AtomicUsize};

/// The values are unlikely in other memory, so that a stray pointer is seldom taken for a handle.
#[derive(Clone, Copy)]
pub enum Kind {
    Platform = 0x5647_c101,
    Device,
    Context,
    Queue,
    Memory,
    Sampler,
    Program,
    Kernel,
    Event,
    CommandBuffer,
    Command,
}

#[repr(C)]
pub struct Header {
    /// The ICD loader expects its dispatch table here. The C boundary sets it.
    pub dispatch: AtomicUsize,
    kind: AtomicU32,
    /// The application's references alone.
    references: AtomicU32,
}

impl Header {
    pub const fn new(kind: Kind) -> Self {
        let kind = AtomicU32::new(kind as u32);
        Self { dispatch: AtomicUsize::new(0), kind, references: AtomicU32::new(0) }
    }

    pub fn is(&self, kind: Kind) -> bool {
        self.kind.load(Relaxed) == kind as u32
    }

    pub fn references(&self) -> u32 {
        self.references.load(Relaxed)
    }

    pub fn retain(&self) {
        self.references.fetch_add(1, Relaxed);
    }

    /// Returns how many references are left, or `None` if there was none to release.
    pub fn release(&self) -> Option<u32> {
        let before = self.references.fetch_update(AcqRel, Relaxed, |count| count.checked_sub(1));
        before.ok().map(|count| count - 1)
    }
}

impl Drop for Header {
    /// Lets a stale handle be refused, for as long as its memory is not reused.
    fn drop(&mut self) {
        self.kind.store(0, Relaxed);
        std::hint::black_box(&self.kind);
    }
}
