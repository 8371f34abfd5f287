//! Every overload that clang declares for our extensions is in the library, with the right type, on
//! both devices, and the GPU's definitions assemble with `ptxas`.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use inkwell::context::Context;
use inkwell::module::Module;
use verdigris::abi::{Target, capabilities};
use verdigris::compiler::library;

const HEADERS: &str = env!("VERDIGRIS_CLANG_HEADERS");
const GPU: Target = Target::Cuda { sm: 90, driver: 12040 };

/// Between them these declare all that any language version does. Only without generic pointers
/// does clang declare the overloads for each named address space.
const DIALECTS: [(&str, bool); 3] = [("CL1.2", false), ("CL3.0", false), ("CL3.0", true)];

/// What the compiler's passes and the CPU device define.
const DEFINED_LATER: [&str; 11] = [
    "llvm.",
    "__nvvm_reflect",
    "__vg_hidden_",
    "__vg_host_",
    "__vg_image_",
    "__vg_libm_",
    "__vg_option_",
    "__vg_place_",
    "__vg_sampler_bits",
    "__vg_sm",
    "__vg_texture",
];

fn scratch(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("builtins-{name}"))
}

fn llvm_tool(name: &str) -> Command {
    Command::new(Path::new(HEADERS).join("../../../../bin").join(name))
}

fn ptxas() -> Command {
    let homes = [std::env::var("CUDA_HOME").unwrap_or_default(), "/usr/local/cuda".into()];
    let homes = homes.into_iter().chain(["target/nvidia/nvidia/cu13".into()]);
    let path = homes.map(|home| Path::new(&home).join("bin/ptxas")).find(|path| path.is_file());
    Command::new(path.expect("ptxas is installed"))
}

fn succeeded(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success(), "{command:?}\n{errors:.2000}");
    output
}

fn clang((standard, generic): (&str, bool), source: &str) -> Command {
    let names = capabilities::of(GPU).map(|row| row.name);
    let generic_pointers = "__opencl_c_generic_address_space";
    let mut names: Vec<_> = names.filter(|&name| name != generic_pointers).collect();
    names.extend(generic.then_some(generic_pointers));
    names.retain(|name| standard == "CL3.0" || !name.starts_with("__opencl_c_"));

    fs::write(scratch("source.cl"), source).unwrap();
    let mut command = llvm_tool("clang");
    command.args("-cc1 -triple nvptx64-nvidia-cuda -O0 -ferror-limit 0 -w".split(' '));
    command.args(["-finclude-default-header", "-fdeclare-opencl-builtins"]);
    command.args([format!("-cl-std={standard}"), format!("-cl-ext=-all,+{}", names.join(",+"))]);
    command.args(names.iter().map(|name| format!("-D{name}=1"))).arg(scratch("source.cl"));
    command
}

/// Every name that clang's full header could declare a function under.
fn candidate_names() -> BTreeSet<String> {
    let header = fs::read_to_string(Path::new(HEADERS).join("opencl-c.h")).unwrap();
    let prototypes = header.lines().filter(|line| line.contains("__ovld") && !line.contains('#'));
    let names = prototypes.filter_map(|line| line.split_once('(')?.0.split_whitespace().last());
    names.map(str::to_owned).collect()
}

/// What stands between a function type's first pair of parentheses.
fn parameters(signature: &str) -> Option<String> {
    let (_, rest) = signature.split_once(" (")?;
    let mut depth = 1;
    let end = rest.find(|c| {
        depth += i32::from(c == '(') - i32::from(c == ')');
        depth == 0
    })?;
    Some(rest[..end].replace("unsigned ", "u"))
}

