//! The stacks that work-items run on, and the functions through which kernels ask to wait.

use std::cell::Cell;
use std::rc::Rc;

use corosensei::stack::{DefaultStack, Stack, StackPointer};
use corosensei::{Coroutine, CoroutineResult, Yielder};
use parking_lot::Mutex;

use super::warp::{Lane, Wait};
use super::{failure, grid};
use crate::abi::host::{self, Entry, WorkItem};
use crate::backend::Result;
use crate::process;

/// Room for spilled registers, the C library, and the application's signal handlers.
const STACK_SLACK: usize = 256 << 10;

/// How many atomic or volatile reads a work-item makes before the others get a turn.
const POLLS_PER_TURN: u32 = 256;

/// The work-items of a group that have not started, and what they run.
pub struct Work {
    pub entry: Entry,
    pub parameters: Box<[u8]>,
    pub next: Cell<WorkItem>,
}

impl Work {
    pub fn start_group(&self, block_id: [u32; 3]) {
        self.next.set(WorkItem { block_id, local_id: [0; 3], linear_id: 0, ..self.next.get() });
    }

    pub fn has_items(&self) -> bool {
        let next = self.next.get();
        next.local_id[2] < next.block_size[2]
    }

    /// Moves `item` to the next work-item that has not started, if there is one.
    #[inline(always)]
    fn claim(&self, item: &mut WorkItem) -> bool {
        // SAFETY: the cell belongs to this thread, and nothing else runs during this borrow.
        let WorkItem { local_id: [x, y, z], linear_id, block_size, .. } =
            unsafe { &mut *self.next.as_ptr() };
        if *z == block_size[2] {
            return false;
        }
        (item.local_id, item.linear_id) = ([*x, *y, *z], *linear_id);
        *linear_id += 1;
        *x += 1;
        if *x == block_size[0] {
            (*x, *y) = (0, *y + 1);
            if *y == block_size[1] {
                (*y, *z) = (0, *z + 1);
            }
        }
        true
    }
}

/// What a running kernel can reach. It lives on the fiber's stack.
struct Running {
    item: WorkItem,
    polls: u32,
    yielder: *const Yielder<u32, Lane>,
}

thread_local! {
    static RUNNING: Cell<*mut Running> = const { Cell::new(std::ptr::null_mut()) };
}

pub struct Fiber(Option<Coroutine<u32, Lane, (), StaggeredStack>>);

impl Fiber {
    pub fn new(stack: StaggeredStack, work: &Rc<Work>) -> Self {
        let private_memory = [stack.limit().get(), stack.base().get()];
        // The fiber holds no count of its own, which it could not give back if it is abandoned.
        let work = Rc::as_ptr(work);
        Self(Some(Coroutine::with_stack(stack, move |yielder, _| {
            // SAFETY: the runner resumes fibers only while it holds the work.
            let work = unsafe { &*work };
            let item = WorkItem { private_memory, ..work.next.get() };
            let mut running = Running { item, polls: 0, yielder };
            let running = &raw mut running;
            RUNNING.set(running);
            // SAFETY: `running` outlives the loop, and no reference to it is held across the call.
            // The grid keeps the code loaded, and the runtime packed the block for this kernel.
            unsafe {
                while work.claim(&mut (*running).item) {
                    (*running).polls = 0;
                    (work.entry.run)(work.parameters.as_ptr());
                }
            }
        })))
    }

    /// Runs until a work-item waits. A fiber that runs out of work gives its stack back instead.
    #[inline(always)]
    pub fn resume(mut self, reply: u32, stacks: &mut Stacks) -> Option<(Lane, Self)> {
        match self.0.as_mut()?.resume(reply) {
            CoroutineResult::Yield(lane) => Some((lane, self)),
            CoroutineResult::Return(()) => {
                stacks.free.push(self.0.take()?.into_stack());
                None
            }
        }
    }
}

impl Drop for Fiber {
    fn drop(&mut self) {
        if let Some(coroutine) = &mut self.0 {
            // SAFETY: a waiting fiber's stack holds kernel frames and nothing that needs dropping.
            unsafe { coroutine.force_reset() }
        }
    }
}

