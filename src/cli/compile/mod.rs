//! `verdigris compile`.

mod inputs;
mod listing;
mod toolkit;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::ValueEnum;

use super::{Result, cannot};
use crate::abi::{Artifact, Target};
use crate::compiler::target::ptx;
use crate::compiler::{self, Generator, Options, Outcome, Recipe, Stage, Unit, binary};
use crate::settings::Codegen;

#[derive(clap::Args)]
#[command(
    override_usage = "verdigris compile [OPTIONS] [BUILD OPTIONS] <FILE>... -o <OUT>",
    after_help = "BUILD OPTIONS are those of clBuildProgram, such as -D N=4, -I include, \
        -cl-std=CL3.0 and -g.\nWith -create-library, the output is a binary for clLinkProgram."
)]
pub struct Arguments {
    /// OpenCL C, SPIR-V, or program binaries
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// The file to write, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// What to write. By default OUT's extension decides: .ll, .ptx, .cubin, .fatbin, .h, or else a
    /// binary
    #[arg(long, value_name = "KIND")]
    emit: Option<Kind>,
    /// The GPUs to compile for, such as sm_80,sm_90. Only a fatbin holds code for several
    #[arg(long, value_name = "SM", value_delimiter = ',', default_value = "sm_75", value_parser = architecture)]
    arch: Vec<u32>,
    /// The oldest CUDA release that must read the PTX. An architecture may need a later one
    #[arg(long, value_name = "RELEASE", default_value = "12.1", value_parser = release)]
    cuda: u32,
    /// What a fatbin holds for each architecture
    #[arg(long, value_name = "CODE", value_delimiter = ',', default_value = "ptx,cubin")]
    fatbin: Vec<Code>,
    /// The code generator: llvm, or nvvm for NVIDIA's libNVVM [default: VERDIGRIS_CODEGEN, or llvm]
    #[arg(long, value_name = "NAME")]
    codegen: Option<Codegen>,
    /// Take the math functions from this libdevice, not from the built-in one
    #[arg(long, value_name = "PATH")]
    libdevice: Option<PathBuf>,
    /// The optimiser's passes, in the syntax of `opt -passes`, such as 'default<O2>'
    #[arg(long)]
    passes: Option<String>,
    /// An option for ptxas; also spelled -Xptxas
    #[arg(long = "Xptxas", value_name = "OPTION", allow_hyphen_values = true)]
    ptxas_options: Vec<String>,
    #[arg(long = "build-option", hide = true)]
    build_options: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    /// Optimised LLVM IR, as text
    Llvm,
    /// PTX for a CUDA program, with each kernel's parameters listed in a comment
    Ptx,
    /// Machine code for a CUDA program, from NVIDIA's ptxas
    Cubin,
    /// Code for several GPUs, from NVIDIA's ptxas and fatbinary
    Fatbin,
    /// A program for clCreateProgramWithBinary, on any device
    Binary,
    /// That binary as a C array
    CHeader,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Code {
    Ptx,
    Cubin,
}

fn architecture(name: &str) -> Result<u32> {
    let known = || ptx::architectures().map(|sm| (sm, format!("sm_{sm}")));
    known().find(|(_, known)| known == name).map(|(sm, _)| sm).ok_or_else(|| {
        format!("choose from {}", known().map(|(_, name)| name).collect::<Vec<_>>().join(", "))
    })
}

/// In CUDA's numbering: 12040 for 12.4.
fn release(name: &str) -> Result<u32> {
    let (major, minor) = name.split_once('.').unwrap_or((name, "0"));
    match (major.parse::<u32>(), minor.parse::<u32>()) {
        (Ok(major @ 12..100), Ok(minor @ 0..100)) => Ok(major * 1000 + minor * 10),
        _ => Err("give a release from 12.0 on".into()),
    }
}

/// Respells the options of a `compile` command line that have one dash and a long name, as compilers'
/// do, so that clap can read them.
pub fn mark_build_options(words: Vec<OsString>) -> Vec<OsString> {
    if words.get(1).is_none_or(|command| command != "compile") {
        return words;
    }
    let is_whole = |words: &[&str]| {
        shlex::try_join(words.iter().copied())
            .is_ok_and(|text| Options::parse(&text, Stage::Compile).is_ok())
    };
    let mark = |word: &str| OsString::from(format!("--build-option={word}"));
    let (mut words, mut marked) = (words.into_iter().peekable(), Vec::new());
    while let Some(word) = words.next() {
        match &*word.to_string_lossy() {
            "--" => marked.extend([word].into_iter().chain(words.by_ref())),
            "-Xptxas" | "--Xptxas" => {
                marked.extend(["--Xptxas".into()].into_iter().chain(words.next()))
            }
            text if text.starts_with("-Xptxas=") => marked.push(format!("-{text}").into()),
            "-" | "-h" => marked.push(word),
            text if text.starts_with("--") || text.starts_with("-o") => marked.push(word),
            text if text.starts_with('-') => {
                let completes = |next: &OsString| {
                    !is_whole(&[text]) && is_whole(&[text, &next.to_string_lossy()])
                };
                marked.push(mark(text));
                marked.extend(words.next_if(completes).map(|next| mark(&next.to_string_lossy())));
            }
            _ => marked.push(word),
        }
    }
    marked
}

pub fn run(arguments: &Arguments) -> Result {
    let kind = arguments.emit.unwrap_or_else(|| Kind::of(&arguments.output));
    let (linking, building): (Vec<_>, Vec<_>) = arguments
        .build_options
        .iter()
        .map(String::as_str)
        .partition(|&word| word == "-create-library");
    let parse = |words: Vec<&str>, stage| {
        Options::parse(&shlex::try_join(words).map_err(|cause| cause.to_string())?, stage)
    };
    let (building, linking) = (parse(building, Stage::Compile)?, parse(linking, Stage::Link)?);
    arguments.check(kind, linking.creates_library())?;

    let target = |&sm: &u32| ptx::oldest_target(sm, arguments.cuda);
    let targets: Vec<Target> = arguments.arch.iter().map(target).collect();
    let objects = inputs::compile(&arguments.files, &building, targets[0])?;
    let unit = report(compiler::link(&objects.iter().collect::<Vec<_>>(), &linking))?;
    let bytes = match kind {
        Kind::Binary | Kind::CHeader => {
            let bytes = match linking.creates_library() {
                true => binary::encode(&unit, None),
                false => {
                    let (unit, artifact) = generate(&unit, &targets)?.swap_remove(0);
                    binary::encode(&unit, Some(&artifact))
                }
            };
            if kind == Kind::Binary { bytes } else { listing::c_header(&arguments.output, &bytes) }
        }
        _ => arguments
            .for_cuda(kind, &generate(&unit.following(arguments.recipe(kind)?), &targets)?)?,
    };
    match arguments.output == Path::new("-") {
        true => std::io::stdout().write_all(&bytes).and_then(|()| std::io::stdout().flush()),
        false => std::fs::write(&arguments.output, bytes),
    }
    .map_err(cannot("write", &arguments.output))
}

fn generate(unit: &Unit, targets: &[Target]) -> Result<Vec<(Unit, Artifact)>> {
    targets.iter().map(|&target| report(compiler::generate(unit, target))).collect()
}

const FAILED: &str = "the build failed, and nothing was written";

/// Prints a step's warnings and errors.
fn report<T>(outcome: Outcome<T>) -> Result<T> {
    eprint!("{}", outcome.log);
    outcome.value.ok_or_else(|| FAILED.into())
}

impl Kind {
    fn of(output: &Path) -> Self {
        match output.extension().and_then(|extension| extension.to_str()) {
            Some("ll") => Self::Llvm,
            Some("ptx") => Self::Ptx,
            Some("cubin") => Self::Cubin,
            Some("fatbin") => Self::Fatbin,
            Some("h" | "hpp") => Self::CHeader,
            _ => Self::Binary,
        }
    }
}

impl Arguments {
    /// Refuses what the output could not honour.
    fn check(&self, kind: Kind, is_library: bool) -> Result {
        let for_opencl = matches!(kind, Kind::Binary | Kind::CHeader);
        let has_recipe =
            self.passes.is_some() || self.libdevice.is_some() || self.codegen.is_some();
        let assembles =
            kind == Kind::Cubin || kind == Kind::Fatbin && self.fatbin.contains(&Code::Cubin);
        let is_output = |file| same_file::is_same_file(file, &self.output).unwrap_or(false);
        let unoptimized = self.build_options.iter().any(|word| word == "-cl-opt-disable");
        let faults = [
            (
                self.arch.len() > 1 && !for_opencl && kind != Kind::Fatbin,
                "this output holds one architecture; use --emit fatbin for several",
            ),
            (
                has_recipe && for_opencl,
                "a binary holds the program before optimisation, so --codegen, --passes and \
                 --libdevice cannot change it",
            ),
            (self.passes.is_some() && unoptimized, "-cl-opt-disable leaves no place for --passes"),
            (is_library && !for_opencl, "-create-library needs --emit binary or c-header"),
            (!self.ptxas_options.is_empty() && !assembles, "-Xptxas needs an output with cubins"),
            (self.files.iter().any(is_output), "the output is also an input"),
        ];
        faults.into_iter().find(|(found, _)| *found).map_or(Ok(()), |(_, why)| Err(why.into()))
    }

