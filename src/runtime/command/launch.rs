//! A kernel launch: a snapshot of the arguments, completed into a parameter block at issue.

use std::sync::Arc;

use opencl_sys::*;
use smallvec::SmallVec;

use crate::abi::{
    self, Access, ArgumentKind, Hidden, ImageParameter, LOCAL_ARGUMENT_ALIGNMENT, SamplerSource,
};
use crate::backend::{self, Epilogue, Purpose, Stream};
use crate::process;
use crate::runtime::executable::Entry;
use crate::runtime::kernel::{Arguments, Binding};
use crate::runtime::printf::Lease;
use crate::runtime::specialize::{Choice, Sighting};
use crate::runtime::svm::SharedBlock;
use crate::runtime::{Kernel, Memory, Queue, Range, RangeRequest, Result};

#[derive(Clone)]
pub struct Launch {
    pub(in crate::runtime) entry: Arc<Entry>,
    pub(in crate::runtime) range: Range,
    pub(in crate::runtime) parameters: Vec<u8>,
    /// The size of the dynamic shared region.
    pub(in crate::runtime) local_bytes: usize,
    /// The buffers and images among the arguments, each with its argument's index.
    pub(in crate::runtime) objects: SmallVec<[(usize, Arc<Memory>); 4]>,
    /// Buffers that the kernel reaches through addresses.
    indirect: Vec<Arc<Memory>>,
    _shared: Vec<SharedBlock>,
    printf: Option<Arc<Lease>>,
    choice: Choice,
}

impl Launch {
    pub fn new(queue: &Queue, kernel: &Kernel, request: &RangeRequest) -> Result<Self> {
        queue.context.owns(&kernel.program.context, "kernel")?;
        Self::with_arguments(queue, kernel.entry(queue.slot)?, &kernel.arguments.lock(), request)
    }

    pub(in crate::runtime) fn with_arguments(
        queue: &Queue,
        entry: &Arc<Entry>,
        arguments: &Arguments,
        request: &RangeRequest,
    ) -> Result<Self> {
        let (info, device) = (&entry.info, queue.device.info());
        let mut parameters = Vec::with_capacity(info.parameter_bytes.max(arguments.block.len()));
        parameters.extend_from_slice(&arguments.block);
        parameters.resize(info.parameter_bytes, 0);
        let (mut objects, mut shared) = (SmallVec::new(), Vec::new());
        let mut local_bytes = info.dynamic_local_start;
        for (index, (binding, argument)) in
            arguments.bindings.iter().zip(&info.arguments).enumerate()
        {
            let unusable = |state| {
                let (name, kernel) = (&argument.name, &info.name);
                error!(CL_INVALID_KERNEL_ARGS, "argument {index}, `{name}`, of `{kernel}` {state}")
            };
            match binding {
                Binding::Unset => return Err(unusable("is not set")),
                Binding::Bytes => {}
                Binding::Object(memory) => {
                    objects
                        .push((index, memory.upgrade().ok_or_else(|| unusable("was released"))?));
                }
                Binding::Shared(block) => shared.extend(block.upgrade()),
                Binding::Local(size) => {
                    let start = local_start(local_bytes);
                    put(&mut parameters, argument.offset, &(start as u32).to_le_bytes());
                    local_bytes = start.saturating_add(*size);
                }
            }
        }
        let needed = local_bytes.saturating_add(entry.resources.static_local_bytes);
        ensure!(
            needed <= device.local_memory_bytes,
            CL_OUT_OF_RESOURCES,
            "`{}` needs {needed} bytes of local memory, and the device has {}",
            info.name,
            device.local_memory_bytes
        );
        Ok(Self {
            range: Range::new(request, entry, device)?,
            entry: entry.clone(),
            parameters,
            local_bytes,
            objects,
            indirect: arguments.indirect.iter().filter_map(std::sync::Weak::upgrade).collect(),
            _shared: shared,
            printf: None,
            choice: Choice::default(),
        })
    }

    pub fn range(&self) -> &Range {
        &self.range
    }

    pub(super) fn name(&self) -> &str {
        &self.entry.info.name
    }

    pub(super) fn prints(&self) -> bool {
        self.entry.info.hidden.iter().any(|(hidden, _)| *hidden == Hidden::PrintfBuffer)
    }

