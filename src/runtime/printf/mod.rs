//! The buffers that kernels print into. They are pinned host memory, so a kernel that prints nothing
//! costs no copy.

mod format;

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Queue, Result};
use crate::abi::printf::{CAPACITY, HEADER_BYTES};
use crate::backend::HostBuffer;

/// How many printing launches of one queue can be in flight before the next waits.
const MAX_BUFFERS: usize = 4;

/// A launch's hold on a buffer.
pub(super) struct Lease(HostBuffer);

/// A queue's buffers. One is free when the list has the only reference to it.
#[derive(Default)]
pub(super) struct Buffers(Mutex<Vec<Arc<Lease>>>);

fn is_free(lease: &&Arc<Lease>) -> bool {
    Arc::strong_count(lease) == 1
}

impl Buffers {
    pub fn is_exhausted(&self) -> bool {
        let buffers = self.0.lock();
        buffers.len() >= MAX_BUFFERS && !buffers.iter().any(|lease| is_free(&lease))
    }

    pub fn lease(&self, queue: &Queue) -> Result<Arc<Lease>> {
        if self.is_exhausted() {
            queue.drain()?;
        }
        let mut buffers = self.0.lock();
        let lease = match buffers.iter().find(is_free) {
            Some(free) => free.clone(),
            None => {
                let buffer = HostBuffer::pinned(&*queue.device.backend, HEADER_BYTES + CAPACITY)?;
                let lease = Arc::new(Lease(buffer));
                buffers.push(lease.clone());
                lease
            }
        };
        lease.0.write([0, CAPACITY as u64].map(u64::to_le_bytes).as_flattened());
        Ok(lease)
    }
}

impl Lease {
    pub fn address(&self) -> u64 {
        self.0.address().value() as u64
    }

    /// Prints what the finished launch has written.
    pub fn print(&self) {
        let claimed = format::number(&self.0.read(8)).min(CAPACITY as u64) as usize;
        if claimed > 0 {
            crate::stdio::print(&format::render(
                &self.0.read(HEADER_BYTES + claimed)[HEADER_BYTES..],
            ));
        }
    }
}
