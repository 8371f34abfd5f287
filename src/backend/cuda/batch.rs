//! Gathers runs of brief launches, to send them as graphs: a launch costs about 4 us alone, and under
//! 1 us in a graph.
//!
//! The commands of a batch all end at one fence, so only launches that were measured to be brief are
//! gathered. Anything else on the stream sends the batch first, and a thread sends one that has
//! waited too long.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use super::fence::Event;
use super::graph::{Graphs, Node};
use super::module::CudaFunction;
use super::stream::RawStream;
use crate::backend::{Error, Launch, Result};
use crate::{process, settings};

/// The lengths of graphs. What is left of a batch goes one by one.
const CHAIN_LENGTHS: [usize; 3] = [64, 16, 4];
/// Launches are a run while the application takes less than this between two.
const MAX_GAP: Duration = Duration::from_micros(6);
/// A run's first launches go at once, so that short runs are never delayed.
const RUN_TO_BATCH: usize = 16;
const MAX_DELAY: Duration = Duration::from_micros(100);
/// Launches are brief if they take less than this each, the host's share included.
const BRIEF_NS: i64 = 12_000;
const LAUNCHES_PER_SAMPLE: usize = 16;
const LAUNCHES_BETWEEN_SAMPLES: usize = 1024;
/// How long the sending thread polls after the last batch, and how long it then sleeps before it ends.
const POLL_TIME: Duration = Duration::from_millis(2);
const LINGER: Duration = Duration::from_millis(500);

pub struct Batcher {
    shared: Arc<Shared>,
    enabled: bool,
    /// How many launches have come in a row, and when the last one returned.
    run: usize,
    last_launch: Instant,
    /// If the last operation was a launch that went into a batch, how many then waited in it.
    gathered: Option<usize>,
    /// Whether launches come from a command buffer. They then wait in `recorded`, to go as one graph.
    pub replaying: bool,
    recorded: Vec<Node>,
}

struct Shared {
    stream: Arc<RawStream>,
    state: Mutex<State>,
    gathered: Condvar,
}

struct State {
    pending: Vec<Node>,
    /// When the newest batch began.
    began: Instant,
    graphs: Graphs,
    sample: Option<Sample>,
    /// Launches to let pass before the next sample.
    unsampled: usize,
    /// Why a batch that the thread sent failed. The stream's next operation reports it.
    failure: Option<Error>,
    has_thread: bool,
    thread_sleeps: bool,
}

/// A timed stretch of launches.
struct Sample {
    start: Event,
    end: Option<Event>,
    launches: Vec<(Weak<CudaFunction>, u64)>,
}

impl Batcher {
    pub fn new(stream: Arc<RawStream>) -> Self {
        let state = State {
            pending: Vec::new(),
            began: Instant::now(),
            graphs: Graphs::default(),
            sample: None,
            unsampled: 0,
            failure: None,
            has_thread: false,
            thread_sleeps: false,
        };
        let shared =
            Arc::new(Shared { stream, state: Mutex::new(state), gathered: Condvar::new() });
        Self {
            shared,
            enabled: settings::get().batching,
            run: 0,
            last_launch: Instant::now(),
            gathered: None,
            replaying: false,
            recorded: Vec::new(),
        }
    }

    pub fn disable(&mut self) {
        self.enabled = false;
    }

    pub fn batch(&self) -> Option<usize> {
        self.gathered
    }

    pub fn launch(&mut self, launch: &Launch) -> Result<()> {
        let (node, stream) = (Node::new(launch)?, &self.shared.stream);
        if self.replaying && settings::get().batching {
            self.recorded.push(node);
            return Ok(());
        }
        let mut state = self.shared.state.lock();
        // The thread times an open batch, which spares its launches the clock.
        let now = if state.pending.is_empty() { Instant::now() } else { self.last_launch };
        let continues = self.enabled && now - self.last_launch < MAX_GAP;
        // One pause does not end a long run, since the runtime pauses too, to retire.
        self.run = if continues { self.run + 1 } else { self.run.min(4 * RUN_TO_BATCH) / 2 };
        let in_run = self.run >= RUN_TO_BATCH;
        let gathers = in_run
            && node.items() <= node.function.brief_items.load(Relaxed)
            && self.shared.arm(&mut state, now);
        self.gathered = gathers.then(|| (state.pending.len() + 1) % CHAIN_LENGTHS[0]);
        if gathers {
            state.pending.push(node);
            if state.pending.len() < CHAIN_LENGTHS[0] {
                self.last_launch = now;
                return Ok(());
            }
            let _current = stream.gpu.enter()?;
            state.send(stream)?;
        } else {
            let _current = stream.gpu.enter()?;
            state.send(stream)?;
            match in_run {
                true => {
                    state.sampled(stream, std::slice::from_ref(&node), |_| node.launch(stream))?
                }
                false => state.interrupt().and_then(|()| node.launch(stream))?,
            }
        }
        self.last_launch = Instant::now();
        Ok(())
    }

