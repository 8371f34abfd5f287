//! Atomics, barriers and fences. Their scopes and orders need not be constants.

use rspirv::spirv::{MemorySemantics, Op, Scope};

use super::Result;
use super::mangle::{Argument, Shape};
use super::translator::{Translator, Value};
use super::types::{INT, Type};

/// OpenCL C's `memory_scope` for each of SPIR-V's, four bits apiece from the right.
const SCOPES: u64 = 0x0_4_1_2_3;

/// OpenCL C's `memory_order` for each of SPIR-V's, from the weakest up.
const ORDERS: [(MemorySemantics, u64); 4] = [
    (MemorySemantics::ACQUIRE, 2),
    (MemorySemantics::RELEASE, 3),
    (MemorySemantics::ACQUIRE_RELEASE, 4),
    (MemorySemantics::SEQUENTIALLY_CONSISTENT, 5),
];

fn is_relaxed(semantics: &Value) -> bool {
    let orders = |bits| ORDERS.iter().any(|order| u64::from(order.0.bits()) & bits != 0);
    semantics.bits().is_ok_and(|bits| !orders(bits))
}

impl Translator<'_> {
    fn scope(&mut self, scope: &Value) -> Result<Argument> {
        let shift = self.with_number("mul", scope, 4)?;
        let shifted = self.binary("lshr", &Value::number(&INT, SCOPES), &shift)?;
        Ok(Argument(self.with_number("and", &shifted, 15)?, Shape::Named("memory_scope".into())))
    }

    fn order(&mut self, semantics: &Value) -> Result<Argument> {
        let mut order = Value::number(&INT, 0);
        for (flag, number) in ORDERS {
            let bit = self.with_number("and", semantics, flag.bits().into())?;
            let is_set = self.compare_to_zero("icmp ne", &bit)?;
            order = self.select(&is_set, &Value::number(&INT, number), &order)?;
        }
        Ok(Argument(order, Shape::Named("memory_order".into())))
    }

    /// Local, global and image memory are bits 8, 9 and 11 in SPIR-V, and 0, 1 and 2 in OpenCL C.
    fn fence_flags(&mut self, semantics: &Value) -> Result<Argument> {
        let mut part = |shift, mask| {
            let shifted = self.with_number("lshr", semantics, shift)?;
            self.with_number("and", &shifted, mask)
        };
        let (buffers, images) = (part(8, 3)?, part(9, 4)?);
        self.binary("or", &buffers, &images)?.unsigned()
    }

    pub fn control_barrier(&mut self) -> Result<Value> {
        let arguments = [self.fence_flags(&self.operand(2)?)?, self.scope(&self.operand(1)?)?];
        self.builtin(&format!("{}_barrier", self.group()?), &Type::Void, &arguments)
    }

    pub fn memory_barrier(&mut self) -> Result<Value> {
        let [scope, semantics] = self.operands()?;
        let arguments =
            [self.fence_flags(&semantics)?, self.order(&semantics)?, self.scope(&scope)?];
        self.builtin("atomic_work_item_fence", &Type::Void, &arguments)
    }

    pub fn pointer_semantics(&mut self) -> Result<Value> {
        let pointer = self.generic(&self.operand(0)?, Shape::of(&Type::Void, true)?, "")?;
        let flags = self.builtin("get_fence", &INT, &[pointer])?;
        self.with_number("shl", &flags, 8)
    }

    /// `None` means that the instruction is of another kind.
    pub fn atomic(&mut self) -> Result<Option<Value>> {
        let op = self.this.op;
        let name = match op {
            Op::AtomicLoad => "load",
            Op::AtomicStore | Op::AtomicFlagClear => "store",
            Op::AtomicExchange | Op::AtomicFlagTestAndSet => "exchange",
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => "compare_exchange_strong",
            Op::AtomicIAdd | Op::AtomicIIncrement | Op::AtomicFAddEXT => "fetch_add",
            Op::AtomicISub | Op::AtomicIDecrement => "fetch_sub",
            Op::AtomicSMin | Op::AtomicUMin | Op::AtomicFMinEXT => "fetch_min",
            Op::AtomicSMax | Op::AtomicUMax | Op::AtomicFMaxEXT => "fetch_max",
            Op::AtomicAnd => "fetch_and",
            Op::AtomicOr => "fetch_or",
            Op::AtomicXor => "fetch_xor",
            _ => return Ok(None),
        };
        let name = format!("atomic_{name}_explicit");
        let [pointer, mut scope, semantics] = self.operands()?;
        let ty = self.pointee(&pointer.ty)?;
        let signed = !matches!(op, Op::AtomicUMin | Op::AtomicUMax);
        let object = self.generic(&pointer, Shape::of(&ty, signed)?.after("U7_Atomic"), "V")?;
        // Both common producers write OpenCL 1's atomics, which hold across the device, this way.
        if is_relaxed(&semantics) && scope.bits() == Ok(Scope::Workgroup as u64) {
            scope = Value::number(&INT, Scope::Device as u64);
        }
        let (order, scope) = (self.order(&semantics)?, self.scope(&scope)?);
        let operand = match op {
            Op::AtomicLoad => return self.builtin(&name, &ty, &[object, order, scope]).map(Some),
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                let [_, _, _, failure, new, expected] = self.operands()?;
                let slot = self.temporary(&expected)?;
                let found = self.generic(&slot, Shape::of(&ty, true)?, "")?;
                let arguments = [object, found, new.signed()?, order, self.order(&failure)?, scope];
                self.builtin(&name, &Type::Bool, &arguments)?;
                return self.emit(&ty, format!("load {ty}, {slot}")).map(Some);
            }
            Op::AtomicIIncrement | Op::AtomicIDecrement | Op::AtomicFlagTestAndSet => {
                Value::number(&ty, 1)
            }
            Op::AtomicFlagClear => Value::number(&ty, 0),
            _ => self.operand(3)?,
        };
        let returns = if self.this.result == 0 { &Type::Void } else { &ty };
        let old =
            self.builtin(&name, returns, &[object, operand.with_sign(signed)?, order, scope])?;
        if op == Op::AtomicFlagTestAndSet { self.compare_to_zero("icmp ne", &old) } else { Ok(old) }
            .map(Some)
    }
}
