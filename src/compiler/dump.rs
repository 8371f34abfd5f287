//! `VERDIGRIS_DUMP`: each program's source, IR and PTX, in files named by a hash of its IR.

use crate::settings;

pub fn is_on() -> bool {
    settings::get().dump.is_some()
}

/// Writes `<hash of identity>.<extension>`, if dumping is on.
pub fn write(identity: &[u8], extension: &str, contents: impl FnOnce() -> Vec<u8>) {
    let Some(folder) = &settings::get().dump else { return };
    let path = folder.join(format!("{}.{extension}", &blake3::hash(identity).to_hex()[..12]));
    let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(&path, contents()));
    if let Err(error) = written {
        settings::log(format_args!("cannot write {}: {error}", path.display()));
    }
}
