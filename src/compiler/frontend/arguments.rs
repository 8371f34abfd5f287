//! Clang's command line for a program.

use super::files::BUILTIN_FOLDER;
use crate::abi::Target;
use crate::abi::capabilities::{self, Kind};
use crate::compiler::Options;
use crate::compiler::target::ptx;

/// `-O2` only makes clang annotate the IR for an optimiser; it runs none.
const ALWAYS: &str = "-O2 -disable-llvm-passes -disable-llvm-verifier -discard-value-names \
    -no-enable-noundef-analysis -cl-kernel-arg-info -finclude-default-header \
    -fdeclare-opencl-builtins -nostdsysteminc -nobuiltininc -ffp-contract=fast-honor-pragmas \
    -fc++-static-destructors=none -disable-pragma-debug-crash -ferror-limit 20 \
    -fno-spell-checking -D__OPENCL_VERSION__=300 -D__IMAGE_SUPPORT__=1 -I .";

/// What NVIDIA's compiler lets pass, and programs therefore do.
const LENIENCE: &str = "-Dasm=__asm__ -Wno-error=implicit-int -Wno-error=int-conversion \
    -Wno-error=incompatible-pointer-types -Wno-error=parentheses -Wno-opencl-unsupported-rgba \
    -Wno-ignored-pragmas -Wno-null-character -Wno-psabi -Wno-undefined-inline \
    -Wno-static-in-inline";

/// A language to try a program in.
#[derive(Clone, Copy)]
pub struct Dialect {
    standard: &'static str,
    /// Features that it has whether or not the device advertises them.
    features: &'static [&'static str],
}

impl Dialect {
    /// With no `-cl-std`, the specification means OpenCL C 1.2 and NVIDIA means 3.0 with generic
    /// pointers. Neither contains the other, so a program gets the first that takes it.
    pub fn candidates(options: &Options) -> Vec<Dialect> {
        let plain = |standard| Dialect { standard, features: &[] };
        let features =
            &["__opencl_c_generic_address_space", "__opencl_c_program_scope_global_variables"];
        match options.standard {
            Some(standard) => vec![plain(standard)],
            None => vec![plain("CL1.2"), Dialect { standard: "CL3.0", features }],
        }
    }

    fn version(self) -> u32 {
        match self.standard {
            "CL1.0" => 100,
            "CL1.1" => 110,
            "CL1.2" => 120,
            "CL3.0" | "CLC++2021" => 300,
            _ => 200,
        }
    }
}

pub fn for_program(options: &Options, dialect: Dialect, target: Target) -> Vec<String> {
    let language = if dialect.standard.contains("++") { "clcpp" } else { "cl" };
    let mut line = format!("-triple {} -x {language} -cl-std={}", ptx::TRIPLE, dialect.standard);
    line += &format!(" -internal-isystem {BUILTIN_FOLDER} {ALWAYS} {LENIENCE}");

    let mut enabled = String::from("-all,+cl_clang_storage_class_specifiers");
    let rows = capabilities::of(target).map(|row| (row.name, row.kind));
    for (name, kind) in rows.chain(dialect.features.iter().map(|&name| (name, Kind::Feature))) {
        enabled += &format!(",+{name}");
        if kind == Kind::Extension || dialect.version() >= 300 {
            line += &format!(" -D{name}=1");
        }
    }
    line += &format!(" -cl-ext={enabled}");
    line += &match target {
        Target::Cuda { .. } => format!(" -D__NV_CL_C_VERSION={}", dialect.version()),
        Target::Host => " -U__NVPTX__ -U__PTX__".into(),
    };

    let code = &options.code;
    let uniform = "-cl-uniform-work-group-size";
    let non_uniform = options.standard.is_some()
        && dialect.version() >= 200
        && !options.frontend.iter().any(|word| word == uniform);
    let switches = [
        (!options.strict_aliasing, "-relaxed-aliasing"),
        (!non_uniform, uniform),
        // Clang takes C++ for OpenCL to be older than OpenCL C 2.0.
        (non_uniform, "-default-function-attr uniform-work-group-size=false"),
        (code.fast_math, "-cl-fast-relaxed-math"),
        (code.finite_math, "-cl-finite-math-only"),
        (code.unsafe_math, "-cl-unsafe-math-optimizations"),
        (code.precise_divide_sqrt, "-cl-fp32-correctly-rounded-divide-sqrt"),
        (code.has_lines(), "-debug-info-kind=line-directives-only -dwarf-version=2"),
        (code.has_variables(), "-debug-info-kind=limited"),
    ];
    let switches = switches.into_iter().filter(|(on, _)| *on).map(|(_, words)| words);
    let words = [line.as_str()].into_iter().chain(switches).flat_map(str::split_whitespace);
    words.map(str::to_owned).chain(options.frontend.iter().cloned()).collect()
}
