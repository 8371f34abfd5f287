//! Compiles `kernel-lib/` and NVIDIA's libdevice to LLVM's text form, and indexes it by symbol.
//!
//! `src/compiler/library.rs` reads the two files written here, and describes their layout.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::llvm::{Llvm, run};

const ROOT: &str = "kernel-lib";

/// The folders of `kernel-lib/`. Each is a scope of symbols in the index.
const SCOPES: [&str; 3] = ["common", "nvptx", "cpu"];

const CLANG_FLAGS: &str = "-cc1 -triple nvptx64-nvidia-nvcl -target-cpu sm_70 -target-feature +ptx70 \
    -cl-std=CL3.0 -cl-ext=+all -finclude-default-header -I kernel-lib -I . -Wall -Werror \
    -Wno-unused-function -ffp-contract=off -cl-fp32-correctly-rounded-divide-sqrt -fno-builtin \
    -O1 -disable-llvm-passes -disable-lifetime-markers -relaxed-aliasing -fwrapv \
    -no-enable-noundef-analysis -discard-value-names -emit-llvm-bc";

/// Only tidying: each program's own build optimises what it links. Nothing is inlined, so that a
/// device's definition can replace a common one.
const PASSES: &str = "-passes=function(lower-expect,sroa,early-cse,simplifycfg)";

struct Unit {
    scope: &'static str,
    source: PathBuf,
}

struct Tools {
    clang: PathBuf,
    opt: PathBuf,
    cache: PathBuf,
    /// A hash of all that a unit's IR depends on, apart from its own source.
    environment: u64,
}

pub fn build(llvm: &Llvm, out: &Path) {
    println!("cargo::rerun-if-changed={ROOT}");
    let mut units = vec![Unit { scope: "nvptx", source: libdevice() }];
    let mut headers = files(Path::new(ROOT), &["h"]);
    for scope in SCOPES {
        let folder = Path::new(ROOT).join(scope);
        units
            .extend(files(&folder, &["cl", "ll"]).into_iter().map(|source| Unit { scope, source }));
        headers.extend(files(&folder, &["h"]));
    }

    let clang = llvm.tool("clang");
    let version = run(Command::new(&clang).arg("--version"));
    let headers: Vec<_> = headers.iter().map(|path| read(path)).collect();
    let cache = std::env::var_os("VERDIGRIS_BUILD_CACHE").map_or(out.into(), PathBuf::from);
    fs::create_dir_all(&cache).expect("the build cache can be created");
    let environment = hash((version, headers, CLANG_FLAGS, PASSES));
    let tools = Tools { clang, opt: llvm.tool("opt"), cache, environment };

    let mut library = Library::default();
    for (number, (unit, text)) in units.iter().zip(tools.compile_all(&units)).enumerate() {
        library.add(number, unit.scope, &fs::read_to_string(text).expect("IR is text"));
    }
    library.write(out);
}

fn libdevice() -> PathBuf {
    println!("cargo::rerun-if-env-changed=CUDA_HOME");
    let homes = std::env::var_os("CUDA_HOME").map(PathBuf::from).into_iter();
    let path = homes
        .chain(["/usr/local/cuda".into(), "target/nvidia/nvidia/cu13".into()])
        .map(|home| home.join("nvvm/libdevice/libdevice.10.bc"))
        .find(|path| path.is_file())
        .expect(
            "libdevice was not found. Set CUDA_HOME to a CUDA toolkit, or build with scripts/run",
        );
    println!("cargo::rerun-if-changed={}", path.display());
    path
}

impl Tools {
    fn compile_all(&self, units: &[Unit]) -> Vec<PathBuf> {
        let jobs = std::env::var("NUM_JOBS").ok().and_then(|jobs| jobs.parse().ok()).unwrap_or(1);
        let results: Vec<_> = units.iter().map(|unit| self.result_path(unit)).collect();
        let next = AtomicUsize::new(0);
        let work = || {
            while let number = next.fetch_add(1, Ordering::Relaxed)
                && number < units.len()
            {
                if !results[number].exists() {
                    self.compile(&units[number], &results[number]);
                }
            }
        };
        std::thread::scope(|threads| {
            for _ in 0..jobs {
                threads.spawn(work);
            }
        });
        results
    }

