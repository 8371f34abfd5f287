//! Spreads a launch's work-groups over the stream's thread and a pool of helpers.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, mpsc};

use once_cell::sync::Lazy;
use parking_lot::RwLock;

use super::group::Runner;
use super::jit::HostFunction;
use super::{failure, own};
use crate::backend::{Error, ErrorKind, Launch, Result};
use crate::process;

/// Each thread may hold 1,024 stacks of two mappings each, and Linux allows a process 65,530.
const MAX_THREADS: usize = 16;

/// A thread claims up to this many work-items at once, to keep off the shared counter.
const CLAIM_ITEMS: u64 = 4096;

pub fn thread_count() -> usize {
    static COUNT: Lazy<usize> =
        Lazy::new(|| std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS));
    *COUNT
}

static HELPERS: Lazy<Vec<mpsc::Sender<Arc<Grid>>>> = Lazy::new(|| {
    let start = |_| {
        let (sender, grids) = mpsc::channel::<Arc<Grid>>();
        let help = || grids.into_iter().for_each(|grid| grid.take_part());
        process::spawn("verdigris-cpu", help).ok().map(|()| sender)
    };
    (1..thread_count()).filter_map(start).collect()
});

pub struct Grid {
    function: HostFunction,
    size: [u64; 3],
    block: [u32; 3],
    local_bytes: usize,
    parameters: Box<[u8]>,
    /// Groups start in order, so one that spins on an earlier one makes progress.
    next_group: AtomicU64,
    /// Threads hold it for reading while they run groups. The stream so waits only for helpers
    /// that found work, and never for one that is still asleep or busy with another grid.
    running: RwLock<()>,
    error: OnceLock<Error>,
}

impl Grid {
    pub fn new(launch: &Launch) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            function: own::<HostFunction>(launch.function.as_ref())?.clone(),
            size: launch.grid.map(u64::from),
            block: launch.block,
            local_bytes: launch.local_bytes as usize,
            parameters: launch.parameters.into(),
            next_group: AtomicU64::new(0),
            running: RwLock::new(()),
            error: OnceLock::new(),
        }))
    }

    pub fn run(self: Arc<Self>) -> Result<()> {
        for (helper, _) in HELPERS.iter().zip(1..self.groups()) {
            // The grid completes without a helper that has gone.
            let _ = helper.send(self.clone());
        }
        self.take_part();
        drop(self.running.write());
        self.error.get().map_or(Ok(()), |error| {
            let message = format!("kernel {}: {error}", self.function.name());
            Err(Error::new(ErrorKind::Failed, message))
        })
    }

    fn groups(&self) -> u64 {
        self.size.iter().product()
    }

    fn take_part(&self) {
        let _running = self.running.read();
        let outcome = process::contain(|| self.run_groups());
        if let Err(error) = outcome.unwrap_or_else(|message| Err(failure(message))) {
            self.error.get_or_init(|| error);
            self.next_group.store(self.groups(), Relaxed);
        }
    }

    fn run_groups(&self) -> Result<()> {
        let groups = self.groups();
        if self.next_group.load(Relaxed) >= groups {
            return Ok(());
        }
        let entry = self.function.entry();
        let mut runner = Runner::new(entry, &self.parameters, self.block, self.local_bytes)?;
        let group_size = u64::from(self.block.iter().product::<u32>());
        let claim = (CLAIM_ITEMS / group_size).min(groups / (8 * thread_count() as u64)).max(1);
        let [width, height, _] = self.size;
        loop {
            let first = self.next_group.fetch_add(claim, Relaxed);
            if first >= groups {
                return Ok(());
            }
            for group in first..groups.min(first + claim) {
                let id = [group % width, group / width % height, group / width / height];
                runner.run(id.map(|id| id as u32))?;
            }
        }
    }
}
