//! The disk cache: a file per entry, named by its key, in a folder private to the user.
//!
//! Entries are checksummed and appear by renaming, so processes share the folder without locks.
//! Every failure is a miss.

use std::ffi::{c_int, c_void};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use once_cell::sync::Lazy;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::settings;

/// An entry's time of last use is kept to this precision, to spare most hits a write.
const USE_PRECISION: Duration = Duration::from_secs(600);

/// The folder is measured about this many times while as much as it may hold is written.
const TRIMS_PER_FILL: u64 = 16;

/// What an entry depends on. It always includes the exact build of this driver.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Key(blake3::Hash);

impl Key {
    pub fn new(parts: &[&[u8]]) -> Key {
        static BUILD: Lazy<Vec<u8>> = Lazy::new(build_notes);
        let mut hasher = blake3::Hasher::new();
        for part in [BUILD.as_slice()].iter().chain(parts) {
            hasher.update(&part.len().to_le_bytes()).update(part);
        }
        Key(hasher.finalize())
    }

    fn checksum(&self, bytes: &[u8]) -> blake3::Hash {
        blake3::keyed_hash(self.0.as_bytes(), bytes)
    }
}

pub fn get(key: &Key) -> Option<Vec<u8>> {
    Store::shared()?.get(key)
}

pub fn put(key: &Key, bytes: &[u8]) {
    if let Some(Err(error)) = Store::shared().map(|store| store.put(key, bytes)) {
        settings::log(format_args!("cannot write to the cache: {error}"));
    }
}

pub fn get_value<T: DeserializeOwned>(key: &Key) -> Option<T> {
    postcard::from_bytes(&get(key)?).ok()
}

pub fn put_value(key: &Key, value: &impl Serialize) {
    put(key, &serialize(value));
}

pub fn serialize(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("plain data serialises")
}

/// Where the cache is, whether or not it is on or exists.
pub fn folder() -> Option<PathBuf> {
    let absolute =
        |name| std::env::var_os(name).map(PathBuf::from).filter(|path| path.is_absolute());
    let base = || absolute("XDG_CACHE_HOME").or_else(|| Some(absolute("HOME")?.join(".cache")));
    settings::get().cache_folder.clone().or_else(|| Some(base()?.join("verdigris")))
}

/// The size in bytes that the cache is kept under.
pub fn limit() -> u64 {
    settings::get().cache_megabytes.unwrap_or(1024).saturating_mul(1 << 20)
}

pub struct Entry {
    pub path: PathBuf,
    /// Its size on disk.
    pub bytes: u64,
    last_use: SystemTime,
}

pub fn entries(folder: &Path) -> io::Result<Vec<Entry>> {
    let describe = |file: io::Result<fs::DirEntry>| {
        let file = file.ok().filter(|file| is_ours(&file.file_name().to_string_lossy()))?;
        let about = file.metadata().ok()?;
        let last_use = about.modified().ok()?;
        Some(Entry { path: file.path(), bytes: disk_size(about.len()), last_use })
    };
    Ok(fs::read_dir(folder)?.filter_map(describe).collect())
}

/// Keeps source text in a file, where debuggers and profilers can show it.
pub(super) fn keep_source(text: &[u8]) -> Option<PathBuf> {
    let store = Store::open(folder()?)?;
    let path = store.folder.join(format!("{}.cl", &blake3::hash(text).to_hex()[..32]));
    store.write(&path, &[text]).ok().map(|()| path)
}

struct Store {
    folder: PathBuf,
    limit: u64,
}

