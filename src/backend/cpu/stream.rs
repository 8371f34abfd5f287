//! A stream is a thread that works through a channel of commands.

use std::sync::{Arc, OnceLock, mpsc};

use super::grid::Grid;
use super::memory::{self, Rows};
use super::{failure, own};
use crate::backend::{Address, Epilogue, Fence, Launch, Place, Purpose, Result, Stream};
use crate::process;

enum Command {
    Work(Box<dyn FnOnce() -> Result<()> + Send>),
    Reach(Arc<ThreadFence>),
}

/// Its thread starts with the first command, and ends once the stream is dropped and drained.
#[derive(Default)]
pub struct ThreadStream {
    commands: Option<mpsc::Sender<Command>>,
}

impl ThreadStream {
    fn send(&mut self, command: Command) -> Result<()> {
        let commands = match &self.commands {
            Some(commands) => commands,
            None => {
                let (sender, receiver) = mpsc::channel();
                process::spawn("verdigris-cpu", || serve(receiver))
                    .map_err(|error| failure(format!("cannot start a stream's thread: {error}")))?;
                self.commands.insert(sender)
            }
        };
        commands.send(command).map_err(|_| failure("the stream's thread has ended"))
    }

    fn submit(&mut self, work: impl FnOnce() -> Result<()> + Send + 'static) -> Result<()> {
        self.send(Command::Work(Box::new(work)))
    }
}

/// A failure skips the work up to the next fence, which reports it. The stream then goes on.
fn serve(commands: mpsc::Receiver<Command>) {
    let mut status = Ok(());
    for command in commands {
        match command {
            Command::Work(work) if status.is_ok() => {
                status = process::contain(work).unwrap_or_else(|message| Err(failure(message)));
            }
            Command::Work(_) => {}
            Command::Reach(fence) => {
                let status = std::mem::replace(&mut status, Ok(()));
                fence.reached.get_or_init(|| status.map(|()| process::now()));
            }
        }
    }
}

impl Stream for ThreadStream {
    fn copy(&mut self, from: Place, to: Place, extent: [usize; 3]) -> Result<Option<Epilogue>> {
        let (from, to) = (Rows::of(from)?, Rows::of(to)?);
        self.submit(move || {
            memory::copy(from, to, extent);
            Ok(())
        })?;
        Ok(None)
    }

    fn fill(&mut self, to: Address, size: usize, pattern: &[u8]) -> Result<()> {
        let pattern = pattern.to_vec();
        self.submit(move || {
            memory::fill(to, size, &pattern);
            Ok(())
        })
    }

    fn launch(&mut self, launch: &Launch) -> Result<()> {
        let grid = Grid::new(launch)?;
        self.submit(|| grid.run())
    }

    fn fence(&mut self, _: Purpose) -> Result<Arc<dyn Fence>> {
        let fence = Arc::new(ThreadFence::default());
        self.send(Command::Reach(fence.clone()))?;
        Ok(fence)
    }

    fn wait(&mut self, fence: &Arc<dyn Fence>) -> Result<()> {
        let fence = fence.clone();
        self.submit(move || fence.wait())
    }
}

#[derive(Default)]
struct ThreadFence {
    /// When it was reached.
    reached: OnceLock<Result<u64>>,
}

impl ThreadFence {
    fn time(&self) -> Result<u64> {
        self.reached.wait().clone()
    }
}

impl Fence for ThreadFence {
    fn poll(&self) -> Result<bool> {
        Ok(self.reached.get().cloned().transpose()?.is_some())
    }

    fn wait(&self) -> Result<()> {
        self.time().map(drop)
    }

    fn interval_since(&self, start: &dyn Fence) -> Result<[u64; 2]> {
        Ok([own::<Self>(start)?.time()?, self.time()?])
    }
}
