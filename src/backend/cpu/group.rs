//! Runs the work-groups of one launch on one thread.
//!
//! A fiber runs work-items one after another, until one of them has to wait. Only then does another
//! fiber start, so a kernel that never waits is a plain loop.

use std::cell::Cell;
use std::rc::Rc;

use super::failure;
use super::fiber::{Fiber, Stacks, Work};
use super::warp::{self, Lane, Wait};
use crate::abi::LOCAL_ARGUMENT_ALIGNMENT;
use crate::abi::host::{Entry, WorkItem};
use crate::backend::{Allocation, HostBlock, Result};

/// After this many rounds in which only spinning work-items ran, they are taken to be waiting for
/// the lanes that wait to converge with them.
const PATIENCE: u32 = 4096;

unsafe extern "C" {
    fn fesetenv(environment: *const libc::c_void) -> libc::c_int;
}

pub struct Runner {
    work: Rc<Work>,
    stacks: Stacks,
    /// The work-items that are waiting, in order of their ids, and the fiber of each.
    lanes: Vec<Lane>,
    fibers: Vec<Option<Fiber>>,
    _local_memory: HostBlock,
}

impl Runner {
    pub fn new(entry: Entry, parameters: &[u8], block: [u32; 3], dynamic: usize) -> Result<Self> {
        // A thread inherits the rounding and denormal modes of the application thread that made it.
        // SAFETY: -1 is `FE_DFL_ENV`, and this thread is the driver's own.
        unsafe { fesetenv(usize::MAX as *const _) };

        let alignment = entry.local_alignment.max(LOCAL_ARGUMENT_ALIGNMENT);
        let size = entry.local_bytes + alignment + dynamic;
        let local_memory = HostBlock::new(size)?;
        let start = local_memory.address().value();
        let next = Cell::new(WorkItem {
            dynamic_local: (start + entry.local_bytes).next_multiple_of(alignment),
            local_memory: [start, start + size],
            block_size: block,
            ..WorkItem::default()
        });
        Ok(Self {
            work: Rc::new(Work { entry, parameters: parameters.into(), next }),
            stacks: Stacks::borrow(entry.private_bytes),
            lanes: Vec::new(),
            fibers: Vec::new(),
            _local_memory: local_memory,
        })
    }

    pub fn run(&mut self, block_id: [u32; 3]) -> Result<()> {
        self.work.start_group(block_id);
        while self.work.has_items() {
            let fiber = Fiber::new(self.stacks.take()?, &self.work);
            if let Some((lane, fiber)) = fiber.resume(0, &mut self.stacks) {
                self.lanes.push(lane);
                self.fibers.push(Some(fiber));
            }
        }
        let mut idle_rounds = 0;
        while !self.lanes.is_empty() {
            if self.lanes.iter().any(|lane| lane.wait == Wait::Trap) {
                return Err(failure("a work-item trapped"));
            }
            if warp::release(&mut self.lanes, idle_rounds >= PATIENCE) {
                idle_rounds = 0;
            } else if self.lanes.iter().any(|lane| lane.wait == Wait::Spin) {
                idle_rounds += 1;
            } else {
                return Err(failure(
                    "work-items wait for each other at different barriers or sub-group functions",
                ));
            }
            self.resume_released();
        }
        Ok(())
    }

    fn resume_released(&mut self) {
        let mut kept = 0;
        for index in 0..self.lanes.len() {
            let lane = self.lanes[index];
            let waiting = self.fibers[index].take().and_then(|fiber| match lane.wait {
                Wait::Released(reply) => fiber.resume(reply, &mut self.stacks),
                Wait::Spin => fiber.resume(0, &mut self.stacks),
                _ => Some((lane, fiber)),
            });
            if let Some((lane, fiber)) = waiting {
                (self.lanes[kept], self.fibers[kept]) = (lane, Some(fiber));
                kept += 1;
            }
        }
        self.lanes.truncate(kept);
        self.fibers.truncate(kept);
    }
}
