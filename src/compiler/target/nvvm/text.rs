//! Writes a module in the text form of LLVM 7.
//!
//! Every pointer is an `i8*`, which is cast where memory is used. libNVVM has no `half`, so that is
//! written as `i16`: nothing computes with one any more.

use std::collections::{BTreeSet, HashMap};

use inkwell::module::Module;
use llvm_sys::{
    LLVMFastMathAllowReciprocal, LLVMFastMathNoInfs, LLVMFastMathNoNaNs, LLVMFastMathNoSignedZeros,
};

use crate::compiler::llvm::{Block, Linkage, ModuleExt, Opcode, Site, Type, Value, quote};

type Result<T> = std::result::Result<T, String>;

const PREAMBLE: &str = "target triple = \"nvptx64-nvidia-cuda\"\n\
    target datalayout = \"e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-\
    f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64\"\n";

const KEPT_METADATA: [&str; 5] = ["alias.scope", "noalias", "invariant.load", "tbaa", "llvm.loop"];

/// A kernel's attributes, each with the suffixes of the annotations that its numbers become.
const LAUNCH_BOUNDS: [(&str, &[&str]); 4] = [
    ("reqntid", &["x", "y", "z"]),
    ("maxntid", &["x", "y", "z"]),
    ("minctasm", &[""]),
    ("maxnreg", &[""]),
];

#[derive(Default)]
struct Writer {
    /// The reader is a recent LLVM, which takes the same text but for `byval`.
    is_modern: bool,
    code: String,
    names: HashMap<Value, String>,
    labels: HashMap<Block, usize>,
    temporaries: usize,
    declarations: BTreeSet<String>,
    nodes: Vec<String>,
}

pub fn write(module: &Module, sm: u32) -> Result<String> {
    let mut writer = Writer { is_modern: sm >= 100, code: PREAMBLE.into(), ..Writer::default() };
    for (number, value) in module.variables().into_iter().chain(module.definitions()).enumerate() {
        let name = if is_internal(value) {
            format!("@vg_{number}")
        } else {
            format!("@{}", quote(&value.name()))
        };
        writer.names.insert(value, name);
    }
    module.variables().into_iter().try_for_each(|variable| writer.variable(variable))?;
    module.definitions().into_iter().try_for_each(|function| writer.function(function))?;

    let annotations = join(module.kernels().into_iter().map(|kernel| writer.annotation(kernel)));
    let version = writer.new_node("!{i32 2, i32 0}".into());
    let Writer { mut code, declarations, nodes, .. } = writer;
    code.extend(declarations);
    code += &format!("!nvvm.annotations = !{{{annotations}}}\n!nvvmir.version = !{{{version}}}\n");
    code.extend(nodes.iter().enumerate().map(|(number, node)| format!("!{number} = {node}\n")));
    Ok(code)
}

fn is_internal(value: Value) -> bool {
    matches!(value.linkage(), Linkage::LLVMInternalLinkage | Linkage::LLVMPrivateLinkage)
}

fn join(parts: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(parts).join(", ")
}

/// LLVM's C names for opcodes and predicates are its keywords, behind a prefix.
fn keyword(name: impl std::fmt::Debug, prefix: &str) -> String {
    format!("{name:?}").trim_start_matches(prefix).trim_start_matches("Predicate").to_lowercase()
}

fn spell(ty: Type) -> String {
    if let Some(space) = ty.space() {
        format!("i8 addrspace({space})*")
    } else if let Some(lanes) = ty.lanes() {
        format!("<{lanes} x {}>", spell(ty.scalar()))
    } else if let Some((length, element)) = ty.elements() {
        format!("[{length} x {}]", spell(element))
    } else if let Some(fields) = ty.fields() {
        braces(ty, join(fields.into_iter().map(spell)))
    } else {
        match (ty.integer_bits(), ty.float_bits()) {
            (Some(bits), _) | (_, Some(bits @ 16)) => format!("i{bits}"),
            (_, Some(32)) => "float".into(),
            (_, Some(_)) => "double".into(),
            _ => "void".into(),
        }
    }
}

fn braces(ty: Type, fields: String) -> String {
    if ty.is_packed() { format!("<{{ {fields} }}>") } else { format!("{{ {fields} }}") }
}

