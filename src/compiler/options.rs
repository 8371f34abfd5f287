//! The options of `clBuildProgram`, `clCompileProgram` and `clLinkProgram`.

use serde::{Deserialize, Serialize};

use super::Recipe;
use crate::abi::AssemblyOptions;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Build,
    Compile,
    Link,
}

const STANDARDS: &[&str] =
    &["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0", "CLC++", "CLC++1.0", "CLC++2021"];

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Options {
    /// Macros, include folders, warnings and language switches, in clang's spelling.
    pub(super) frontend: Vec<String>,
    /// One of [`STANDARDS`].
    pub(super) standard: Option<&'static str>,
    pub(super) strict_aliasing: bool,
    /// Whether products may be fused where a SPIR-V module forbids it. Source needs no such leave.
    pub(super) always_contracts: bool,
    pub(super) code: CodeOptions,
    create_library: bool,
    /// Whether the source is a whole program, which nothing is linked with.
    pub(super) is_whole: bool,
}

/// The options that matter after the front end. They stay with a unit, and go into its binary.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct CodeOptions {
    pub fast_math: bool,
    pub finite_math: bool,
    pub unsafe_math: bool,
    pub denorms_are_zero: bool,
    pub precise_divide_sqrt: bool,
    pub unoptimized: bool,
    pub debug: bool,
    pub line_info: bool,
    pub verbose: bool,
    pub max_registers: Option<u32>,
    pub assembler_level: Option<u32>,
    /// No build option sets it, and no binary keeps it.
    pub recipe: Recipe,
}

impl Options {
    /// Words are split as a POSIX shell splits them, with no expansion.
    pub fn parse(text: &str, stage: Stage) -> Result<Options, String> {
        let words = shlex::split(text).filter(|_| !text.contains('\0'));
        let mut words = words.ok_or("the options have an unclosed quote or escape")?.into_iter();
        let mut options = Options { is_whole: stage == Stage::Build, ..Options::default() };
        let mut link_options_enabled = false;
        while let Some(word) = words.next() {
            let known = match word.as_str() {
                "-create-library" if stage == Stage::Link => {
                    options.create_library = true;
                    true
                }
                "-enable-link-options" if stage == Stage::Link => {
                    link_options_enabled = true;
                    true
                }
                _ => {
                    options.take_any_stage(&word, &mut words)?
                        || stage != Stage::Link && options.take_compiling(&word, &mut words)?
                }
            };
            if !known {
                let kind = if stage == Stage::Link { "link" } else { "build" };
                return Err(format!("'{word}' is not a {kind} option"));
            }
        }
        if link_options_enabled && !options.create_library {
            return Err("-enable-link-options needs -create-library".into());
        }
        Ok(options)
    }

    pub fn creates_library(&self) -> bool {
        self.create_library
    }

