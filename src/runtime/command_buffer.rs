//! Command buffers: recorded work that is enqueued as one command, and launches that can be changed.
//!
//! Commands run in the order of recording, which satisfies every sync point.

use std::sync::{Arc, Weak};

use opencl_sys::*;
use parking_lot::Mutex;

use super::command::{Launch, Work};
use super::kernel::{Arguments, Binding};
use super::{Argument, Header, Kernel, Kind, Memory, Queue, RangeRequest, Result};

#[repr(C)]
pub struct CommandBuffer {
    pub header: Header,
    pub properties: Vec<cl_command_buffer_properties_khr>,
    mutable: bool,
    recording: Mutex<Recording>,
    pub queue: Arc<Queue>,
}

#[derive(Default)]
struct Recording {
    steps: Vec<Step>,
    finalized: bool,
}

enum Step {
    Fixed(Box<Work>),
    Launch(Arc<Command>),
}

/// A recorded launch.
#[repr(C)]
pub struct Command {
    pub header: Header,
    pub owner: Weak<CommandBuffer>,
    pub properties: Vec<cl_command_properties_khr>,
    updatable: cl_mutable_dispatch_fields_khr,
    dispatch: Mutex<Dispatch>,
    pub kernel: Arc<Kernel>,
    pub queue: Arc<Queue>,
}

#[derive(Clone)]
struct Dispatch {
    arguments: Arguments,
    range: RangeRequest,
    /// `None` while an argument is not set.
    launch: Option<Launch>,
    /// A recorded command keeps its arguments alive.
    _objects: Vec<Arc<Memory>>,
}

/// Changes to a recorded launch, which take effect together or not at all.
pub struct Update {
    command: Arc<Command>,
    dispatch: Dispatch,
}

impl CommandBuffer {
    pub const UPDATABLE: cl_mutable_dispatch_fields_khr = CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR
        | CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR
        | CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR
        | CL_MUTABLE_DISPATCH_ARGUMENTS_KHR
        | CL_MUTABLE_DISPATCH_EXEC_INFO_KHR;

    pub fn new(
        queue: Arc<Queue>,
        mutable: bool,
        properties: Vec<cl_command_buffer_properties_khr>,
    ) -> Arc<Self> {
        let header = Header::new(Kind::CommandBuffer);
        Arc::new(Self { header, properties, mutable, recording: Mutex::default(), queue })
    }

    pub fn state(&self) -> cl_command_buffer_state_khr {
        let Recording { steps, finalized } = &*self.recording.lock();
        let lacks_arguments = |step: &Step| matches!(step, Step::Launch(command) if command.dispatch.lock().launch.is_none());
        match finalized {
            false => CL_COMMAND_BUFFER_STATE_RECORDING_KHR,
            true if steps.iter().any(lacks_arguments) => CL_COMMAND_BUFFER_STATE_FINALIZED_KHR,
            true => CL_COMMAND_BUFFER_STATE_EXECUTABLE_KHR,
        }
    }

    /// Returns the new command's sync point.
    pub fn record(&self, work: Work, awaited: &[cl_sync_point_khr]) -> Result<cl_sync_point_khr> {
        self.push(Step::Fixed(Box::new(work)), awaited)
    }

    pub fn record_launch(
        self: &Arc<Self>,
        kernel: Arc<Kernel>,
        range: RangeRequest,
        updatable: cl_mutable_dispatch_fields_khr,
        properties: Vec<cl_command_properties_khr>,
        awaited: &[cl_sync_point_khr],
    ) -> Result<(cl_sync_point_khr, Arc<Command>)> {
        self.queue.context.owns(&kernel.program.context, "kernel")?;
        let arguments = kernel.arguments.lock().clone();
        let command = Arc::new(Command {
            header: Header::new(Kind::Command),
            owner: Arc::downgrade(self),
            properties,
            updatable: if self.mutable { updatable } else { 0 },
            dispatch: Mutex::new(Dispatch { arguments, range, launch: None, _objects: Vec::new() }),
            kernel,
            queue: self.queue.clone(),
        });
        command.complete(&mut command.dispatch.lock())?;
        Ok((self.push(Step::Launch(command.clone()), awaited)?, command))
    }

    fn push(&self, step: Step, awaited: &[cl_sync_point_khr]) -> Result<cl_sync_point_khr> {
        let Recording { steps, finalized } = &mut *self.recording.lock();
        ensure!(!*finalized, CL_INVALID_OPERATION, "the command buffer is finalized");
        ensure!(
            awaited.iter().all(|&point| (1..=steps.len()).contains(&(point as usize))),
            CL_INVALID_SYNC_POINT_WAIT_LIST_KHR,
            "the sync points {awaited:?} are not all of this command buffer"
        );
        steps.push(step);
        Ok(steps.len() as cl_sync_point_khr)
    }

    pub fn finalize(&self) -> Result<()> {
        let was_finalized = std::mem::replace(&mut self.recording.lock().finalized, true);
        ensure!(!was_finalized, CL_INVALID_OPERATION, "the command buffer is finalized already");
        Ok(())
    }

