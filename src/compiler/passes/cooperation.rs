//! How far a kernel's work-items depend on each other, and so on which threads they run.

use super::places::{self, Place};
use super::{aliasing, call_graph, local_memory};
use crate::abi::{Hidden, KernelInfo};
use crate::compiler::llvm::Opcode::*;
use crate::compiler::llvm::{Value, space};

/// From the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cooperation {
    /// Any thread can run any work-item, in any order.
    None,
    /// A group shares memory.
    Memory,
    /// A group waits at barriers.
    Barriers,
    /// The work-items of a warp rely on running in step.
    Lockstep,
    /// Work-items may wait for other groups, or look at the thread that runs them.
    Unknown,
}

const BARRIERS: &[&str] = &["llvm.nvvm.barrier.cta.sync.aligned.all", "__vg_host_barrier"];

/// The beginnings of the device's own instructions that concern one thread alone.
const PRIVATE_INSTRUCTIONS: &str = ".reg abs add and bf brev ceil clz cos cvt d2 div dp2a dp4a ex2 f2 \
    fabs floor fma fmax fmin i2 idp lg2 ll2 lohi lop3 mad max min mov mul neg not or popc prmt rcp \
    round rsqrt sad saturate selp setp shf. shl shr sin sqrt sub suld sust tanh tex trunc ui2 ull2 xor";

pub fn of(kernel: Value) -> Cooperation {
    let all = call_graph::reached_instructions(kernel).into_iter();
    all.map(of_instruction).max().unwrap_or(Cooperation::None)
}

/// What it calls is not looked into.
pub fn of_instruction(instruction: Value) -> Cooperation {
    let is_local = |value: Value| value.ty().space() == Some(space::LOCAL);
    let is_cast_local = |value: Value| value.is(LLVMAddrSpaceCast) && is_local(value.operand(0));
    let shares = instruction.operands().any(|value| is_local(value) || is_cast_local(value));
    let own = match instruction.opcode() {
        Some(LLVMLoad | LLVMStore) if instruction.is_plain_access() => Cooperation::None,
        Some(LLVMLoad | LLVMStore) if is_private(instruction) => Cooperation::None,
        Some(LLVMLoad | LLVMStore) if shares && !instruction.is_atomic() => Cooperation::Lockstep,
        // A work-item can only wait on an atomic whose result it looks at.
        Some(LLVMAtomicRMW) if !instruction.is_used() => Cooperation::None,
        Some(LLVMLoad | LLVMStore | LLVMAtomicRMW | LLVMAtomicCmpXchg) => Cooperation::Unknown,
        Some(LLVMFence) => Cooperation::Unknown,
        Some(LLVMCall) => of_call(instruction),
        _ => Cooperation::None,
    };
    own.max(if shares { Cooperation::Memory } else { Cooperation::None })
}

fn is_private(access: Value) -> bool {
    let origins = access.address().and_then(aliasing::origins);
    origins.is_some_and(|all| all.iter().all(|origin| origin.is(LLVMAlloca)))
}

fn of_call(call: Value) -> Cooperation {
    let is_private =
        |text: &str| PRIVATE_INSTRUCTIONS.split_whitespace().any(|start| text.starts_with(start));
    let is_harmless = if let Some((text, _)) = call.assembly() {
        let mut statements = text
            .split(';')
            .map(|part| part.trim_matches(|c: char| c.is_whitespace() || "{}".contains(c)));
        // A carry may come from the statement before, and `%` starts the name of a special register.
        let own_start = &text[..text.find(".cc").unwrap_or(text.len())];
        statements.all(|statement| statement.is_empty() || is_private(statement))
            && !["addc", "subc", "madc"].iter().any(|carries| own_start.contains(carries))
            && !text.contains('%')
    } else {
        let Some(callee) = call.callee().filter(|callee| callee.is_function()) else {
            return Cooperation::Unknown;
        };
        match callee.name().as_str() {
            name if BARRIERS.contains(&name) => return Cooperation::Barriers,
            "llvm.nvvm.membar.cta" => return Cooperation::Lockstep,
            local_memory::ARGUMENT => return Cooperation::Memory,
            name => match name.strip_prefix("llvm.nvvm.") {
                Some(instruction) => is_private(instruction),
                None => !name.starts_with("__vg_host_"),
            },
        }
    };
    if is_harmless { Cooperation::None } else { Cooperation::Unknown }
}

/// The value of [`KernelInfo::sees_groups`].
pub fn sees_groups(function: Value, kernel: &KernelInfo) -> bool {
    let is_of_groups = |(value, _): &(Hidden, usize)| {
        matches!(value, Hidden::NumGroups(_) | Hidden::EnqueuedLocalSize(_))
    };
    let sees = |instruction| {
        of_instruction(instruction) != Cooperation::None
            || places::asked_by(instruction).is_some_and(|(place, _)| place != Place::Item)
    };
    kernel.hidden.iter().any(is_of_groups)
        || call_graph::reached_instructions(function).into_iter().any(sees)
}
