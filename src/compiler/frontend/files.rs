//! Every file that clang sees: its own header, the program's embedded headers, and the disk.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// The folder that clang's header appears in.
pub const BUILTIN_FOLDER: &str = "/verdigris";
const BASE_HEADER: &[u8] =
    include_bytes!(concat!(env!("VERDIGRIS_CLANG_HEADERS"), "/opencl-c-base.h"));

const MAX_FILE_BYTES: u64 = 1 << 30;

#[derive(Clone)]
pub struct Entry {
    /// Equal for two paths to one file, which is what `#pragma once` goes by.
    pub identity: [u64; 2],
    /// `None` for a folder.
    pub contents: Option<Arc<[u8]>>,
}

/// What was at a path when a program was compiled. That nothing was matters as much.
#[derive(PartialEq, Serialize, Deserialize)]
enum Sighting {
    Nothing,
    Folder,
    File([u8; blake3::OUT_LEN]),
}

impl Sighting {
    fn of(entry: Option<&Entry>) -> Self {
        match entry.map(|entry| &entry.contents) {
            None => Self::Nothing,
            Some(None) => Self::Folder,
            Some(Some(contents)) => Self::File(blake3::hash(contents).into()),
        }
    }
}

/// The parts of the disk that a compilation depended on.
#[derive(Default, Serialize, Deserialize)]
pub struct Dependencies(Vec<(PathBuf, Sighting)>);

impl Dependencies {
    pub fn are_unchanged(&self) -> bool {
        self.0.iter().all(|(path, seen)| Sighting::of(read(path).as_ref()) == *seen)
    }
}

pub struct Files {
    /// Embedded headers, and their folders, lie over the working directory.
    embedded: HashMap<PathBuf, Entry>,
    disk: HashMap<PathBuf, Option<Entry>>,
}

impl Files {
    pub fn new(headers: &[(String, Arc<[u8]>)]) -> Self {
        let base = (format!("{BUILTIN_FOLDER}/opencl-c-base.h"), BASE_HEADER.into());
        let mut embedded = HashMap::new();
        for (name, text) in headers.iter().chain([&base]) {
            let mut contents = Some(text.clone());
            for path in normalize(Path::new(name)).ancestors() {
                let entry = Entry { identity: [u64::MAX, embedded.len() as u64], contents };
                // Of two headers with one name, the first counts.
                embedded.entry(path.to_owned()).or_insert(entry);
                contents = None;
            }
        }
        Self { embedded, disk: HashMap::new() }
    }

    pub fn find(&mut self, path: &Path) -> Option<&Entry> {
        if let Some(entry) = self.embedded.get(&normalize(path)) {
            return Some(entry);
        }
        self.disk.entry(path.to_owned()).or_insert_with(|| read(path)).as_ref()
    }

    /// `None` if a path cannot be stored, as one that is not Unicode cannot.
    pub fn dependencies(self) -> Option<Dependencies> {
        let record = |(path, entry): (PathBuf, Option<Entry>)| {
            path.to_str().is_some().then(|| (path, Sighting::of(entry.as_ref())))
        };
        self.disk.into_iter().map(record).collect::<Option<_>>().map(Dependencies)
    }
}

/// Devices and pipes count as missing: reading one might never end.
fn read(path: &Path) -> Option<Entry> {
    let about = path.metadata().ok()?;
    let contents = match about.is_dir() {
        true => None,
        false if about.is_file() && about.len() <= MAX_FILE_BYTES => {
            Some(std::fs::read(path).ok()?)
        }
        false => return None,
    };
    Some(Entry { identity: [about.dev(), about.ino()], contents: contents.map(Arc::from) })
}

fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            _ => normal.push(component),
        }
    }
    normal
}