    /// A copy of the commands as they are now, for `queue`. Later updates leave it alone.
    pub fn work(&self, queue: &Queue) -> Result<Work> {
        self.queue.context.owns(&queue.context, "queue")?;
        ensure!(
            queue.slot == self.queue.slot,
            CL_INVALID_DEVICE,
            "the command buffer is recorded for another device"
        );
        let Recording { steps, finalized } = &*self.recording.lock();
        ensure!(*finalized, CL_INVALID_OPERATION, "the command buffer is not finalized");
        let work = |step: &Step| match step {
            Step::Fixed(work) => Ok(Work::clone(work)),
            Step::Launch(command) => {
                command.dispatch.lock().launch.clone().map(Work::Launch).ok_or_else(|| {
                    error!(
                        CL_INVALID_OPERATION,
                        "an argument of `{}` is not set",
                        command.kernel.info().name
                    )
                })
            }
        };
        steps.iter().map(work).collect::<Result<_>>().map(Work::Sequence)
    }

    /// Applies all the updates that `edit` makes, or none if it fails.
    pub fn update(&self, edit: impl FnOnce(&mut Updates) -> Result<()>) -> Result<()> {
        let recording = self.recording.lock();
        ensure!(
            self.mutable && recording.finalized,
            CL_INVALID_OPERATION,
            "only a mutable, finalized command buffer can be updated"
        );
        let mut updates = Updates { owner: self, list: Vec::new() };
        edit(&mut updates)?;
        updates
            .list
            .iter_mut()
            .try_for_each(|update| update.command.complete(&mut update.dispatch))?;
        for Update { command, dispatch } in &mut updates.list {
            std::mem::swap(&mut *command.dispatch.lock(), dispatch);
        }
        // The old arguments may have destructor callbacks, so the lock goes first.
        drop(recording);
        Ok(())
    }
}

pub struct Updates<'a> {
    owner: &'a CommandBuffer,
    list: Vec<Update>,
}

impl Updates<'_> {
    pub fn of(&mut self, command: Arc<Command>) -> Result<&mut Update> {
        ensure!(
            std::ptr::eq(command.owner.as_ptr(), self.owner),
            CL_INVALID_MUTABLE_COMMAND_KHR,
            "the command is of another command buffer"
        );
        let known = self.list.iter().position(|update| Arc::ptr_eq(&update.command, &command));
        let index = known.unwrap_or_else(|| {
            let dispatch = command.dispatch.lock().clone();
            self.list.push(Update { command, dispatch });
            self.list.len() - 1
        });
        Ok(&mut self.list[index])
    }
}

impl Command {
    pub fn range(&self) -> RangeRequest {
        self.dispatch.lock().range
    }

    /// Checks a dispatch, and makes its launch.
    fn complete(&self, dispatch: &mut Dispatch) -> Result<()> {
        let Dispatch { arguments, range, .. } = &*dispatch;
        let deferred = self.updatable & CL_MUTABLE_DISPATCH_ARGUMENTS_KHR != 0
            && arguments.bindings.iter().any(|binding| matches!(binding, Binding::Unset));
        let entry = self.kernel.entry(self.queue.slot)?;
        let launch = (!deferred)
            .then(|| Launch::with_arguments(&self.queue, entry, arguments, range))
            .transpose()?;
        let object = |binding: &Binding| {
            if let Binding::Object(memory) = binding { memory.upgrade() } else { None }
        };
        dispatch._objects = arguments.bindings.iter().filter_map(object).collect();
        dispatch.launch = launch;
        Ok(())
    }
}

impl Update {
    fn allow(&self, field: cl_mutable_dispatch_fields_khr, name: &str) -> Result<()> {
        ensure!(
            self.command.updatable & field != 0,
            CL_INVALID_OPERATION,
            "the command's {name} cannot be updated"
        );
        Ok(())
    }

    pub fn dimensions(&self) -> usize {
        self.dispatch.range.dimensions
    }

    pub fn set_argument(&mut self, index: usize, value: Argument) -> Result<()> {
        self.allow(CL_MUTABLE_DISPATCH_ARGUMENTS_KHR, "arguments")?;
        let kernel = &self.command.kernel;
        self.dispatch.arguments.set(&kernel.program.context, index, kernel.argument(index)?, value)
    }

    /// `indirect` is the buffers that the kernel reaches by address, if the info names them.
    pub fn set_execution_info(&mut self, indirect: Option<Vec<Arc<Memory>>>) -> Result<()> {
        self.allow(CL_MUTABLE_DISPATCH_EXEC_INFO_KHR, "execution info")?;
        if let Some(buffers) = indirect {
            self.dispatch.arguments.set_indirect(&buffers);
        }
        Ok(())
    }

    /// Each part that is `None` stays as it is.
    pub fn set_range(&mut self, [offset, global, local]: [Option<[usize; 3]>; 3]) -> Result<()> {
        offset.map_or(Ok(()), |_| self.allow(CL_MUTABLE_DISPATCH_GLOBAL_OFFSET_KHR, "offset"))?;
        global
            .map_or(Ok(()), |_| self.allow(CL_MUTABLE_DISPATCH_GLOBAL_SIZE_KHR, "global size"))?;
        local.map_or(Ok(()), |_| self.allow(CL_MUTABLE_DISPATCH_LOCAL_SIZE_KHR, "local size"))?;
        let range = &mut self.dispatch.range;
        range.offset = offset.unwrap_or(range.offset);
        range.global = global.unwrap_or(range.global);
        range.local = local.or(range.local);
        Ok(())
    }
}
