//! OpenCL C becomes LLVM bitcode that suits either device.

mod arguments;
mod clang;
mod files;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::arguments::Dialect;
use self::files::{Dependencies, Files};
use super::cache::{self, Key};
use super::llvm::{self, Linkage, ModuleExt};
use super::{Options, Outcome, dump};
use crate::abi::Target;

#[derive(Serialize, Deserialize)]
struct Compiled {
    bitcode: Option<Vec<u8>>,
    log: String,
    /// `None` if the result must not be cached.
    dependencies: Option<Dependencies>,
}

pub fn compile(
    text: &[u8],
    headers: &[(String, Arc<[u8]>)],
    options: &Options,
    target: Target,
) -> Outcome<Vec<u8>> {
    let on_disk = options.code.has_lines().then(|| cache::keep_source(text)).flatten();
    let name = on_disk.map_or("<source>".into(), |path| path.display().to_string());
    // Debug information names included files relative to the working directory.
    let folder = options.code.has_lines().then(|| std::env::current_dir().ok()).flatten();
    let folder = folder.map(|path| path.display().to_string());

    let settings = cache::serialize(&(options, target == Target::Host, &name, &folder));
    let mut parts = vec![b"source", text, &settings];
    parts.extend(headers.iter().flat_map(|(name, text)| [name.as_bytes(), text]));
    let key = Key::new(&parts);
    let cached = cache::get_value::<Compiled>(&key)
        .filter(|cached| cached.dependencies.as_ref().is_some_and(Dependencies::are_unchanged));

    let compiled = cached.map(Ok).unwrap_or_else(|| {
        let compiled = run_clang(&name, text, Files::new(headers), options, target)?;
        if compiled.bitcode.is_some() && compiled.dependencies.is_some() {
            cache::put_value(&key, &compiled);
        }
        Ok(compiled)
    });
    let outcome = compiled.map_or_else(Outcome::failure, |compiled| Outcome {
        value: compiled.bitcode,
        log: compiled.log,
    });
    dump::write(outcome.value.as_deref().unwrap_or(text), "cl", || text.to_vec());
    outcome
}

fn run_clang(
    name: &str,
    text: &[u8],
    mut files: Files,
    options: &Options,
    target: Target,
) -> Result<Compiled, String> {
    llvm::isolate(move |context| {
        let mut runs = Vec::new();
        for dialect in Dialect::candidates(options) {
            let arguments = arguments::for_program(options, dialect, target);
            runs.push(clang::run(context, &arguments, name, text, &mut files, options.is_whole));
            if runs.last().is_some_and(|run| run.module.is_some()) {
                break;
            }
        }
        // The dialect with the fewest errors is the one that the author meant.
        let run = runs.into_iter().min_by_key(|run| (run.module.is_none(), run.errors));
        let run = run.expect("there is always a dialect");
        let bitcode = run.module.map(|module| {
            // C leaves a plain `inline` function to be defined elsewhere, and programs never do.
            for function in module.definitions() {
                if function.linkage() == Linkage::LLVMAvailableExternallyLinkage {
                    function.set_linkage(Linkage::LLVMInternalLinkage);
                }
            }
            module.bitcode()
        });
        let dependencies = files.dependencies().filter(|_| !run.read_clock);
        Ok(Compiled { bitcode, log: run.log, dependencies })
    })
}
