//! NVIDIA's `ptxas` and `fatbinary`.

use std::fs;
use std::io::ErrorKind;
use std::process::Command;

use crate::abi::AssemblyOptions;
use crate::cli::{Result, cannot, scratch};

const OUTPUT: &str = "output";

/// Each of `extra` may hold several options, separated by commas as for `nvcc`.
pub fn assemble(
    ptx: &[u8],
    sm: u32,
    options: &AssemblyOptions,
    extra: &[String],
) -> Result<Vec<u8>> {
    let given = [
        Some(format!("-arch=sm_{sm}")),
        options.max_registers.map(|count| format!("--maxrregcount={count}")),
        options.optimization_level.map(|level| format!("--opt-level={level}")),
        options.debug_info.then(|| "--device-debug".into()),
        options.line_info.then(|| "--generate-line-info".into()),
        options.verbose.then(|| "--verbose".into()),
    ];
    let extra = extra.iter().flat_map(|options| options.split(',')).map(str::to_owned);
    let files = ["program.ptx", "-o", OUTPUT].map(str::to_owned);
    let words = given.into_iter().flatten().chain(extra).chain(files);
    run("ptxas", words.collect(), &[("program.ptx".into(), ptx)])
}

/// Each image is its kind, `ptx` or `elf`, its architecture, and its contents.
pub fn fatbin(images: &[(&str, u32, Vec<u8>)]) -> Result<Vec<u8>> {
    let mut words = vec!["--64".into(), format!("--create={OUTPUT}")];
    let mut files = Vec::new();
    for (kind, sm, contents) in images {
        let name = format!("sm_{sm}.{kind}");
        words.push(format!("--image3=kind={kind},sm={sm},file={name}"));
        files.push((name, contents.as_slice()));
    }
    run("fatbinary", words, &files)
}

/// Runs a tool in a folder that holds `files`, and returns the [`OUTPUT`] that it writes there.
fn run(tool: &str, words: Vec<String>, files: &[(String, &[u8])]) -> Result<Vec<u8>> {
    let folder = scratch()?;
    for (name, contents) in files {
        let path = folder.path().join(name);
        fs::write(&path, contents).map_err(cannot("write", &path))?;
    }
    let program = match std::env::var_os("CUDA_HOME").filter(|home| !home.is_empty()) {
        Some(home) => std::path::absolute(&home).unwrap_or(home.into()).join("bin").join(tool),
        None => tool.into(),
    };
    let mut command = Command::new(&program);
    match command.args(words).current_dir(&folder).stdout(std::io::stderr()).status() {
        Ok(status) if status.success() => {
            fs::read(folder.path().join(OUTPUT)).map_err(cannot("read the output of", &program))
        }
        Ok(_) => Err(format!("{tool} failed, and nothing was written")),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Err(format!(
            "this output needs NVIDIA's {tool}, and {} was not found. Put it on the PATH, or set \
             CUDA_HOME to a CUDA toolkit; PyPI's nvidia-cuda-nvcc has it too",
            program.display()
        )),
        Err(cause) => Err(cannot("run", &program)(cause)),
    }
}
