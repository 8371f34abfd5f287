//! Launches, one by one or as a replayed CUDA graph. The context is current throughout.

use std::ffi::c_void;

use std::ptr::null_mut;
use std::sync::Arc;

use cudarc::driver::sys::*;

use super::Gpu;
use super::driver::Raw;
use super::memory::with_pool_emptied;
use super::module::CudaFunction;
use super::stream::RawStream;
use crate::backend::{Launch, Result};

const MAX_CHAINS: usize = 32;
/// A graph costs as much to build as a hundred launches, so a sequence must come this often first.
const SIGHTINGS_TO_BUILD: usize = 2;
/// A short graph saves little and repeats by chance, so this many launches must have come in it.
const LAUNCHES_TO_BUILD: usize = 32;

/// The signature of a chain that serves any sequence of its length, by changing its functions.
const ANY: u64 = 0;
/// How many sequences must have found no chain before one like that is built.
const MISSES_TO_BUILD: usize = 8;

/// A launch that owns its parameters.
#[derive(Clone)]
pub struct Node {
    pub function: Arc<CudaFunction>,
    grid: [u32; 3],
    block: [u32; 3],
    local_bytes: u32,
    parameters: smallvec::SmallVec<[u8; 128]>,
}

impl Node {
    pub fn new(launch: &Launch) -> Result<Self> {
        let Launch { function, grid, block, local_bytes, parameters } = *launch;
        Ok(Self {
            function: CudaFunction::of(function)?,
            grid,
            block,
            local_bytes,
            parameters: smallvec::SmallVec::from_slice(parameters),
        })
    }

    pub fn items(&self) -> u64 {
        self.grid
            .iter()
            .chain(&self.block)
            .fold(1, |items: u64, &size| items.saturating_mul(size.into()))
    }

    /// Whether it is the same launch, apart from the function.
    fn matches(&self, other: &Self) -> bool {
        (self.grid, self.block, self.local_bytes, &self.parameters)
            == (other.grid, other.block, other.local_bytes, &other.parameters)
    }

    /// Lends CUDA's description of this launch to `call`.
    fn describe<T>(&self, call: impl FnOnce(&CUDA_KERNEL_NODE_PARAMS) -> T) -> T {
        let size = self.parameters.len();
        let mut extra = [
            CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT as usize as *mut c_void,
            self.parameters.as_ptr().cast_mut().cast(),
            CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT as usize as *mut c_void,
            (&raw const size).cast_mut().cast(),
            CU_LAUNCH_PARAM_END_AS_INT as usize as *mut c_void,
        ];
        call(&CUDA_KERNEL_NODE_PARAMS {
            func: self.function.raw.0,
            gridDimX: self.grid[0],
            gridDimY: self.grid[1],
            gridDimZ: self.grid[2],
            blockDimX: self.block[0],
            blockDimY: self.block[1],
            blockDimZ: self.block[2],
            sharedMemBytes: self.local_bytes,
            kernelParams: null_mut(),
            extra: if size == 0 { null_mut() } else { extra.as_mut_ptr() },
            kern: null_mut(),
            ctx: null_mut(),
        })
    }

    pub fn launch(&self, stream: &RawStream) -> Result<()> {
        let ([gx, gy, gz], [bx, by, bz]) = (self.grid, self.block);
        // SAFETY: the block has the function's layout, and the runtime keeps what it points to alive.
        let launch = |node: &CUDA_KERNEL_NODE_PARAMS| unsafe {
            let (local, stream) = (self.local_bytes, stream.handle());
            call!(cuLaunchKernel(
                node.func,
                gx,
                gy,
                gz,
                bx,
                by,
                bz,
                local,
                stream,
                null_mut(),
                node.extra
            ))
        };
        // A kernel with much private memory allocates its stacks at launch.
        with_pool_emptied(&stream.gpu, || self.describe(launch))
    }
}

/// A graph that runs its launches one after another.
struct Chain {
    gpu: Arc<Gpu>,
    signature: u64,
    graph: Raw<CUgraph>,
    executable: Raw<CUgraphExec>,
    /// What each node of the executable holds now.
    nodes: Vec<(Raw<CUgraphNode>, Node)>,
}

impl Chain {
    fn new(gpu: &Arc<Gpu>, signature: u64, nodes: &[Node]) -> Result<Self> {
        // SAFETY: each node is added to the new graph after the one before it, and CUDA copies the
        // parameters.
        unsafe {
            let graph = Raw(create!(cuGraphCreate(0))?);
            let mut chain = Self {
                gpu: gpu.clone(),
                signature,
                graph,
                executable: Raw(null_mut()),
                nodes: Vec::new(),
            };
            for node in nodes {
                let before: Vec<_> = chain.nodes.last().map(|(raw, _)| raw.0).into_iter().collect();
                let after = if before.is_empty() { std::ptr::null() } else { before.as_ptr() };
                let raw = node.describe(|node| {
                    create!(cuGraphAddKernelNode_v2(graph.0, after, before.len(), node))
                })?;
                chain.nodes.push((Raw(raw), node.clone()));
            }
            chain.executable = Raw(create!(cuGraphInstantiateWithFlags(graph.0, 0))?);
            Ok(chain)
        }
    }

