//! `verdigris install` and `verdigris uninstall`: the vendor file that the loader reads.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::{LIBRARY, Result, cannot, library};

const SYSTEM_VENDORS: &str = "/etc/OpenCL/vendors";
const VENDOR_FILE: &str = "verdigris.icd";

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder of vendor files. The loader reads another if OCL_ICD_VENDORS names it
    #[arg(long, value_name = "FOLDER", default_value = SYSTEM_VENDORS)]
    vendors: PathBuf,
}

pub fn install(Arguments { vendors }: &Arguments) -> Result {
    let (path, library) = (vendors.join(VENDOR_FILE), library()?);
    is_registered(&path)?;
    let write = || -> io::Result<()> {
        // SAFETY: `umask` has no preconditions. Every user's loader must reach the file.
        unsafe { libc::umask(0o022) };
        fs::DirBuilder::new().recursive(true).mode(0o755).create(vendors)?;
        // A program that starts meanwhile never sees half a file.
        let mut file = tempfile::NamedTempFile::new_in(vendors)?;
        file.write_all(&[library.as_os_str().as_bytes(), b"\n"].concat())?;
        file.as_file().set_permissions(Permissions::from_mode(0o644))?;
        Ok(file.persist(&path).map(drop)?)
    };
    write().map_err(refusal("write", &path))?;
    println!("{} now names {}", path.display(), library.display());
    Ok(())
}

pub fn uninstall(Arguments { vendors }: &Arguments) -> Result {
    let path = vendors.join(VENDOR_FILE);
    if is_registered(&path)? {
        fs::remove_file(&path).map_err(refusal("remove", &path))?;
        println!("removed {}", path.display());
    } else {
        println!("Verdigris is not registered in {}", vendors.display());
    }
    Ok(())
}

/// Fails if the file is there and names some other driver.
fn is_registered(path: &Path) -> Result<bool> {
    match fs::read(path) {
        Ok(text) if text.trim_ascii().ends_with(LIBRARY.as_bytes()) => Ok(true),
        Ok(_) => Err(format!("{} does not name {LIBRARY}, so it is left alone", path.display())),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(false),
        Err(cause) => Err(cannot("read", path)(cause)),
    }
}

fn refusal(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> String {
    move |cause| match cause.kind() {
        ErrorKind::PermissionDenied => cannot(verb, path)(
            "permission denied. Use sudo, or `verdigris run`, which needs no registration",
        ),
        _ => cannot(verb, path)(cause),
    }
}
