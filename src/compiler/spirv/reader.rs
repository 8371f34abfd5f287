//! Splits a module into instructions, and gathers what its annotations say about each id.
//!
//! Only `rspirv`'s grammar is used. Its parser panics on some malformed modules, and takes just one
//! of the variable operands of `OpSpecConstantOp`.

use std::collections::HashMap;
use std::fmt;

use once_cell::sync::Lazy;
use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use rspirv::spirv::{Decoration, MAGIC_NUMBER, Op};

use super::{MINOR_VERSIONS, Result};

const HEADER_WORDS: usize = 5;

/// Whether each instruction has a result type, and a result.
static RESULTS: Lazy<HashMap<Op, [bool; 2]>> = Lazy::new(|| {
    let rows = INSTRUCTION_TABLE.iter().map(|row| {
        let has = |kind| row.operands.iter().any(|operand| operand.kind == kind);
        (row.opcode, [OperandKind::IdResultType, OperandKind::IdResult].map(has))
    });
    rows.collect()
});

#[derive(Clone, Copy)]
pub struct Instruction<'m> {
    pub op: Op,
    /// Its offset in the module, in words.
    pub at: usize,
    /// Each is 0, which is no id, where the instruction has none.
    pub result_type: u32,
    pub result: u32,
    pub operands: &'m [u32],
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        if self.result != 0 {
            write!(formatter, "%{} = ", self.result)?;
        }
        write!(formatter, "Op{:?} at word {}", self.op, self.at)
    }
}

impl<'m> Instruction<'m> {
    pub fn word(&self, index: usize) -> Result<u32> {
        self.operands.get(index).copied().ok_or_else(|| "an operand is missing".into())
    }

    pub fn words_from(&self, index: usize) -> &'m [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// An operand that is one of an enumeration's values.
    pub fn choice<T>(&self, index: usize, decode: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word(index)?;
        decode(word).ok_or_else(|| format!("operand {index} has the unknown value {word}"))
    }

    pub fn blame(&self, cause: String) -> String {
        format!("SPIR-V {self}: {cause}")
    }
}

/// The string that starts `words`, and the words after it.
pub fn string(words: &[u32]) -> Result<(String, &[u32])> {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    let bytes: Vec<u8> = bytes.take_while(|&byte| byte != 0).collect();
    let rest = words.get(bytes.len() / 4 + 1..).ok_or("a string has no end")?;
    Ok((String::from_utf8_lossy(&bytes).into_owned(), rest))
}

/// The module's words in our byte order, once its header is checked.
pub fn words(module: &[u8]) -> Result<Vec<u32>> {
    let (words, rest) = module.as_chunks();
    let mut words: Vec<u32> = words.iter().copied().map(u32::from_le_bytes).collect();
    if words.first() == Some(&MAGIC_NUMBER.swap_bytes()) {
        words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    if words.len() < HEADER_WORDS || words[0] != MAGIC_NUMBER || !rest.is_empty() {
        return Err("this is not a SPIR-V module: it needs a header, and whole words".into());
    }
    let [_, major, minor, _] = words[1].to_be_bytes();
    if major != 1 || !MINOR_VERSIONS.contains(&minor.into()) {
        let newest = MINOR_VERSIONS.end();
        return Err(format!("SPIR-V {major}.{minor} is not supported: 1.0 to 1.{newest} are"));
    }
    Ok(words)
}

#[derive(Default)]
pub struct Binary<'m> {
    pub instructions: Vec<Instruction<'m>>,
    definitions: HashMap<u32, usize>,
    names: HashMap<u32, String>,
    decorations: HashMap<u32, Vec<(Decoration, &'m [u32])>>,
    groups: HashMap<u32, Vec<u32>>,
}

impl<'m> Binary<'m> {
    pub fn read(words: &'m [u32]) -> Result<Self> {
        let mut binary = Self::default();
        let mut at = HEADER_WORDS;
        while let Some(&first) = words.get(at) {
            let (length, code) = (first as usize >> 16, first & 0xFFFF);
            let known = Op::from_u32(code).and_then(|op| Some((op, *RESULTS.get(&op)?)));
            let (op, has) = known.ok_or_else(|| format!("SPIR-V word {at}: no opcode {code}"))?;
            let mut instruction = Instruction { op, at, result_type: 0, result: 0, operands: &[] };
            let ids = has.into_iter().filter(|&has| has).count();
            let Some(body) = words.get(at + 1..at + length).filter(|body| body.len() >= ids) else {
                return Err(instruction.blame("it is cut short".into()));
            };
            instruction.result_type = if has[0] { body[0] } else { 0 };
            instruction.result = if has[1] { body[ids - 1] } else { 0 };
            instruction.operands = &body[ids..];
            binary.add(instruction).map_err(|cause| instruction.blame(cause))?;
            at += length;
        }
        Ok(binary)
    }

    fn add(&mut self, instruction: Instruction<'m>) -> Result<()> {
        let (id, index) = (instruction.result, self.instructions.len());
        if id != 0 && self.definitions.insert(id, index).is_some() {
            return Err("its id is already defined".into());
        }
        match instruction.op {
            Op::Name => {
                self.names.insert(instruction.word(0)?, string(instruction.words_from(1))?.0);
            }
            Op::Decorate => {
                let entry =
                    (instruction.choice(1, Decoration::from_u32)?, instruction.words_from(2));
                self.decorations.entry(instruction.word(0)?).or_default().push(entry);
            }
            Op::GroupDecorate => {
                for &target in instruction.words_from(1) {
                    self.groups.entry(target).or_default().push(instruction.word(0)?);
                }
            }
            _ => {}
        }
        self.instructions.push(instruction);
        Ok(())
    }

    pub fn all(&self, op: Op) -> impl Iterator<Item = Instruction<'m>> {
        self.instructions.iter().copied().filter(move |instruction| instruction.op == op)
    }

    /// The instruction that defines `id`, which must be an `op`, and all that follow it.
    pub fn from(&self, id: u32, op: Op) -> Result<&[Instruction<'m>]> {
        let rest = self.definitions.get(&id).map(|&index| &self.instructions[index..]);
        rest.filter(|rest| rest[0].op == op).ok_or_else(|| format!("%{id} is not an Op{op:?}"))
    }

    pub fn name(&self, id: u32) -> Option<&str> {
        self.names.get(&id).map(String::as_str)
    }

    /// The operands of each decoration of this kind on `id`, its groups' included.
    pub fn decorations(&self, id: u32, kind: Decoration) -> impl Iterator<Item = &'m [u32]> {
        let owners = self.groups.get(&id).into_iter().flatten().copied().chain([id]);
        let all = owners.filter_map(|owner| self.decorations.get(&owner)).flatten();
        all.filter(move |entry| entry.0 == kind).map(|entry| entry.1)
    }

    pub fn has(&self, id: u32, kind: Decoration) -> bool {
        self.decorations(id, kind).next().is_some()
    }

    /// The number that a decoration carries.
    pub fn number(&self, id: u32, kind: Decoration) -> Option<u32> {
        self.decorations(id, kind).next()?.first().copied()
    }
}
