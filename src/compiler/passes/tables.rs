//! Reads a program's constant tables from the constant bank where a whole warp reads one element.
//!
//! Such a read costs almost nothing there. Different elements would be served one after another,
//! many times slower than from global memory, so the table stays there too.

use std::collections::HashMap;

use inkwell::module::Module;

use super::flow;
use crate::compiler::llvm::Opcode::*;
use crate::compiler::llvm::{Builder, ModuleExt, Value, space};

/// Half of the bank.
const MOST_BYTES: usize = 32 << 10;

pub fn broadcast(module: &Module) {
    let (mut twins, mut room) = (HashMap::new(), MOST_BYTES);
    for kernel in module.kernels() {
        let loads =
            kernel.instructions().into_iter().filter(|at| at.is(LLVMLoad) && at.is_plain_access());
        let loads: Vec<_> =
            loads.filter_map(|load| Some((load, table_of(load.operand(0))?))).collect();
        if loads.is_empty() {
            continue;
        }
        let own = flow::dependents(
            kernel.instructions().into_iter().filter(is_per_thread).collect(),
            |_, _| true,
        );
        for (load, table) in loads.into_iter().filter(|(load, _)| !own.contains(load)) {
            let twin = twins.entry(table).or_insert_with(|| {
                room =
                    room.checked_sub(module.size_of(table.content_type()) + table.alignment())?;
                Some(module.define_variable(
                    &table.name(),
                    table.initializer()?,
                    space::CONSTANT,
                    table.alignment(),
                ))
            });
            if let Some(twin) = *twin {
                twin.set_read_only();
                let builder = Builder::before(load);
                let [address, start] = [load.operand(0), table]
                    .map(|at| builder.cast(LLVMPtrToInt, at, module.int(64)));
                load.set_operand(
                    0,
                    builder.advance(twin, module.int(8), builder.binary(LLVMSub, address, start)),
                );
            }
        }
    }
}

fn table_of(address: Value) -> Option<Value> {
    if address.is(LLVMGetElementPtr) {
        return table_of(address.operand(0));
    }
    let is_table = address.is_variable()
        && address.is_read_only()
        && address.ty().space() == Some(space::GLOBAL);
    is_table.then_some(address)
}

/// Whether its result may differ between threads whose operands are the same.
fn is_per_thread(instruction: &Value) -> bool {
    let is_common = |name: String| {
        let is_arithmetic = name.starts_with("llvm.") && !name.starts_with("llvm.nvvm.");
        is_arithmetic || ["ctaid", "ntid", "__vg_block_"].iter().any(|part| name.contains(part))
    };
    matches!(instruction.opcode(), Some(LLVMAlloca | LLVMAtomicRMW | LLVMAtomicCmpXchg))
        || instruction.callee().is_some_and(|callee| !is_common(callee.name()))
}
