//! Functions, their linkage, and their control flow. A SPIR-V block stays one LLVM block.

use std::collections::{HashMap, HashSet};

use rspirv::spirv::{
    Decoration, FunctionControl, FunctionParameterAttribute as Attribute, LinkageType, LoopControl,
    Op, StorageClass,
};

use super::reader::{self, Instruction};
use super::translator::{Translator, Value};
use super::types::Type;
use super::{Result, list, quote};
use crate::compiler::passes::linkage::KERNEL_BODY;

#[derive(Default)]
pub struct Body<'m> {
    pub lines: Vec<String>,
    /// The block that is open.
    pub block: Option<u32>,
    /// For each block, the blocks that branch to it, once per edge.
    predecessors: HashMap<u32, Vec<u32>>,
    /// The metadata for the edges back to each loop header.
    loops: HashMap<u32, usize>,
    /// A phi may name later values, so its line is filled in last: the line, its block, its value.
    phis: Vec<(Instruction<'m>, usize, u32, Value)>,
}

pub struct Parameter {
    pub id: u32,
    pub value: Value,
    pub attributes: String,
}

impl Parameter {
    pub fn passing(&self, value: &Value) -> String {
        format!("{} {} {}", value.ty, self.attributes, value.text)
    }
}

pub fn keyword(linkage: Option<LinkageType>) -> &'static str {
    match linkage {
        None => "internal",
        // LLVM's own `linkonce_odr` would be dropped from a unit that does not use it.
        Some(LinkageType::LinkOnceODR) => "weak_odr",
        Some(_) => "",
    }
}

impl<'m> Translator<'m> {
    /// The LLVM name of a function or variable.
    pub fn symbol(&self, id: u32) -> Result<(String, Option<LinkageType>)> {
        let Some(words) = self.binary.decorations(id, Decoration::LinkageAttributes).next() else {
            return Ok((format!("@spirv.{id}"), None));
        };
        let (mut name, rest) = reader::string(words)?;
        let linkage = rest.first().copied().and_then(LinkageType::from_u32);
        if name.is_empty() || name.starts_with("llvm.") || linkage.is_none() {
            return Err(format!("the linkage of '{name}' is not valid"));
        }
        if self.kernels.contains_key(&name) {
            name.insert_str(0, KERNEL_BODY);
        }
        Ok((format!("@{}", quote(&name)), linkage))
    }

    pub fn has_attribute(&self, parameter: u32, attribute: Attribute) -> bool {
        self.binary
            .decorations(parameter, Decoration::FuncParamAttr)
            .any(|w| w == [attribute as u32])
    }

    pub fn parameters(&self, function: u32) -> Result<Vec<Parameter>> {
        let following = self.binary.from(function, Op::Function)?[1..].iter();
        let following = following.filter(|next| !matches!(next.op, Op::Line | Op::NoLine));
        let describe = |parameter: &Instruction| {
            let (id, ty) = (parameter.result, self.type_of(parameter.result_type)?);
            let mut attributes = String::new();
            if let Type::Pointer { .. } = ty {
                if self.has_attribute(id, Attribute::ByVal) {
                    attributes += &format!(" byval({})", self.pointee(&ty)?);
                }
                if self.is_restrict(id) {
                    attributes += " noalias";
                }
                if let Some(bytes) = self.binary.number(id, Decoration::Alignment) {
                    attributes += &format!(" align {bytes}");
                }
            }
            Ok(Parameter { id, value: Value::new(&ty, format!("%v{id}")), attributes })
        };
        following.take_while(|next| next.op == Op::FunctionParameter).map(describe).collect()
    }

    pub fn is_restrict(&self, parameter: u32) -> bool {
        self.has_attribute(parameter, Attribute::NoAlias)
            || self.binary.has(parameter, Decoration::Restrict)
    }

