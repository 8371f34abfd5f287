//! Calls into the application.

use std::collections::VecDeque;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use crate::process;

type Callback = Box<dyn FnOnce() + Send>;

/// How long the callback thread outlives its last call.
const LINGER: Duration = Duration::from_secs(1);

/// Callbacks that run, newest first, when their owner is dropped.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<Callback>>);

impl Destructors {
    pub fn push(&self, callback: impl FnOnce() + Send + 'static) {
        self.0.lock().push(Box::new(callback));
    }

    pub fn is_empty(&self) -> bool {
        self.0.lock().is_empty()
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(|callback| callback());
    }
}

struct Pending {
    calls: VecDeque<Callback>,
    has_thread: bool,
}

static PENDING: Mutex<Pending> = Mutex::new(Pending { calls: VecDeque::new(), has_thread: false });
static POSTED: Condvar = Condvar::new();

/// Runs `callback` on the callback thread, in the order of posting. The thread that notices a
/// command's end may hold a lock of the application's that the callback takes.
pub(super) fn post(callback: impl FnOnce() + Send + 'static) {
    let mut pending = PENDING.lock();
    pending.calls.push_back(Box::new(callback));
    if pending.has_thread {
        POSTED.notify_one();
    } else {
        // Without a thread the call stays pending, and the next one tries again.
        pending.has_thread = process::spawn("verdigris-call", serve).is_ok();
    }
}

fn serve() {
    loop {
        let mut pending = PENDING.lock();
        POSTED.wait_while_for(&mut pending, |pending| pending.calls.is_empty(), LINGER);
        if process::exiting() {
            return;
        }
        let Some(callback) = pending.calls.pop_front() else {
            pending.has_thread = false;
            return;
        };
        drop(pending);
        let _ = process::contain(callback);
    }
}