/// A pointer to `pointee`, in the address space of `pointer`.
fn pointer_to(pointee: Type, pointer: Value) -> String {
    format!("{} addrspace({})*", spell(pointee), pointer.ty().space().unwrap_or(0))
}

/// What a `getelementptr` points to.
fn destination(step: Value) -> Type {
    step.operands().skip(2).fold(step.step().0, |ty, index| match (ty.fields(), ty.elements()) {
        (Some(fields), _) => fields[index.as_integer().unwrap_or(0) as usize],
        (_, Some((_, element))) => element,
        _ => ty.scalar(),
    })
}

fn flags(instruction: Value) -> String {
    use Opcode::*;
    let mut set = Vec::new();
    match instruction.opcode() {
        Some(LLVMAdd | LLVMSub | LLVMMul | LLVMShl) => {
            set.extend(instruction.cannot_wrap().into_iter().zip([" nuw", " nsw"]));
        }
        _ => {
            let has = |flag| instruction.math_flags() & flag != 0;
            set.extend([
                (has(LLVMFastMathNoNaNs), " nnan"),
                (has(LLVMFastMathNoInfs), " ninf"),
                (has(LLVMFastMathNoSignedZeros), " nsz"),
                (has(LLVMFastMathAllowReciprocal), " arcp"),
            ]);
        }
    }
    set.into_iter().filter(|(on, _)| *on).map(|(_, word)| word).collect()
}

impl Writer {
    fn value(&self, value: Value) -> Result<String> {
        let ty = value.ty();
        if let Some(name) = self.names.get(&value) {
            return Ok(match value.is_variable() {
                true => format!(
                    "bitcast ({} {name} to {})",
                    pointer_to(value.content_type(), value),
                    spell(ty)
                ),
                false if value.is_function() => return Err("it takes a function's address".into()),
                false => name.clone(),
            });
        }
        let parts = || self.list(value.parts());
        Ok(match value.opcode() {
            Some(Opcode::LLVMGetElementPtr) => {
                let (base, (step, _)) = (value.operand(0), value.step());
                let base =
                    format!("{0} bitcast ({1} to {0})", pointer_to(step, base), self.typed(base)?);
                let (to, indices) =
                    (pointer_to(destination(value), value), self.list(value.operands().skip(1))?);
                format!(
                    "bitcast ({to} getelementptr ({}, {base}, {indices}) to {})",
                    spell(step),
                    spell(ty)
                )
            }
            Some(opcode) => {
                let cast = if value.operands().count() == 1 {
                    format!(" to {}", spell(ty))
                } else {
                    String::new()
                };
                format!("{} ({}{cast})", keyword(opcode, "LLVM"), self.list(value.operands())?)
            }
            None if value.is_undefined() => "undef".into(),
            None if value.is_zero() => "zeroinitializer".into(),
            None if ty.is_vector() => format!("<{}>", parts()?),
            None if ty.is_array() => format!("[{}]", parts()?),
            None if ty.fields().is_some() => braces(ty, parts()?),
            None => {
                let printed = value.printed();
                let number = printed.rsplit(' ').next().unwrap_or_default();
                let half =
                    number.strip_prefix("0xH").and_then(|bits| u16::from_str_radix(bits, 16).ok());
                half.map_or(number.into(), |bits| (bits as i16).to_string())
            }
        })
    }

    fn typed(&self, value: Value) -> Result<String> {
        Ok(format!("{} {}", spell(value.ty()), self.value(value)?))
    }

    fn list(&self, values: impl IntoIterator<Item = Value>) -> Result<String> {
        values.into_iter().map(|value| self.typed(value)).collect::<Result<Vec<_>>>().map(join)
    }

    fn label(&self, block: Block) -> String {
        format!("%b{}", self.labels[&block])
    }

    /// Writes an instruction that the module does not have, and returns its name.
    fn temporary(&mut self, text: String) -> String {
        self.temporaries += 1;
        self.code += &format!("  %t{} = {text}\n", self.temporaries);
        format!("%t{}", self.temporaries)
    }

    /// `pointer`, with its type, cast to point to `pointee`.
    fn aimed(&mut self, pointer: Value, pointee: Type) -> Result<String> {
        let ty = pointer_to(pointee, pointer);
        Ok(format!("{ty} {}", self.temporary(format!("bitcast {} to {ty}", self.typed(pointer)?))))
    }

