//! The text that goes around the compiler's output.

use std::path::Path;

use crate::abi::{ArgumentKind, Artifact, Hidden, ImageParameter, SamplerSource};

/// What a CUDA program must know to launch each kernel, as comment lines.
pub fn layout(artifact: &Artifact, comment: &str) -> String {
    let mut lines = vec!["Compiled by Verdigris. Parameters are listed by byte offset.".to_owned()];
    for symbol in &artifact.initializers {
        lines.push(format!("Launch {symbol} once, as one thread, before any other kernel."));
    }
    for kernel in &artifact.kernels {
        lines.push(format!("kernel {}: {} bytes", kernel.symbol, kernel.parameter_bytes));
        for argument in &kernel.arguments {
            let form = match argument.kind {
                ArgumentKind::Value { size } => format!("{size} bytes"),
                ArgumentKind::Global | ArgumentKind::Constant => "device address".into(),
                ArgumentKind::Local => "32-bit offset into dynamic shared memory".into(),
                ArgumentKind::Image { .. } => format!("{}-byte image record", ImageParameter::SIZE),
                ArgumentKind::Sampler => "32 sampler bits".into(),
            };
            let (offset, ty, name) = (argument.offset, &argument.type_name, &argument.name);
            lines.push(format!("{offset:6}  {ty} {name}: {form}"));
        }
        for &(value, offset) in &kernel.hidden {
            let form = match value {
                Hidden::PrintfBuffer => "device address of a printf buffer".into(),
                Hidden::Texture { image, sampler } => {
                    let sampler = match sampler {
                        SamplerSource::Fixed(bits) => format!("sampler bits {:#x}", bits.0),
                        SamplerSource::Argument(index) => kernel.arguments[index].name.clone(),
                    };
                    format!("texture object for {} with {sampler}", kernel.arguments[image].name)
                }
                other => format!("{other:?}"),
            };
            lines.push(format!("{offset:6}  {form}"));
        }
        if let Some([x, y, z]) = kernel.required_local_size {
            lines.push(format!("        The block must be {x} x {y} x {z}."));
        }
        if let start @ 1.. = kernel.dynamic_local_start {
            lines.push(format!(
                "        It keeps the first {start} bytes of dynamic shared memory."
            ));
        }
    }
    // Names from SPIR-V may hold anything, and ptxas reads only ASCII, even in comments.
    let printable = |c: char| if c == ' ' || c.is_ascii_graphic() { c } else { '?' };
    let line =
        |line: &String| format!("{comment} {}\n", String::from_iter(line.chars().map(printable)));
    lines.iter().map(line).collect()
}

/// Defines `NAME_binary` and `NAME_binary_size`, where the header is `NAME.h`.
pub fn c_header(path: &Path, binary: &[u8]) -> Vec<u8> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut name = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
    if stem == "-" {
        name = "program".into();
    } else if !name.starts_with(|c: char| c.is_ascii_alphabetic()) {
        name.insert_str(0, "program_");
    }
    let row = |bytes: &[u8]| {
        format!("   {}\n", bytes.iter().map(|byte| format!(" {byte},")).collect::<String>())
    };
    let (rows, guard): (String, _) = (binary.chunks(20).map(row).collect(), name.to_uppercase());
    format!(
        "/* A program for clCreateProgramWithBinary, written by `verdigris compile`. */
#ifndef {guard}_BINARY_H
#define {guard}_BINARY_H
#include <stddef.h>

static const unsigned char {name}_binary[] = {{
{rows}}};
static const size_t {name}_binary_size = sizeof {name}_binary;

#endif
"
    )
    .into_bytes()
}