impl Store {
    fn shared() -> Option<&'static Store> {
        static STORE: Lazy<Option<Store>> =
            Lazy::new(|| settings::get().cache.then(folder)?.and_then(Store::open));
        STORE.as_ref()
    }

    /// Entries become code that runs, so a folder that others can write to is not used.
    fn open(folder: PathBuf) -> Option<Store> {
        let folder = std::path::absolute(folder).ok()?;
        fs::DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
        let about = folder.metadata().ok()?;
        // SAFETY: `geteuid` has no preconditions.
        if about.uid() != unsafe { libc::geteuid() } || about.mode() & 0o022 != 0 {
            settings::log(format_args!("{} is not private; nothing is cached", folder.display()));
            return None;
        }
        Some(Store { folder, limit: limit() })
    }

    fn path(&self, key: &Key) -> PathBuf {
        self.folder.join(&key.0.to_hex()[..32])
    }

    fn get(&self, key: &Key) -> Option<Vec<u8>> {
        let mut file = File::open(self.path(key)).ok()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let checksum = bytes.split_off(bytes.len().checked_sub(blake3::OUT_LEN)?);
        if key.checksum(&bytes) != checksum[..] {
            return None;
        }
        let age = file.metadata().ok()?.modified().ok()?.elapsed();
        if age.is_ok_and(|age| age > USE_PRECISION) {
            // A read-only cache still serves.
            let _ = file.set_modified(SystemTime::now());
        }
        Some(bytes)
    }

    fn put(&self, key: &Key, bytes: &[u8]) -> io::Result<()> {
        self.write(&self.path(key), &[bytes, key.checksum(bytes).as_bytes()])?;
        // The key is as good as a random number, and no process has to keep a count.
        let draw = key.0.as_bytes().last_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes));
        if draw % (self.limit / TRIMS_PER_FILL).max(1) < disk_size(bytes.len() as u64) {
            self.trim()?;
        }
        Ok(())
    }

    fn write(&self, path: &Path, parts: &[&[u8]]) -> io::Result<()> {
        let mut file = tempfile::Builder::new().prefix(TEMPORARY).tempfile_in(&self.folder)?;
        parts.iter().try_for_each(|part| file.write_all(part))?;
        file.persist(path).map(drop).map_err(|failure| failure.error)
    }

    /// Removes the entries used longest ago, leaving room for what comes before the next trim.
    fn trim(&self) -> io::Result<()> {
        let mut entries = entries(&self.folder)?;
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.last_use));
        let mut total = 0;
        for Entry { path, bytes, .. } in entries {
            total += bytes;
            if total > self.limit / 4 * 3 {
                // Another process may be trimming too.
                let _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

const TEMPORARY: &str = ".verdigris-";

/// The user may have pointed the cache at a folder that holds other things.
fn is_ours(name: &str) -> bool {
    let stem = name.strip_suffix(".cl").unwrap_or(name);
    name.starts_with(TEMPORARY) || stem.len() == 32 && stem.bytes().all(|c| c.is_ascii_hexdigit())
}

fn disk_size(bytes: u64) -> u64 {
    bytes.max(1).next_multiple_of(4096)
}

/// The ELF notes of the file that holds this code. They include the linker's hash of that file.
fn build_notes() -> Vec<u8> {
    extern "C" fn visit(file: *mut libc::dl_phdr_info, _: usize, notes: *mut c_void) -> c_int {
        // SAFETY: the loader passes a valid description, and `notes` is the vector below.
        let (file, notes) = unsafe { (&*file, &mut *notes.cast::<Vec<u8>>()) };
        // SAFETY: the description has this many program headers.
        let segments =
            unsafe { std::slice::from_raw_parts(file.dlpi_phdr, file.dlpi_phnum.into()) };
        let extents = |kind| {
            segments.iter().filter(move |segment| segment.p_type == kind).map(|segment| {
                let start = (file.dlpi_addr + segment.p_vaddr) as usize;
                start..start + segment.p_memsz as usize
            })
        };
        let ours =
            extents(libc::PT_LOAD).any(|extent| extent.contains(&(visit as *const () as usize)));
        for extent in extents(libc::PT_NOTE).filter(|_| ours) {
            // SAFETY: a note segment is mapped for as long as its file is.
            notes.extend(unsafe {
                std::slice::from_raw_parts(extent.start as *const u8, extent.len())
            });
        }
        ours.into()
    }
    let mut notes = Vec::new();
    // SAFETY: `visit` gets the vector it expects.
    unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut notes).cast()) };
    notes
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    fn store(folder: &tempfile::TempDir, limit: u64) -> Store {
        Store { limit, ..Store::open(folder.path().join("cache")).unwrap() }
    }

    #[test]
    fn keys_name_the_build_and_keep_parts_apart() {
        assert!(build_notes().windows(8).any(|note| note == b"\x03\0\0\0GNU\0"), "no build id");
        assert_ne!(Key::new(&[b"ab", b"c"]), Key::new(&[b"a", b"bc"]));
    }

    #[test]
    fn a_damaged_entry_is_a_miss() {
        let folder = tempfile::tempdir().unwrap();
        let (store, key) = (store(&folder, 1 << 20), Key::new(&[b"key"]));
        store.put(&key, b"contents").unwrap();
        assert_eq!(store.get(&key).unwrap(), b"contents");
        let whole = fs::read(store.path(&key)).unwrap();
        for at in 0..whole.len() {
            let mut flipped = whole.clone();
            flipped[at] ^= 1;
            for damaged in [&whole[..at], &flipped] {
                fs::write(store.path(&key), damaged).unwrap();
                assert_eq!(store.get(&key), None);
            }
        }
    }

    #[test]
    fn it_stays_near_its_limit_and_spares_other_files() {
        let folder = tempfile::tempdir().unwrap();
        let store = store(&folder, 64 << 10);
        fs::write(store.folder.join("notes.txt"), "mine").unwrap();
        for index in 0..100u8 {
            store.put(&Key::new(&[&[index]]), &[index; 4000]).unwrap();
        }
        assert_eq!(fs::read_dir(&store.folder).unwrap().count(), 12 + 1);
        assert!(store.folder.join("notes.txt").exists());
    }

    #[test]
    fn a_folder_that_others_can_write_is_refused() {
        let folder = tempfile::tempdir().unwrap();
        fs::set_permissions(&folder, fs::Permissions::from_mode(0o777)).unwrap();
        assert!(Store::open(folder.path().into()).is_none());
    }
}
