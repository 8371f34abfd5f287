//! Reads SPIR-V into the LLVM IR that clang gives for the same program in OpenCL C.
//!
//! The IR is written as text, so that LLVM's parser checks every type: its builders check none, and
//! a module comes from anywhere. Each line names its instruction, for the error message.

mod arithmetic;
mod atomics;
mod composites;
mod constants;
mod dispatch;
mod extended;
mod functions;
mod groups;
mod images;
mod kernels;
mod mangle;
mod memory;
mod reader;
mod support;
mod translator;
mod types;
mod walks;

use std::fmt::Display;
use std::ops::RangeInclusive;

use inkwell::context::Context;
use inkwell::module::Module;
use rspirv::spirv::{Decoration, Op};

use self::reader::Binary;
pub use self::support::{INSTRUCTION_SETS, capabilities, extensions};
use self::translator::Translator;
use super::llvm::{self, ModuleExt, quote};
use super::options::{CodeOptions, Options};
use super::target::ptx::Machine;
use crate::abi::Target;

type Result<T> = std::result::Result<T, String>;

/// The versions that we read are 1.n for these n.
pub const MINOR_VERSIONS: RangeInclusive<u32> = 0..=6;

/// Starts the comment that names a line's instruction.
const SIGNATURE: &str = "; from ";

struct Request<'a> {
    module: &'a [u8],
    /// Values for specialisation constants, by id. The last for an id counts.
    constants: &'a [(u32, Vec<u8>)],
    options: &'a CodeOptions,
    uniform_groups: bool,
    always_contracts: bool,
    target: Target,
}

pub struct Summary {
    /// The id and the size in bytes of each specialisation constant.
    pub constants: Vec<(u32, usize)>,
}

/// Checks that `module` is well formed as far as that needs no device.
pub fn inspect(module: &[u8]) -> Result<Summary> {
    let words = reader::words(module)?;
    let binary = Binary::read(&words)?;
    binary.all(Op::MemoryModel).next().ok_or("the SPIR-V module has no OpMemoryModel")?;
    let mut constants = Vec::new();
    for constant in &binary.instructions {
        let Some(id) = binary.number(constant.result, Decoration::SpecId) else { continue };
        let number = [Op::TypeInt, Op::TypeFloat].map(|op| binary.from(constant.result_type, op));
        let bits = number.iter().flatten().find_map(|ty| ty[0].word(0).ok());
        if constant.op.is_constant() {
            constants.push((id, bits.map_or(1, |bits| bits as usize / 8)));
        }
    }
    Ok(Summary { constants })
}

/// Makes bitcode, as the front end does from source.
pub(super) fn compile(
    module: &[u8],
    constants: &[(u32, Vec<u8>)],
    options: &Options,
    target: Target,
) -> Result<Vec<u8>> {
    let uniform_groups = options.frontend.iter().any(|word| word == "-cl-uniform-work-group-size");
    let request = Request {
        module,
        constants,
        options: &options.code,
        uniform_groups,
        always_contracts: options.always_contracts,
        target,
    };
    llvm::isolate(|context| Ok(translate(context, &request)?.bitcode()))
}

fn translate<'c>(context: &'c Context, request: &Request) -> Result<Module<'c>> {
    let words = reader::words(request.module)?;
    let binary = Binary::read(&words)?;
    let first =
        binary.all(Op::MemoryModel).next().ok_or("the SPIR-V module has no OpMemoryModel")?;
    let mut translator = Translator::new(&binary, request, first);
    // The layout decides the alignment of each access that states none.
    let empty = context.create_module("");
    Machine::new(request.target, request.options)?.adopt(&empty);
    translator.append(&empty.to_string());
    translator.run().map_err(|cause| translator.this.blame(cause))?;

    let module = llvm::read_text(context, &translator.finish()).map_err(|error| explain(&error))?;
    module.verify().map_err(|error| {
        format!(
            "the SPIR-V module is not valid (%vN and %bN stand for id N): {}",
            error.to_string()
        )
    })?;
    walks::count(&module);
    Ok(module)
}

/// LLVM's parser gives its complaint, and then the line that it is about.
fn explain(error: &str) -> String {
    let mut lines = error.lines();
    let complaint = lines.next().unwrap_or_default();
    let cause = complaint.split_once("error: ").map_or(complaint, |parts| parts.1);
    let culprit = lines.next().and_then(|line| line.rsplit_once(SIGNATURE));
    format!("SPIR-V {}: {cause}", culprit.map_or("module", |parts| parts.1))
}

fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
