//! Living in another program's process: background threads, panics, `exit` and `fork`.

use std::ffi::{c_int, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Once;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use once_cell::sync::Lazy;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::settings;

/// How long `exit` waits for background threads to leave CUDA.
const EXIT_PATIENCE: Duration = Duration::from_secs(10);

static EXITING: AtomicBool = AtomicBool::new(false);
static FORKED: AtomicBool = AtomicBool::new(false);
static BUSY_THREADS: AtomicUsize = AtomicUsize::new(0);

/// Installs the hooks. Call it after loading CUDA: exit handlers run in reverse order, and ours must
/// run while CUDA still works.
pub fn attach() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        // The library has its own copy of `std`, so this hook is not the application's.
        std::panic::set_hook(Box::new(|panic| settings::log(format_args!("{panic}"))));
        wait_at_exit();
        // SAFETY: the handler only touches an atomic, and the library is never unloaded.
        unsafe { libc::pthread_atfork(None, None, Some(on_fork)) };
    });
}

/// Has `exit` wait for [`busy`] threads before it runs the handlers registered so far.
pub fn wait_at_exit() {
    unsafe extern "C" {
        /// `atexit` would go to the `__cxa_atexit` of the compiler's glue, which registers nothing.
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), argument: *mut c_void) -> c_int;
    }
    // SAFETY: the handler only touches atomics, and the library is never unloaded.
    unsafe { on_exit(wait_for_threads, std::ptr::null_mut()) };
}

extern "C" fn wait_for_threads(_status: c_int, _: *mut c_void) {
    EXITING.store(true, SeqCst);
    let start = Instant::now();
    while !forked() && BUSY_THREADS.load(SeqCst) > 0 && start.elapsed() < EXIT_PATIENCE {
        std::thread::sleep(Duration::from_micros(200));
    }
}

extern "C" fn on_fork() {
    FORKED.store(true, SeqCst);
}

/// Whether this is a child forked after first use. It has none of our threads and no usable CUDA.
pub fn forked() -> bool {
    FORKED.load(SeqCst)
}

pub fn exiting() -> bool {
    EXITING.load(SeqCst)
}

/// Holds up `exit` while a background thread is inside CUDA. Our LLVM needs no such care: its
/// static objects are never destroyed.
pub struct Busy(());

/// A background thread takes this around each piece of work, and stops when it gets `None`.
pub fn busy() -> Option<Busy> {
    BUSY_THREADS.fetch_add(1, SeqCst);
    let busy = Busy(());
    (!exiting()).then_some(busy)
}

impl Drop for Busy {
    fn drop(&mut self) {
        BUSY_THREADS.fetch_sub(1, SeqCst);
    }
}

/// Starts a detached thread.
pub fn spawn(name: &str, work: impl FnOnce() + Send + 'static) -> std::io::Result<()> {
    std::thread::Builder::new().name(name.into()).spawn(work).map(drop)
}

/// Runs `work`, and returns the message of its panic if it has one.
pub fn contain<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|payload| {
        let text = payload.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| payload.downcast_ref::<&str>().copied());
        format!("internal error: {}", text.unwrap_or("a panic"))
    })
}

/// Nanoseconds on the clock that all profiling times and timers share.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is a valid place for the result.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}

/// Polls `done` for about as long as sleeping and waking would take. Returns whether it came true.
pub fn spin_until(done: impl Fn() -> bool) -> bool {
    let start = Instant::now();
    while !done() {
        if start.elapsed() > Duration::from_micros(100) {
            return false;
        }
        std::thread::yield_now();
    }
    true
}

/// How long to sleep between two polls of something that has taken `waited` so far. The delay stays
/// a small share of the wait, and a long wait costs almost no processor time.
pub fn nap(waited: Duration) -> Duration {
    (waited / 128).clamp(Duration::from_micros(10), Duration::from_millis(2))
}

/// Makes the thread's sleeps end on time, where Linux would add 50 us, until it is dropped.
pub struct Punctual(libc::c_ulong);

impl Punctual {
    pub fn begin() -> Self {
        // SAFETY: both calls concern only this thread's timer slack.
        unsafe {
            let before = libc::prctl(libc::PR_GET_TIMERSLACK);
            libc::prctl(libc::PR_SET_TIMERSLACK, 1000 as libc::c_ulong);
            Self(before.max(0) as libc::c_ulong)
        }
    }
}

impl Drop for Punctual {
    fn drop(&mut self) {
        // SAFETY: as above.
        unsafe { libc::prctl(libc::PR_SET_TIMERSLACK, self.0) };
    }
}

/// Threads for compiling in parallel. `None` if the system refuses them.
pub fn workers() -> Option<&'static ThreadPool> {
    static POOL: Lazy<Option<ThreadPool>> =
        Lazy::new(|| pool("verdigris-build", cores().min(16), 64 << 20));
    POOL.as_ref()
}

/// Threads for compiling what nobody waits for. They are apart from [`workers`], so that no build
/// queues behind them, and leave two cores to the threads that keep the device fed.
pub fn background_workers() -> Option<&'static ThreadPool> {
    static POOL: Lazy<Option<ThreadPool>> =
        Lazy::new(|| pool("verdigris-variant", cores().saturating_sub(2).clamp(1, 16), 64 << 20));
    POOL.as_ref()
}

/// Threads that help a caller to copy or clear much memory. They are apart from [`workers`], so
/// that no copy waits for a build.
pub fn copiers() -> Option<&'static ThreadPool> {
    static POOL: Lazy<Option<ThreadPool>> =
        Lazy::new(|| pool("verdigris-copy", (cores() - 1).min(7), 1 << 20));
    POOL.as_ref()
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

fn pool(name: &'static str, threads: usize, stack_bytes: usize) -> Option<ThreadPool> {
    let builder = ThreadPoolBuilder::new().thread_name(|_| name.into()).stack_size(stack_bytes);
    (threads > 0).then(|| builder.num_threads(threads).build().ok()).flatten()
}
