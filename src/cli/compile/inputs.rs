//! Each input file becomes an object. Its contents say what it is.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{FAILED, report};
use crate::abi::Target;
use crate::cli::{Result, cannot};
use crate::compiler::{self, Input, Options, Outcome, Unit, binary};

const SPIRV_MAGIC: u32 = 0x0723_0203;

/// Prints the diagnostics of every file, even after one has failed.
pub fn compile(files: &[PathBuf], options: &Options, target: Target) -> Result<Vec<Unit>> {
    let mut objects = Vec::new();
    for path in files {
        let bytes = std::fs::read(path).map_err(cannot("read", path))?;
        objects.push(report(object(path, &bytes, options, target)).ok());
    }
    objects.into_iter().collect::<Option<_>>().ok_or_else(|| FAILED.into())
}

fn object(path: &Path, bytes: &[u8], options: &Options, target: Target) -> Outcome<Unit> {
    let name = path.display();
    let magics = [SPIRV_MAGIC.to_le_bytes(), SPIRV_MAGIC.to_be_bytes()];
    let is_spirv = magics.iter().any(|magic| bytes.starts_with(magic))
        || path.extension().is_some_and(|extension| extension == "spv");
    let Outcome { value, log } = if is_spirv {
        compiler::compile(&Input::Spirv { module: bytes, constants: &[] }, options, target)
    } else if bytes.starts_with(binary::TITLE.as_bytes()) {
        Outcome::of(binary::decode(bytes))
    } else {
        return source(path, bytes, options, target);
    };
    Outcome { value, log: if log.is_empty() { log } else { format!("{name}: {log}") } }
}

/// Clang includes the file, so that it finds the headers beside it and debuggers find its lines.
/// Only a pipe, or a name that no directive can spell, is passed as text.
fn source(path: &Path, text: &[u8], options: &Options, target: Target) -> Outcome<Unit> {
    let spelling = path.as_os_str().as_bytes();
    let directive = [b"#include \"", spelling, b"\"\n"].concat();
    let includable = path.is_file() && !spelling.iter().any(|byte| b"\"\r\n".contains(byte));
    let text = if includable { &directive } else { text };
    let Outcome { value, log } =
        compiler::compile(&Input::Source { text, headers: &[] }, options, target);

    let name = path.display().to_string();
    let lines = log.split_inclusive('\n').filter(|line| !includable || !names_the_directive(line));
    let log = lines.collect::<String>().replace(&format!("./{name}"), &name);
    Outcome { value, log: log.replace("<source>", &name) }
}

/// With debug information, the directive is kept in the cache's folder and named by that path.
fn names_the_directive(line: &str) -> bool {
    let place =
        line.strip_prefix("In file included from ").and_then(|rest| rest.strip_suffix(":1:\n"));
    let folder = compiler::cache::folder();
    place.is_some_and(|place| place == "<source>" || Path::new(place).parent() == folder.as_deref())
}
