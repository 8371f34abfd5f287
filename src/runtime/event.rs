//! Events. A command's event learns of its end when some thread retires the command.

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicI32, AtomicU64};
use std::sync::{Arc, Weak};

use opencl_sys::*;
use parking_lot::{Condvar, Mutex};

use super::{Context, Error, Header, Kind, Queue, Result, callbacks};
use crate::process;

type Callback = Box<dyn FnOnce(cl_int) + Send>;

#[repr(C)]
pub struct Event {
    pub header: Header,
    pub command_type: cl_command_type,
    status: AtomicI32,
    /// The command's number in its queue's stream, or 0 until it is issued.
    sequence: AtomicU64,
    state: Mutex<State>,
    changed: Condvar,
    /// `None` for a user event.
    pub queue: Option<Arc<Queue>>,
    pub context: Arc<Context>,
}

#[derive(Default)]
struct State {
    /// Each with the status that it waits for.
    callbacks: Vec<(cl_int, Callback)>,
    /// Queues that hold a command until this event changes.
    dependents: Vec<Weak<Queue>>,
    /// When it was queued and submitted, and when it started and ended.
    times: Option<[u64; 4]>,
    failure: String,
}

impl Event {
    pub fn user(context: Arc<Context>) -> Arc<Self> {
        Self::new(context, None, CL_COMMAND_USER, CL_SUBMITTED, State::default())
    }

    pub(super) fn for_command(queue: &Arc<Queue>, command_type: cl_command_type) -> Arc<Self> {
        let times = queue.is_profiling().then(|| [process::now(); 4]);
        let state = State { times, ..State::default() };
        Self::new(queue.context.clone(), Some(queue.clone()), command_type, CL_QUEUED, state)
    }

    fn new(
        context: Arc<Context>,
        queue: Option<Arc<Queue>>,
        command_type: cl_command_type,
        status: cl_int,
        state: State,
    ) -> Arc<Self> {
        Arc::new(Self {
            header: Header::new(Kind::Event),
            command_type,
            status: AtomicI32::new(status),
            sequence: AtomicU64::new(0),
            state: Mutex::new(state),
            changed: Condvar::new(),
            queue,
            context,
        })
    }

    /// The status as last seen.
    pub(super) fn status(&self) -> cl_int {
        self.status.load(Acquire)
    }

    pub(super) fn has_ended(&self) -> bool {
        self.status() <= CL_COMPLETE
    }

    /// The queue and sequence number of a command that is issued and not known to have ended.
    pub(super) fn in_flight(&self) -> Option<(&Arc<Queue>, u64)> {
        let sequence = self.sequence.load(Acquire);
        self.queue
            .as_ref()
            .filter(|_| sequence != 0 && !self.has_ended())
            .map(|queue| (queue, sequence))
    }

    /// The status after a look at the device.
    pub fn poll(&self) -> cl_int {
        if let Some((queue, sequence)) = self.in_flight() {
            queue.poll_through(sequence);
        }
        self.status()
    }

    /// Waits until the command is issued, or has ended without that.
    pub(super) fn wait_for_issue(&self) {
        let settled = || self.has_ended() || self.sequence.load(Acquire) != 0;
        if !process::spin_until(settled) {
            self.changed.wait_while(&mut self.state.lock(), |_| !settled());
        }
    }

    /// Waits for the end. An error has the event's status as its code.
    pub fn wait(&self) -> Result<()> {
        self.wait_for_issue();
        if let Some((queue, sequence)) = self.in_flight() {
            // A failure reaches the event's status, which decides.
            let _ = queue.wait_through(sequence);
        }
        self.failure().map_or(Ok(()), Err)
    }

    pub(super) fn failure(&self) -> Option<Error> {
        let code = self.status();
        (code < 0).then(|| Error { code, message: self.state.lock().failure.clone() })
    }

    pub fn set_user_status(&self, status: cl_int) -> Result<()> {
        ensure!(self.queue.is_none(), CL_INVALID_EVENT, "the event is no user event");
        ensure!(
            status <= CL_COMPLETE,
            CL_INVALID_VALUE,
            "{status} is neither CL_COMPLETE nor an error"
        );
        let Some(due) = self.advance(status, |state| state.failure = "a user event failed".into())
        else {
            fail!(CL_INVALID_OPERATION, "the event's status is already set");
        };
        due.into_iter().for_each(|(wanted, callback)| callback(reported(wanted, status)));
        Ok(())
    }

