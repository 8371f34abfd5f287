//! Source, SPIR-V or a stored binary, with options and a target, becomes an [`Artifact`]. The
//! compiler knows no OpenCL object. `docs/compiler.md` has the overview.
//!
//! [`compile`] makes a [`Unit`], [`link`] joins units, and [`generate`] makes one device's code.
//! Any thread may call them. The disk cache answers where it can, and LLVM starts only if it cannot.

pub mod binary;
pub mod cache;
mod dump;
mod frontend;
pub mod library;
pub mod llvm;
mod options;
mod passes;
mod pipeline;
mod recipe;
pub mod spirv;
pub mod target;
pub mod variant;

use std::sync::Arc;

pub use options::{Options, Stage};
pub use recipe::{Generator, Recipe};

use self::cache::Key;
use self::llvm::ModuleExt;
use self::options::CodeOptions;
use crate::abi::{Artifact, Target};

pub enum Input<'a> {
    /// OpenCL C, and headers that it may include by name.
    Source { text: &'a [u8], headers: &'a [(String, Arc<[u8]>)] },
    /// A SPIR-V module, and values for its specialisation constants by id.
    Spirv { module: &'a [u8], constants: &'a [(u32, Vec<u8>)] },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitKind {
    Object,
    Library,
    Executable,
}

/// The front end's IR, before the builtin library is linked. It suits either device.
#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    kind: UnitKind,
    options: CodeOptions,
    bitcode: Arc<[u8]>,
}

impl Unit {
    pub fn kind(&self) -> UnitKind {
        self.kind
    }

    pub fn following(mut self, recipe: Recipe) -> Self {
        self.options.recipe = recipe;
        self
    }

    /// The cache key of something made from this unit.
    fn key(&self, recipe: &impl serde::Serialize) -> Key {
        Key::new(&[b"unit", &self.bitcode, &cache::serialize(&(&self.options, recipe))])
    }
}

pub struct Outcome<T> {
    /// `None` if the step failed; the log then says why.
    pub value: Option<T>,
    pub log: String,
}

impl<T> Outcome<T> {
    fn failure(cause: String) -> Self {
        Self { value: None, log: format!("error: {cause}\n") }
    }

    pub fn of(result: Result<T, String>) -> Self {
        result.map_or_else(Self::failure, |value| Self { value: Some(value), log: String::new() })
    }
}

/// Makes an object.
pub fn compile(input: &Input, options: &Options, target: Target) -> Outcome<Unit> {
    let Outcome { value, log } = match input {
        Input::Source { text, headers } => frontend::compile(text, headers, options, target),
        Input::Spirv { module, constants } => {
            Outcome::of(spirv::compile(module, constants, options, target))
        }
    };
    let options = options.code.clone();
    let unit = |bitcode: Vec<u8>| Unit { kind: UnitKind::Object, options, bitcode: bitcode.into() };
    Outcome { value: value.map(unit), log }
}

/// Makes a library or an executable. Only [`generate`] finds what is still undefined.
pub fn link(units: &[&Unit], options: &Options) -> Outcome<Unit> {
    let Some((first, rest)) = units.split_first() else {
        return Outcome::failure("there is nothing to link".into());
    };
    let bitcode = match rest {
        [] => Ok(first.bitcode.clone()),
        _ => llvm::isolate(|context| {
            let whole = llvm::read_bitcode(context, &first.bitcode)?;
            for unit in rest {
                let part = llvm::read_bitcode(context, &unit.bitcode)?;
                whole.link_in_module(part).map_err(|message| message.to_string())?;
            }
            Ok(whole.bitcode().into())
        }),
    };
    let kind = if options.creates_library() { UnitKind::Library } else { UnitKind::Executable };
    let shared =
        rest.iter().fold(first.options.clone(), |all, unit| all.linked_with(&unit.options));
    Outcome::of(bitcode.map(|bitcode| Unit {
        kind,
        options: shared.extended_by(&options.code),
        bitcode,
    }))
}

/// Makes code from any kind of unit, and returns that unit as an executable.
pub fn generate(unit: &Unit, target: Target) -> Outcome<(Unit, Artifact)> {
    let processor = (target == Target::Host).then(target::host::processor);
    let key = unit.key(&(target, processor));
    let cached = if dump::is_on() { None } else { cache::get_value(&key) };
    let artifact = cached.map(Ok).unwrap_or_else(|| {
        llvm::isolate(|context| pipeline::generate(context, unit, target))
            .inspect(|artifact| cache::put_value(&key, artifact))
    });
    Outcome::of(
        artifact.map(|artifact| (Unit { kind: UnitKind::Executable, ..unit.clone() }, artifact)),
    )
}

/// [`compile`], then [`generate`].
pub fn build(input: &Input, options: &Options, target: Target) -> Outcome<(Unit, Artifact)> {
    let Outcome { value, log } = compile(input, options, target);
    let Some(unit) = value else { return Outcome { value: None, log } };
    let generated = generate(&unit, target);
    Outcome { log: log + &generated.log, ..generated }
}
