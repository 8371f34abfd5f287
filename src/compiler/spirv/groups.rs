//! Instructions that a work-group or a sub-group executes together.

use rspirv::spirv::{GroupOperation, Op, Scope};

use super::Result;
use super::mangle::Shape;
use super::translator::{Translator, Value};
use super::types::{INT, SIZE, Type};

/// The operator of a reduction or scan, and whether it takes integers as signed.
fn operator(op: Op) -> Option<(&'static str, bool)> {
    use Op::*;
    let name = match op {
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => "add",
        GroupSMin | GroupUMin | GroupFMin => "min",
        GroupSMax | GroupUMax | GroupFMax => "max",
        GroupNonUniformSMin | GroupNonUniformUMin | GroupNonUniformFMin => "min",
        GroupNonUniformSMax | GroupNonUniformUMax | GroupNonUniformFMax => "max",
        GroupNonUniformIMul | GroupNonUniformFMul => "mul",
        GroupNonUniformBitwiseAnd => "and",
        GroupNonUniformBitwiseOr => "or",
        GroupNonUniformBitwiseXor => "xor",
        GroupNonUniformLogicalAnd => "logical_and",
        GroupNonUniformLogicalOr => "logical_or",
        GroupNonUniformLogicalXor => "logical_xor",
        _ => return None,
    };
    Some((name, !matches!(op, GroupUMin | GroupUMax | GroupNonUniformUMin | GroupNonUniformUMax)))
}

/// The function for an instruction whose operands are a value and then numbers of lanes.
fn sub_group_function(op: Op, operands: usize) -> Option<&'static str> {
    Some(match op {
        Op::GroupNonUniformAll => "non_uniform_all",
        Op::GroupNonUniformAny => "non_uniform_any",
        Op::GroupNonUniformAllEqual => "non_uniform_all_equal",
        Op::GroupNonUniformBroadcast => "non_uniform_broadcast",
        Op::GroupNonUniformBroadcastFirst => "broadcast_first",
        Op::GroupNonUniformBallot => "ballot",
        Op::GroupNonUniformInverseBallot => "inverse_ballot",
        Op::GroupNonUniformBallotBitExtract => "ballot_bit_extract",
        Op::GroupNonUniformBallotFindLSB => "ballot_find_lsb",
        Op::GroupNonUniformBallotFindMSB => "ballot_find_msb",
        Op::GroupNonUniformShuffle => "shuffle",
        Op::GroupNonUniformShuffleXor => "shuffle_xor",
        Op::GroupNonUniformShuffleUp => "shuffle_up",
        Op::GroupNonUniformShuffleDown => "shuffle_down",
        Op::GroupNonUniformRotateKHR if operands > 3 => "clustered_rotate",
        Op::GroupNonUniformRotateKHR => "rotate",
        _ => return None,
    })
}