    /// A parameter's type, and its attributes.
    fn parameter(&self, function: Value, index: usize, value: Value) -> (String, String) {
        let site = Site::Parameter(index);
        let alignment = function.attribute_value(site, "align");
        let mut attributes = alignment.map(|bytes| format!(" align {bytes}")).unwrap_or_default();
        if function.has_attribute(site, "noalias") {
            attributes += " noalias";
        }
        match function.by_value_type(index) {
            Some(ty) if self.is_modern => {
                (pointer_to(ty, value), format!("{attributes} byval({})", spell(ty)))
            }
            Some(ty) => (pointer_to(ty, value), attributes + " byval"),
            None => (spell(value.ty()), attributes),
        }
    }

    fn variable(&mut self, variable: Value) -> Result<()> {
        let contents = match variable.initializer() {
            Some(initializer) => self.typed(initializer)?,
            None => spell(variable.content_type()),
        };
        let linkage = match variable.is_declaration() {
            true => "external",
            false if is_internal(variable) => "internal",
            false => "",
        };
        let kind = if variable.is_read_only() { "constant" } else { "global" };
        let (name, space) = (&self.names[&variable], variable.ty().space().unwrap_or(0));
        self.code += &format!("{name} = {linkage} addrspace({space}) {kind} {contents}");
        self.code += &match variable.alignment() {
            0 => "\n".into(),
            bytes => format!(", align {bytes}\n"),
        };
        Ok(())
    }

    fn function(&mut self, function: Value) -> Result<()> {
        let (mut parameters, mut casts) = (Vec::new(), String::new());
        for (index, value) in function.parameters().into_iter().enumerate() {
            let (ty, attributes) = self.parameter(function, index, value);
            parameters.push(format!("{ty}{attributes} %p{index}"));
            let name = match function.by_value_type(index) {
                Some(_) => {
                    casts +=
                        &format!("  %a{index} = bitcast {ty} %p{index} to {}\n", spell(value.ty()));
                    format!("%a{index}")
                }
                None => format!("%p{index}"),
            };
            self.names.insert(value, name);
        }
        self.labels = function.blocks().into_iter().zip(0..).collect();
        self.names.extend(
            function.instructions().into_iter().zip((0..).map(|number| format!("%v{number}"))),
        );

        let hints = ["alwaysinline", "noinline", "convergent"].into_iter();
        let hints: Vec<_> =
            hints.filter(|hint| function.has_attribute(Site::Function, hint)).collect();
        self.code += &format!(
            "define {}{} {}({}) nounwind {} {{\n",
            if is_internal(function) { "internal " } else { "" },
            spell(function.content_type().result()),
            self.names[&function],
            join(parameters),
            hints.join(" ")
        );
        for (number, block) in function.blocks().into_iter().enumerate() {
            self.code += &format!("b{number}:\n{}", std::mem::take(&mut casts));
            for instruction in block.instructions() {
                let mut text = self.instruction(instruction)?;
                for kind in KEPT_METADATA {
                    if let Some(operands) = instruction.metadata(kind) {
                        text += &format!(", !{kind} {}", self.attachment(kind, operands)?);
                    }
                }
                self.code += &match instruction.ty().is_void() {
                    true => format!("  {text}\n"),
                    false => format!("  {} = {text}\n", self.names[&instruction]),
                };
            }
        }
        self.code += "}\n";
        Ok(())
    }

