//! Kernel objects and their arguments.

use std::sync::atomic::Ordering::AcqRel;
use std::sync::{Arc, Weak};

use opencl_sys::*;
use parking_lot::Mutex;

use super::command::local_start;
use super::executable::Entry;
use super::{Context, Device, Header, Kind, Memory, Program, Result, Sampler};
use crate::abi::{Access, ArgumentInfo, ArgumentKind, KernelInfo};
use crate::backend::Allocation;

#[repr(C)]
pub struct Kernel {
    pub header: Header,
    /// By slot.
    entries: Vec<Option<Arc<Entry>>>,
    /// One of the entries. They all take the same arguments.
    first: Arc<Entry>,
    pub(super) arguments: Mutex<Arguments>,
    pub program: Arc<Program>,
}

/// A value for an argument.
pub enum Argument<'a> {
    Bytes(&'a [u8]),
    Local(usize),
    /// A buffer or image, and how far into a buffer the pointer points.
    Object(&'a Arc<Memory>, usize),
    /// A pointer to shared virtual memory, or null.
    Pointer(usize),
    Sampler(&'a Sampler),
}

/// Setting an argument does not retain it, so objects are held weakly until a launch.
#[derive(Clone)]
pub(super) enum Binding {
    Unset,
    /// It is in the block already.
    Bytes,
    Local(usize),
    Object(Weak<Memory>),
    Shared(Weak<dyn Allocation>),
}

#[derive(Clone)]
pub(super) struct Arguments {
    /// The parameter block, with all that is known before a launch.
    pub block: Vec<u8>,
    pub bindings: Vec<Binding>,
    /// Buffers that the kernel reaches through addresses.
    pub indirect: Vec<Weak<Memory>>,
}

impl Kernel {
    pub fn new(program: Arc<Program>, name: &str) -> Result<Arc<Self>> {
        let executables = program.executables()?;
        let find =
            |entries: &[Arc<Entry>]| entries.iter().find(|entry| entry.info.name == name).cloned();
        let entries: Vec<_> =
            executables.iter().map(|built| find(&built.as_ref()?.entries)).collect();
        let Some(first) = entries.iter().flatten().next().cloned() else {
            fail!(CL_INVALID_KERNEL_NAME, "the program has no kernel `{name}`");
        };
        let signature = |entry: &Entry| {
            entry.info.arguments.iter().map(|a| (a.kind, a.offset)).collect::<Vec<_>>()
        };
        let alike = entries.iter().flatten().filter(|entry| signature(entry) == signature(&first));
        ensure!(
            alike.count() == executables.iter().flatten().count(),
            CL_INVALID_KERNEL_DEFINITION,
            "`{name}` differs between the program's devices"
        );
        let arguments = Arguments {
            block: vec![0; first.info.parameter_bytes],
            bindings: vec![Binding::Unset; first.info.arguments.len()],
            indirect: Vec::new(),
        };
        Ok(Self::attach(program, entries, first, arguments))
    }

    pub fn duplicate(&self) -> Arc<Self> {
        Self::attach(
            self.program.clone(),
            self.entries.clone(),
            self.first.clone(),
            self.arguments.lock().clone(),
        )
    }

    fn attach(
        program: Arc<Program>,
        entries: Vec<Option<Arc<Entry>>>,
        first: Arc<Entry>,
        arguments: Arguments,
    ) -> Arc<Self> {
        program.kernels.fetch_add(1, AcqRel);
        let (header, arguments) = (Header::new(Kind::Kernel), Mutex::new(arguments));
        Arc::new(Self { header, entries, first, arguments, program })
    }

    pub fn info(&self) -> &KernelInfo {
        &self.first.info
    }

    pub fn entry(&self, slot: usize) -> Result<&Arc<Entry>> {
        self.entries[slot].as_ref().ok_or_else(|| {
            error!(
                CL_INVALID_PROGRAM_EXECUTABLE,
                "`{}` is not built for this device",
                self.info().name
            )
        })
    }

    /// The entry for a query about `device`, which may be left out if there is only one.
    pub fn entry_on(&self, device: Option<&Device>) -> Result<&Arc<Entry>> {
        let slot = match (device, &self.program.slots[..]) {
            (Some(device), _) => self.program.slot_of(device)?,
            (None, [only]) => *only,
            (None, _) => {
                fail!(CL_INVALID_DEVICE, "the kernel has several devices, so one must be named")
            }
        };
        self.entry(slot).map_err(|error| error!(CL_INVALID_DEVICE, "{}", error.message))
    }

    pub fn argument(&self, index: usize) -> Result<&ArgumentInfo> {
        let KernelInfo { name, arguments, .. } = self.info();
        arguments.get(index).ok_or_else(|| {
            error!(
                CL_INVALID_ARG_INDEX,
                "`{name}` has {} arguments, so none has index {index}",
                arguments.len()
            )
        })
    }

    pub fn set(&self, index: usize, value: Argument) -> Result<()> {
        self.arguments.lock().set(&self.program.context, index, self.argument(index)?, value)
    }

    pub fn set_indirect(&self, buffers: &[Arc<Memory>]) {
        self.arguments.lock().set_indirect(buffers);
    }

    /// The local memory that a launch with the present arguments takes.
    pub fn local_bytes(&self, entry: &Entry) -> usize {
        let add = |used: usize, binding: &Binding| match binding {
            Binding::Local(size) => local_start(used).saturating_add(*size),
            _ => used,
        };
        let dynamic =
            self.arguments.lock().bindings.iter().fold(entry.info.dynamic_local_start, add);
        dynamic
            .saturating_add(entry.resources.static_local_bytes)
            .max(entry.info.static_local_bytes)
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.program.kernels.fetch_sub(1, AcqRel);
    }
}

impl Arguments {
    pub fn set_indirect(&mut self, buffers: &[Arc<Memory>]) {
        self.indirect = buffers.iter().map(Arc::downgrade).collect();
    }

    pub fn set(
        &mut self,
        context: &Context,
        index: usize,
        info: &ArgumentInfo,
        value: Argument,
    ) -> Result<()> {
        use ArgumentKind::{Constant, Global};
        let ArgumentInfo { name, type_name, offset, .. } = info;
        let mut put =
            |bytes: &[u8]| self.block[*offset..offset + bytes.len()].copy_from_slice(bytes);
        self.bindings[index] = match (info.kind, value) {
            (ArgumentKind::Value { size }, Argument::Bytes(bytes)) if bytes.len() == size => {
                put(bytes);
                Binding::Bytes
            }
            (ArgumentKind::Local, Argument::Local(size)) => Binding::Local(size),
            (ArgumentKind::Sampler, Argument::Sampler(sampler)) => {
                ensure!(
                    std::ptr::eq(&*sampler.context, context),
                    CL_INVALID_SAMPLER,
                    "the sampler is of another context"
                );
                put(&sampler.state.0.to_le_bytes());
                Binding::Bytes
            }
            (Global | Constant, Argument::Pointer(pointer)) => {
                put(&pointer.to_le_bytes());
                let block = context.shared_block(pointer, 0)?;
                block.map_or(Binding::Bytes, |block| Binding::Shared(Arc::downgrade(&block)))
            }
            (Global | Constant | ArgumentKind::Image { .. }, Argument::Object(memory, inside)) => {
                check_object(context, info, memory)?;
                put(&inside.to_le_bytes());
                if matches!(&self.bindings[index], Binding::Object(set) if set.as_ptr() == Arc::as_ptr(memory))
                {
                    return Ok(());
                }
                Binding::Object(Arc::downgrade(memory))
            }
            _ => fail!(CL_INVALID_ARG_VALUE, "the value does not suit `{type_name} {name}`"),
        };
        Ok(())
    }
}

fn check_object(context: &Context, info: &ArgumentInfo, memory: &Memory) -> Result<()> {
    let ArgumentInfo { name, type_name, .. } = info;
    ensure!(
        std::ptr::eq(&*memory.context, context),
        CL_INVALID_MEM_OBJECT,
        "the object for `{name}` is of another context"
    );
    let given = memory.image.as_ref().map(|layout| layout.shape.kind);
    let ArgumentKind::Image { kind, access } = info.kind else {
        ensure!(
            given.is_none(),
            CL_INVALID_MEM_OBJECT,
            "`{type_name} {name}` takes a buffer, not an image"
        );
        return Ok(());
    };
    ensure!(
        given == Some(kind),
        CL_INVALID_MEM_OBJECT,
        "the object for `{name}` is no {type_name}"
    );
    let forbidden = match access {
        Access::Read => CL_MEM_WRITE_ONLY,
        Access::Write => CL_MEM_READ_ONLY,
        Access::ReadWrite => CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
    };
    ensure!(
        memory.flags & forbidden == 0,
        CL_INVALID_ARG_VALUE,
        "the image's flags forbid the access that `{name}` declares"
    );
    Ok(())
}
