//! Who calls whom. OpenCL has no function pointers, so every call is direct.

use std::collections::HashSet;

use inkwell::module::Module;

use crate::compiler::llvm::{ModuleExt, Value};

/// The function of each call that `function` makes.
pub fn callees(function: Value) -> impl Iterator<Item = Value> {
    let callees = function.instructions().into_iter().filter_map(Value::callee);
    callees.filter(|callee| callee.is_function())
}

/// `functions`, and all that call one of them, directly or not.
pub fn with_callers(functions: impl IntoIterator<Item = Value>) -> HashSet<Value> {
    let mut pending: Vec<_> = functions.into_iter().collect();
    let mut found = HashSet::new();
    while let Some(function) = pending.pop() {
        if found.insert(function) {
            pending.extend(function.calls().into_iter().map(Value::function));
        }
    }
    found
}

/// The instructions of `function` and of all that it calls, directly or not.
pub fn reached_instructions(function: Value) -> Vec<Value> {
    let (mut found, mut seen) = (function.instructions(), HashSet::new());
    let mut next = 0;
    while let Some(&instruction) = found.get(next) {
        let callee =
            instruction.callee().filter(|&callee| callee.is_function() && seen.insert(callee));
        found.extend(callee.into_iter().flat_map(Value::instructions));
        next += 1;
    }
    found
}

/// The functions that can run an instruction which passes `test`.
pub fn reaching(module: &Module, test: impl Fn(Value) -> bool) -> HashSet<Value> {
    let holds = |function: &Value| function.instructions().into_iter().any(&test);
    with_callers(module.definitions().into_iter().filter(holds))
}

/// The instructions that use `value`, directly or inside a constant expression.
pub fn instructions_using(value: Value) -> Vec<Value> {
    let expand = |user: Value| match user {
        _ if user.is_instruction() => vec![user],
        _ if user.is_variable() => Vec::new(),
        _ => instructions_using(user),
    };
    value.users().into_iter().flat_map(expand).collect()
}