    fn instruction(&mut self, this: Value) -> Result<String> {
        use Opcode::*;
        let opcode = this.opcode().expect("an instruction has an opcode");
        let (word, ty, operand) =
            (keyword(opcode, "LLVM"), spell(this.ty()), |index| this.operand(index));
        let pair =
            || Ok::<_, String>(format!("{}, {}", self.typed(operand(0))?, self.value(operand(1))?));
        let volatile = || if this.is_volatile() { " volatile" } else { "" };
        Ok(match opcode {
            LLVMAdd | LLVMSub | LLVMMul | LLVMUDiv | LLVMSDiv | LLVMURem | LLVMSRem | LLVMShl
            | LLVMLShr | LLVMAShr | LLVMAnd | LLVMOr | LLVMXor | LLVMFAdd | LLVMFSub | LLVMFMul
            | LLVMFDiv => {
                format!("{word}{} {}", flags(this), pair()?)
            }
            LLVMFNeg => format!("fsub {ty} -0.0, {}", self.value(operand(0))?),
            LLVMICmp | LLVMFCmp => {
                let integer = this.predicate().map(|predicate| keyword(predicate, "LLVMInt"));
                let float = this.float_predicate().map(|predicate| keyword(predicate, "LLVMReal"));
                format!("{word} {} {}", integer.or(float).unwrap_or_default(), pair()?)
            }
            LLVMTrunc | LLVMZExt | LLVMSExt | LLVMFPToUI | LLVMFPToSI | LLVMUIToFP | LLVMSIToFP
            | LLVMFPTrunc | LLVMFPExt | LLVMPtrToInt | LLVMIntToPtr | LLVMBitCast
            | LLVMAddrSpaceCast => {
                format!("{word} {} to {ty}", self.typed(operand(0))?)
            }
            LLVMRet if this.operands().count() == 0 => "ret void".into(),
            LLVMRet | LLVMUnreachable | LLVMSelect | LLVMExtractElement | LLVMInsertElement => {
                format!("{word} {}", self.list(this.operands())?)
            }
            LLVMExtractValue | LLVMInsertValue => {
                let indices = join(this.indices().iter().map(u32::to_string));
                format!("{word} {}, {indices}", self.list(this.operands())?)
            }
            LLVMShuffleVector => {
                let lane =
                    |&lane: &i32| if lane < 0 { "i32 undef".into() } else { format!("i32 {lane}") };
                let (mask, vectors) = (this.mask(), self.list(this.operands())?);
                format!(
                    "{word} {vectors}, <{} x i32> <{}>",
                    mask.len(),
                    join(mask.iter().map(lane))
                )
            }
            LLVMPHI => {
                let arm =
                    |(value, block)| Ok(format!("[{}, {}]", self.value(value)?, self.label(block)));
                let arms =
                    this.operands().zip(this.origins()).map(arm).collect::<Result<Vec<_>>>()?;
                format!("phi {ty} {}", join(arms))
            }
            LLVMBr | LLVMSwitch => {
                let to: Vec<_> = this
                    .destinations()
                    .into_iter()
                    .map(|to| format!("label {}", self.label(to)))
                    .collect();
                let case =
                    |index: usize| Ok(format!(" {}, {}", self.typed(this.case(index))?, to[index]));
                match opcode {
                    LLVMBr if to.len() == 1 => format!("br {}", to[0]),
                    LLVMBr => format!("br {}, {}", self.typed(operand(0))?, join(to)),
                    _ => {
                        let cases = (1..to.len()).map(case).collect::<Result<String>>()?;
                        format!("switch {}, {} [{cases}]", self.typed(operand(0))?, to[0])
                    }
                }
            }
            LLVMAlloca => {
                let held = this.allocated_type().expect("it is an alloca");
                let (count, alignment) = (self.typed(operand(0))?, this.alignment());
                let place =
                    self.temporary(format!("alloca {}, {count}, align {alignment}", spell(held)));
                format!("bitcast {} {place} to {ty}", pointer_to(held, this))
            }
            LLVMLoad => {
                let from = self.aimed(operand(0), this.ty())?;
                format!("load{} {ty}, {from}, align {}", volatile(), this.alignment())
            }
            LLVMStore => {
                let to = self.aimed(operand(1), operand(0).ty())?;
                format!(
                    "store{} {}, {to}, align {}",
                    volatile(),
                    self.typed(operand(0))?,
                    this.alignment()
                )
            }
            LLVMGetElementPtr => {
                let (step, in_bounds) = this.step();
                let (base, indices) =
                    (self.aimed(operand(0), step)?, self.list(this.operands().skip(1))?);
                let bounds = if in_bounds { " inbounds" } else { "" };
                let place =
                    self.temporary(format!("{word}{bounds} {}, {base}, {indices}", spell(step)));
                format!("bitcast {} {place} to {ty}", pointer_to(destination(this), this))
            }
            LLVMCall => format!("call {ty} {}", self.call(this)?),
            _ => return Err(format!("it has no '{word}' instruction")),
        })
    }