    fn has_functions_of(&self, nodes: &[Node]) -> bool {
        let same =
            |((_, held), node): (&(_, Node), &Node)| Arc::ptr_eq(&held.function, &node.function);
        self.nodes.len() == nodes.len() && self.nodes.iter().zip(nodes).all(same)
    }

    /// An update reaches only later launches of the graph.
    fn update(&mut self, nodes: &[Node]) -> Result<()> {
        for ((raw, held), node) in self.nodes.iter_mut().zip(nodes) {
            let same_function = Arc::ptr_eq(&held.function, &node.function);
            if !same_function || !held.matches(node) {
                // SAFETY: the node is of this graph, and CUDA copies the parameters.
                node.describe(|node| unsafe {
                    call!(cuGraphExecKernelNodeSetParams_v2(self.executable.0, raw.0, node))
                })?;
                if same_function {
                    (held.grid, held.block, held.local_bytes) =
                        (node.grid, node.block, node.local_bytes);
                    held.parameters.copy_from_slice(&node.parameters);
                } else {
                    held.clone_from(node);
                }
            }
        }
        Ok(())
    }
}

impl Drop for Chain {
    fn drop(&mut self) {
        // SAFETY: nothing uses the handles after this, and CUDA lets a running graph finish.
        self.gpu.dispose(|| unsafe {
            if !self.executable.0.is_null() {
                cuGraphExecDestroy(self.executable.0);
            }
            call!(cuGraphDestroy(self.graph.0))
        });
    }
}

/// A stream's graphs, by the sequence of functions that each runs.
#[derive(Default)]
pub struct Graphs {
    /// The least recently used is first.
    chains: Vec<Chain>,
    /// The signatures of recent sequences that found no chain.
    sightings: Vec<u64>,
}

impl Graphs {
    /// Runs `nodes` in order, as a graph if there is one that repays its building.
    pub fn run(&mut self, stream: &RawStream, nodes: &[Node]) -> Result<()> {
        let Some(chain) = self.chain_for(stream, nodes) else {
            return nodes.iter().try_for_each(|node| node.launch(stream));
        };
        // SAFETY: the graph holds exactly these launches.
        let outcome = unsafe { call!(cuGraphLaunch(chain.executable.0, stream.handle())) };
        self.chains.push(chain);
        outcome
    }

    fn take(&mut self, index: usize, nodes: &[Node]) -> Option<Chain> {
        let mut chain = self.chains.remove(index);
        chain.update(nodes).ok().map(|()| chain)
    }

    /// Takes out a chain that is set to `nodes`. Without one, the launches go one by one.
    fn chain_for(&mut self, stream: &RawStream, nodes: &[Node]) -> Option<Chain> {
        let mix = |hash: u64, node: &Node| {
            (hash.rotate_left(5) ^ Arc::as_ptr(&node.function) as u64)
                .wrapping_mul(0x9E37_79B9_7F4A_7C15)
        };
        let mut signature = nodes.iter().fold(0, mix);
        let fits = |chain: &Chain| chain.signature == signature && chain.has_functions_of(nodes);
        let found = self.chains.iter().position(fits);
        if let Some(index) = found {
            return self.take(index, nodes);
        }
        if self.sightings.len() == 4 * MAX_CHAINS {
            self.sightings.remove(0);
        }
        self.sightings.push(signature);
        let sightings = self.sightings.iter().filter(|&&seen| seen == signature).count();
        if sightings < SIGHTINGS_TO_BUILD || sightings * nodes.len() < LAUNCHES_TO_BUILD {
            let serves = |chain: &Chain| chain.signature == ANY && chain.nodes.len() == nodes.len();
            match self.chains.iter().position(serves) {
                Some(index) => return self.take(index, nodes),
                None if self.sightings.len() < MISSES_TO_BUILD
                    || nodes.len() < LAUNCHES_TO_BUILD =>
                {
                    return None;
                }
                None => signature = ANY,
            }
        }
        if self.chains.len() == MAX_CHAINS {
            // More sequences are in rotation than there is room for, so building must stay rare.
            self.sightings.clear();
            self.chains.remove(0);
        }
        Chain::new(&stream.gpu, signature, nodes).ok()
    }
}
