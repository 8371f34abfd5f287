//! Replaces the operations that libNVVM does not have.
//!
//! The few that matter to its optimiser are spelled out in older ones. Each of the rest is compiled
//! alone by LLVM's back end, and comes back as inline PTX.

use std::collections::HashMap;

use inkwell::module::Module;

use crate::compiler::llvm::{Builder, ModuleExt, Opcode, Predicate, Site, Type, Value};
use crate::compiler::target::ptx::Machine;

/// The families of `llvm.nvvm.*` that libNVVM has under the same names, for `float` and `double`.
const SHARED_FAMILIES: &str = "add mul fma div rcp sqrt rsqrt sin cos lg2 fmin fmax mulhi saturate \
    d2f d2i d2ui d2ll d2ull f2i f2ui f2ll f2ull i2f ui2f ll2f ull2f i2d ui2d ll2d ull2d lohi membar";

pub fn replace(module: &Module, machine: &Machine) -> Result<(), String> {
    let pieces = module.get_context().create_module("pieces");
    machine.adopt(&pieces);
    let (mut known, mut uses) = (HashMap::new(), Vec::new());
    for instruction in module.instructions() {
        if !spell_out(module, instruction) && is_foreign(instruction) {
            let piece = isolate(&pieces, instruction)?;
            let name = format!("piece{}", known.len());
            let chosen = known.entry(piece.printed()).or_insert_with(|| name.clone()).clone();
            if chosen == name {
                piece.set_name(&name)
            } else {
                piece.erase()
            }
            uses.push((instruction, chosen));
        }
    }
    if uses.is_empty() {
        return Ok(());
    }
    let ptx = String::from_utf8_lossy(&machine.emit(&pieces)?).into_owned();
    let mut bodies = HashMap::new();
    for name in known.into_values() {
        let body = body(&ptx, &name).ok_or("an operation needs more than inline PTX")?;
        bodies.insert(name, body);
    }
    uses.into_iter().try_for_each(|(instruction, name)| embed(module, instruction, &bodies[&name]))
}

fn intrinsic_name(instruction: Value) -> Option<String> {
    instruction.callee()?.name().strip_prefix("llvm.").map(str::to_owned)
}

/// Returns whether `instruction` is gone.
fn spell_out(module: &Module, instruction: Value) -> bool {
    if instruction.is(Opcode::LLVMFreeze) {
        instruction.replace(instruction.operand(0));
        return true;
    }
    let Some(name) = intrinsic_name(instruction) else { return false };
    let (builder, first) = (Builder::before(instruction), instruction.operand(0));
    let prefer =
        |predicate, other| builder.choose(builder.compare(predicate, first, other), first, other);
    match name.split('.').next().unwrap_or_default() {
        "smin" => instruction.replace(prefer(Predicate::LLVMIntSLT, instruction.operand(1))),
        "smax" => instruction.replace(prefer(Predicate::LLVMIntSGT, instruction.operand(1))),
        "umin" => instruction.replace(prefer(Predicate::LLVMIntULT, instruction.operand(1))),
        "umax" => instruction.replace(prefer(Predicate::LLVMIntUGT, instruction.operand(1))),
        "abs" => {
            let negated = builder.binary(Opcode::LLVMSub, first.ty().zero(), first);
            instruction.replace(prefer(Predicate::LLVMIntSGT, negated));
        }
        "vector" => {
            let opcode = match name.split('.').nth(2) {
                Some("and") => Opcode::LLVMAnd,
                Some("or") => Opcode::LLVMOr,
                Some("fadd") => Opcode::LLVMFAdd,
                _ => return false,
            };
            // A sum of floats starts from its first argument.
            let terms =
                instruction.call_arguments().into_iter().flat_map(|term| builder.lanes(term));
            let Some(all) = terms.reduce(|sum, term| builder.binary(opcode, sum, term)) else {
                return false;
            };
            instruction.replace(all);
        }
        "lifetime" | "experimental" if instruction.ty().is_void() => instruction.erase(),
        _ if name == "nvvm.barrier.cta.sync.aligned.all" && first.as_integer() == Some(0) => {
            let barrier = module.declare("llvm.nvvm.barrier0", module.void().function(&[]));
            builder.call(barrier, &[]);
            instruction.erase();
        }
        _ => return false,
    }
    true
}

