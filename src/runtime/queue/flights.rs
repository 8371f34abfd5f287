//! Commands from their issue to the stream until they are retired.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::Queue;
use crate::backend::{Epilogue, Fence, Purpose, Stream};
use crate::process;
use crate::runtime::command::Work;
use crate::runtime::{Error, Event, Result, profile};

/// After this much [`Work::weight`], issuing also retires, so that a program that never waits holds
/// a bounded amount.
const RETIRE_WEIGHT: usize = 256;

struct Flight {
    sequence: u64,
    work: Work,
    event: Option<Arc<Event>>,
    timing: Timing,
    epilogues: Vec<Epilogue>,
}

enum Timing {
    None,
    Device([Arc<dyn Fence>; 2]),
    Host([u64; 2]),
}

#[derive(Default)]
pub(super) struct Flights {
    /// The number of the last issued command.
    issued: u64,
    commands: VecDeque<Flight>,
    /// Each with the number of the last command before it.
    fences: VecDeque<(u64, Arc<dyn Fence>)>,
    /// Other queues' commands that ours wait for, each with the number of ours.
    waits: VecDeque<(u64, Arc<Event>)>,
    weight: usize,
}

impl Queue {
    /// Puts a command in the stream and returns its number. The stream can follow all of `wait_list`.
    pub(super) fn issue(
        &self,
        mut work: Work,
        wait_list: &[Arc<Event>],
        event: Option<&Arc<Event>>,
        blocking: bool,
    ) -> Result<u64> {
        let timed =
            self.is_profiling() && event.is_some_and(|event| event.is_timed()) || profile::is_on();
        let submitted = if timed { process::now() } else { 0 };
        let mut waits = Vec::new();
        for event in wait_list {
            if let Some((queue, sequence)) =
                event.in_flight().filter(|(queue, _)| !std::ptr::eq(&***queue, self))
            {
                waits.extend(
                    queue.fence_through(sequence, Purpose::Order)?.map(|(_, fence)| (event, fence)),
                );
            }
        }
        let mut timing = Timing::None;
        if let Work::Host(_) = work {
            wait_list.iter().try_for_each(|event| event.wait())?;
            self.drain()?;
            let start = process::now();
            work.prepare(self)?;
            timing = Timing::Host([start, process::now()]);
        } else {
            work.prepare(self)?;
        }

        let mut guard = self.stream.lock();
        let stream = &mut **guard;
        waits.iter().try_for_each(|(_, fence)| stream.wait(fence))?;
        let start = (timed && matches!(timing, Timing::None))
            .then(|| stream.fence(Purpose::Time))
            .transpose()?;
        let mut epilogues = Vec::new();
        let mut outcome = work.run(self.slot, stream, &mut epilogues);
        // A fence recorded only once the event is asked about would also wait for later commands.
        let purpose = match (timed, blocking) {
            (true, _) => Some(Purpose::Time),
            (_, true) => Some(Purpose::Wait),
            _ => (event.is_some() && stream.batch().is_none()).then_some(Purpose::Order),
        };
        let fence =
            purpose.map(|purpose| stream.fence(purpose)).transpose().unwrap_or_else(|error| {
                outcome = Err(error.into());
                None
            });
        if let (Some(start), Some(end)) = (start, &fence) {
            timing = Timing::Device([start, end.clone()]);
        }

        // Even a command that failed half-way is in flight, since the stream may use what it holds.
        let mut flights = self.flights.lock();
        flights.issued += 1;
        flights.weight += work.weight();
        let sequence = flights.issued;
        let event = event.filter(|_| outcome.is_ok()).cloned();
        event.iter().for_each(|event| event.issued(sequence, submitted));
        flights.commands.push_back(Flight { sequence, work, event, timing, epilogues });
        if let Some(fence) = fence {
            flights.fences.push_back((sequence, fence));
        }
        waits.iter().for_each(|(event, _)| flights.waits.push_back((sequence, Arc::clone(event))));
        // Retiring takes a fence, which must not cut a batch short.
        let overdue = flights.weight >= RETIRE_WEIGHT && stream.batch().unwrap_or(0) == 0
            || flights.weight >= 4 * RETIRE_WEIGHT;
        if overdue {
            flights.weight = 0;
        }
        drop((flights, guard));
        if (overdue && !blocking) || outcome.is_err() {
            self.poll_through(sequence);
        }
        outcome.map(|()| sequence)
    }

