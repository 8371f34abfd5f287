//! `verdigris cache`.

use std::io::ErrorKind;
use std::path::PathBuf;

use super::{Result, cannot};
use crate::compiler::cache::{self, Entry};
use crate::settings;

#[derive(clap::Args)]
pub struct Arguments {
    #[arg(value_enum, default_value = "show")]
    action: Action,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Action {
    /// Print where the cache is and how full it is
    Show,
    /// Remove every entry, and leave any other file in the folder
    Clear,
}

pub fn run(arguments: &Arguments) -> Result {
    if let Action::Clear = arguments.action {
        for entry in contents()?.1 {
            // A program that is running may be trimming the cache.
            match std::fs::remove_file(&entry.path) {
                Err(cause) if cause.kind() == ErrorKind::NotFound => {}
                removed => removed.map_err(cannot("remove", &entry.path))?,
            }
        }
    }
    println!("{}", summary()?);
    Ok(())
}

pub fn summary() -> Result<String> {
    let (folder, entries) = contents()?;
    let used = entries.iter().map(|entry| entry.bytes).sum::<u64>() as f64 / f64::from(1 << 20);
    let (count, limit) = (entries.len(), cache::limit() >> 20);
    let state = if settings::get().cache { "" } else { " (VERDIGRIS_CACHE turns it off)" };
    Ok(format!("{}: {count} entries, {used:.1} of {limit} MiB{state}", folder.display()))
}

fn contents() -> Result<(PathBuf, Vec<Entry>)> {
    let folder = cache::folder().ok_or("there is no cache: set HOME or VERDIGRIS_CACHE_DIR")?;
    let entries = match cache::entries(&folder) {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Vec::new(),
        listed => listed.map_err(cannot("read", &folder))?,
    };
    Ok((folder, entries))
}