fn is_foreign(instruction: Value) -> bool {
    use Opcode::*;
    let is_half = |value: Value| value.ty().scalar().float_bits() == Some(16);
    let has_half = || is_half(instruction) || instruction.operands().any(is_half);
    let Some(name) = intrinsic_name(instruction) else {
        let computes = matches!(
            instruction.opcode(),
            Some(LLVMFNeg | LLVMFAdd | LLVMFSub | LLVMFMul | LLVMFDiv | LLVMFCmp | LLVMFPExt)
                | Some(LLVMFPTrunc | LLVMFPToSI | LLVMFPToUI | LLVMSIToFP | LLVMUIToFP)
        );
        return instruction.is_atomic() || instruction.is(LLVMFRem) || computes && has_half();
    };
    let is_shared = match name.split('.').collect::<Vec<_>>()[..] {
        ["memcpy" | "memmove" | "memset" | "assume" | "trap", ..] => true,
        ["fma" | "fabs" | "floor" | "ceil" | "trunc" | "rint" | "copysign", "f32" | "f64"] => true,
        ["ctpop" | "ctlz" | "bswap", "i32" | "i64"] => true,
        ["nvvm", "read", "ptx", "sreg", "tid" | "ntid" | "ctaid" | "nctaid", _] => true,
        ["nvvm", "div", "full", ..] | ["nvvm", "rcp", "approx", "ftz", "f"] => false,
        ["nvvm", family, ..] => SHARED_FAMILIES.split(' ').any(|shared| shared == family),
        _ => false,
    };
    !is_shared || has_half()
}

/// The operands that reach an instruction in registers, by index. Literals stay in the piece.
fn inputs(instruction: Value) -> Vec<(usize, Value)> {
    let is_literal = |value: Value| {
        value.is_function()
            || value.is_constant() && value.opcode().is_none() && !value.is_variable()
    };
    instruction.operands().enumerate().filter(|&(_, value)| !is_literal(value)).collect()
}

fn outputs(instruction: Value) -> Vec<Type> {
    let ty = instruction.ty();
    ty.fields().unwrap_or_else(|| if ty.is_void() { Vec::new() } else { vec![ty] })
}

/// How a value travels in a register of inline PTX.
struct Register {
    own: Type,
    /// An integer of the same size, and one of the register's size.
    bits: Type,
    carrier: Type,
    width: usize,
    constraint: &'static str,
}

impl Register {
    fn of(module: &Module, own: Type) -> Result<Self, String> {
        let size = own.integer_bits().unwrap_or(module.size_of(own) as u32 * 8);
        let (width, constraint) = match size {
            ..=16 => (16, "h"),
            17..=32 => (32, "r"),
            33..=64 => (64, "l"),
            _ => return Err(format!("it lacks an operation on {size} bits")),
        };
        Ok(Self {
            own,
            bits: module.int(size),
            carrier: module.int(width as u32),
            width,
            constraint,
        })
    }

    fn pack(&self, builder: &Builder, value: Value) -> Value {
        let cast =
            if self.own.space().is_some() { Opcode::LLVMPtrToInt } else { Opcode::LLVMBitCast };
        builder.cast(Opcode::LLVMZExt, builder.cast(cast, value, self.bits), self.carrier)
    }

    fn unpack(&self, builder: &Builder, value: Value) -> Value {
        let cast =
            if self.own.space().is_some() { Opcode::LLVMIntToPtr } else { Opcode::LLVMBitCast };
        builder.cast(cast, builder.cast(Opcode::LLVMTrunc, value, self.bits), self.own)
    }
}

/// In a piece, this and a number stand for an operand of the inline PTX: outputs first.
const OPERAND: &str = "@@";