    /// Brings the arguments to the device, and writes what stands for them there into the block.
    pub(super) fn prepare(&mut self, queue: &Queue) -> Result<()> {
        let (info, slot) = (&self.entry.info, queue.slot);
        self.indirect.iter().try_for_each(|memory| memory.acquire(slot, true))?;
        for (index, memory) in &self.objects {
            let argument = &info.arguments[*index];
            let reads_only = memory.flags & CL_MEM_READ_ONLY != 0
                || matches!(
                    argument.kind,
                    ArgumentKind::Constant | ArgumentKind::Image { access: Access::Read, .. }
                );
            memory.acquire(slot, !reads_only)?;
            if let Some(layout) = &memory.image {
                let image = ImageParameter {
                    storage: memory.device_image(slot)?.storage(),
                    shape: layout.shape,
                };
                put(&mut self.parameters, argument.offset, &image.to_bytes());
            } else {
                // The block has the offset of an argument that was given as a device address.
                let inside = u64::from_le_bytes(get(&self.parameters, argument.offset));
                let address = memory.address(slot).value() as u64 + inside;
                put(&mut self.parameters, argument.offset, &address.to_le_bytes());
            }
        }
        for &(hidden, offset) in &info.hidden {
            let value = match hidden {
                Hidden::Texture { image, sampler } => self.texture(slot, image, sampler)?,
                Hidden::PrintfBuffer => self.printf.insert(queue.printf.lease(queue)?).address(),
                _ => continue,
            };
            put(&mut self.parameters, offset, &value.to_le_bytes());
        }
        if let Some(specializer) = &self.entry.specializer {
            let Self { range, parameters, local_bytes, objects, .. } = &*self;
            let sighting =
                Sighting { info, range, parameters, local_bytes: *local_bytes, objects, slot };
            self.choice = specializer.choose(&queue.device, &sighting);
        }
        Ok(())
    }

    fn texture(&self, slot: usize, image: usize, source: SamplerSource) -> Result<u64> {
        let sampler = match source {
            SamplerSource::Fixed(sampler) => sampler,
            SamplerSource::Argument(index) => {
                let offset = self.entry.info.arguments[index].offset;
                abi::Sampler(u32::from_le_bytes(get(&self.parameters, offset)))
            }
        };
        let Some((_, memory)) = self.objects.iter().find(|(index, _)| *index == image) else {
            fail!(CL_INVALID_KERNEL_ARGS, "argument {image} of `{}` is no image", self.name());
        };
        Ok(memory.device_image(slot)?.texture(sampler)?)
    }

    pub(super) fn run(
        &mut self,
        stream: &mut dyn Stream,
        epilogues: &mut Vec<Epilogue>,
    ) -> Result<()> {
        let Self { entry, range, parameters, local_bytes, choice, .. } = self;
        let Choice { mut part, probe } = std::mem::take(choice);
        let start = probe
            .as_ref()
            .map(|_| stream.fence(Purpose::Time))
            .transpose()?
            .map(|fence| (fence, process::now()));
        range.try_for_each_grid(part.as_ref().map_or([0; 3], |part| part.groups), |grid| {
            for &(hidden, offset) in &entry.info.hidden {
                if let Some(value) = range.hidden(hidden, grid) {
                    put(parameters, offset, &value.to_le_bytes());
                }
            }
            let general = backend::Launch {
                function: &entry.function,
                grid: grid.groups,
                block: grid.block,
                local_bytes: *local_bytes as u32,
                parameters,
            };
            let part = part.take();
            let launch = match &part {
                Some(part) => part.in_place_of(general),
                None => general,
            };
            let failed =
                |cause| error!(CL_OUT_OF_RESOURCES, "cannot launch `{}`: {cause}", entry.info.name);
            stream.launch(&launch).map_err(failed)
        })?;
        if let Some((probe, (start, began))) = probe.zip(start) {
            let end = stream.fence(Purpose::Time)?;
            // A device that is still behind has not waited for the host.
            let issuing_ns = if start.poll()? { process::now() - began } else { 0 };
            epilogues.push(Box::new(move || probe.report(&*start, &*end, issuing_ns)));
        }
        if let Some(lease) = self.printf.take() {
            epilogues.push(Box::new(move || lease.print()));
        }
        Ok(())
    }
}

/// Where a `local` argument starts, after `used` bytes.
pub(in crate::runtime) fn local_start(used: usize) -> usize {
    used.checked_next_multiple_of(LOCAL_ARGUMENT_ALIGNMENT).unwrap_or(usize::MAX)
}

fn put(block: &mut [u8], offset: usize, bytes: &[u8]) {
    block[offset..offset + bytes.len()].copy_from_slice(bytes);
}

fn get<const SIZE: usize>(block: &[u8], offset: usize) -> [u8; SIZE] {
    std::array::from_fn(|index| block[offset + index])
}
