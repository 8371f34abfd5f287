//! Makes a kernel's variants, and keeps them in the disk cache.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::abi::{Artifact, Facts, KernelInfo, Plan};
use crate::backend::{self, Function};
use crate::compiler::cache::{self, Key};
use crate::compiler::variant::{Demand, Draft};
use crate::runtime::{Device, Range};
use crate::{process, settings};

/// A variant with this much more private memory than the plainest has run out of registers.
const SPILL_BYTES: usize = 128;

/// What to make variants of.
#[derive(Clone)]
pub struct Order {
    pub device: Arc<Device>,
    pub artifact: Arc<Artifact>,
    pub kernel: usize,
    pub facts: Facts,
    /// A typical global size.
    pub global: [u32; 3],
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Code {
    plan: Plan,
    has_dynamic_local: bool,
    machine_code: Vec<u8>,
}

/// The candidates for a trial, or what one has left: its winner, or nothing if that is the general
/// kernel.
#[derive(Default, Serialize, Deserialize)]
pub struct Stock {
    pub codes: Vec<Code>,
    pub is_tried: bool,
}

pub struct Variant {
    code: Code,
    function: Arc<dyn Function>,
}

impl Order {
    pub fn info(&self) -> &KernelInfo {
        &self.artifact.kernels[self.kernel]
    }

    /// Only a GPU's code is cached.
    fn key(&self) -> Option<Key> {
        let (info, Self { artifact, facts, .. }) = (self.device.info(), self);
        let device =
            (&info.name, info.compute_units, info.target, &info.gpu.as_ref()?.driver_version);
        let size = self.global.map(u32::ilog2);
        let rest =
            (device, &self.info().symbol, &artifact.assembly, artifact.unsafe_math, facts, size);
        Some(Key::new(&[b"variants", &artifact.settled, &cache::serialize(&rest)]))
    }

    pub fn fetch(&self) -> Option<Stock> {
        cache::get_value(&self.key()?)
    }

    fn store(&self, stock: &Stock) {
        self.key().iter().for_each(|key| cache::put_value(key, stock));
    }

    /// Compiles the candidates for a trial.
    pub fn restock(&self) -> Stock {
        let codes = self.compile(self.device.info().compute_units, <[_]>::to_vec);
        let stock = Stock { codes, is_tried: false };
        // An exit cuts the compiling short, and the next run should have all the candidates.
        if !process::exiting() {
            self.store(&stock);
        }
        stock
    }

    /// One variant, whether or not the launch is large enough to gain by it. The choice is arbitrary
    /// but repeatable, so that a set of tests meets every kind.
    pub fn compile_any(&self) -> Vec<Code> {
        let draw = BuildHasherDefault::<DefaultHasher>::default()
            .hash_one((&self.info().name, &self.facts));
        let from_draw = |first| self.compile(0, |plans| vec![plans[first as usize % plans.len()]]);
        [draw, draw / 16, 0]
            .into_iter()
            .map(from_draw)
            .find(|codes| !codes.is_empty())
            .unwrap_or_default()
    }

    /// Compiles the plans that `pick` takes from those suggested. One that fails is left out.
    fn compile(&self, units: u32, pick: impl FnOnce(&[Plan]) -> Vec<Plan>) -> Vec<Code> {
        let (info, artifact) = (self.device.info(), &*self.artifact);
        let demand = Demand { global: self.global, units };
        let draft = Draft::new(artifact, self.info(), &self.facts, &demand, info.target);
        let Some(draft) = self.unless_failed(draft) else { return Vec::new() };
        let compile = &|&plan: &Plan| {
            let module = self.unless_failed(draft.generate(&plan))??;
            let _busy = process::busy()?;
            let assembly =
                self.unless_failed(self.device.backend.assemble(&module, &artifact.assembly))?;
            Some(Code {
                plan,
                has_dynamic_local: draft.has_dynamic_local,
                machine_code: assembly.code,
            })
        };
        let plans = pick(&draft.plans);
        let mut codes = vec![None; plans.len()];
        let jobs = plans.iter().zip(&mut codes).map(|(plan, code)| move || *code = compile(plan));
        match process::background_workers().filter(|_| plans.len() > 1) {
            // First in, first out, so that the kernel that was hot first is served first.
            Some(workers) => workers.in_place_scope_fifo(|scope| {
                jobs.for_each(|mut job| scope.spawn_fifo(move |_| job()))
            }),
            None => jobs.for_each(|mut job| job()),
        }
        codes.into_iter().flatten().collect()
    }