/// A function in `pieces` that takes the instruction's inputs, runs it, and gives up its outputs.
fn isolate(pieces: &Module, instruction: Value) -> Result<Value, String> {
    const DENORMALS: &str = "denormal-fp-math-f32";
    let piece = pieces.new_function("piece", pieces.void().function(&[]));
    instruction.function().property(DENORMALS).inspect(|mode| piece.set_property(DENORMALS, mode));
    let (builder, outputs) = (Builder::at_end(piece.append_block()), outputs(instruction));
    let mut operands = Vec::new();
    for (number, (index, input)) in (outputs.len()..).zip(inputs(instruction)) {
        let register = Register::of(pieces, input.ty())?;
        let code = [
            format!("mov.b{} $0, {OPERAND}{number};", register.width),
            format!("={}", register.constraint),
        ];
        let value = builder.inline_ptx([&code[0], &code[1]], true, register.carrier, &[]);
        operands.push((index, register.unpack(&builder, value)));
    }
    let copy = builder.duplicate(instruction);
    operands.into_iter().for_each(|(index, value)| copy.set_operand(index, value));
    if let Some(callee) = copy.callee() {
        copy.set_operand(
            copy.operands().count() - 1,
            pieces.declare(&callee.name(), callee.content_type()),
        );
    }
    for (number, &ty) in outputs.iter().enumerate() {
        let register = Register::of(pieces, ty)?;
        let value = if ty == copy.ty() { copy } else { builder.field(copy, number) };
        let text = format!("mov.b{} {OPERAND}{number}, $0;", register.width);
        builder.inline_ptx(
            [&text, register.constraint],
            true,
            pieces.void(),
            &[register.pack(&builder, value)],
        );
    }
    builder.return_void();
    Ok(piece)
}

/// A piece's code as a block of inline PTX, whose own names cannot hide its operands.
fn body(ptx: &str, name: &str) -> Option<String> {
    let (_, rest) = ptx.split_once(&format!(".func {name}()"))?;
    let (_, code) = rest.split("\n.visible").next()?.split_once('{')?;
    let lines = code.lines().map(|line| line.split("//").next().unwrap_or_default().trim());
    let mut code = lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join("\n");
    if code.contains("call") || code.contains("depot") {
        return None;
    }
    code = code.strip_suffix('}')?.trim_end().trim_end_matches("ret;").replace('$', "vg_");
    for class in ["rs", "rd", "r", "p"] {
        for next in "<123456789".chars() {
            code = code.replace(&format!("%{class}{next}"), &format!("vg_{class}{next}"));
        }
    }
    if code.contains("ret;") {
        code = code.replace("ret;", "bra vg_end;") + "\nvg_end:";
    }
    Some(format!("{{\n{}\n}}", code.replace(OPERAND, "$")))
}

fn embed(module: &Module, instruction: Value, body: &str) -> Result<(), String> {
    let builder = Builder::before(instruction);
    let results = outputs(instruction).into_iter().map(|ty| Register::of(module, ty));
    let results = results.collect::<Result<Vec<_>, _>>()?;
    let mut constraints: Vec<_> =
        results.iter().map(|result| format!("={}", result.constraint)).collect();
    let mut operands = Vec::new();
    for (_, input) in inputs(instruction) {
        let register = Register::of(module, input.ty())?;
        constraints.push(register.constraint.into());
        operands.push(register.pack(&builder, input));
    }
    let is_pure = match instruction.callee() {
        Some(callee) => {
            callee.attribute_value(Site::Function, "memory") == Some(0)
                && !callee.has_attribute(Site::Function, "convergent")
        }
        None => !instruction.is_atomic(),
    };
    constraints.extend((!is_pure).then(|| "~{memory}".into()));

    let carriers: Vec<_> = results.iter().map(|result| result.carrier).collect();
    let ty = match carriers[..] {
        [] => module.void(),
        [only] => only,
        _ => module.void().tuple(&carriers),
    };
    let call = builder.inline_ptx([body, &constraints.join(",")], !is_pure, ty, &operands);
    instruction.replace(match &results[..] {
        [] => call,
        [only] => only.unpack(&builder, call),
        _ => {
            results.iter().enumerate().fold(instruction.ty().poison(), |whole, (index, result)| {
                builder.with_field(
                    whole,
                    index,
                    result.unpack(&builder, builder.field(call, index)),
                )
            })
        }
    });
    Ok(())
}
