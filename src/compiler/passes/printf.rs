//! Turns each `printf` into a call of the library's `__vg_printf`, with the arguments laid out in
//! private memory as the items of [`abi::printf`](crate::abi::printf).

use inkwell::module::Module;

use crate::abi::printf::{Class, Tag};
use crate::compiler::llvm::{Builder, ModuleExt, Opcode, Value, space};

const ITEM_HEADER_BYTES: usize = 8;
const ITEM_ALIGNMENT: usize = 8;

pub fn run(module: &Module) -> Result<(), String> {
    let Some(printf) = module.function("printf").filter(|found| found.is_declaration()) else {
        return Ok(());
    };
    let (int, generic) = (module.int(32), module.pointer(space::GENERIC));
    let global = module.pointer(space::GLOBAL);
    let buffer = module.declare("__vg_hidden_printf_buffer", global.function(&[]));
    let helper = module.declare("__vg_printf", int.function(&[global, generic, generic, int]));

    for call in printf.calls() {
        let arguments = call.call_arguments();
        let format = arguments.first().filter(|format| format.ty().space().is_some());
        let format = format.filter(|_| call.ty() == int).ok_or("printf is declared wrongly")?;
        let builder = Builder::before(call);
        let to_generic = |pointer| builder.cast(Opcode::LLVMAddrSpaceCast, pointer, generic);

        let mut items = Vec::new();
        let mut size = 0;
        for &argument in &arguments[1..] {
            let (tag, bytes) = classify(module, argument)?;
            let value = if tag.class == Class::String { to_generic(argument) } else { argument };
            items.push((size, tag, bytes, value));
            size += ITEM_HEADER_BYTES + bytes.next_multiple_of(ITEM_ALIGNMENT);
        }
        let list =
            Builder::at_entry(call.function()).alloca(module.int(8).array(size), ITEM_ALIGNMENT);
        for (offset, tag, bytes, value) in items {
            let header = module.int(64).integer(u64::from(tag.to_bits()) | (bytes as u64) << 32);
            builder.store(header, builder.offset(list, offset), ITEM_ALIGNMENT);
            builder.store(value, builder.offset(list, offset + ITEM_HEADER_BYTES), ITEM_ALIGNMENT);
        }
        let buffer = builder.call(buffer, &[]);
        call.replace(
            builder.call(helper, &[buffer, to_generic(*format), list, int.integer(size as u64)]),
        );
    }
    Ok(())
}

/// Every pointer is tagged as a string here. The helper reads the format to see which really are.
fn classify(module: &Module, argument: Value) -> Result<(Tag, usize), String> {
    let element = argument.ty().scalar();
    let class = match (element.space(), element.float_bits(), element.integer_bits()) {
        (Some(_), _, _) => Class::String,
        (_, Some(_), _) => Class::Float,
        (_, _, Some(8 | 16 | 32 | 64)) => Class::Integer,
        _ => return Err("printf takes only numbers, vectors and pointers".into()),
    };
    let size = module.size_of(element);
    Ok((
        Tag { class, element_size: size as u8 },
        size * argument.ty().lanes().unwrap_or(1) as usize,
    ))
}