    pub fn load_all(&self, codes: Vec<Code>) -> Vec<Arc<Variant>> {
        let mut variants: Vec<_> = codes.into_iter().filter_map(|code| self.load(code)).collect();
        let private = |variant: &Arc<Variant>| variant.function.resources().private_bytes;
        let plainest = variants.first().map_or(0, private);
        variants.retain(|variant| private(variant) <= 2 * plainest + SPILL_BYTES);
        variants
    }

    fn load(&self, code: Code) -> Option<Arc<Variant>> {
        let _busy = process::busy()?;
        let module = self.device.backend.load(&code.machine_code);
        let function =
            self.unless_failed(module.and_then(|module| module.function(self.info())))?;
        settings::log(format_args!("`{}` has a variant: {}", self.info().name, code.plan));
        Some(Arc::new(Variant { code, function }))
    }

    /// Keeps a trial's winner for later runs. The general kernel comes after the variants.
    pub fn conclude(&self, variants: &[Arc<Variant>], nanoseconds: &[f64], winner: usize) {
        let codes = variants.get(winner).map(|variant| variant.code.clone()).into_iter().collect();
        self.store(&Stock { codes, is_tried: true });
        for (index, time) in nanoseconds.iter().enumerate() {
            let plan =
                variants.get(index).map_or("general".into(), |variant| variant.plan().to_string());
            let mark = if index == winner { ", chosen" } else { "" };
            settings::log(format_args!(
                "`{}`, {plan}: {:.1} us{mark}",
                self.info().name,
                time / 1e3
            ));
        }
    }

    fn unless_failed<T>(&self, result: Result<T, impl std::fmt::Display>) -> Option<T> {
        let name = &self.info().name;
        result
            .inspect_err(|cause| settings::log(format_args!("cannot specialise `{name}`: {cause}")))
            .ok()
    }
}

/// The first groups of a range, which a variant runs. The general kernel runs any others.
#[derive(Clone)]
pub struct Part {
    variant: Arc<Variant>,
    /// Along each axis of the range.
    pub groups: [u32; 3],
    grid: [u32; 3],
}

impl Variant {
    fn plan(&self) -> &Plan {
        &self.code.plan
    }

    /// `None` if the range is too small or too large for it.
    pub fn part_of(self: &Arc<Self>, range: &Range) -> Option<Part> {
        let (plan, local) = (self.plan(), range.local.map(|size| size as u32));
        let global = range.global.map(|size| size as u32);
        let grid = [0, 1, 2]
            .map(|along| plan.axis(along))
            .map(|axis| plan.blocks(axis, global[axis], local[axis]));
        let groups =
            [0, 1, 2].map(|axis| plan.covered(axis, global[axis], local[axis]) / local[axis]);
        let is_whole = range.fits_a_grid(grid) && range.fits_a_grid(groups);
        is_whole.then(|| Part { variant: self.clone(), groups, grid })
    }
}

impl Part {
    pub fn in_place_of<'a>(&'a self, general: backend::Launch<'a>) -> backend::Launch<'a> {
        let Variant { code, function } = &*self.variant;
        let local_bytes = if code.has_dynamic_local { general.local_bytes } else { 0 };
        backend::Launch {
            function,
            grid: self.grid,
            block: code.plan.block,
            local_bytes,
            ..general
        }
    }
}