    /// Runs a blocking copy that nothing else can refer to, so it needs no number and no retiring.
    pub(super) fn copy_through(&self, mut work: Work) -> Result<()> {
        work.prepare(self)?;
        let (mut stream, mut epilogues) = (self.stream.lock(), Vec::new());
        let outcome = work.run(self.slot, &mut **stream, &mut epilogues);
        let (fence, earlier) = (stream.fence(Purpose::Wait), self.issued());
        drop(stream);
        fence.and_then(|fence| fence.wait()).map_err(|error| self.abandon(error.into()))?;
        if !self.has_retired(earlier) {
            self.retire(earlier, None);
        }
        epilogues.into_iter().for_each(|epilogue| epilogue());
        outcome
    }

    pub(super) fn issued(&self) -> u64 {
        self.flights.lock().issued
    }

    pub(super) fn has_retired(&self, sequence: u64) -> bool {
        self.retired.load(Acquire) >= sequence
    }

    /// Records a fence after all issued commands.
    pub(super) fn fence(
        &self,
        stream: &mut dyn Stream,
        purpose: Purpose,
    ) -> Result<(u64, Arc<dyn Fence>)> {
        let fence = stream.fence(purpose)?;
        let mut flights = self.flights.lock();
        let entry = (flights.issued, fence);
        flights.fences.push_back(entry.clone());
        Ok(entry)
    }

    fn recorded_fence(&self, sequence: u64) -> Option<(u64, Arc<dyn Fence>)> {
        let fences = &self.flights.lock().fences;
        fences.get(fences.partition_point(|(through, _)| *through < sequence)).cloned()
    }

    /// The first fence after a command, or `None` if the command is retired.
    fn fence_through(
        &self,
        sequence: u64,
        purpose: Purpose,
    ) -> Result<Option<(u64, Arc<dyn Fence>)>> {
        if self.has_retired(sequence) {
            return Ok(None);
        }
        match self.recorded_fence(sequence) {
            Some(entry) => Ok(Some(entry)),
            None => self.fence(&mut **self.stream.lock(), purpose).map(Some),
        }
    }

    /// Waits for a command and all before it.
    pub(in crate::runtime) fn wait_through(&self, sequence: u64) -> Result<()> {
        let wait = || -> Result<()> {
            if let Some((through, fence)) = self.fence_through(sequence, Purpose::Wait)? {
                fence.wait()?;
                self.retire(through, None);
            }
            Ok(())
        };
        wait().map_err(|error| self.abandon(error))
    }

    /// Waits for all issued commands.
    pub(in crate::runtime) fn drain(&self) -> Result<()> {
        self.wait_through(self.issued())
    }

    /// Retires what has ended, up to a command, without waiting.
    pub(in crate::runtime) fn poll_through(&self, sequence: u64) {
        let poll = || -> Result<()> {
            if !self.has_retired(sequence) && self.recorded_fence(sequence).is_none() {
                // A thread that holds the stream may be in a long copy. The next poll tries again.
                self.stream
                    .try_lock()
                    .map(|mut stream| self.fence(&mut **stream, Purpose::Order))
                    .transpose()?;
            }
            if let Some(through) = self.last_reached(sequence)? {
                self.retire(through, None);
            }
            Ok(())
        };
        if let Err(error) = poll() {
            self.abandon(error);
        }
    }