    pub fn start_function(&mut self) -> Result<()> {
        let this = self.this;
        if self.body.is_some() {
            return Err("the function before it has no end".into());
        }
        let rest = self.binary.from(this.result, Op::Function)?;
        let length = rest.iter().position(|next| next.op == Op::FunctionEnd);
        let whole = &rest[..length.ok_or("it has no OpFunctionEnd")?];
        let (symbol, linkage) = self.symbol(this.result)?;
        let parameters = self.parameters(this.result)?;
        let signature =
            list(parameters.iter().map(|parameter| parameter.passing(&parameter.value)));
        let signature =
            format!("{} {symbol}({signature}) convergent nounwind", self.result_type()?);
        self.body = Some(Body::default());
        let Some(first) = whole.iter().find(|next| next.op == Op::Label) else {
            if linkage != Some(LinkageType::Import) {
                return Err("it has no body, and is not imported".into());
            }
            // A module may import a builtin function that its instructions call too.
            self.builtins
                .insert(symbol.trim_matches(['@', '"']).into(), format!("declare {signature}\n"));
            return Ok(());
        };
        let control = FunctionControl::from_bits_truncate(this.word(0)?);
        // `DontInline` goes unheeded: clang puts it on all that it leaves unoptimised.
        let hint = if control.contains(FunctionControl::INLINE) { "alwaysinline" } else { "" };
        self.global(format!("define {} {signature} {hint} {{", keyword(linkage)))?;
        self.append("entry:\n");
        self.values.extend(parameters.into_iter().map(|parameter| (parameter.id, parameter.value)));
        self.compute_per_function(whole)?;
        self.this = this;
        self.body()?.block = Some(0);
        self.branch(format!("br label %b{}", first.result), &[first.result])
    }

    /// A literal that happens to equal an id only adds code that the optimiser removes.
    fn compute_per_function(&mut self, function: &[Instruction]) -> Result<()> {
        let mut done = HashSet::new();
        for &id in function.iter().flat_map(|instruction| instruction.operands) {
            if let Some(&definition) = self.per_function.get(&id).filter(|_| done.insert(id)) {
                self.this = definition;
                let value = match definition.op {
                    Op::ConstantSampler => self.constant_sampler()?,
                    _ => self.builtin_variable()?,
                };
                self.values.insert(id, value);
            }
        }
        Ok(())
    }

    pub fn end_function(&mut self) -> Result<()> {
        let mut body = self.body.take().ok_or("it is outside a function")?;
        if body.block.is_some() {
            return Err("the last block has no terminator".into());
        }
        if body.lines.is_empty() {
            return Ok(());
        }
        for (phi, line, block, value) in body.phis {
            self.this = phi;
            let pairs = phi.operands.as_chunks().0.iter();
            let sources: HashMap<u32, u32> =
                pairs.map(|&[value, parent]| (parent, value)).collect();
            let edges = body.predecessors.get(&block).into_iter().flatten().map(|parent| {
                let id = sources.get(parent).ok_or_else(|| format!("it lacks block %{parent}"))?;
                Ok(format!("[ {}, %b{parent} ]", self.value(*id)?.text))
            });
            let edges = list(edges.collect::<Result<Vec<_>>>()?);
            body.lines[line] = self.sign(format!("{} = phi {} {edges}", value.text, value.ty))?;
        }
        body.lines.iter().for_each(|line| self.append(line));
        self.append("}\n");
        Ok(())
    }

    /// A private variable that holds `value`. It is allocated once, at the top of the function.
    pub fn temporary(&mut self, value: &Value) -> Result<Value> {
        let pointer = Type::Pointer { storage: StorageClass::Function, pointee: 0 };
        let slot = self.emit(&pointer, format!("alloca {}", value.ty))?;
        let lines = &mut self.body()?.lines;
        let line = lines.pop().unwrap_or_default();
        lines[0].insert_str(0, &line);
        self.statement(format!("store {value}, {slot}"))?;
        Ok(slot)
    }

    pub fn label(&mut self) -> Result<()> {
        let id = self.this.result;
        if self.body()?.block.replace(id).is_some() {
            return Err("the block before it has no terminator".into());
        }
        self.statement(format!("b{id}:"))
    }

