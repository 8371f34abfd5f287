//! Programs: their origin, and the state of their build on each device.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Acquire;

use once_cell::sync::OnceCell;
use opencl_sys::*;
use parking_lot::Mutex;

use super::executable::Executable;
use super::{Context, Device, Header, Kind, Result};
use crate::abi::{Artifact, Target};
use crate::compiler::{self, Input, Options, Outcome, Stage, Unit, UnitKind};
use crate::{process, settings};

pub enum Origin {
    Source(Arc<[u8]>),
    Spirv {
        module: Vec<u8>,
        /// The id and size of each specialisation constant.
        declared: Vec<(u32, usize)>,
        values: Mutex<Vec<(u32, Vec<u8>)>>,
    },
    /// What the application loaded, for each slot.
    Binary(Vec<Option<Unit>>),
    Link,
}

impl Origin {
    pub fn spirv(module: &[u8]) -> Result<Self> {
        let summary = compiler::spirv::inspect(module)
            .map_err(|cause| error!(CL_INVALID_VALUE, "{cause}"))?;
        Ok(Self::Spirv {
            module: module.into(),
            declared: summary.constants,
            values: Mutex::default(),
        })
    }
}

#[repr(C)]
pub struct Program {
    pub header: Header,
    pub origin: Origin,
    /// The slots of the devices that it is for.
    pub slots: Vec<usize>,
    /// By slot.
    builds: Mutex<Vec<Arc<Build>>>,
    /// How many kernel objects it has. It cannot be rebuilt while there are any.
    pub(super) kernels: AtomicUsize,
    pub context: Arc<Context>,
}

/// The result of the last build, compile or link for one device.
pub struct Build {
    pub status: cl_build_status,
    pub options: String,
    pub log: String,
    pub unit: Option<Unit>,
    pub executable: Option<Arc<Executable>>,
    binary: OnceCell<Vec<u8>>,
}

/// What a step gives for one target: the lasting IR, and for an executable its code.
type Product = Outcome<(Unit, Option<Artifact>)>;

impl Build {
    fn new(status: cl_build_status, options: &str, unit: Option<Unit>) -> Self {
        let (options, binary) = (options.into(), OnceCell::new());
        Self { status, options, log: String::new(), unit, executable: None, binary }
    }

    /// What `CL_PROGRAM_BINARIES` returns. It is empty if there is nothing to store.
    pub fn binary(&self) -> &[u8] {
        let artifact = self.executable.as_ref().map(|executable| &*executable.artifact);
        let encode = |unit| compiler::binary::encode(unit, artifact);
        self.binary.get_or_init(|| self.unit.as_ref().map(encode).unwrap_or_default())
    }

