//! Entry points. Each becomes a kernel that calls its function, with the metadata that clang gives.

use rspirv::spirv::{
    AccessQualifier, Decoration, ExecutionMode, ExecutionModel,
    FunctionParameterAttribute as Attribute, Op, StorageClass,
};

use super::functions::Parameter;
use super::reader::{self, Instruction};
use super::translator::{Translator, Value};
use super::types::Type;
use super::{Result, list, quote};

const SUB_GROUP_SIZE: u32 = 32;

/// What `clGetKernelArgInfo` says of an argument.
struct Description {
    address_space: u32,
    access: &'static str,
    type_name: String,
    qualifiers: String,
    name: String,
}

impl Translator<'_> {
    pub fn note_entry_point(&mut self) -> Result<()> {
        if self.this.choice(0, ExecutionModel::from_u32)? != ExecutionModel::Kernel {
            return Err("only the Kernel execution model is supported".into());
        }
        let name = reader::string(self.this.words_from(2))?.0;
        if name.is_empty() || name.starts_with("llvm.") {
            return Err(format!("a kernel cannot be named '{name}'"));
        }
        match self.kernels.insert(name, self.this) {
            Some(other) => Err(format!("{other} has the same name")),
            None => Ok(()),
        }
    }

    /// `modes` are the execution modes of this entry point's function.
    pub fn kernel(&mut self, modes: &[Instruction<'_>]) -> Result<()> {
        let (function, name) = (self.this.word(1)?, reader::string(self.this.words_from(2))?.0);
        if !matches!(
            self.type_of(self.binary.from(function, Op::Function)?[0].result_type)?,
            Type::Void
        ) {
            return Err("a kernel cannot return a value".into());
        }
        let (mut declared, mut passed, mut loads) = (Vec::new(), Vec::new(), String::new());
        let mut descriptions = Vec::new();
        for parameter in self.parameters(function)? {
            let Value { ty, text, .. } = &parameter.value;
            descriptions.push(self.describe(&parameter)?);
            passed.push(parameter.passing(&parameter.value));
            if let Type::Struct { .. } | Type::Array(..) = ty {
                declared.push(format!("ptr byval({ty}) {text}.copy"));
                loads += &format!("{text} = load {ty}, ptr {text}.copy ");
            } else {
                declared.push(parameter.passing(&parameter.value));
            }
        }
        let node = |name: &str, field: &dyn Fn(&Description) -> String| {
            format!(" !kernel_arg_{name} !{{{}}}", list(descriptions.iter().map(field)))
        };
        let text = |text: &str| format!("!{}", quote(text));
        let mut metadata = node("addr_space", &|it| format!("i32 {}", it.address_space))
            + &node("access_qual", &|it| text(it.access))
            + &node("type", &|it| text(&it.type_name))
            + &node("base_type", &|it| text(&it.type_name))
            + &node("type_qual", &|it| text(&it.qualifiers))
            + &node("name", &|it| text(&it.name));
        for mode in modes {
            metadata += &self.execution_mode(mode).map_err(|cause| format!("{mode}: {cause}"))?;
        }
        self.global(format!(
            "define ptx_kernel void @{}({}) convergent nounwind \"uniform-work-group-size\"=\"{}\"\
             {metadata} {{ {loads}call void {}({}) alwaysinline ret void }}",
            quote(&name),
            list(declared),
            self.request.uniform_groups,
            self.symbol(function)?.0,
            list(passed),
        ))
    }

    fn execution_mode(&self, mode: &Instruction) -> Result<String> {
        let sizes = |name: &str| {
            let size = |index| match mode.op {
                Op::ExecutionModeId => self.value(mode.word(index)?)?.bits(),
                _ => mode.word(index).map(u64::from),
            };
            Ok(format!(" !{name} !{{i32 {}, i32 {}, i32 {}}}", size(2)?, size(3)?, size(4)?))
        };
        match mode.choice(1, ExecutionMode::from_u32)? {
            ExecutionMode::LocalSize | ExecutionMode::LocalSizeId => sizes("reqd_work_group_size"),
            ExecutionMode::LocalSizeHint | ExecutionMode::LocalSizeHintId => {
                sizes("work_group_size_hint")
            }
            ExecutionMode::VecTypeHint => {
                let (lanes, element) = (mode.word(2)? >> 16, mode.word(2)? as usize & 0xFFFF);
                let elements =
                    [8, 16, 32, 64].map(Type::Int).into_iter().chain([16, 32, 64].map(Type::Float));
                let ty =
                    { elements }.nth(element).ok_or("the type is unknown")?.times(lanes.max(1));
                Ok(format!(" !vec_type_hint !{{{ty} poison, i32 {}}}", u8::from(!ty.is_float())))
            }
            ExecutionMode::SubgroupSize if mode.word(2)? != SUB_GROUP_SIZE => {
                Err(format!("sub-groups have {SUB_GROUP_SIZE} work-items"))
            }
            ExecutionMode::SubgroupSize | ExecutionMode::ContractionOff => Ok(String::new()),
            other => Err(format!("the mode {other:?} is not supported")),
        }
    }

    fn describe(&self, parameter: &Parameter) -> Result<Description> {
        let (id, ty) = (parameter.id, &parameter.value.ty);
        let name = self.binary.name(id).unwrap_or_default().to_owned();
        let signed = !self.has_attribute(id, Attribute::Zext);
        let type_name = |ty: &Type| match ty {
            Type::Struct { id, .. } => self.binary.name(*id).unwrap_or("struct").replace('.', " "),
            _ => ty.source_name(signed).unwrap_or_else(|_| "void".into()),
        };
        let (mut access, mut qualifiers) = ("none", Vec::new());
        let (address_space, type_name) = match ty {
            Type::Pointer { .. } if self.has_attribute(id, Attribute::ByVal) => {
                (0, type_name(&self.pointee(ty)?))
            }
            Type::Pointer { storage, .. } => {
                let space = match storage {
                    StorageClass::CrossWorkgroup => 1,
                    StorageClass::UniformConstant => 2,
                    StorageClass::Workgroup => 3,
                    _ => {
                        return Err(format!(
                            "a kernel cannot take a pointer to {storage:?} memory"
                        ));
                    }
                };
                qualifiers.extend(self.is_restrict(id).then_some("restrict"));
                qualifiers.extend(
                    (space == 2 || self.has_attribute(id, Attribute::NoWrite)).then_some("const"),
                );
                qualifiers.extend(self.binary.has(id, Decoration::Volatile).then_some("volatile"));
                (space, type_name(&self.pointee(ty)?) + "*")
            }
            Type::Image(image) => {
                access = match image.access {
                    AccessQualifier::ReadOnly => "read_only",
                    AccessQualifier::WriteOnly => "write_only",
                    AccessQualifier::ReadWrite => "read_write",
                };
                (1, format!("{}_t", image.name))
            }
            Type::Sampler => (0, "sampler_t".into()),
            Type::Struct { .. } | Type::Array(..) => (0, type_name(ty)),
            _ => (0, ty.source_name(signed)?),
        };
        Ok(Description { address_space, access, type_name, qualifiers: qualifiers.join(" "), name })
    }
}