    pub fn phi(&mut self) -> Result<Value> {
        let (this, value) = (self.this, self.emit(&self.result_type()?, String::new())?);
        let body = self.body()?;
        body.phis.push((this, body.lines.len() - 1, body.block.unwrap_or(0), value.clone()));
        Ok(value)
    }

    pub fn call(&mut self) -> Result<Value> {
        let (callee, ty) = (self.this.word(0)?, self.result_type()?);
        let (parameters, arguments) = (self.parameters(callee)?, self.operands_from(1)?);
        let expected = list(parameters.iter().map(|parameter| &parameter.value.ty));
        let returns = self.type_of(self.binary.from(callee, Op::Function)?[0].result_type)?;
        if list(arguments.iter().map(|value| &value.ty)) != expected
            || returns.to_string() != ty.to_string()
        {
            return Err(format!("the function takes ({expected}) and returns {returns}"));
        }
        let arguments =
            list(parameters.iter().zip(&arguments).map(|(to, value)| to.passing(value)));
        self.emit(&ty, format!("call {ty} {}({arguments})", self.symbol(callee)?.0))
    }

    pub fn loop_hint(&mut self) -> Result<()> {
        let control = LoopControl::from_bits_truncate(self.this.word(2)?);
        let hint = if control.contains(LoopControl::DONT_UNROLL) {
            "!\"llvm.loop.unroll.disable\"".into()
        } else if control.contains(LoopControl::PARTIAL_COUNT) {
            // Each of the flags from `DependencyLength` up has one number.
            let earlier = (control.bits() & (LoopControl::PARTIAL_COUNT.bits() - 1)) >> 3;
            let count = self.this.word(3 + earlier.count_ones() as usize)?;
            format!("!\"llvm.loop.unroll.count\", i32 {count}")
        } else if control.contains(LoopControl::UNROLL) {
            "!\"llvm.loop.unroll.enable\"".into()
        } else {
            return Ok(());
        };
        let node = self.fresh();
        self.metadata += &format!("!{node} = distinct !{{!{node}, !{{{hint}}}}}\n");
        let body = self.body()?;
        body.loops.extend(body.block.map(|header| (header, node)));
        Ok(())
    }

    pub fn terminator(&mut self) -> Result<()> {
        let this = self.this;
        match this.op {
            Op::Return => self.branch("ret void".into(), &[]),
            Op::ReturnValue => self.branch(format!("ret {}", self.operand(0)?), &[]),
            Op::Branch => self.branch(format!("br label %b{}", this.word(0)?), &[this.word(0)?]),
            Op::BranchConditional => {
                let (test, yes, no) = (self.operand(0)?, this.word(1)?, this.word(2)?);
                self.branch(format!("br {test}, label %b{yes}, label %b{no}"), &[yes, no])
            }
            Op::Switch => {
                let (selector, default) = (self.operand(0)?, this.word(1)?);
                let (mut targets, mut cases) = (vec![default], String::new());
                for case in this.words_from(2).chunks(if selector.ty.bits() == 64 { 3 } else { 2 })
                {
                    let (target, literal) = case.split_last().ok_or("a case is cut short")?;
                    let bits = literal.iter().rfold(0, |bits, &word| bits << 32 | u64::from(word));
                    cases += &format!(" {}, label %b{target}", Value::number(&selector.ty, bits));
                    targets.push(*target);
                }
                self.branch(format!("switch {selector}, label %b{default} [{cases} ]"), &targets)
            }
            _ => self.branch("unreachable".into(), &[]),
        }
    }

    fn branch(&mut self, mut line: String, targets: &[u32]) -> Result<()> {
        let body = self.body()?;
        let block = body.block.take().ok_or("it is outside a block")?;
        for &target in targets {
            body.predecessors.entry(target).or_default().push(block);
        }
        if let Some(node) = targets.iter().find_map(|target| body.loops.get(target)) {
            line += &format!(", !llvm.loop !{node}");
        }
        self.statement(line)
    }
}
