//! Commands that cannot be issued yet, and the queue's thread.
//!
//! The thread issues held commands once they are ready, and retires commands whose end somebody
//! needs to hear of without waiting for it. It starts on demand and ends when it has been idle.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::Release;
use std::time::{Duration, Instant};

use opencl_sys::*;

use super::Queue;
use crate::process;
use crate::runtime::command::Work;
use crate::runtime::{Event, Result};

const LINGER: Duration = Duration::from_millis(250);

struct Held {
    /// `None` while the thread is issuing it. It keeps its place until it is in the stream.
    work: Option<Work>,
    wait_list: Vec<Arc<Event>>,
    event: Arc<Event>,
    /// Whether it waits for all earlier commands.
    follows_all: bool,
    /// Whether all later commands wait for it.
    precedes_all: bool,
}

#[derive(Default)]
pub(super) struct Backlog {
    commands: VecDeque<Held>,
    /// The last command that the thread has to retire.
    watched: u64,
    has_thread: bool,
    has_news: bool,
}

impl Queue {
    pub(super) fn hold(
        self: &Arc<Self>,
        work: Work,
        wait_list: Vec<Arc<Event>>,
        event: Arc<Event>,
    ) -> Result<()> {
        let in_order = self.properties() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE == 0;
        let is_barrier = event.command_type == CL_COMMAND_BARRIER;
        let is_marker = is_barrier || event.command_type == CL_COMMAND_MARKER;
        let follows_all = in_order || (is_marker && wait_list.is_empty());
        let awaited = wait_list.iter().filter(|event| !self.can_follow(event));
        awaited.for_each(|event| event.add_dependent(self));
        let mut backlog = self.backlog.lock();
        self.rouse(&mut backlog)?;
        let precedes_all = in_order || is_barrier;
        backlog.commands.push_back(Held {
            work: Some(work),
            wait_list,
            event,
            follows_all,
            precedes_all,
        });
        self.held.store(backlog.commands.len(), Release);
        Ok(())
    }

    /// Waits until each command that is held now has been issued, or has failed.
    pub(super) fn wait_for_backlog(&self) {
        let held: Vec<_> =
            self.backlog.lock().commands.iter().map(|held| held.event.clone()).collect();
        held.iter().for_each(|event| event.wait_for_issue());
    }

    /// Tells the thread that a held command may be ready.
    pub(in crate::runtime) fn wake(&self) {
        self.backlog.lock().has_news = true;
        self.woken.notify_one();
    }

    /// Has the thread retire a command when it ends.
    pub(in crate::runtime) fn watch(self: &Arc<Self>, sequence: u64) {
        if !self.has_retired(sequence) {
            let mut backlog = self.backlog.lock();
            backlog.watched = backlog.watched.max(sequence);
            if let Err(error) = self.rouse(&mut backlog) {
                self.context.report(error.message);
            }
        }
    }

    pub fn watch_all(self: &Arc<Self>) {
        self.watch(self.issued());
    }

    fn rouse(self: &Arc<Self>, backlog: &mut Backlog) -> Result<()> {
        if !backlog.has_thread {
            let queue = self.clone();
            process::spawn("verdigris-queue", move || queue.serve())?;
            backlog.has_thread = true;
        }
        backlog.has_news = true;
        self.woken.notify_one();
        Ok(())
    }

    fn serve(self: Arc<Self>) {
        let mut last_news = Instant::now();
        while let Some(busy) = process::busy() {
            if self.issue_ready() {
                continue;
            }
            let watched = self.backlog.lock().watched;
            self.poll_through(watched);
            drop(busy);
            let mut backlog = self.backlog.lock();
            if std::mem::take(&mut backlog.has_news) {
                last_news = Instant::now();
            } else if !self.has_retired(backlog.watched) {
                self.woken.wait_for(&mut backlog, process::nap(last_news.elapsed()));
            } else if !backlog.commands.is_empty() {
                self.woken.wait(&mut backlog);
            } else if self.header.references() == 0
                || (self.woken.wait_for(&mut backlog, LINGER).timed_out() && !backlog.has_news)
            {
                backlog.has_thread = false;
                return;
            }
        }
    }

    /// Issues the first held command that is ready, if there is one.
    fn issue_ready(&self) -> bool {
        let mut backlog = self.backlog.lock();
        let Some(index) = self.first_ready(&backlog.commands) else { return false };
        let held = &mut backlog.commands[index];
        let (work, event) = (held.work.take().unwrap_or(Work::Nothing), held.event.clone());
        let wait_list = std::mem::take(&mut held.wait_list);
        drop(backlog);

        let outcome = match wait_list.iter().find_map(|event| event.failure()) {
            Some(cause) => {
                Err(error!(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, "{}", cause.message))
            }
            None => process::contain(|| self.issue(work, &wait_list, Some(&event), false))
                .unwrap_or_else(|panic| Err(error!(CL_OUT_OF_RESOURCES, "{panic}")))
                .inspect_err(|error| self.context.report(error.message.clone())),
        };
        if let Err(error) = &outcome {
            event.fail(error);
        }
        let mut backlog = self.backlog.lock();
        backlog.commands.remove(index);
        backlog.watched = backlog.watched.max(outcome.unwrap_or(0));
        backlog.has_news = true;
        self.held.store(backlog.commands.len(), Release);
        true
    }

    fn first_ready(&self, commands: &VecDeque<Held>) -> Option<usize> {
        for (index, held) in commands.iter().enumerate() {
            let its_turn = index == 0 || !held.follows_all;
            let doomed = held.wait_list.iter().any(|event| event.status() < 0);
            if its_turn && (doomed || held.wait_list.iter().all(|event| self.can_follow(event))) {
                return Some(index);
            }
            if held.precedes_all {
                break;
            }
        }
        None
    }
}