    /// The last command, up to about `sequence`, that a reached fence vouches for. Each command may
    /// have a fence, so it looks at the last, then the first, and then searches by halves.
    fn last_reached(&self, sequence: u64) -> Result<Option<u64>> {
        let (mut low, mut high, mut reached) = (self.retired.load(Acquire) + 1, sequence, None);
        let mut probe = high;
        while low <= high {
            match self.recorded_fence(probe) {
                Some((through, fence)) if fence.poll()? => {
                    (low, reached) = (through + 1, Some(through))
                }
                _ => high = probe - 1,
            }
            probe = if reached.is_none() { low } else { low.midpoint(high) };
        }
        Ok(reached)
    }

    /// Fails everything in flight, after the device has failed. Returns the error in full.
    fn abandon(&self, mut error: Error) -> Error {
        let flights = self.flights.lock();
        let (issued, in_flight) = (flights.issued, !flights.commands.is_empty());
        drop(flights);
        // A fault stops the whole device, so the kernel may be another queue's.
        let mut kernels = Vec::new();
        for queue in self.device.queues() {
            let commands = &queue.flights.lock().commands;
            let names = commands.iter().flat_map(|flight| flight.work.kernel_names());
            kernels.extend(names.map(String::from));
        }
        kernels.sort_unstable();
        kernels.dedup();
        if !kernels.is_empty() {
            error.message += &format!(", with these kernels in flight: {}", kernels.join(", "));
        }
        if in_flight {
            self.context.report(error.message.clone());
        }
        self.retire(issued, Some(&error));
        error
    }

    /// Ends the commands up to `through`, which the device has finished or failed.
    fn retire(&self, through: u64, failure: Option<&Error>) {
        if failure.is_none() {
            self.retire_awaited(through);
        }
        let mut last_end = self.retiring.lock();
        let (mut done, _waits): (Vec<_>, Vec<_>) = {
            let Flights { commands, waits, weight, .. } = &mut *self.flights.lock();
            let count = commands.partition_point(|flight| flight.sequence <= through);
            if count == commands.len() {
                *weight = 0;
            }
            let awaited = waits.partition_point(|(sequence, _)| *sequence <= through);
            (commands.drain(..count).collect(), waits.drain(..awaited).collect())
        };
        for flight in &mut done {
            match (failure, &flight.event) {
                (Some(error), event) => event.iter().for_each(|event| event.fail(error)),
                (None, event) => {
                    flight.epilogues.drain(..).for_each(|epilogue| epilogue());
                    if profile::is_on() {
                        profile::record(self, &flight.work, flight.timing.interval());
                    }
                    if let Some(event) = event {
                        *last_end = event.complete(flight.timing.interval(), *last_end);
                    }
                }
            }
        }
        self.retired.fetch_max(through, Release);
        let mut flights = self.flights.lock();
        let reached = flights.fences.partition_point(|(sequence, _)| *sequence <= through);
        flights.fences.drain(..reached);
        // Dropping the commands may run destructor callbacks, so the locks go first.
        drop((flights, last_end));
    }

    /// The end of a command implies the end of those that it waited for, host side included.
    fn retire_awaited(&self, through: u64) {
        let mut next = 0;
        loop {
            let flights = self.flights.lock();
            let open = flights
                .waits
                .range(flights.waits.partition_point(|(sequence, _)| *sequence < next)..);
            let mut open = open.take_while(|(sequence, _)| *sequence <= through);
            let Some((sequence, event)) = open.find(|(_, event)| !event.has_ended()).cloned()
            else {
                return;
            };
            drop(flights);
            if let Some((queue, awaited)) = event.in_flight() {
                queue.retire(awaited, None);
            }
            next = sequence;
        }
    }
}

impl Timing {
    fn interval(&self) -> Option<[u64; 2]> {
        match self {
            Self::None => None,
            Self::Host(interval) => Some(*interval),
            Self::Device([start, end]) => end.interval_since(&**start).ok(),
        }
    }
}