impl Translator<'_> {
    /// The group that the first operand names, as builtin functions spell it.
    pub fn group(&self) -> Result<&'static str> {
        match Scope::from_u32(self.constant(0)? as u32) {
            Some(Scope::Workgroup) => Ok("work_group"),
            Some(Scope::Subgroup) => Ok("sub_group"),
            _ => Err("the execution scope must be Workgroup or Subgroup".into()),
        }
    }

    /// `None` means that the instruction is of another kind.
    pub fn collective(&mut self) -> Result<Option<Value>> {
        let this = self.this;
        if let Some((operator, signed)) = operator(this.op) {
            return self.reduce(operator, signed).map(Some);
        }
        if let Some(name) = sub_group_function(this.op, this.operands.len()) {
            let (value, lanes) = (self.operand(1)?, self.operands_from(2)?);
            let is_mask = name.contains("ballot") && name != "ballot";
            let name = format!("sub_group_{name}");
            return self.lane_by_lane(&name, &value, !is_mask, &lanes, &INT).map(Some);
        }
        let value = match this.op {
            Op::GroupNonUniformElect => {
                let elected = self.builtin("sub_group_elect", &INT, &[])?;
                self.compare_to_zero("icmp ne", &elected)
            }
            Op::GroupAll | Op::GroupAny => {
                let which = if this.op == Op::GroupAll { "all" } else { "any" };
                let name = format!("{}_{which}", self.group()?);
                self.lane_by_lane(&name, &self.operand(1)?, true, &[], &INT)
            }
            Op::GroupBroadcast => {
                let (group, ids) = (self.group()?, self.lanes(&self.operand(2)?)?);
                let id_type = if group == "work_group" { SIZE } else { INT };
                self.lane_by_lane(
                    &format!("{group}_broadcast"),
                    &self.operand(1)?,
                    true,
                    &ids,
                    &id_type,
                )
            }
            Op::GroupNonUniformBallotBitCount => {
                let name = match this.choice(1, GroupOperation::from_u32)? {
                    GroupOperation::InclusiveScan => "sub_group_ballot_inclusive_scan",
                    GroupOperation::ExclusiveScan => "sub_group_ballot_exclusive_scan",
                    _ => "sub_group_ballot_bit_count",
                };
                self.lane_by_lane(name, &self.operand(2)?, false, &[], &INT)
            }
            Op::GroupAsyncCopy => {
                let [_, to, from, count, stride, event] = self.operands()?;
                let arguments = [
                    self.pointer_argument(&to, "")?,
                    self.pointer_argument(&from, "K")?,
                    self.count_argument(&count, &SIZE)?,
                    self.count_argument(&stride, &SIZE)?,
                    event.signed()?,
                ];
                self.builtin("async_work_group_strided_copy", &Type::Event, &arguments)
            }
            Op::GroupWaitEvents => {
                let events = self.generic(&self.operand(2)?, Shape::of(&Type::Event, true)?, "")?;
                self.builtin(
                    "wait_group_events",
                    &Type::Void,
                    &[self.operand(1)?.signed()?, events],
                )
            }
            Op::ReadClockKHR => {
                let is_device = self.constant(0)? == Scope::Device as u64;
                let name =
                    format!("clock_read_{}", if is_device { "device" } else { self.group()? });
                let time = self.builtin(&name, &SIZE, &[])?;
                self.cast("bitcast", &time, &self.result_type()?)
            }
            _ => return Ok(None),
        };
        value.map(Some)
    }

    fn reduce(&mut self, operator: &str, signed: bool) -> Result<Value> {
        let uniform = !format!("{:?}", self.this.op).contains("NonUniform");
        let kind = if uniform { "" } else { "non_uniform_" };
        let operation = match self.this.choice(1, GroupOperation::from_u32)? {
            GroupOperation::Reduce => format!("{kind}reduce"),
            GroupOperation::InclusiveScan => format!("{kind}scan_inclusive"),
            GroupOperation::ExclusiveScan => format!("{kind}scan_exclusive"),
            GroupOperation::ClusteredReduce => "clustered_reduce".into(),
            other => return Err(format!("the operation {other:?} is not supported")),
        };
        let name = format!("{}_{operation}_{operator}", self.group()?);
        self.lane_by_lane(&name, &self.operand(2)?, signed, &self.operands_from(3)?, &INT)
    }

    /// Calls `name(value, numbers...)`. OpenCL C has an `int` for each of SPIR-V's booleans, and
    /// mostly lacks the overloads that turn a vector into a vector.
    fn lane_by_lane(
        &mut self,
        name: &str,
        value: &Value,
        signed: bool,
        numbers: &[Value],
        number_type: &Type,
    ) -> Result<Value> {
        let ty = self.result_type()?;
        let splits = value.ty.lanes() > 1 && ty.lanes() > 1;
        let (parts, part_type) =
            if splits { (self.lanes(value)?, ty.scalar()) } else { (vec![value.clone()], &ty) };
        let mut results = Vec::new();
        for mut part in parts {
            if let Type::Bool = part.ty {
                part = self.resize(&part, &INT, false)?;
            }
            let mut arguments = vec![part.with_sign(signed)?];
            for (index, number) in numbers.iter().enumerate() {
                let number = self.resize(number, number_type, false)?;
                arguments.push(number.with_sign(index == 0 && name.ends_with("rotate"))?);
            }
            results.push(match part_type {
                Type::Bool => {
                    let result = self.builtin(name, &INT, &arguments)?;
                    self.compare_to_zero("icmp ne", &result)?
                }
                _ => self.builtin(name, part_type, &arguments)?,
            });
        }
        if splits { self.construct(&ty, results) } else { Ok(results.remove(0)) }
    }
}