    pub fn on_status(
        &self,
        wanted: cl_int,
        callback: impl FnOnce(cl_int) + Send + 'static,
    ) -> Result<()> {
        ensure!(
            matches!(wanted, CL_SUBMITTED | CL_RUNNING | CL_COMPLETE),
            CL_INVALID_VALUE,
            "{wanted} is no status that a callback can wait for"
        );
        let mut state = self.state.lock();
        let status = self.status();
        if status <= wanted {
            drop(state);
            callback(reported(wanted, status));
        } else {
            state.callbacks.push((wanted, Box::new(callback)));
            drop(state);
            self.watch();
        }
        Ok(())
    }

    /// Has `queue` woken at each later change of this event.
    pub(super) fn add_dependent(&self, queue: &Arc<Queue>) {
        let (mut state, queue) = (self.state.lock(), Arc::downgrade(queue));
        if !self.has_ended() && !state.dependents.iter().any(|known| known.ptr_eq(&queue)) {
            state.dependents.push(queue);
        }
        drop(state);
        self.watch();
    }

    /// Makes sure that the end is noticed even if nobody waits. A command that is not yet issued is
    /// watched from its issue, like all that the queue's thread issues.
    fn watch(&self) {
        if let Some((queue, sequence)) = self.in_flight() {
            queue.watch(sequence);
        }
    }

    /// Whether it will report times.
    pub(super) fn is_timed(&self) -> bool {
        self.state.lock().times.is_some()
    }

    /// `submitted` is the time of a timed command.
    pub(super) fn issued(&self, sequence: u64, submitted: u64) {
        self.announce(CL_SUBMITTED, |state| {
            self.sequence.store(sequence, Release);
            state.times.iter_mut().for_each(|times| times[1] = submitted);
        });
    }

    /// Returns when a timed command ended. It cannot have started before `earliest`.
    pub(super) fn complete(&self, interval: Option<[u64; 2]>, earliest: u64) -> u64 {
        let mut ended = earliest;
        self.announce(CL_COMPLETE, |state| {
            if let (Some(times), Some([start, end])) = (&mut state.times, interval) {
                // The device's clock meets the host's only to some microseconds.
                times[2] = start.max(times[1]).max(earliest);
                times[3] = times[2] + end.saturating_sub(start);
                ended = times[3];
            }
        });
        ended
    }

    pub(super) fn fail(&self, error: &Error) {
        self.announce(error.code, |state| state.failure.clone_from(&error.message));
    }

    fn announce(&self, status: cl_int, update: impl FnOnce(&mut State)) {
        for (wanted, callback) in self.advance(status, update).unwrap_or_default() {
            callbacks::post(move || callback(reported(wanted, status)));
        }
    }

    /// Moves to `status` and returns the callbacks that are now due, unless the event has ended.
    fn advance(
        &self,
        status: cl_int,
        update: impl FnOnce(&mut State),
    ) -> Option<Vec<(cl_int, Callback)>> {
        let mut state = self.state.lock();
        if self.has_ended() {
            return None;
        }
        update(&mut state);
        self.status.store(status, Release);
        self.changed.notify_all();
        let mut due: Vec<_> =
            state.callbacks.extract_if(.., |(wanted, _)| status <= *wanted).collect();
        due.sort_by_key(|(wanted, _)| -wanted);
        let dependents = state.dependents.clone();
        drop(state);
        dependents.iter().filter_map(Weak::upgrade).for_each(|queue| queue.wake());
        Some(due)
    }

    /// When the command was queued and submitted, and when it started and ended.
    pub fn times(&self) -> Result<[u64; 4]> {
        let complete = self.poll() == CL_COMPLETE;
        let Some(times) = self.state.lock().times else {
            fail!(CL_PROFILING_INFO_NOT_AVAILABLE, "the event is not from a profiling queue");
        };
        ensure!(complete, CL_PROFILING_INFO_NOT_AVAILABLE, "the command has not completed");
        Ok(times)
    }
}

/// A callback is told the status that it asked for, or the error.
fn reported(wanted: cl_int, status: cl_int) -> cl_int {
    if status < 0 { status } else { wanted }
}