    fn result_path(&self, unit: &Unit) -> PathBuf {
        let key = hash((self.environment, unit.scope, read(&unit.source)));
        self.cache.join(format!("kernel-lib-{key:016x}.ll"))
    }

    fn compile(&self, unit: &Unit, result: &Path) {
        // Builds that share the cache must never see half a file.
        let scratch = result.with_extension(std::process::id().to_string());
        let mut input = &unit.source;
        if unit.source.extension().is_some_and(|extension| extension == "cl") {
            let mut clang = Command::new(&self.clang);
            clang.args(CLANG_FLAGS.split_whitespace()).arg(input).arg("-o").arg(&scratch);
            // The GPU's intrinsics say for themselves whether they are convergent. The CPU's
            // primitives are plain calls, which must be assumed to be.
            if unit.scope != "cpu" {
                clang.arg("-fno-convergent-functions");
            }
            run(&mut clang);
            input = &scratch;
        }
        let text = run(Command::new(&self.opt).args([PASSES, "-S", "-o", "-"]).arg(input));
        fs::write(&scratch, text).expect("the build cache is writable");
        fs::rename(&scratch, result).expect("the build cache is writable");
    }
}

#[derive(Default)]
struct Library {
    text: String,
    /// Each item's key, the range of its text, and its unit.
    items: Vec<(String, [usize; 3])>,
}

impl Library {
    /// Cuts a module into its top-level items, relying on how LLVM prints them.
    fn add(&mut self, unit: usize, scope: &str, module: &str) {
        let mut lines = module.lines();
        while let Some(line) = lines.next() {
            let start = self.text.len();
            let (first, rest) = line.split_once(' ').unwrap_or_default();
            let function = || line[line.find('@').unwrap()..].split_once('(').unwrap().0;
            let symbol =
                |name: &str| match line.contains(" internal ") || line.contains(" private ") {
                    true => format!("{unit}{name}"),
                    false if first == "declare" || line.contains("= external ") => {
                        format!("{unit}?{name}")
                    }
                    false => format!("{scope}{name}"),
                };
            let key = match first {
                "define" | "declare" => symbol(function()),
                "attributes" => format!("{unit}{}", rest.split_once(' ').unwrap().0),
                _ if first.starts_with('@') => symbol(first),
                _ if first.starts_with(['!', '%']) => format!("{unit}{first}"),
                _ => continue,
            };
            match first {
                "attributes" => self.text += &portable_attributes(line),
                _ => self.text += &line.replacen("dso_local ", "", 1),
            }
            self.text.push('\n');
            if first == "define" {
                for line in lines.by_ref().take_while(|line| *line != "}") {
                    self.text +=
                        line.split_once("   ; preds").map_or(line, |(label, _)| label).trim();
                    self.text.push('\n');
                }
                self.text += "}\n";
            }
            self.items.push((key, [start, self.text.len(), unit]));
        }
    }

    fn write(mut self, out: &Path) {
        self.items.sort_unstable();
        if let Some(pair) = self.items.windows(2).find(|pair| pair[0].0 == pair[1].0) {
            panic!("{ROOT} defines {} twice", pair[0].0);
        }
        let mut index = Vec::new();
        for (key, [start, end, unit]) in self.items {
            let key_start = self.text.len();
            self.text += &key;
            for field in [key_start, self.text.len(), start, end, unit] {
                index.extend((field as u32).to_le_bytes());
            }
        }
        fs::write(out.join("kernel-lib.text"), self.text).expect("OUT_DIR is writable");
        fs::write(out.join("kernel-lib.index"), index).expect("OUT_DIR is writable");
    }
}

/// Drops a group's quoted attributes. They name a processor and floating-point modes, which are the
/// program's to choose.
fn portable_attributes(line: &str) -> String {
    let keywords = line.split(['"', '}']).next().unwrap();
    format!("{keywords}nounwind }}")
}

fn files(folder: &Path, extensions: &[&str]) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).expect("the library's folders exist");
    let mut paths: Vec<_> = entries.map(|entry| entry.expect("a readable folder").path()).collect();
    paths.retain(|path| extensions.iter().any(|wanted| path.extension() == Some(wanted.as_ref())));
    paths.sort();
    paths
}

fn read(path: &Path) -> Vec<u8> {
    fs::read(path).unwrap_or_else(|error| panic!("cannot read {}: {error}", path.display()))
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