/// Each overload's name and parameters. A call that fits no overload leaves them all in the syntax
/// tree, as the declarations that its name found.
fn overloads(dialect: (&str, bool)) -> BTreeSet<(String, String)> {
    let names = candidate_names();
    let calls = names.iter().map(|name| format!("{name}(probe);\n")).collect::<String>();
    let source =
        format!("struct Probe {{ int a; }}; void probes(struct Probe probe) {{ {calls} }}");
    let options = ["-ast-dump=json", "-ast-dump-filter=probes", "-fno-spell-checking"];
    let tree = String::from_utf8(clang(dialect, &source).args(options).output().unwrap().stdout);

    let (mut found, mut name) = (BTreeSet::new(), None);
    for line in tree.unwrap().lines() {
        match line.split('"').collect::<Vec<_>>()[..] {
            [_, "name", _, value, _] => name = names.get(value),
            [_, "qualType", _, signature, _] => {
                found.extend(name.take().cloned().zip(parameters(signature)));
            }
            _ => {}
        }
    }
    found
}

/// Clang prints a vector's width as an attribute after the rest of the type.
fn spelled(printed: &str) -> String {
    match printed.split_once(" __attribute__((ext_vector_type(") {
        Some((scalar, width)) => {
            let (element, rest) = scalar.split_once(' ').unwrap_or((scalar, ""));
            format!("{element}{} {rest}", width.trim_end_matches(')'))
        }
        None => printed.to_owned(),
    }
}

/// A module that calls every overload of a dialect.
fn all_calls<'a>(context: &'a Context, dialect: (&str, bool)) -> Module<'a> {
    let mut source = String::from("#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n");
    source += "#define _Atomic(type) atomic_##type\n";
    source += "typedef size_t __size_t; typedef ptrdiff_t __ptrdiff_t;\n";
    // A pointer is generic by default, and the keyword is an error where the feature is off.
    source += "#define __generic\n";
    for (number, (name, parameters)) in overloads(dialect).into_iter().enumerate() {
        let types = parameters.split(", ").filter(|text| !["", "void"].contains(text));
        let (declared, passed): (Vec<_>, Vec<_>) = (types.enumerate())
            .map(|(i, text)| (format!("{} a{i}", spelled(text)), format!("a{i}")))
            .unzip();
        let (declared, passed) = (declared.join(", "), passed.join(", "));
        writeln!(source, "void call{number}({declared}) {{ {name}({passed}); }}").unwrap();
    }
    let bitcode = scratch("calls.bc");
    succeeded(clang(dialect, &source).args(["-emit-llvm-bc", "-o"]).arg(&bitcode));
    Module::parse_bitcode_from_path(bitcode, context).unwrap()
}

#[test]
fn every_overload_resolves_and_assembles() {
    let context = Context::create();
    let declarations = context.create_module("declarations");
    for dialect in DIALECTS {
        let calls = all_calls(&context, dialect);
        declarations.set_triple(&calls.get_triple());
        declarations.set_data_layout(&calls.get_data_layout());
        for function in calls.get_functions() {
            let name = function.get_name().to_str().unwrap();
            if name.starts_with("_Z") && declarations.get_function(name).is_none() {
                declarations.add_function(name, function.get_type(), None);
            }
        }
    }
    let count = declarations.get_functions().count();
    println!("{count} overloads");
    assert!(count > 9000, "only {count} overloads were found");

    for target in [Target::Host, GPU] {
        let module = declarations.clone();
        library::link(&module, target).unwrap();
        module.verify().unwrap();
        let mut faults = Vec::new();
        for function in module.get_functions() {
            let name = function.get_name().to_str().unwrap();
            let later = DEFINED_LATER.iter().any(|prefix| name.starts_with(prefix));
            if function.count_basic_blocks() == 0 && !later {
                faults.push(format!("{name} is undefined"));
            }
            let declared = declarations.get_function(name);
            if declared.is_some_and(|declared| declared.get_type() != function.get_type()) {
                faults.push(format!("{name} has the wrong type"));
            }
        }
        assert!(faults.is_empty(), "{target:?}:\n{}", faults.join("\n"));
        assert!(module.write_bitcode_to_path(scratch("all.bc")));
    }

    let options = ["-O0", "-mcpu=sm_90", "-mattr=+ptx80", "-o"];
    succeeded(llvm_tool("llc").args(options).args([scratch("all.ptx"), scratch("all.bc")]));
    let options = ["-O0", "--compile-only", "-arch=sm_90", "-o"];
    succeeded(ptxas().args(options).args([scratch("all.o"), scratch("all.ptx")]));
}
