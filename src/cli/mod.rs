//! The `verdigris` command: a file for each sub-command. `docs/command.md` is its manual.

mod cache;
mod compile;
mod doctor;
mod install;
mod profile;
mod run;

use std::fmt::Display;
use std::path::{Path, PathBuf};

use clap::{Parser, Subcommand};

use crate::{process, settings};

/// An error is a sentence for the user.
type Result<T = ()> = std::result::Result<T, String>;

const LIBRARY: &str = "libverdigris.so";

/// Verdigris, an OpenCL driver for NVIDIA GPUs
#[derive(Parser)]
#[command(name = "verdigris", version, after_long_help = settings_help())]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Compile and link OpenCL C or SPIR-V ahead of time, with no GPU
    Compile(compile::Arguments),
    /// Run a program on this driver alone, with nothing installed
    Run(run::Arguments),
    /// Check the loader, CUDA, each device and the cache, and say how to mend what is wrong
    Doctor,
    /// Register this driver with the system's OpenCL loader
    Install(install::Arguments),
    /// Remove this driver's registration
    Uninstall(install::Arguments),
    /// Show or clear the cache of compiled programs
    Cache(cache::Arguments),
}

/// What `src/bin/verdigris.rs` calls. It returns the exit status.
#[unsafe(no_mangle)]
extern "C" fn verdigris_main() -> u8 {
    let words = compile::mark_build_options(std::env::args_os().collect());
    let run = || match Arguments::parse_from(words).command {
        Command::Compile(arguments) => compile::run(&arguments).map(|()| 0),
        Command::Run(arguments) => run::run(&arguments),
        Command::Doctor => doctor::run(),
        Command::Install(arguments) => install::install(&arguments).map(|()| 0),
        Command::Uninstall(arguments) => install::uninstall(&arguments).map(|()| 0),
        Command::Cache(arguments) => cache::run(&arguments).map(|()| 0),
    };
    process::contain(run).and_then(|outcome| outcome).unwrap_or_else(|cause| {
        eprintln!("verdigris: {cause}");
        1
    })
}

fn settings_help() -> String {
    let row = |row: &settings::Description| format!("\n  {}\n     {}", row.variable, row.help);
    format!("Settings:{}", settings::DESCRIPTIONS.iter().map(row).collect::<String>())
}

/// The driver that this command belongs to.
fn library() -> Result<PathBuf> {
    let command = std::env::current_exe();
    Ok(command.map_err(|cause| format!("cannot find the driver: {cause}"))?.with_file_name(LIBRARY))
}

/// For `map_err`: says what could not be done to which file.
fn cannot<E: Display>(verb: &str, path: &Path) -> impl FnOnce(E) -> String {
    move |cause| format!("cannot {verb} {}: {cause}", path.display())
}

/// A private folder that goes when it is dropped.
fn scratch() -> Result<tempfile::TempDir> {
    tempfile::tempdir().map_err(|cause| format!("cannot make a temporary folder: {cause}"))
}
