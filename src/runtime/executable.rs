//! A compiled program, loaded on one device.

use std::sync::Arc;

use rayon::prelude::*;

use super::specialize::Specializer;
use super::{Device, Result};
use crate::abi::{Artifact, AssemblyOptions, KernelInfo, Target};
use crate::backend::{self, Assembly, Function, Module, Resources};
use crate::compiler::cache;
use crate::process;

pub struct Executable {
    pub artifact: Arc<Artifact>,
    /// In the order of the artifact's kernels.
    pub entries: Vec<Arc<Entry>>,
}

/// A kernel that is ready to launch.
pub struct Entry {
    pub info: KernelInfo,
    pub resources: Resources,
    /// The value of `CL_KERNEL_WORK_GROUP_SIZE`.
    pub advised_group_size: usize,
    pub(super) function: Arc<dyn Function>,
    pub(super) specializer: Option<Specializer>,
}

impl Executable {
    /// Adds what the assembler says to `log`.
    pub(super) fn load(device: &Device, artifact: Artifact, log: &mut String) -> Result<Self> {
        let assemble = |module: &Vec<u8>| assemble(device, module, &artifact.assembly);
        let assemblies: Vec<_> = match (artifact.modules.len() > 1).then(process::workers).flatten()
        {
            Some(workers) => {
                workers.install(|| artifact.modules.par_iter().map(assemble).collect())
            }
            None => artifact.modules.iter().map(assemble).collect(),
        };
        let mut modules = Vec::new();
        for assembly in assemblies {
            let assembly = assembly?;
            log.push_str(&assembly.log);
            modules.push(device.with_room(|| device.backend.load(&assembly.code))?);
        }
        for symbol in &artifact.initializers {
            initialize(device, &*modules[0], symbol)?;
        }
        let artifact = Arc::new(artifact);
        let entry = |(index, info): (usize, &KernelInfo)| {
            let function = modules[info.module].function(info)?;
            let (resources, specializer) =
                (function.resources(), Specializer::new(&artifact, index));
            let advised_group_size = advised_group_size(device, info, resources);
            Ok(Arc::new(Entry {
                info: info.clone(),
                resources,
                advised_group_size,
                function,
                specializer,
            }))
        };
        let entries = artifact.kernels.iter().enumerate().map(entry).collect::<Result<_>>()?;
        Ok(Self { artifact, entries })
    }
}

/// Many programs take this for their local size. Where a multiprocessor has registers for only one
/// of the largest groups, much of it would idle, so this is no more than NVIDIA's driver reports. A
/// launch may still go up to the kernel's limit.
fn advised_group_size(device: &Device, kernel: &KernelInfo, resources: Resources) -> usize {
    let (info, limit) = (device.info(), resources.max_group_size);
    let is_crowded = info.gpu.as_ref().is_some_and(|gpu| {
        2 * info.max_group_size * resources.registers > gpu.registers_per_block as usize
    });
    if is_crowded && kernel.required_local_size.is_none() { limit.min(256) } else { limit }
}

/// Machine code for a module, from the disk cache if it is there.
fn assemble(device: &Device, module: &[u8], options: &AssemblyOptions) -> Result<Assembly> {
    let info = device.info();
    let (Target::Cuda { .. }, Some(gpu), false) = (info.target, &info.gpu, options.verbose) else {
        return Ok(device.backend.assemble(module, options)?);
    };
    let circumstances = format!("cubin {:?} {} {options:?}", info.target, gpu.driver_version);
    let key = cache::Key::new(&[circumstances.as_bytes(), module]);
    if let Some(code) = cache::get(&key) {
        return Ok(Assembly { code, log: String::new() });
    }
    let assembly = device.backend.assemble(module, options)?;
    if assembly.log.is_empty() {
        cache::put(&key, &assembly.code);
    }
    Ok(assembly)
}

/// Runs a constructor of program-scope variables.
fn initialize(device: &Device, module: &dyn Module, symbol: &str) -> Result<()> {
    let info = KernelInfo { name: symbol.into(), symbol: symbol.into(), ..KernelInfo::default() };
    let function = &module.function(&info)?;
    let launch =
        backend::Launch { function, grid: [1; 3], block: [1; 3], local_bytes: 0, parameters: &[] };
    device.run_now(|stream| stream.launch(&launch).map(|()| None))
}