/// Stacks whose tops all had the same offset in a page would compete for the same cache sets.
pub struct StaggeredStack {
    stack: DefaultStack,
    offset: usize,
}

// SAFETY: this is a guarded `DefaultStack`, less an aligned offset far smaller than its slack.
unsafe impl Stack for StaggeredStack {
    fn base(&self) -> StackPointer {
        StackPointer::new(self.stack.base().get() - self.offset).unwrap_or(self.stack.base())
    }

    fn limit(&self) -> StackPointer {
        self.stack.limit()
    }
}

/// One thread's supply of stacks for one launch.
pub struct Stacks {
    size: usize,
    made: usize,
    free: Vec<StaggeredStack>,
}

/// Stacks of the usual size, kept between launches.
static SPARE: Mutex<Vec<Vec<StaggeredStack>>> = Mutex::new(Vec::new());
const USUAL_SIZE: usize = 2 * STACK_SLACK;

impl Stacks {
    pub fn borrow(private_bytes: usize) -> Self {
        // A struct passed by value is on the stack twice.
        let size = private_bytes.saturating_mul(2).saturating_add(STACK_SLACK).max(USUAL_SIZE);
        let free = if size == USUAL_SIZE { SPARE.lock().pop() } else { None }.unwrap_or_default();
        Self { size, made: free.len(), free }
    }

    pub fn take(&mut self) -> Result<StaggeredStack> {
        if let Some(stack) = self.free.pop() {
            return Ok(stack);
        }
        let stack = DefaultStack::new(self.size).map_err(|error| {
            failure(format!("cannot map {} bytes of private memory: {error}", self.size))
        })?;
        self.made += 1;
        Ok(StaggeredStack { stack, offset: self.made % 8 * 384 })
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        let mut spare = SPARE.lock();
        if self.size == USUAL_SIZE && spare.len() < grid::thread_count() {
            spare.push(std::mem::take(&mut self.free));
        }
    }
}

/// The address of one of the functions that kernels call.
pub fn host_function(name: &str) -> Option<*const ()> {
    Some(match name {
        host::ITEM => item as _,
        host::CONVERGE => converge as _,
        host::POLL => poll as _,
        host::TRAP => trap as _,
        "__vg_host_barrier" => barrier as _,
        "__vg_host_ballot" => ballot as _,
        "__vg_host_shuffle" => shuffle as _,
        "__vg_host_clock" => clock as _,
        _ => return None,
    })
}

#[inline(always)]
fn wait(wait: Wait) -> u32 {
    let running = RUNNING.get();
    // SAFETY: only kernels get here, and their fiber has set the pointer since it last resumed.
    let reply = unsafe {
        (*(*running).yielder).suspend(Lane { linear_id: (*running).item.linear_id, wait })
    };
    RUNNING.set(running);
    reply
}

extern "C" fn item() -> *const WorkItem {
    // SAFETY: as in `wait`.
    unsafe { &raw const (*RUNNING.get()).item }
}

extern "C" fn poll() {
    let running = RUNNING.get();
    // SAFETY: as in `wait`.
    let polls = unsafe {
        (*running).polls = ((*running).polls + 1) % POLLS_PER_TURN;
        (*running).polls
    };
    if polls == 0 {
        wait(Wait::Spin);
    }
}

extern "C" fn converge(place: u32) -> u32 {
    wait(Wait::Converge(place))
}

extern "C" fn trap() {
    wait(Wait::Trap);
}

extern "C" fn barrier() {
    wait(Wait::Barrier);
}

extern "C" fn ballot(mask: u32, predicate: u32) -> u32 {
    wait(Wait::Exchange { mask, value: predicate, source: None })
}

extern "C" fn shuffle(mask: u32, value: u32, lane: u32) -> u32 {
    wait(Wait::Exchange { mask, value, source: Some(lane as u8) })
}

extern "C" fn clock() -> u64 {
    process::now()
}