    pub fn binary_type(&self) -> cl_program_binary_type {
        match self.unit.as_ref().map(Unit::kind) {
            None => CL_PROGRAM_BINARY_TYPE_NONE,
            Some(UnitKind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(UnitKind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some(UnitKind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        }
    }
}

impl Program {
    pub fn new(context: Arc<Context>, origin: Origin) -> Arc<Self> {
        let slots = (0..context.devices.len()).collect();
        Self::for_slots(context, origin, slots)
    }

    pub fn for_slots(context: Arc<Context>, origin: Origin, slots: Vec<usize>) -> Arc<Self> {
        let unbuilt = |slot: usize| {
            let unit = if let Origin::Binary(units) = &origin { units[slot].clone() } else { None };
            Arc::new(Build::new(CL_BUILD_NONE, "", unit))
        };
        let builds = Mutex::new((0..context.devices.len()).map(unbuilt).collect());
        let header = Header::new(Kind::Program);
        Arc::new(Self { header, origin, slots, builds, kernels: AtomicUsize::new(0), context })
    }

    pub fn decode(binary: &[u8]) -> Result<Unit> {
        compiler::binary::decode(binary).map_err(|cause| error!(CL_INVALID_BINARY, "{cause}"))
    }

    pub fn slot_of(&self, device: &Device) -> Result<usize> {
        let slot = self.context.slot_of(device)?;
        ensure!(
            self.slots.contains(&slot),
            CL_INVALID_DEVICE,
            "the program is not for this device"
        );
        Ok(slot)
    }

    pub fn build_of(&self, slot: usize) -> Arc<Build> {
        self.builds.lock()[slot].clone()
    }

    /// The executable of each slot. It fails if there is none at all.
    pub fn executables(&self) -> Result<Vec<Option<Arc<Executable>>>> {
        let all: Vec<_> = self.builds.lock().iter().map(|build| build.executable.clone()).collect();
        ensure!(
            all.iter().any(Option::is_some),
            CL_INVALID_PROGRAM_EXECUTABLE,
            "the program has no successful build"
        );
        Ok(all)
    }

    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let first = self.executables()?.into_iter().flatten().take(1);
        Ok(first
            .flat_map(|executable| executable.entries.clone())
            .map(|entry| entry.info.name.clone())
            .collect())
    }

    /// Sets a specialisation constant for later builds.
    pub fn set_constant(&self, id: u32, value: Option<&[u8]>) -> Result<()> {
        let Origin::Spirv { declared, values, .. } = &self.origin else {
            fail!(CL_INVALID_PROGRAM, "the program is not made from SPIR-V");
        };
        let Some(&(_, size)) = declared.iter().find(|constant| constant.0 == id) else {
            fail!(CL_INVALID_SPEC_ID, "the module has no specialisation constant {id}");
        };
        let Some(value) = value.filter(|value| value.len() == size) else {
            fail!(CL_INVALID_VALUE, "specialisation constant {id} takes a value of {size} bytes");
        };
        let mut values = values.lock();
        values.retain(|constant| constant.0 != id);
        values.push((id, value.into()));
        Ok(())
    }

    fn with_input(
        &self,
        headers: &[(String, Arc<[u8]>)],
        step: impl FnOnce(&Input) -> Result<()>,
    ) -> Result<()> {
        match &self.origin {
            Origin::Source(text) => step(&Input::Source { text, headers }),
            Origin::Spirv { module, values, .. } => {
                let constants = values.lock().clone();
                step(&Input::Spirv { module, constants: &constants })
            }
            _ => fail!(CL_INVALID_OPERATION, "the program has neither source nor SPIR-V"),
        }
    }

    pub fn build(&self, slots: &[usize], text: &str) -> Result<()> {
        if let Origin::Binary(units) = &self.origin {
            let generate = |slot: usize, _: &Options, target| match &units[slot] {
                Some(unit) => executable(compiler::generate(unit, target)),
                None => Outcome { value: None, log: "there is no binary for this device".into() },
            };
            return self.run(Stage::Build, slots, text, generate);
        }
        self.with_input(&[], |input| {
            self.run(Stage::Build, slots, text, |_, options, target| {
                executable(compiler::build(input, options, target))
            })
        })
    }

    pub fn compile(
        &self,
        slots: &[usize],
        text: &str,
        headers: &[(String, Arc<[u8]>)],
    ) -> Result<()> {
        self.with_input(headers, |input| {
            self.run(Stage::Compile, slots, text, |_, options, target| {
                without_code(compiler::compile(input, options, target))
            })
        })
    }

    /// Links `inputs` into this new program.
    pub fn link(&self, inputs: &[Arc<Self>], text: &str) -> Result<()> {
        let mut units = vec![Vec::new(); self.context.devices.len()];
        for &slot in &self.slots {
            let builds = inputs.iter().map(|input| input.build_of(slot));
            let linkable = builds.filter_map(|build| build.unit.clone());
            units[slot] = linkable.filter(|unit| unit.kind() != UnitKind::Executable).collect();
            ensure!(
                units[slot].is_empty() || units[slot].len() == inputs.len(),
                CL_INVALID_OPERATION,
                "only some inputs are compiled objects or libraries for a device"
            );
        }
        let slots: Vec<_> =
            self.slots.iter().copied().filter(|&slot| !units[slot].is_empty()).collect();
        ensure!(
            !slots.is_empty(),
            CL_INVALID_OPERATION,
            "no input is a compiled object or a library"
        );
        self.run(Stage::Link, &slots, text, |slot, options, target| {
            let linked = compiler::link(&units[slot].iter().collect::<Vec<_>>(), options);
            match &linked.value {
                Some(unit) if !options.creates_library() => {
                    let generated = executable(compiler::generate(unit, target));
                    Outcome { log: linked.log + &generated.log, ..generated }
                }
                _ => without_code(linked),
            }
        })
    }

    fn run(
        &self,
        stage: Stage,
        slots: &[usize],
        text: &str,
        step: impl Fn(usize, &Options, Target) -> Product,
    ) -> Result<()> {
        let (bad_options, failure) = match stage {
            Stage::Build => (CL_INVALID_BUILD_OPTIONS, CL_BUILD_PROGRAM_FAILURE),
            Stage::Compile => (CL_INVALID_COMPILER_OPTIONS, CL_COMPILE_PROGRAM_FAILURE),
            Stage::Link => (CL_INVALID_LINKER_OPTIONS, CL_LINK_PROGRAM_FAILURE),
        };
        self.begin(slots, text)?;
        let added = settings::get().build_options.as_deref().filter(|_| stage != Stage::Link);
        let options = Options::parse(&format!("{text} {}", added.unwrap_or_default()), stage);
        let mut outcome = Ok(());
        for &slot in slots {
            let device = &self.context.devices[slot];
            let attempt = options.as_ref().map_err(String::clone).and_then(|options| {
                process::contain(|| finish(device, text, step(slot, options, device.target())))
            });
            let build = attempt
                .unwrap_or_else(|log| Build { log, ..Build::new(CL_BUILD_ERROR, text, None) });
            if build.status == CL_BUILD_ERROR {
                let code = if options.is_ok() { failure } else { bad_options };
                outcome = Err(error!(code, "{}", build.log.trim_end()));
            }
            self.builds.lock()[slot] = Arc::new(build);
        }
        outcome
    }

    fn begin(&self, slots: &[usize], text: &str) -> Result<()> {
        let mut builds = self.builds.lock();
        ensure!(
            self.kernels.load(Acquire) == 0,
            CL_INVALID_OPERATION,
            "the program has kernel objects"
        );
        ensure!(
            slots.iter().all(|&slot| builds[slot].status != CL_BUILD_IN_PROGRESS),
            CL_INVALID_OPERATION,
            "an earlier build of the program has not finished"
        );
        slots.iter().for_each(|&slot| {
            builds[slot] = Arc::new(Build::new(CL_BUILD_IN_PROGRESS, text, None))
        });
        Ok(())
    }
}

fn executable(Outcome { value, log }: Outcome<(Unit, Artifact)>) -> Product {
    Outcome { value: value.map(|(unit, artifact)| (unit, Some(artifact))), log }
}

fn without_code(Outcome { value, log }: Outcome<Unit>) -> Product {
    Outcome { value: value.map(|unit| (unit, None)), log }
}

/// Loads a step's code, so that what the device rejects fails the build.
fn finish(device: &Device, options: &str, Outcome { value, mut log }: Product) -> Build {
    let mut build = Build::new(CL_BUILD_ERROR, options, None);
    if let Some((unit, artifact)) = value {
        match artifact.map(|artifact| Executable::load(device, artifact, &mut log)).transpose() {
            Ok(executable) => {
                build = Build::new(CL_BUILD_SUCCESS, options, Some(unit));
                build.executable = executable.map(Arc::new);
            }
            Err(error) => log += &format!("error: {}\n", error.message),
        }
    }
    Build { log, ..build }
}
