//! Fills. CUDA's memset stops at 4-byte patterns, so longer ones take a kernel.

use cudarc::driver::sys::*;

use super::graph::Node;
use super::module;
use super::stream::RawStream;
use crate::abi::KernelInfo;
use crate::backend::{Address, Launch, Module, Result};

const KERNEL: &str = concat!(include_str!("fill.ptx"), "\0");
const PATTERN_BYTES: usize = 128;
const BLOCK: u32 = 256;
const MAX_BLOCKS: usize = 1 << 16;

/// The context is current.
pub fn fill(stream: &RawStream, to: Address, size: usize, mut pattern: &[u8]) -> Result<()> {
    while let Some((half, _)) = Some(pattern.split_at(pattern.len() / 2)).filter(|(a, b)| a == b) {
        pattern = half;
    }
    let (to, handle) = (to.value() as u64, stream.handle());
    // SAFETY: the runtime has checked the range, which is aligned to the pattern.
    unsafe {
        match *pattern {
            [byte] => call!(cuMemsetD8Async(to, byte, size, handle)),
            [a, b] => call!(cuMemsetD16Async(to, u16::from_le_bytes([a, b]), size / 2, handle)),
            [a, b, c, d] => {
                call!(cuMemsetD32Async(to, u32::from_le_bytes([a, b, c, d]), size / 4, handle))
            }
            _ => fill_words(stream, to, size / 8, pattern),
        }
    }
}

fn fill_words(stream: &RawStream, to: u64, words: usize, pattern: &[u8]) -> Result<()> {
    let gpu = &stream.gpu;
    let kernel = KernelInfo { symbol: "verdigris_fill".into(), ..KernelInfo::default() };
    let function = gpu
        .fill_kernel
        .get_or_try_init(|| module::load(gpu, KERNEL.as_bytes())?.function(&kernel))?;
    let repeated = pattern.repeat(PATTERN_BYTES / pattern.len());
    let parameters = &[&to.to_le_bytes(), &words.to_le_bytes(), &repeated[..]].concat();
    let grid = [words.div_ceil(4 * BLOCK as usize).min(MAX_BLOCKS) as u32, 1, 1];
    Node::new(&Launch { function, grid, block: [BLOCK, 1, 1], local_bytes: 0, parameters })?
        .launch(stream)
}
