//! PTX, from LLVM's NVPTX back end.

use inkwell::OptimizationLevel;
use inkwell::module::Module;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, FileType, RelocMode, TargetMachine, TargetTriple};

use crate::abi::Target;
use crate::compiler::llvm::ModuleExt;
use crate::compiler::options::CodeOptions;

/// The triple of both devices' IR. With `nvcl` in place of `cuda`, texture objects do not work.
pub const TRIPLE: &str = "nvptx64-nvidia-cuda";

/// The architectures that LLVM knows, each with the first PTX version that has it.
const ARCHITECTURES: &[(u32, u32)] = &[
    (70, 60),
    (72, 61),
    (75, 63),
    (80, 70),
    (86, 71),
    (87, 74),
    (89, 78),
    (90, 78),
    (100, 86),
    (103, 88),
    (110, 90),
    (120, 87),
    (121, 88),
];

/// The PTX versions that LLVM knows, each with the first CUDA version that reads it.
const VERSIONS: &[(u32, u32)] = &[
    (80, 12000),
    (81, 12010),
    (82, 12020),
    (83, 12030),
    (84, 12040),
    (85, 12050),
    (86, 12070),
    (87, 12080),
    (88, 12090),
    (90, 13000),
];

/// The newest architecture and PTX version that suit both the GPU and its driver.
fn choose(gpu: u32, driver: u32) -> (u32, u32) {
    let version = VERSIONS.iter().rfind(|&&(_, cuda)| cuda <= driver).unwrap_or(&VERSIONS[0]).0;
    let fits = |&&(sm, first): &&(u32, u32)| sm <= gpu && first <= version;
    (ARCHITECTURES.iter().rfind(fits).unwrap_or(&ARCHITECTURES[0]).0, version)
}

pub fn architectures() -> impl Iterator<Item = u32> {
    ARCHITECTURES.iter().map(|&(sm, _)| sm)
}

/// One of [`architectures`] with the first CUDA version, from `driver` on, that knows it.
pub fn oldest_target(sm: u32, driver: u32) -> Target {
    let mut drivers = VERSIONS.iter().map(|&(_, cuda)| cuda.max(driver));
    Target::Cuda { sm, driver: drivers.find(|&cuda| choose(sm, cuda).0 == sm).unwrap_or(driver) }
}

/// LLVM's model of the GPU. The host's programs go through the shared passes under one too.
pub struct Machine {
    machine: TargetMachine,
    /// The architecture that the code is for; 0 for the host.
    pub sm: u32,
    pub(super) options: CodeOptions,
}

impl Machine {
    pub(in crate::compiler) fn new(target: Target, options: &CodeOptions) -> Result<Self, String> {
        let (sm, version) = match target {
            Target::Cuda { sm, driver } => choose(sm, driver),
            Target::Host => choose(0, 0),
        };
        let triple = TargetTriple::create(TRIPLE);
        let level = if options.unoptimized {
            OptimizationLevel::None
        } else {
            OptimizationLevel::Aggressive
        };
        let machine = inkwell::targets::Target::from_triple(&triple)
            .map_err(|message| message.to_string())?
            .create_target_machine(
                &triple,
                &format!("sm_{sm}"),
                &format!("+ptx{version}"),
                level,
                RelocMode::Default,
                CodeModel::Default,
            )
            .ok_or("LLVM has no NVPTX back end")?;
        Ok(Self {
            machine,
            options: options.clone(),
            sm: if target == Target::Host { 0 } else { sm },
        })
    }

    pub fn adopt(&self, module: &Module) {
        module.set_triple(&self.machine.get_triple());
        module.set_data_layout(&self.machine.get_target_data().get_data_layout());
    }

    /// `passes` is in the syntax of `opt -passes`.
    pub fn run(&self, module: &Module, passes: &str) -> Result<(), String> {
        // A GPU has its parallelism across work-items already.
        let options = PassBuilderOptions::create();
        options.set_loop_vectorization(false);
        options.set_loop_interleaving(false);
        module.supervise_passes();
        module.run_passes(passes, &self.machine, options).map_err(|message| message.to_string())
    }

    pub fn emit(&self, module: &Module) -> Result<Vec<u8>, String> {
        module.supervise_passes();
        let text = self.machine.write_to_memory_buffer(module, FileType::Assembly);
        let text = text.map_err(|message| message.to_string())?;
        let text = String::from_utf8_lossy(text.as_slice());
        let text = super::narrow_stores::make_explicit(text.trim_end_matches('\0'));
        Ok(super::latches::straighten(&text).into_bytes())
    }
}

/// An artifact's modules as one PTX file, which has no kernels if they are the host's.
pub fn listing(modules: &[Vec<u8>]) -> String {
    const LAST_OF_HEADER: &str = ".address_size 64\n";
    let parts =
        modules.iter().filter_map(|text| str::from_utf8(text).ok()?.split_once(LAST_OF_HEADER));
    let (headers, bodies): (Vec<_>, String) = parts.unzip();
    [headers.first().unwrap_or(&".version 8.0\n.target sm_75\n"), LAST_OF_HEADER, &bodies].concat()
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_choice_suits_the_gpu_and_its_driver() {
        for (gpu, driver, expected) in [
            (70, 12000, (70, 80)),
            (90, 12060, (90, 85)),
            (90, 13000, (90, 90)),
            (101, 12080, (100, 87)),
            (121, 12080, (120, 87)),
            (130, 14020, (121, 90)),
        ] {
            assert_eq!(super::choose(gpu, driver), expected);
        }
    }
}
