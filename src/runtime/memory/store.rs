//! The bytes of a buffer or image: a copy on each device that uses them, made at first use.
//!
//! A command that follows another device's is issued only after that one has ended. So contents can
//! move between devices at issue, synchronously, with no further ordering.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Release};

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::residency::Residency;
use crate::abi::ImageShape;
use crate::backend::{Address, Allocation, HostBuffer, Image, Place, Placement};
use crate::runtime::svm::SharedBlock;
use crate::runtime::{Context, Device, Result};

pub(super) enum Backing {
    Own,
    /// `CL_MEM_USE_HOST_PTR`. Devices work on a copy, since host memory would make every kernel cross
    /// PCIe. The application's memory gives the first contents and receives each mapping.
    Host {
        address: Address,
        pitch: [usize; 2],
    },
    /// Shared virtual memory or a CUDA pointer, which all devices use in place.
    Fixed {
        address: Address,
        _owner: Option<SharedBlock>,
    },
}

enum DeviceCopy {
    Linear(Box<dyn Allocation>),
    Image(Box<dyn Image>),
}

pub(super) struct Store {
    /// In bytes, rows and slices.
    extent: [usize; 3],
    shape: Option<ImageShape>,
    backing: Backing,
    copies: Box<[OnceCell<DeviceCopy>]>,
    /// Whether a command has used it. Until then no device has anything to map.
    used: AtomicBool,
    residency: Mutex<Residency>,
    /// The lasting host side of a `CL_MEM_ALLOC_HOST_PTR` object.
    pinned: OnceCell<HostBuffer>,
    context: Arc<Context>,
}

impl Store {
    pub fn new(
        context: &Arc<Context>,
        extent: [usize; 3],
        shape: Option<ImageShape>,
        backing: Backing,
    ) -> Arc<Self> {
        Arc::new(Self {
            extent,
            shape,
            backing,
            copies: context.devices.iter().map(|_| OnceCell::new()).collect(),
            used: AtomicBool::new(false),
            residency: Mutex::new(Residency::new(extent.iter().product())),
            pinned: OnceCell::new(),
            context: context.clone(),
        })
    }

    fn size(&self) -> usize {
        self.extent.iter().product()
    }

    fn device(&self, slot: usize) -> &Device {
        &self.context.devices[slot]
    }

    pub fn is_used(&self) -> bool {
        self.used.load(Acquire)
    }

    pub fn is_shared(&self) -> bool {
        matches!(self.backing, Backing::Fixed { _owner: Some(_), .. })
    }

    pub fn is_fixed(&self) -> bool {
        matches!(self.backing, Backing::Fixed { .. })
    }

    pub fn host_address(&self) -> Option<Address> {
        match self.backing {
            Backing::Own => None,
            Backing::Host { address, .. } | Backing::Fixed { address, .. } => {
                address.on_host().then_some(address)
            }
        }
    }

    pub fn pinned_address(&self) -> Result<Address> {
        let pinned = self.pinned.get_or_try_init(|| self.context.home().host_buffer(self.size()));
        Ok(pinned?.address())
    }

    /// Takes the contents of `CL_MEM_COPY_HOST_PTR`.
    pub fn initialize(&self, from: Place) -> Result<()> {
        let slot = self.context.home_slot();
        self.allocate(slot)?;
        self.upload(slot, from, &mut self.residency.lock())?;
        self.used.store(true, Release);
        Ok(())
    }

    fn upload(&self, slot: usize, from: Place, residency: &mut Residency) -> Result<()> {
        self.device(slot).copy_now(from, self.place(slot), self.extent)?;
        residency.mark(slot, &(0..self.size()), true);
        Ok(())
    }

    pub fn allocate(&self, slot: usize) -> Result<()> {
        if self.copies[slot].get().is_some() || self.is_fixed() {
            return Ok(());
        }
        let device = self.device(slot);
        let create = || match self.shape {
            Some(shape) => device.backend.create_image(shape, None).map(DeviceCopy::Image),
            None => device.backend.allocate(self.size(), Placement::Device).map(DeviceCopy::Linear),
        };
        device.with_room(|| self.copies[slot].get_or_try_init(create).map(drop))
    }

    /// Makes `bytes` current on the device in `slot`. An image always moves whole.
    pub fn acquire(&self, slot: usize, bytes: Range<usize>, writes: bool) -> Result<()> {
        if self.is_fixed() || (self.copies.len() == 1 && self.is_used()) {
            return Ok(());
        }
        self.allocate(slot)?;
        let mut residency = self.residency.lock();
        if let (false, Backing::Host { address, pitch }) = (self.is_used(), &self.backing) {
            let from =
                Place::Linear { address: *address, row_pitch: pitch[0], slice_pitch: pitch[1] };
            self.upload(slot, from, &mut residency)?;
        }
        self.used.store(true, Release);
        let bytes = if self.shape.is_some() { 0..self.size() } else { bytes };
        for (part, holder) in residency.missing(slot, &bytes) {
            self.transfer(holder, slot, part)?;
        }
        residency.mark(slot, &bytes, writes);
        Ok(())
    }

    fn transfer(&self, from: usize, to: usize, bytes: Range<usize>) -> Result<()> {
        let (source, target) = (self.device(from), self.device(to));
        if self.shape.is_some() {
            let buffer = HostBuffer::pageable(self.size())?;
            let pixels = Place::packed(buffer.address(), self.extent);
            source.copy_now(self.place(from), pixels, self.extent)?;
            return target.copy_now(pixels, self.place(to), self.extent);
        }
        // A GPU reaches both the CPU device's memory and its peers'.
        target.backend.connect(&*source.backend);
        let copier = if target.is_gpu() { target } else { source };
        let extent = [bytes.len(), 1, 1];
        let place = |slot| Place::packed(self.address(slot).offset(bytes.start), extent);
        copier.copy_now(place(from), place(to), extent)
    }

    /// The whole store on a device that has acquired it.
    pub fn place(&self, slot: usize) -> Place<'_> {
        match (self.copies[slot].get(), &self.backing) {
            (Some(DeviceCopy::Image(image)), _) => Place::Image { image: &**image, origin: [0; 3] },
            (Some(DeviceCopy::Linear(block)), _) => Place::packed(block.address(), self.extent),
            (None, Backing::Fixed { address, .. }) => Place::packed(*address, self.extent),
            (None, _) => unreachable!("a store is acquired before it is used"),
        }
    }

    pub fn address(&self, slot: usize) -> Address {
        match self.place(slot) {
            Place::Linear { address, .. } => address,
            Place::Image { .. } => unreachable!("only buffers are asked for an address"),
        }
    }
}
