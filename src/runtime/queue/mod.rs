//! Command queues. Each has one stream, which never gets work that waits on the host.
//!
//! Most commands are issued at once, on the calling thread. One that waits for a user event or for
//! another device, or that would block its caller, stays in the [`backlog`] for the queue's thread.
//! Issued commands are numbered, and stay in [`flights`] until a thread sees that they have ended.
//! An out-of-order queue differs only in letting commands pass each other in the backlog.
//!
//! Locks are taken in this order: `stream` or `retiring`, then `flights`, then an event's, then
//! `backlog`.

mod backlog;
mod flights;

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use opencl_sys::*;
use parking_lot::{Condvar, Mutex};

use super::command::Work;
use super::{Context, Device, Event, Header, Kind, Result, printf, profile};
use crate::backend::{Purpose, Stream};

const PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

#[repr(C)]
pub struct Queue {
    pub header: Header,
    pub device: Arc<Device>,
    /// The device's place in the context.
    pub(super) slot: usize,
    properties: AtomicU64,
    pub property_list: Vec<cl_queue_properties>,
    stream: Mutex<Box<dyn Stream>>,
    flights: Mutex<flights::Flights>,
    /// Held while commands are retired, so that they end in order. It guards when the last did.
    retiring: Mutex<u64>,
    /// The number of the last retired command.
    retired: AtomicU64,
    backlog: Mutex<backlog::Backlog>,
    /// The length of the backlog, for a look without its lock.
    held: AtomicUsize,
    woken: Condvar,
    pub(super) printf: printf::Buffers,
    pub context: Arc<Context>,
}

/// What every enqueue call says, besides the work.
pub struct Request {
    pub command_type: cl_command_type,
    pub wait_list: Vec<Arc<Event>>,
    pub wants_event: bool,
    pub blocking: bool,
}

impl Queue {
    pub fn new(
        context: Arc<Context>,
        device: Arc<Device>,
        properties: cl_command_queue_properties,
        property_list: Vec<cl_queue_properties>,
    ) -> Result<Arc<Self>> {
        let slot = context.slot_of(&device)?;
        check_properties(properties)?;
        let queue = Arc::new(Self {
            header: Header::new(Kind::Queue),
            stream: Mutex::new(device.backend.create_stream()?),
            device,
            slot,
            properties: AtomicU64::new(properties),
            property_list,
            flights: Mutex::default(),
            retiring: Mutex::default(),
            retired: AtomicU64::new(0),
            backlog: Mutex::default(),
            held: AtomicUsize::new(0),
            woken: Condvar::new(),
            printf: printf::Buffers::default(),
            context,
        });
        queue.device.register(&queue);
        Ok(queue)
    }

    pub fn supported_properties() -> cl_command_queue_properties {
        PROPERTIES
    }

    pub fn properties(&self) -> cl_command_queue_properties {
        self.properties.load(Relaxed)
    }

    /// OpenCL 1.0's way to change properties. It returns the old ones.
    pub fn set_properties(
        &self,
        properties: cl_command_queue_properties,
        enable: bool,
    ) -> Result<cl_command_queue_properties> {
        check_properties(properties)?;
        Ok(match enable {
            true => self.properties.fetch_or(properties, Relaxed),
            false => self.properties.fetch_and(!properties, Relaxed),
        })
    }

    pub(super) fn is_profiling(&self) -> bool {
        self.properties() & CL_QUEUE_PROFILING_ENABLE != 0
    }

    /// Returns the command's event if the request wants one.
    pub fn enqueue(self: &Arc<Self>, request: Request, work: Work) -> Result<Option<Arc<Event>>> {
        let Request { command_type, wait_list, wants_event, blocking } = request;
        wait_list.iter().try_for_each(|event| self.context.owns(&event.context, "event"))?;
        let issues_now = self.held.load(Acquire) == 0
            && wait_list.iter().all(|event| self.can_follow(event) && event.status() >= 0)
            && (blocking || !work.is_slow(self));
        if issues_now {
            if blocking
                && !wants_event
                && wait_list.is_empty()
                && matches!(work, Work::Copy { .. })
                && !profile::is_on()
            {
                return self.copy_through(work).map(|()| None);
            }
            let event = wants_event.then(|| Event::for_command(self, command_type));
            let sequence = self.issue(work, &wait_list, event.as_ref(), blocking)?;
            if blocking {
                self.wait_through(sequence)?;
            }
            return Ok(event);
        }
        let event = Event::for_command(self, command_type);
        self.hold(work, wait_list, event.clone())?;
        if blocking {
            event.wait()?;
        }
        Ok(wants_event.then_some(event))
    }

    /// Whether a command that waits for `event` needs no more than the stream can arrange.
    fn can_follow(&self, event: &Event) -> bool {
        let on_this_device =
            |(queue, _): (&Arc<Self>, u64)| Arc::ptr_eq(&queue.device, &self.device);
        event.in_flight().is_some_and(on_this_device) || event.has_ended()
    }

    /// Makes sure that all issued work is on its way to the device.
    pub fn flush(&self) -> Result<()> {
        let mut stream = self.stream.lock();
        if stream.batch().is_some() {
            self.fence(&mut **stream, Purpose::Order)?;
        }
        Ok(())
    }

    /// Called when the application lets go. The queue's thread sees the remaining commands out.
    pub fn released(self: &Arc<Self>) {
        self.poll_through(self.issued());
        self.watch_all();
        self.wake();
    }

    pub fn finish(&self) -> Result<()> {
        self.wait_for_backlog();
        self.drain()
    }

    /// The CUDA stream, once every command so far is in it.
    pub fn cuda_stream(&self) -> Result<usize> {
        self.wait_for_backlog();
        self.stream.lock().share().map_err(|cause| error!(CL_INVALID_COMMAND_QUEUE, "{cause}"))
    }
}

fn check_properties(properties: cl_command_queue_properties) -> Result<()> {
    let on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    let needs_out_of_order = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    ensure!(
        properties & !(PROPERTIES | on_device) == 0
            && (properties & on_device == 0
                || properties & needs_out_of_order == needs_out_of_order),
        CL_INVALID_VALUE,
        "the queue properties {properties:#x} are invalid"
    );
    ensure!(
        properties & on_device == 0,
        CL_INVALID_QUEUE_PROPERTIES,
        "device-side queues are not supported"
    );
    Ok(())
}