    /// Sends what is gathered. Other work `interrupts` the run. The context is current.
    pub fn flush(&mut self, interrupts: bool) -> Result<()> {
        let mut state = self.shared.state.lock();
        self.gathered = None;
        if !state.pending.is_empty() {
            state.send(&self.shared.stream)?;
            self.last_launch = Instant::now();
        }
        match &std::mem::take(&mut self.recorded)[..] {
            [] => {}
            [only] => only.launch(&self.shared.stream)?,
            nodes => state.graphs.run(&self.shared.stream, nodes)?,
        }
        if interrupts {
            self.run = 0;
            return state.interrupt();
        }
        state.failure.take().map_or(Ok(()), Err)
    }
}

impl Shared {
    /// Makes sure that the thread will send the batch. Returns false if there can be no thread.
    fn arm(self: &Arc<Self>, state: &mut State, now: Instant) -> bool {
        if state.pending.is_empty() {
            state.began = now;
            if !state.has_thread {
                let shared = self.clone();
                state.has_thread =
                    process::spawn("verdigris-batch", move || shared.serve()).is_ok();
                // A thread takes longer to start than a batch may wait.
                return false;
            }
            if std::mem::take(&mut state.thread_sleeps) {
                self.gathered.notify_one();
            }
        }
        state.has_thread
    }

    fn serve(&self) {
        let _punctual = process::Punctual::begin();
        let mut state = self.state.lock();
        loop {
            let age = state.began.elapsed();
            if !state.pending.is_empty() && age >= MAX_DELAY {
                let Some(_busy) = process::busy() else { return };
                let sent = self.stream.gpu.enter().and_then(|_current| state.send(&self.stream));
                state.pending.clear();
                state.failure = sent.err().or(state.failure.take());
            } else if age < POLL_TIME {
                let rest = MAX_DELAY.checked_sub(age).unwrap_or(MAX_DELAY);
                parking_lot::MutexGuard::unlocked(&mut state, || std::thread::sleep(rest));
            } else {
                state.thread_sleeps = true;
                if self.gathered.wait_for(&mut state, LINGER).timed_out() && state.thread_sleeps {
                    state.has_thread = false;
                    return;
                }
            }
        }
    }
}

impl State {
    /// Drops a sample whose stretch would include something else.
    fn interrupt(&mut self) -> Result<()> {
        self.sample.take_if(|sample| sample.end.is_none());
        self.failure.take().map_or(Ok(()), Err)
    }

    /// The context is current.
    fn send(&mut self, stream: &RawStream) -> Result<()> {
        let mut pending = std::mem::take(&mut self.pending);
        let mut rest = &pending[..];
        for length in CHAIN_LENGTHS {
            while let Some((nodes, after)) = rest.split_at_checked(length) {
                self.sampled(stream, nodes, |graphs| graphs.run(stream, nodes))?;
                rest = after;
            }
        }
        rest.iter().try_for_each(|node| node.launch(stream))?;
        pending.clear();
        self.pending = pending;
        Ok(())
    }

    /// Runs `send`, which launches `nodes`, and now and then measures whether such launches are brief.
    fn sampled(
        &mut self,
        stream: &RawStream,
        nodes: &[Node],
        send: impl FnOnce(&mut Graphs) -> Result<()>,
    ) -> Result<()> {
        if let Some(Sample { start, end: Some(end), launches }) = &self.sample
            && end.is_reached()?
        {
            let brief = end.since(start)? < BRIEF_NS * launches.len() as i64;
            for (function, items) in
                launches.iter().filter_map(|(function, items)| Some((function.upgrade()?, *items)))
            {
                match brief {
                    true => function.brief_items.fetch_max(items, Relaxed),
                    false => function.brief_items.swap(0, Relaxed),
                };
            }
            // A first verdict can be spoilt by a cold start, so an unknown launch is soon timed again.
            self.unsampled = if brief { LAUNCHES_BETWEEN_SAMPLES } else { 4 * LAUNCHES_PER_SAMPLE };
            self.sample = None;
        }
        self.unsampled =
            self.unsampled.saturating_sub(if nodes.len() == 1 { 16 } else { nodes.len() });
        if self.sample.is_none() && self.unsampled == 0 {
            self.sample = Some(Sample {
                start: Event::record(&stream.gpu, stream, true)?,
                end: None,
                launches: Vec::new(),
            });
        }
        send(&mut self.graphs)?;
        if let Some(sample) = self.sample.as_mut().filter(|sample| sample.end.is_none()) {
            sample
                .launches
                .extend(nodes.iter().map(|node| (Arc::downgrade(&node.function), node.items())));
            if sample.launches.len() >= LAUNCHES_PER_SAMPLE {
                sample.end = Some(Event::record(&stream.gpu, stream, true)?);
            }
        }
        Ok(())
    }
}