    fn take_any_stage(&mut self, word: &str, rest: Words) -> Result<bool, String> {
        let code = &mut self.code;
        if let Some(count) = value(word, "-cl-nv-maxrregcount", rest)? {
            code.max_registers = Some(number(word, &count, u32::MAX)?).filter(|&count| count > 0);
        } else if let Some(level) = value(word, "-cl-nv-opt-level", rest)? {
            code.assembler_level = Some(number(word, &level, 4)?);
        } else if value(word, "-cl-nv-arch", rest)?.is_none() {
            match word {
                "-cl-fast-relaxed-math" => {
                    (code.fast_math, code.finite_math, code.unsafe_math) = (true, true, true);
                }
                "-cl-finite-math-only" => code.finite_math = true,
                "-cl-unsafe-math-optimizations" => code.unsafe_math = true,
                "-cl-denorms-are-zero" => code.denorms_are_zero = true,
                "-cl-no-signed-zeros" | "-cl-no-signed-zeroes" => {
                    self.frontend.push("-cl-no-signed-zeros".into());
                }
                "-cl-nv-verbose" => code.verbose = true,
                "-g" => code.debug = true,
                "-nv-line-info" => code.line_info = true,
                "-cl-no-subgroup-ifp" => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    fn take_compiling(&mut self, word: &str, rest: Words) -> Result<bool, String> {
        for flag in ["-cl-std", "-cl-nv-cstd"] {
            if let Some(name) = value(word, flag, rest)? {
                let known = STANDARDS.iter().find(|known| known.eq_ignore_ascii_case(&name));
                let unknown = || format!("{flag} takes {}, not '{name}'", STANDARDS.join(", "));
                self.standard = Some(known.ok_or_else(unknown)?);
                return Ok(true);
            }
        }
        if let Some(flag) = ["-D", "-U", "-I"].into_iter().find(|flag| word.starts_with(flag)) {
            let joined = Some(word[flag.len()..].to_owned()).filter(|text| !text.is_empty());
            let text = joined.or_else(|| rest.next()).ok_or(format!("{flag} needs a value"))?;
            self.frontend.extend([flag.to_owned(), text]);
            return Ok(true);
        }
        match word {
            "-cl-fp32-correctly-rounded-divide-sqrt" => self.code.precise_divide_sqrt = true,
            "-cl-opt-disable" => self.code.unoptimized = true,
            "-cl-strict-aliasing" => self.strict_aliasing = true,
            "-cl-mad-enable" => self.always_contracts = true,
            // Argument information is always kept.
            "-cl-kernel-arg-info" => {}
            "-w" | "-cl-single-precision-constant" | "-cl-uniform-work-group-size" => {
                self.frontend.push(word.into());
            }
            _ if word.len() > 2 && word.starts_with("-W") && !word.contains(',') => {
                self.frontend.push(word.into());
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}

type Words<'a> = &'a mut std::vec::IntoIter<String>;

/// The value of `flag`, if `word` is that flag: after `=`, or in the next word.
fn value(word: &str, flag: &str, rest: Words) -> Result<Option<String>, String> {
    match word.strip_prefix(flag) {
        Some("") => rest.next().map(Some).ok_or_else(|| format!("{flag} needs a value")),
        joined => Ok(joined.and_then(|text| text.strip_prefix('=')).map(str::to_owned)),
    }
}

fn number(word: &str, text: &str, max: u32) -> Result<u32, String> {
    let number = text.parse().ok().filter(|&number| number <= max);
    number.ok_or_else(|| format!("'{word}' needs a number from 0 to {max}"))
}

impl CodeOptions {
    /// The options in the spelling of [`Options::parse`], which is how binaries keep them.
    pub fn to_text(&self) -> String {
        let flags = [
            (self.fast_math, "-cl-fast-relaxed-math"),
            (self.finite_math, "-cl-finite-math-only"),
            (self.unsafe_math, "-cl-unsafe-math-optimizations"),
            (self.denorms_are_zero, "-cl-denorms-are-zero"),
            (self.precise_divide_sqrt, "-cl-fp32-correctly-rounded-divide-sqrt"),
            (self.unoptimized, "-cl-opt-disable"),
            (self.debug, "-g"),
            (self.line_info, "-nv-line-info"),
            (self.verbose, "-cl-nv-verbose"),
        ];
        let flags = flags.into_iter().filter(|(on, _)| *on).map(|(_, word)| word.to_owned());
        let registers = self.max_registers.map(|count| format!("-cl-nv-maxrregcount={count}"));
        let level = self.assembler_level.map(|level| format!("-cl-nv-opt-level={level}"));
        flags.chain(registers).chain(level).collect::<Vec<_>>().join(" ")
    }

    /// The options of two units linked together: no unit gets math that is looser than it asked for.
    pub fn linked_with(&self, other: &Self) -> Self {
        self.combine(other, |a, b| a && b)
    }

    /// These options with those given to the linker added.
    pub fn extended_by(&self, other: &Self) -> Self {
        other.combine(self, |a, b| a || b)
    }

    fn combine(&self, other: &Self, relaxation: fn(bool, bool) -> bool) -> Self {
        Self {
            fast_math: relaxation(self.fast_math, other.fast_math),
            finite_math: relaxation(self.finite_math, other.finite_math),
            unsafe_math: relaxation(self.unsafe_math, other.unsafe_math),
            denorms_are_zero: relaxation(self.denorms_are_zero, other.denorms_are_zero),
            precise_divide_sqrt: self.precise_divide_sqrt || other.precise_divide_sqrt,
            unoptimized: self.unoptimized || other.unoptimized,
            debug: self.debug || other.debug,
            line_info: self.line_info || other.line_info,
            verbose: self.verbose || other.verbose,
            max_registers: self.max_registers.or(other.max_registers),
            assembler_level: self.assembler_level.or(other.assembler_level),
            recipe: self.recipe.clone(),
        }
    }

    /// Whether the code maps back to source lines.
    pub fn has_lines(&self) -> bool {
        self.debug || self.line_info
    }

    /// Whether it describes variables too. NVIDIA's assembler then does not optimise.
    pub fn has_variables(&self) -> bool {
        self.debug && self.unoptimized
    }

    pub fn assembly(&self) -> AssemblyOptions {
        AssemblyOptions {
            max_registers: self.max_registers,
            optimization_level: self.assembler_level,
            debug_info: self.has_variables(),
            line_info: self.has_lines() && !self.has_variables(),
            verbose: self.verbose,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_and_separate_values() {
        let text = r#"-I "a path/é" -DA=1 -D B="x y" -D S(x)=#x -cl-nv-arch sm_90 -cl-std=cl3.0"#;
        let options = Options::parse(text, Stage::Build).unwrap();
        assert_eq!(
            options.frontend,
            ["-I", "a path/é", "-D", "A=1", "-D", "B=x y", "-D", "S(x)=#x"]
        );
        assert_eq!(options.standard, Some("CL3.0"));
    }

    #[test]
    fn errors_name_the_option() {
        for (text, stage, cause) in [
            ("-frobnicate", Stage::Build, "-frobnicate"),
            ("-create-library", Stage::Compile, "-create-library"),
            ("-DA", Stage::Link, "-DA"),
            ("-enable-link-options", Stage::Link, "-create-library"),
            ("-cl-std=CL9", Stage::Build, "CL9"),
            ("-cl-nv-maxrregcount=many", Stage::Build, "maxrregcount"),
            ("-I", Stage::Build, "-I"),
            ("-I \"open", Stage::Build, "quote"),
        ] {
            let error = Options::parse(text, stage).unwrap_err();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }

    #[test]
    fn whatever_parses_survives_a_binary() {
        let pieces = "-D|-I|\"|'|\\|=|é|7|-W|-g |-cl-std|CL2.0 |-cl-nv-maxrregcount|=32 | | | \
            |-cl-nv-opt-level=3 |-cl-fast-relaxed-math |-cl-finite-math-only |-cl-opt-disable \
            |-cl-denorms-are-zero |-cl-fp32-correctly-rounded-divide-sqrt |-nv-line-info ";
        let pieces: Vec<_> = pieces.split('|').collect();
        let mut random = fastrand::Rng::with_seed(1);
        let mut accepted = 0;
        for _ in 0..20_000 {
            let text: String =
                (0..random.usize(..6)).map(|_| pieces[random.usize(..pieces.len())]).collect();
            if let Ok(options) = Options::parse(&text, Stage::Build) {
                let again = Options::parse(&options.code.to_text(), Stage::Build).unwrap();
                assert_eq!(again.code, options.code, "{text}");
                accepted += 1;
            }
        }
        assert!((2_000..18_000).contains(&accepted), "{accepted}");
    }
}
