//! `verdigris run`.

use std::ffi::OsString;
use std::fs::{self, File};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{Result, cannot, library, profile, scratch};

#[derive(clap::Args)]
pub struct Arguments {
    /// Afterwards, print the time that each kernel and each kind of transfer took
    #[arg(long)]
    profile: bool,
    /// Profile, and also write a timeline that Perfetto opens
    #[arg(long, value_name = "FILE.json")]
    trace: Option<PathBuf>,
    /// The program, and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    words: Vec<OsString>,
}

/// Returns the program's exit status, as a shell reports it.
pub fn run(Arguments { profile, trace, words }: &Arguments) -> Result<u8> {
    let (program, library) = (Path::new(&words[0]), library()?);
    let mut command = Command::new(program);
    // To ocl-icd, the first names the only driver. Khronos's loader finds no folder of vendors
    // there, and takes its driver from the second.
    command.args(&words[1..]).env("OCL_ICD_VENDORS", &library).env("OCL_ICD_FILENAMES", &library);
    if !profile && trace.is_none() {
        return Err(cannot("run", program)(command.exec()));
    }

    // A trace that cannot be written is better known before a long run than after it.
    let open =
        |path| File::options().append(true).create(true).open(path).map_err(cannot("write", path));
    trace.as_deref().map(open).transpose()?;
    let folder = scratch()?;
    let log = folder.path().join("profile");
    open(&log)?;
    let mut child =
        command.env("VERDIGRIS_PROFILE", &log).spawn().map_err(cannot("run", program))?;
    for signal in [libc::SIGINT, libc::SIGQUIT] {
        // SAFETY: no handler is installed. The terminal signals the program too, and its profile
        // is still wanted.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
    let status = child.wait().map_err(cannot("wait for", program))?;

    let records = crate::runtime::profile::read(&fs::read(&log).map_err(cannot("read", &log))?);
    eprint!("{}", profile::table(&records));
    if let Some(path) = trace {
        fs::write(path, profile::trace(records)).map_err(cannot("write", path))?;
    }
    Ok(status.code().unwrap_or_else(|| 128 + status.signal().unwrap_or(0)) as u8)
}
