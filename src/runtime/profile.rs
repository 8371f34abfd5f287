//! The log behind `verdigris run --profile`: when each kernel and transfer ran.
//!
//! Every process appends its records to the file that `VERDIGRIS_PROFILE` names, each with one
//! write. So they never interleave, and a program that crashes keeps those it had.

use std::fs::{File, OpenOptions};
use std::io::Write;

use once_cell::sync::Lazy;
use serde::{Deserialize, Serialize};

use super::Queue;
use super::command::Work;
use crate::settings;

#[derive(Serialize, Deserialize)]
pub struct Record {
    pub name: String,
    pub detail: Detail,
    /// In nanoseconds, on the clock of [`crate::process::now`].
    pub interval: [u64; 2],
    pub process: u32,
    /// Tells apart the queues that a process has at one time.
    pub queue: usize,
    pub device: String,
}

#[derive(Serialize, Deserialize)]
pub enum Detail {
    Kernel { global: Vec<usize>, local: Vec<usize> },
    Transfer { bytes: usize },
    Other,
}

/// The records of a log, up to the first that is cut short.
pub fn read(mut log: &[u8]) -> Vec<Record> {
    let next = || {
        let record;
        (record, log) = postcard::take_from_bytes(log).ok()?;
        Some(record)
    };
    std::iter::from_fn(next).collect()
}

/// Whether every command is to be timed.
pub(super) fn is_on() -> bool {
    settings::get().profile.is_some()
}

pub(super) fn record(queue: &Queue, work: &Work, interval: Option<[u64; 2]>) {
    static LOG: Lazy<Option<File>> = Lazy::new(|| {
        let path = settings::get().profile.as_ref()?;
        OpenOptions::new().append(true).create(true).open(path).inspect_err(complain).ok()
    });
    let (Some(mut log), Some(interval), Some((name, detail))) =
        (LOG.as_ref(), interval, describe(work))
    else {
        return;
    };
    let (process, device) = (std::process::id(), queue.device.info().name.clone());
    let queue = std::ptr::from_ref(queue).addr();
    let record = Record { name, detail, interval, process, queue, device };
    let bytes = postcard::to_stdvec(&record).expect("plain data serialises");
    log.write_all(&bytes).unwrap_or_else(|error| complain(&error));
}

fn complain(error: &std::io::Error) {
    settings::log(format_args!("cannot write the profile: {error}"));
}

fn describe(work: &Work) -> Option<(String, Detail)> {
    let (name, detail) = match work {
        Work::Nothing | Work::Migrate(_) => return None,
        Work::Launch(launch) => {
            let range = launch.range();
            let [global, local] =
                [range.global, range.local].map(|size| size[..range.dimensions].to_vec());
            (launch.entry.info.name.as_str(), Detail::Kernel { global, local })
        }
        Work::Copy { from, to } | Work::Download { from, to } => {
            let name = match (from.memory(), to.memory()) {
                (None, Some(_)) => "[host to device]",
                (Some(_), None) => "[device to host]",
                (Some(_), Some(_)) => "[device to device]",
                (None, None) => "[shared memory copy]",
            };
            (name, Detail::Transfer { bytes: from.size() })
        }
        Work::Fill { to, .. } => ("[fill]", Detail::Transfer { bytes: to.size() }),
        Work::Host(_) => ("[host function]", Detail::Other),
        Work::Sequence(works) => match &works[..] {
            [only] => return describe(only),
            _ => ("[group of commands]", Detail::Other),
        },
    };
    Some((name.into(), detail))
}
