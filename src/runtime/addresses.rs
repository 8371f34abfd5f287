//! Buffers whose device addresses the application knows, so that an address leads back to its buffer.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::{Context, Memory, Result};

/// By the address on each device.
#[derive(Default)]
pub(super) struct Addresses(Mutex<BTreeMap<u64, Weak<Memory>>>);

impl Context {
    pub fn register_addresses(&self, buffer: &Arc<Memory>) -> Result<()> {
        let addresses = buffer.device_addresses()?;
        let mut known = self.addresses.0.lock();
        known.retain(|_, buffer| buffer.strong_count() > 0);
        known.extend(addresses.into_iter().map(|address| (address, Arc::downgrade(buffer))));
        Ok(())
    }

    /// The buffer that `address` is in, and how far in it is.
    pub fn buffer_at(&self, address: u64) -> Option<(Arc<Memory>, usize)> {
        let known = self.addresses.0.lock();
        let (start, buffer) =
            known.range(..=address).next_back().map(|(start, buffer)| (*start, buffer.clone()))?;
        drop(known);
        let inside = (address - start) as usize;
        buffer.upgrade().filter(|buffer| inside < buffer.size).map(|buffer| (buffer, inside))
    }
}
