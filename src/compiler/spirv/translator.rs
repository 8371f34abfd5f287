//! The state of one translation, and the few ways in which it writes LLVM IR.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::rc::Rc;

use super::functions::Body;
use super::reader::{Binary, Instruction};
use super::types::Type;
use super::{Request, Result, list};

/// Constants can share parts, and text cannot. This bounds how far a module may grow.
const MAX_TEXT_BYTES: usize = 16 << 20;
const MAX_TEXT_BYTES_PER_WORD: usize = 256;

/// It displays as an LLVM operand: the type, and then the text.
#[derive(Clone)]
pub struct Value {
    pub ty: Type,
    pub text: Rc<str>,
    pub known: Known,
}

#[derive(Clone)]
pub enum Known {
    Nothing,
    /// The bits of a scalar constant, extended with zeros.
    Bits(u64),
    /// The members of a constant, or the image and the sampler of a sampled image.
    Parts(Rc<[Value]>),
    /// It points into a packed struct.
    Unaligned,
}

impl Known {
    /// What still holds once the value is cast to another type.
    pub fn after_cast(&self) -> Self {
        if let Self::Unaligned = self { Self::Unaligned } else { Self::Nothing }
    }
}

impl Value {
    pub fn new(ty: &Type, text: impl Into<Rc<str>>) -> Self {
        Self { ty: ty.clone(), text: text.into(), known: Known::Nothing }
    }

    /// A number with these bits, or a vector of them.
    pub fn number(ty: &Type, bits: u64) -> Self {
        let bits = bits & u64::MAX >> (64 - ty.bits());
        let (text, known) = match ty {
            Type::Vector(element, count) => {
                let element = Self::number(element, bits);
                (format!("splat ({element})"), Known::Parts(vec![element; *count as usize].into()))
            }
            Type::Float(width) => (format!("bitcast (i{width} {bits} to {ty})"), Known::Bits(bits)),
            _ => (bits.to_string(), Known::Bits(bits)),
        };
        Self { known, ..Self::new(ty, text) }
    }

    pub fn bits(&self) -> Result<u64> {
        match self.known {
            Known::Bits(bits) => Ok(bits),
            _ => Err("an operand is not a scalar constant".into()),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {}", self.ty, self.text)
    }
}

pub struct Translator<'m> {
    pub binary: &'m Binary<'m>,
    pub request: &'m Request<'m>,
    /// The instruction that is being translated.
    pub this: Instruction<'m>,
    /// Each type, and how deep it nests.
    pub types: HashMap<u32, (Type, u32)>,
    pub values: HashMap<u32, Value>,
    /// Builtin variables and constant samplers, which each function computes for itself.
    pub per_function: HashMap<u32, Instruction<'m>>,
    /// The entry points' names.
    pub kernels: HashMap<String, Instruction<'m>>,
    pub may_contract: bool,
    /// `None` between functions.
    pub body: Option<Body<'m>>,
    /// The declaration of each builtin, by its name.
    pub builtins: BTreeMap<String, String>,
    /// Numbered metadata, which cannot stand inside a function.
    pub metadata: String,
    text: String,
    budget: usize,
    next_name: usize,
}

impl<'m> Translator<'m> {
    pub fn new(binary: &'m Binary<'m>, request: &'m Request<'m>, first: Instruction<'m>) -> Self {
        Self {
            binary,
            request,
            this: first,
            types: HashMap::new(),
            values: HashMap::new(),
            per_function: HashMap::new(),
            kernels: HashMap::new(),
            may_contract: true,
            body: None,
            builtins: BTreeMap::new(),
            metadata: String::new(),
            text: String::new(),
            budget: MAX_TEXT_BYTES + request.module.len() / 4 * MAX_TEXT_BYTES_PER_WORD,
            next_name: 0,
        }
    }

