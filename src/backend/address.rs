//! Addresses that safe code can pass around and cannot invent.

/// A place in host or device memory. It comes from an allocation or from the application.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    value: usize,
    on_host: bool,
}

impl Address {
    /// # Safety
    /// The memory must stay valid for every command that is given this address.
    pub unsafe fn host<T>(pointer: *const T) -> Self {
        Self { value: pointer as usize, on_host: true }
    }

    /// # Safety
    /// The GPU memory must stay valid for every command that is given this address.
    pub unsafe fn device(value: u64) -> Self {
        Self { value: value as usize, on_host: false }
    }

    pub fn value(self) -> usize {
        self.value
    }

    /// Whether the host can dereference it. That includes all memory of the CPU device.
    pub fn on_host(self) -> bool {
        self.on_host
    }

    /// The caller has checked `bytes` against the size of the object.
    pub fn offset(self, bytes: usize) -> Self {
        Self { value: self.value + bytes, ..self }
    }
}
