//! Finds LLVM and clang, and links them statically with our C++ glue.

use std::path::{Path, PathBuf};
use std::process::Command;

const MAJOR: &str = "22";

const GLUE: [&str; 4] = [
    "src/compiler/frontend/clang.cpp",
    "src/compiler/frontend/amendments.cpp",
    "src/compiler/llvm/glue.cpp",
    "src/compiler/llvm/supervisor.cpp",
];
const GLUE_HEADER: &str = "src/compiler/frontend/amendments.h";

/// The linker takes from these only what the glue reaches.
const LLVM_COMPONENTS: &str = "nvptx native orcjit passes linker irreader bitwriter coverage \
    frontenddriver frontendhlsl frontendopenmp lto option plugins windowsdriver";
const CLANG_LIBRARIES: &str = "CodeGen Frontend Driver Options Parse Serialization Sema APINotes \
    Analysis AnalysisLifetimeSafety ASTMatchers Edit AST Lex Support Basic";

pub struct Llvm {
    config: PathBuf,
}

impl Llvm {
    pub fn find() -> Self {
        println!("cargo::rerun-if-env-changed=LLVM_CONFIG");
        let candidates = match std::env::var_os("LLVM_CONFIG") {
            Some(path) => vec![PathBuf::from(path)],
            None => vec![format!("llvm-config-{MAJOR}").into(), "llvm-config".into()],
        };
        let fits = |config: &PathBuf| {
            let version = Command::new(config).arg("--version").output();
            version.is_ok_and(|output| output.stdout.starts_with(format!("{MAJOR}.").as_bytes()))
        };
        let config = candidates.into_iter().find(fits).unwrap_or_else(|| {
            panic!(
                "LLVM {MAJOR} was not found. Install llvm-{MAJOR}-dev, libclang-{MAJOR}-dev and \
                 clang-{MAJOR}, or set LLVM_CONFIG to its llvm-config."
            )
        });
        Self { config }
    }

    /// The path of one of this LLVM's programs, such as `clang`.
    pub fn tool(&self, name: &str) -> PathBuf {
        Path::new(&self.query("--bindir")).join(name)
    }

    fn query(&self, arguments: &str) -> String {
        run(Command::new(&self.config).args(arguments.split_whitespace()))
    }

    pub fn link(&self, out: &Path) {
        let headers = run(Command::new(self.tool("clang")).arg("-print-resource-dir"));
        println!("cargo::rustc-env=VERDIGRIS_CLANG_HEADERS={headers}/include");

        let argument = |text: &str| println!("cargo::rustc-link-arg={text}");
        // From an archive, a program that never calls the glue takes nothing of LLVM.
        let glue = out.join("libglue.a");
        let objects = GLUE.map(|source| self.compile(Path::new(source), out));
        let _ = std::fs::remove_file(&glue);
        run(Command::new(self.tool("llvm-ar")).arg("crs").arg(&glue).args(objects));
        argument(&glue.display().to_string());
        argument(&format!("-L{}", self.query("--libdir")));
        // The glue stands in front of each function of clang for which it defines a wrapper.
        let defined = run(Command::new(self.tool("llvm-nm")).args(["-U", "-j"]).arg(&glue));
        for symbol in defined.lines().filter_map(|name| name.strip_prefix("__wrap_")) {
            argument(&format!("-Wl,--wrap={symbol}"));
        }
        argument("-Wl,--start-group");
        for name in CLANG_LIBRARIES.split_whitespace() {
            argument(&format!("-l:libclang{name}.a"));
        }
        let libraries = self.query(&format!("--link-static --libnames {LLVM_COMPONENTS}"));
        for file in libraries.split_whitespace() {
            argument(&format!("-l:{file}"));
        }
        argument("-Wl,--end-group");
        "-lstdc++ -lz -lzstd -lm -lc".split(' ').for_each(argument);
        // The disk cache tells builds of the driver apart by this.
        argument("-Wl,--build-id");

        // Other LLVMs share the process, the dispatch table must not point back at the loader, and
        // our threads and exit handlers outlive `dlclose`.
        println!(
            "cargo::rustc-link-arg-cdylib=-Wl,--exclude-libs,ALL,-Bsymbolic,-z,nodelete,-z,defs"
        );
    }

    /// Clang's headers take a while to parse, so an object that is newer than its sources is kept.
    fn compile(&self, source: &Path, out: &Path) -> PathBuf {
        println!("cargo::rerun-if-changed={}", source.display());
        println!("cargo::rerun-if-changed={GLUE_HEADER}");
        let name = source.file_stem().expect("a source file has a name").display();
        let object = out.join(format!("{name}-{}.o", self.query("--version")));
        let modified = |path: &Path| path.metadata().and_then(|data| data.modified()).ok();
        if modified(&object) <= modified(source).max(modified(GLUE_HEADER.as_ref())) {
            run(Command::new(self.tool("clang++"))
                .args(self.query("--cxxflags").split_whitespace())
                .args(["-c", "-O1", "-fPIC", "-DNDEBUG", "-fvisibility=hidden", "-fno-rtti"])
                .args(["-ffunction-sections", "-o"])
                .args([&object, source]));
        }
        object
    }
}

pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?} failed:\n{errors}");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}
