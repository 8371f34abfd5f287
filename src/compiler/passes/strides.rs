//! Estimates how far apart neighbouring work-items' accesses to global memory are. The estimates
//! only choose which variants to try, so they need not be exact.

use std::collections::HashMap;

use inkwell::module::Module;

use super::flow::Flow;
use super::places::{self, Place};
use crate::compiler::llvm::Opcode::*;
use crate::compiler::llvm::{ModuleExt, Value, space};

/// What an unknown factor counts as.
const FAR: i64 = 1 << 16;

pub struct Access {
    pub bytes: usize,
    /// Between neighbours along x and along y, in bytes.
    pub strides: [u64; 2],
    pub in_loop: bool,
    pub is_load: bool,
}

pub fn accesses(module: &Module, kernel: Value) -> Vec<Access> {
    let loops = Flow::of(kernel).loops();
    let mut known = [HashMap::new(), HashMap::new()];
    let mut describe = |at: Value| {
        let address = at.address().filter(|address| address.ty().space() == Some(space::GLOBAL))?;
        let is_load = at.is(LLVMLoad);
        Some(Access {
            bytes: module.size_of(if at.is(LLVMStore) { at.operand(0).ty() } else { at.ty() }),
            strides: [0, 1]
                .map(|axis| stride(module, address, axis, &mut known[axis]).unsigned_abs()),
            in_loop: loops.iter().any(|own| own.blocks.contains(&at.block())),
            is_load,
        })
    };
    kernel.instructions().into_iter().filter_map(&mut describe).collect()
}

/// How much `value` grows from one work-item to the next.
fn stride(module: &Module, value: Value, axis: usize, known: &mut HashMap<Value, i64>) -> i64 {
    if !value.is_instruction() {
        return 0;
    }
    if let Some(&stride) = known.get(&value) {
        return stride;
    }
    // A loop's counter keeps the stride that it starts with.
    known.insert(value, 0);
    let parts: Vec<_> =
        value.operands().map(|operand| stride(module, operand, axis, known)).collect();
    let widest = parts.iter().copied().max_by_key(|stride| stride.unsigned_abs()).unwrap_or(0);
    let number =
        |index| value.operand(index).as_integer().map_or(FAR, |number| (number as i64).min(FAR));
    let result = match value.opcode() {
        _ if places::asked_by(value)
            .is_some_and(|(place, along)| along == axis && place != Place::Group) =>
        {
            1
        }
        Some(LLVMAdd | LLVMOr) => parts[0].saturating_add(parts[1]),
        Some(LLVMSub) => parts[0].saturating_sub(parts[1]),
        Some(LLVMMul) => widest.saturating_mul(number(1)),
        Some(LLVMShl) => parts[0].saturating_mul(1 << number(1).clamp(0, 32)),
        Some(LLVMAShr | LLVMLShr) if parts[0] != 0 => (parts[0] >> number(1).clamp(0, 32)).max(1),
        Some(LLVMGetElementPtr) if parts.len() > 1 => {
            let step = module.size_of(value.step().0) as i64;
            parts[0].saturating_add(parts[1].saturating_mul(step))
        }
        Some(LLVMLoad) if widest != 0 => FAR,
        _ => widest,
    };
    known.insert(value, result);
    result
}
