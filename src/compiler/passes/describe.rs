//! Reads each kernel's description from the metadata that clang leaves on it.

use inkwell::module::Module;

use crate::abi::{Access, ArgumentInfo, ArgumentKind, ImageKind, KernelInfo};
use crate::compiler::llvm::{ModuleExt, Value, space};

/// The layout of the parameter block and of local memory is left for later passes.
pub fn run(module: &Module) -> Result<Vec<KernelInfo>, String> {
    module.kernels().into_iter().map(|kernel| describe(module, kernel)).collect()
}

fn describe(module: &Module, kernel: Value) -> Result<KernelInfo, String> {
    let column = |name: &str| -> Vec<String> {
        let texts = kernel.metadata(name).unwrap_or_default().into_iter();
        texts.map(|text| text.as_text().unwrap_or_default()).collect()
    };
    let table = ["name", "type", "base_type", "type_qual", "access_qual"]
        .map(|name| column(&format!("kernel_arg_{name}")));

    let mut arguments = Vec::new();
    for (index, parameter) in kernel.parameters().into_iter().enumerate() {
        let [name, type_name, base_type, qualifiers, access] =
            table.each_ref().map(|column| column.get(index).cloned().unwrap_or_default());
        let kind = if let Some(ty) = kernel.by_value_type(index) {
            ArgumentKind::Value { size: module.size_of(ty) }
        } else if let Some(kind) = image_kind(&base_type) {
            let access = match access.as_str() {
                "write_only" => Access::Write,
                "read_write" => Access::ReadWrite,
                _ => Access::Read,
            };
            ArgumentKind::Image { kind, access }
        } else {
            match parameter.ty().space() {
                None => ArgumentKind::Value { size: module.size_of(parameter.ty()) },
                Some(_) if base_type == "sampler_t" => ArgumentKind::Sampler,
                Some(space::GLOBAL) if base_type.ends_with(['*', '&']) => ArgumentKind::Global,
                Some(space::GLOBAL) if base_type.is_empty() => ArgumentKind::Global,
                Some(space::CONSTANT) => ArgumentKind::Constant,
                Some(space::LOCAL) => ArgumentKind::Local,
                Some(_) => {
                    // Clang gives only the type of a pipe's packets.
                    let type_name = if qualifiers.contains("pipe") { "pipe" } else { &type_name };
                    return Err(format!(
                        "argument '{name}' of kernel '{}' has the unsupported type '{type_name}'",
                        kernel.name()
                    ));
                }
            }
        };
        let [is_const, is_restrict, is_volatile] =
            ["const", "restrict", "volatile"].map(|word| qualifiers.contains(word));
        let offset = 0;
        arguments.push(ArgumentInfo {
            kind,
            offset,
            name,
            type_name,
            is_integer: parameter.ty().integer_bits().is_some(),
            is_const,
            is_restrict,
            is_volatile,
        });
    }
    Ok(KernelInfo {
        name: kernel.name(),
        arguments,
        required_local_size: sizes(kernel, "reqd_work_group_size"),
        attributes: attributes(kernel),
        uniform_groups: kernel
            .property("uniform-work-group-size")
            .is_some_and(|text| text != "false"),
        ..KernelInfo::default()
    })
}

fn image_kind(type_name: &str) -> Option<ImageKind> {
    Some(match type_name {
        "image1d_t" => ImageKind::D1,
        "image1d_buffer_t" => ImageKind::D1Buffer,
        "image1d_array_t" => ImageKind::D1Array,
        "image2d_t" => ImageKind::D2,
        "image2d_array_t" => ImageKind::D2Array,
        "image3d_t" => ImageKind::D3,
        _ => return None,
    })
}

fn sizes(kernel: Value, name: &str) -> Option<[usize; 3]> {
    let sizes = kernel.metadata(name)?.into_iter().filter_map(Value::as_integer);
    sizes.map(|size| size as usize).collect::<Vec<_>>().try_into().ok()
}

fn attributes(kernel: Value) -> String {
    let sized = ["reqd_work_group_size", "work_group_size_hint"]
        .into_iter()
        .filter_map(|name| sizes(kernel, name).map(|[x, y, z]| format!("{name}({x},{y},{z})")));
    sized.chain(vector_hint(kernel)).collect::<Vec<_>>().join(" ")
}

fn vector_hint(kernel: Value) -> Option<String> {
    let [example, signed] = kernel.metadata("vec_type_hint")?.try_into().ok()?;
    let ty = example.ty();
    let name = match (ty.scalar().float_bits(), ty.scalar().integer_bits()) {
        (Some(16), _) => "half",
        (Some(32), _) => "float",
        (Some(_), _) => "double",
        (_, Some(8)) => "char",
        (_, Some(16)) => "short",
        (_, Some(32)) => "int",
        _ => "long",
    };
    let unsigned = ty.scalar().integer_bits().is_some() && signed.as_integer() == Some(0);
    let lanes = ty.lanes().map(|lanes| lanes.to_string()).unwrap_or_default();
    Some(format!("vec_type_hint({}{name}{lanes})", if unsigned { "u" } else { "" }))
}
