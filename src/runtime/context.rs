//! A context: a set of devices that share objects.

use std::sync::Arc;

use opencl_sys::*;

use super::addresses::Addresses;
use super::svm::SharedMemory;
use super::{Destructors, Device, Header, Kind, Result};

/// The application's error callback.
pub type Notify = Box<dyn Fn(&str) + Send + Sync>;

#[repr(C)]
pub struct Context {
    pub header: Header,
    /// Objects keep their per-device state in this order. An index here is called a slot.
    pub devices: Vec<Arc<Device>>,
    pub properties: Vec<cl_context_properties>,
    pub notify: Option<Notify>,
    pub(super) shared_memory: SharedMemory,
    pub(super) addresses: Addresses,
    pub destructors: Destructors,
}

impl Context {
    pub fn new(
        listed: Vec<Arc<Device>>,
        properties: Vec<cl_context_properties>,
        notify: Option<Notify>,
    ) -> Arc<Self> {
        let mut devices = Vec::new();
        for device in listed {
            if !devices.iter().any(|known| Arc::ptr_eq(known, &device)) {
                devices.push(device);
            }
        }
        Arc::new(Self {
            header: Header::new(Kind::Context),
            devices,
            properties,
            notify,
            shared_memory: SharedMemory::default(),
            addresses: Addresses::default(),
            destructors: Destructors::default(),
        })
    }

    pub fn slot_of(&self, device: &Device) -> Result<usize> {
        let slot = self.devices.iter().position(|known| std::ptr::eq(&**known, device));
        slot.ok_or_else(|| error!(CL_INVALID_DEVICE, "the device is not in the context"))
    }

    /// The device that provides pinned and shared memory, and first holds a buffer's contents.
    pub(super) fn home_slot(&self) -> usize {
        self.devices.iter().position(|device| device.is_gpu()).unwrap_or(0)
    }

    pub(super) fn home(&self) -> &Arc<Device> {
        &self.devices[self.home_slot()]
    }

    /// Checks that an object, whose context is `owner`, belongs to this one.
    pub fn owns(&self, owner: &Self, what: &str) -> Result<()> {
        ensure!(std::ptr::eq(self, owner), CL_INVALID_CONTEXT, "the {what} is of another context");
        Ok(())
    }

    pub(super) fn max_allocation(&self) -> u64 {
        self.devices.iter().map(|device| device.info().max_allocation_bytes).max().unwrap_or(0)
    }

    /// Tells the log and the application of a failure that no call can return.
    pub(super) fn report(self: &Arc<Self>, message: String) {
        crate::settings::log(format_args!("{message}"));
        if self.notify.is_some() {
            let context = self.clone();
            super::callbacks::post(move || context.notify.iter().for_each(|call| call(&message)));
        }
    }
}