    /// What follows the type in a call.
    fn call(&mut self, call: Value) -> Result<String> {
        let (callee, arguments) = (call.callee().expect("it is a call"), call.call_arguments());
        if let Some((text, constraints)) = call.assembly() {
            let (effects, attributes) = match call.has_side_effects() {
                true => ("sideeffect ", "convergent"),
                false if constraints.contains("~{memory}") => ("", "convergent"),
                false if call.is_convergent_call() => ("", "convergent readnone"),
                false => ("", "readnone"),
            };
            let (text, constraints, arguments) =
                (quote(&text), quote(&constraints), self.list(arguments)?);
            return Ok(format!(
                "asm {effects}{text}, {constraints}({arguments}) nounwind {attributes}"
            ));
        }
        if !callee.is_function() {
            return Err("it calls through a pointer".into());
        }
        if callee.is_declaration() {
            // An intrinsic's name spells a pointer as `p1i8`, where today's has `p1`.
            let is_pointer = |part: &str| {
                part.strip_prefix('p').is_some_and(|space| space.parse::<u32>().is_ok())
            };
            let part =
                |part: &str| if is_pointer(part) { format!("{part}i8") } else { part.into() };
            let name = callee.name().split('.').map(part).collect::<Vec<_>>().join(".");
            let types = join(arguments.iter().map(|argument| spell(argument.ty())));
            self.declarations.insert(format!("declare {} @{name}({types})\n", spell(call.ty())));
            let aligned = |(index, &argument): (usize, &Value)| {
                let alignment = call.call_alignment(index).map(|bytes| format!(" align {bytes}"));
                Ok(format!(
                    "{}{} {}",
                    spell(argument.ty()),
                    alignment.unwrap_or_default(),
                    self.value(argument)?
                ))
            };
            let arguments =
                arguments.iter().enumerate().map(aligned).collect::<Result<Vec<_>>>()?;
            return Ok(format!("@{name}({})", join(arguments)));
        }
        let mut passed = Vec::new();
        for (index, argument) in arguments.into_iter().enumerate() {
            let (ty, attributes) = self.parameter(callee, index, argument);
            let value = match callee.by_value_type(index) {
                Some(_) => self.temporary(format!("bitcast {} to {ty}", self.typed(argument)?)),
                None => self.value(argument)?,
            };
            passed.push(format!("{ty}{attributes} {value}"));
        }
        Ok(format!("{}({})", self.names[&callee], join(passed)))
    }

    fn annotation(&mut self, kernel: Value) -> String {
        let types = kernel
            .parameters()
            .into_iter()
            .enumerate()
            .map(|(index, value)| self.parameter(kernel, index, value).0);
        let mut text =
            format!("!{{void ({})* {}, !\"kernel\", i32 1", join(types), self.names[&kernel]);
        for (bound, suffixes) in LAUNCH_BOUNDS {
            if let Some(numbers) = kernel.property(&format!("nvvm.{bound}")) {
                for (suffix, number) in suffixes.iter().zip(numbers.split(',')) {
                    text += &format!(", !\"{bound}{suffix}\", i32 {number}");
                }
            }
        }
        self.new_node(text + "}")
    }

    fn new_node(&mut self, text: String) -> String {
        self.nodes.push(text);
        format!("!{}", self.nodes.len() - 1)
    }

    /// A loop's node is its own first operand.
    fn attachment(&mut self, kind: &str, operands: Vec<Value>) -> Result<String> {
        match operands.first() {
            Some(&own) if kind == "llvm.loop" => self.metadata(own),
            _ => Ok(format!("!{{{}}}", self.metadata_list(operands)?)),
        }
    }

    fn metadata_list(&mut self, operands: Vec<Value>) -> Result<String> {
        operands
            .into_iter()
            .map(|operand| self.metadata(operand))
            .collect::<Result<Vec<_>>>()
            .map(join)
    }

    fn metadata(&mut self, value: Value) -> Result<String> {
        if let Some(text) = value.as_text() {
            return Ok(format!("!{}", quote(&text)));
        }
        if !value.is_node() {
            return self.typed(value);
        }
        if !self.names.contains_key(&value) {
            let (number, name) = (self.nodes.len(), self.new_node(String::new()));
            self.names.insert(value, name);
            self.nodes[number] =
                format!("distinct !{{{}}}", self.metadata_list(value.operands().collect())?);
        }
        Ok(self.names[&value].clone())
    }
}
