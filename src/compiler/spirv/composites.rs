//! Building vectors, arrays and structs, and taking them apart.

use rspirv::spirv::Op;

use super::translator::{Translator, Value};
use super::types::Type;
use super::{Result, list};

impl Translator<'_> {
    pub fn composite(&mut self) -> Result<Value> {
        let (this, ty) = (self.this, self.result_type()?);
        match this.op {
            Op::CompositeConstruct => {
                let mut parts = Vec::new();
                for part in self.operands_from(0)? {
                    match ty {
                        Type::Vector(..) => parts.extend(self.lanes(&part)?),
                        _ => parts.push(part),
                    }
                }
                self.construct(&ty, parts)
            }
            Op::CompositeExtract => {
                let mut path = this.words_from(1).iter();
                path.try_fold(self.operand(0)?, |whole, &index| self.extract(&whole, index.into()))
            }
            Op::CompositeInsert => {
                let [part, whole] = self.operands()?;
                self.insert_deep(&whole, this.words_from(2), part)
            }
            Op::VectorExtractDynamic => {
                self.emit(&ty, format!("extractelement {}", list(self.operands::<2>()?)))
            }
            Op::VectorInsertDynamic => {
                self.emit(&ty, format!("insertelement {}", list(self.operands::<3>()?)))
            }
            Op::VectorShuffle => {
                let [first, second] = self.operands()?;
                // LLVM wants two vectors of one length.
                let (count, width) = (first.ty.lanes(), first.ty.lanes().max(second.ty.lanes()));
                let (first, second) = (self.widen(&first, width)?, self.widen(&second, width)?);
                let lanes = this.words_from(2).iter().map(|&lane| match lane {
                    lane if lane < count => Some(lane),
                    lane => lane.checked_add(width - count).filter(|&lane| lane != u32::MAX),
                });
                self.shuffle(&first, &second, lanes.collect())
            }
            _ => self.copy_logical(&self.operand(0)?, &ty),
        }
    }

    pub fn construct(&mut self, ty: &Type, parts: Vec<Value>) -> Result<Value> {
        if ty.lanes() == 1 && ty.count().is_none() {
            return parts.into_iter().next().ok_or_else(|| "an operand is missing".into());
        }
        let mut parts = (0..).zip(parts);
        parts.try_fold(Value::new(ty, "undef"), |whole, (at, part)| self.insert(&whole, at, &part))
    }

    pub fn lanes(&mut self, value: &Value) -> Result<Vec<Value>> {
        match value.ty.lanes() {
            1 => Ok(vec![value.clone()]),
            count => (0..count).map(|lane| self.extract(value, lane.into())).collect(),
        }
    }

    pub fn splat(&mut self, scalar: &Value, lanes: u32) -> Result<Value> {
        self.construct(&scalar.ty.times(lanes), vec![scalar.clone(); lanes as usize])
    }

    /// Adds undefined lanes to a vector, or drops its last ones.
    pub fn widen(&mut self, vector: &Value, lanes: u32) -> Result<Value> {
        match (vector.ty.lanes(), lanes) {
            (has, wanted) if has == wanted => Ok(vector.clone()),
            (_, 1) => self.extract(vector, 0),
            (has, _) => self.shuffle(
                vector,
                vector,
                (0..lanes).map(|at| (at < has).then_some(at)).collect(),
            ),
        }
    }

    fn shuffle(&mut self, first: &Value, second: &Value, lanes: Vec<Option<u32>>) -> Result<Value> {
        let mask =
            lanes.iter().map(|lane| lane.map_or("i32 poison".into(), |at| format!("i32 {at}")));
        let (ty, mask) = (first.ty.scalar().times(lanes.len() as u32), list(mask));
        self.emit(&ty, format!("shufflevector {first}, {second}, <{} x i32> <{mask}>", lanes.len()))
    }

    fn extract(&mut self, whole: &Value, index: u64) -> Result<Value> {
        let instruction = match whole.ty {
            Type::Vector(..) => format!("extractelement {whole}, i64 {index}"),
            _ => format!("extractvalue {whole}, {index}"),
        };
        self.emit(&whole.ty.member(index)?, instruction)
    }

    fn insert(&mut self, whole: &Value, index: u64, part: &Value) -> Result<Value> {
        let instruction = match whole.ty {
            Type::Vector(..) => format!("insertelement {whole}, {part}, i64 {index}"),
            _ => format!("insertvalue {whole}, {part}, {index}"),
        };
        self.emit(&whole.ty, instruction)
    }

    fn insert_deep(&mut self, whole: &Value, path: &[u32], part: Value) -> Result<Value> {
        let part = match *path {
            [] => return Ok(part),
            [_] => part,
            [index, ..] => {
                let inner = self.extract(whole, index.into())?;
                self.insert_deep(&inner, &path[1..], part)?
            }
        };
        self.insert(whole, path[0].into(), &part)
    }

    /// Copies between types that have the same members, but perhaps not the same layout.
    fn copy_logical(&mut self, value: &Value, to: &Type) -> Result<Value> {
        let differs = value.ty.to_string() != to.to_string();
        let Some(count) = to.count().filter(|_| differs) else { return Ok(value.clone()) };
        (0..count).try_fold(Value::new(to, "undef"), |whole, index| {
            let part = self.extract(value, index)?;
            let part = self.copy_logical(&part, &to.member(index)?)?;
            self.insert(&whole, index, &part)
        })
    }
}