    fn recipe(&self, kind: Kind) -> Result<Recipe> {
        let read = |path: &PathBuf| std::fs::read(path).map_err(cannot("read", path));
        Ok(Recipe {
            generator: self.codegen.map(Generator).unwrap_or_default(),
            standalone: true,
            stops_at_ir: kind == Kind::Llvm,
            passes: self.passes.clone(),
            libdevice: self.libdevice.as_ref().map(read).transpose()?,
        })
    }

    /// `programs` has an entry for each architecture.
    fn for_cuda(&self, kind: Kind, programs: &[(Unit, Artifact)]) -> Result<Vec<u8>> {
        let mut images = Vec::new();
        for (&sm, (_, artifact)) in self.arch.iter().zip(programs) {
            let comment = if kind == Kind::Llvm { ";" } else { "//" };
            let text =
                [listing::layout(artifact, comment).as_bytes(), &artifact.modules[0]].concat();
            let cubin = || toolkit::assemble(&text, sm, &artifact.assembly, &self.ptxas_options);
            match kind {
                Kind::Fatbin => {
                    if self.fatbin.contains(&Code::Cubin) {
                        images.push(("elf", sm, cubin()?));
                    }
                    if self.fatbin.contains(&Code::Ptx) {
                        images.push(("ptx", sm, text));
                    }
                }
                Kind::Cubin => return cubin(),
                _ => return Ok(text),
            }
        }
        toolkit::fatbin(&images)
    }
}
