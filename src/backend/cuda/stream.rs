//! A CUDA stream behind the [`Stream`] trait.

use std::sync::Arc;

use cudarc::driver::sys::*;

use super::batch::Batcher;
use super::driver::{Current, Raw};
use super::fence::{Beacon, CudaFence, Event};
use super::{Gpu, fill, staging};
use crate::backend::{Address, Epilogue, Fence, Launch, Place, Purpose, Result, Stream};

pub struct RawStream {
    pub gpu: Arc<Gpu>,
    raw: Raw<CUstream>,
}

impl RawStream {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let _current = gpu.enter()?;
        // SAFETY: the context is current.
        let raw =
            unsafe { create!(cuStreamCreate(CUstream_flags::CU_STREAM_NON_BLOCKING as u32)) }?;
        Ok(Self { gpu: gpu.clone(), raw: Raw(raw) })
    }

    pub fn handle(&self) -> CUstream {
        self.raw.0
    }

    /// Waits for the work so far. The context is current.
    pub fn drain(&self) -> Result<()> {
        Event::record(&self.gpu, self, false)?.wait()
    }
}

impl Drop for RawStream {
    fn drop(&mut self) {
        // SAFETY: nothing uses the stream after this, and CUDA lets its work finish.
        self.gpu.dispose(|| unsafe { call!(cuStreamDestroy_v2(self.raw.0)) });
    }
}

pub struct CudaStream {
    raw: Arc<RawStream>,
    batcher: Batcher,
    /// Whether the last work was a launch.
    launched: bool,
    beacon: Option<Arc<Beacon>>,
}

impl CudaStream {
    pub fn new(gpu: &Arc<Gpu>) -> Result<Self> {
        let raw = Arc::new(RawStream::new(gpu)?);
        Ok(Self { batcher: Batcher::new(raw.clone()), raw, launched: false, beacon: None })
    }

    /// Gets ready for something that must follow the gathered launches.
    fn begin(&mut self, interrupts: bool) -> Result<Current> {
        let current = self.raw.gpu.enter()?;
        self.batcher.flush(interrupts)?;
        self.launched &= !interrupts;
        Ok(current)
    }
}

impl Stream for CudaStream {
    fn copy(&mut self, from: Place, to: Place, extent: [usize; 3]) -> Result<Option<Epilogue>> {
        let _current = self.begin(true)?;
        staging::copy(&self.raw, from, to, extent)
    }

    fn fill(&mut self, to: Address, size: usize, pattern: &[u8]) -> Result<()> {
        let _current = self.begin(true)?;
        fill::fill(&self.raw, to, size, pattern)
    }

    fn launch(&mut self, launch: &Launch) -> Result<()> {
        self.launched = true;
        self.batcher.launch(launch)
    }

    fn set_replaying(&mut self, replaying: bool) -> Result<()> {
        let _current = self.begin(true)?;
        self.batcher.replaying = replaying;
        Ok(())
    }

    fn batch(&self) -> Option<usize> {
        self.batcher.batch()
    }

    fn share(&mut self) -> Result<usize> {
        let _current = self.begin(true)?;
        self.batcher.disable();
        Ok(self.raw.handle() as usize)
    }

    fn fence(&mut self, purpose: Purpose) -> Result<Arc<dyn Fence>> {
        // A profiled launch needs an event on each side, which a batch cannot give it.
        let _current = self.begin(purpose == Purpose::Time)?;
        let urgent = purpose == Purpose::Wait && self.launched;
        if urgent && self.beacon.is_none() {
            self.beacon = Beacon::new(&self.raw.gpu);
        }
        let beacon = self.beacon.as_ref().filter(|_| urgent);
        Ok(Arc::new(CudaFence::record(&self.raw, purpose == Purpose::Time, beacon)?))
    }

    fn wait(&mut self, fence: &Arc<dyn Fence>) -> Result<()> {
        let _current = self.begin(true)?;
        // SAFETY: both handles are live.
        unsafe { call!(cuStreamWaitEvent(self.raw.handle(), CudaFence::of(&**fence)?.handle(), 0)) }
    }
}
