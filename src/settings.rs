//! Every `VERDIGRIS_*` environment variable, in one table. The environment is read once.

use std::path::PathBuf;
use std::str::FromStr;

use once_cell::sync::Lazy;

/// One row of the table, for help texts.
pub struct Description {
    pub variable: &'static str,
    pub help: &'static str,
}

macro_rules! settings {
    ($($(#[doc = $help:literal])+ $variable:literal $field:ident: $type:ty = $default:expr;)+) => {
        pub struct Settings {
            $($(#[doc = $help])+ pub $field: $type,)+
            /// Variables whose value was not understood, and so was left at its default.
            pub rejected: Vec<String>,
        }

        pub const DESCRIPTIONS: &[Description] =
            &[$(Description { variable: $variable, help: concat!($($help),+) }),+];

        fn read() -> Settings {
            let mut rejected = Vec::new();
            Settings { $($field: lookup($variable, &mut rejected).unwrap_or($default),)+ rejected }
        }
    };
}

settings! {
    /// The devices to list, in order: `cuda`, `cuda:N` and `cpu`, separated by commas.
    "VERDIGRIS_DEVICES" devices: Option<String> = None;
    /// `1` prints why each failed call failed, on standard error.
    "VERDIGRIS_LOG" log: bool = false;
    /// The vendor that the platform reports, for programs that choose their NVIDIA path by it.
    "VERDIGRIS_PLATFORM_VENDOR" platform_vendor: Option<String> = None;
    /// Options added to every build and compile, such as `-g` for CUDA's tools.
    "VERDIGRIS_BUILD_OPTIONS" build_options: Option<String> = None;
    /// The most memory that a device reports, in MiB, for programs that size their buffers by it.
    "VERDIGRIS_MEMORY_MIB" memory_megabytes: Option<u64> = None;
    /// A folder that receives the source, IR and PTX of each program.
    "VERDIGRIS_DUMP" dump: Option<PathBuf> = None;
    /// A file that receives the times of all commands. `verdigris run --profile` sets and reads it.
    "VERDIGRIS_PROFILE" profile: Option<PathBuf> = None;
    /// `nvvm` generates code with NVIDIA's libNVVM, in place of `llvm`.
    "VERDIGRIS_CODEGEN" codegen: Option<Codegen> = None;
    /// `0` turns off the disk cache of compiled programs.
    "VERDIGRIS_CACHE" cache: bool = true;
    /// The cache's folder, in place of `$XDG_CACHE_HOME/verdigris` or `~/.cache/verdigris`.
    "VERDIGRIS_CACHE_DIR" cache_folder: Option<PathBuf> = None;
    /// The size that the cache is kept under, in MiB; 1024 by default.
    "VERDIGRIS_CACHE_MIB" cache_megabytes: Option<u64> = None;
    /// `0` returns released memory to CUDA at once, instead of keeping it briefly for reuse.
    "VERDIGRIS_POOL" pool: bool = true;
    /// `0` sends every launch on its own, never as part of a CUDA graph.
    "VERDIGRIS_BATCHING" batching: bool = true;
    /// `0` never specialises kernels to their launches, and `force` does so from the first launch. `random`
    /// does too, for testing: it takes any variant, not the fastest.
    "VERDIGRIS_SPECIALIZE" specialize: Specialize = Specialize::WhenHot;
}

pub fn get() -> &'static Settings {
    static SETTINGS: Lazy<Settings> = Lazy::new(read);
    &SETTINGS
}

#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum Codegen {
    Llvm,
    Nvvm,
}

impl FromStr for Codegen {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "llvm" => Ok(Self::Llvm),
            "nvvm" => Ok(Self::Nvvm),
            _ => Err("choose llvm or nvvm"),
        }
    }
}

trait Value: Sized {
    fn parse(text: &str) -> Option<Self>;
}

impl Value for bool {
    fn parse(text: &str) -> Option<Self> {
        match text {
            "1" | "on" | "true" => Some(true),
            "0" | "off" | "false" => Some(false),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Specialize {
    Never,
    WhenHot,
    Always,
    AtRandom,
}

impl Value for Specialize {
    fn parse(text: &str) -> Option<Self> {
        let plain = bool::parse(text).map(|on| if on { Self::WhenHot } else { Self::Never });
        plain
            .or((text == "force").then_some(Self::Always))
            .or((text == "random").then_some(Self::AtRandom))
    }
}

impl<T: FromStr> Value for Option<T> {
    fn parse(text: &str) -> Option<Self> {
        text.parse().ok().map(Some)
    }
}

fn lookup<T: Value>(variable: &str, rejected: &mut Vec<String>) -> Option<T> {
    let text = std::env::var(variable).ok().filter(|text| !text.is_empty())?;
    let value = T::parse(&text);
    if value.is_none() {
        rejected.push(format!("{variable}={text}"));
    }
    value
}

/// Prints a line on standard error if `VERDIGRIS_LOG` asks for it. A closed stream is no error.
pub fn log(message: std::fmt::Arguments) {
    use std::io::Write;
    if get().log {
        let _ = std::io::stderr().write_all(format!("verdigris: {message}\n").as_bytes());
    }
}