    pub fn finish(self) -> String {
        self.builtins.into_values().fold(self.text + &self.metadata, |text, line| text + &line)
    }

    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        self.budget = self.budget.checked_sub(bytes).ok_or("the module expands too far")?;
        Ok(())
    }

    /// Ends a line with the instruction that it comes from, for LLVM's parser to quote.
    pub fn sign(&mut self, line: String) -> Result<String> {
        self.spend(line.len())?;
        Ok(format!("{line} {}{}\n", super::SIGNATURE, self.this))
    }

    pub fn global(&mut self, line: String) -> Result<()> {
        let line = self.sign(line)?;
        self.append(&line);
        Ok(())
    }

    pub fn append(&mut self, signed: &str) {
        self.text += signed;
    }

    pub fn body(&mut self) -> Result<&mut Body<'m>> {
        self.body.as_mut().ok_or_else(|| "it is outside a function".into())
    }

    pub fn statement(&mut self, line: String) -> Result<()> {
        let line = self.sign(line)?;
        self.body()?.lines.push(line);
        Ok(())
    }

    /// A number that no other name or metadata node has.
    pub fn fresh(&mut self) -> usize {
        self.next_name += 1;
        self.next_name
    }

    /// Adds an instruction, whose result has the type `ty`.
    pub fn emit(&mut self, ty: &Type, instruction: String) -> Result<Value> {
        let (id, number) = (self.this.result, self.fresh());
        let name = format!("%v{id}.{number}");
        let line =
            if let Type::Void = ty { instruction } else { format!("{name} = {instruction}") };
        self.statement(line)?;
        Ok(Value::new(ty, name))
    }

    pub fn value(&self, id: u32) -> Result<Value> {
        self.values.get(&id).cloned().ok_or_else(|| format!("%{id} is not a value here"))
    }

    pub fn operand(&self, index: usize) -> Result<Value> {
        self.value(self.this.word(index)?)
    }

    pub fn operands<const N: usize>(&self) -> Result<[Value; N]> {
        let values = (0..N).map(|index| self.operand(index)).collect::<Result<Vec<_>>>()?;
        Ok(std::array::from_fn(|index| values[index].clone()))
    }

    pub fn operands_from(&self, index: usize) -> Result<Vec<Value>> {
        self.this.words_from(index).iter().map(|&id| self.value(id)).collect()
    }

    pub fn constant(&self, index: usize) -> Result<u64> {
        self.operand(index)?.bits()
    }

    pub fn result_type(&self) -> Result<Type> {
        self.type_of(self.this.result_type)
    }

    /// Between functions it gives a constant expression.
    pub fn cast(&mut self, op: &str, value: &Value, to: &Type) -> Result<Value> {
        if value.ty.to_string() == to.to_string() {
            Ok(Value { ty: to.clone(), ..value.clone() })
        } else if self.body.is_none() {
            self.expression(to, format!("{op} ({value} to {to})"))
        } else {
            self.emit(to, format!("{op} {value} to {to}"))
        }
    }

    pub fn expression(&mut self, ty: &Type, text: String) -> Result<Value> {
        self.spend(text.len())?;
        Ok(Value::new(ty, text))
    }

    /// Changes the width of an integer.
    pub fn resize(&mut self, value: &Value, to: &Type, signed: bool) -> Result<Value> {
        let extend = if signed { "sext" } else { "zext" };
        self.cast(if to.bits() < value.ty.bits() { "trunc" } else { extend }, value, to)
    }

    pub fn binary(&mut self, op: &str, left: &Value, right: &Value) -> Result<Value> {
        self.emit(&left.ty, format!("{op} {left}, {}", right.text))
    }

    pub fn with_number(&mut self, op: &str, left: &Value, right: u64) -> Result<Value> {
        self.binary(op, left, &Value::number(&left.ty, right))
    }

    pub fn compare(&mut self, op: &str, left: &Value, right: &Value) -> Result<Value> {
        self.emit(&Type::Bool.times(left.ty.lanes()), format!("{op} {left}, {}", right.text))
    }

    pub fn compare_to_zero(&mut self, op: &str, value: &Value) -> Result<Value> {
        self.compare(op, value, &Value::number(&value.ty, 0))
    }

    pub fn select(&mut self, test: &Value, yes: &Value, no: &Value) -> Result<Value> {
        self.emit(&yes.ty, format!("select {test}, {yes}, {no}"))
    }

    /// LLVM's parser declares the overload that the arguments ask for.
    pub fn intrinsic(&mut self, name: &str, result: &Type, arguments: &[&Value]) -> Result<Value> {
        self.emit(result, format!("call {result} @llvm.{name}({})", list(arguments)))
    }
}
