//! Gives each kernel a function that unpacks the parameter block, and an exported `Entry`.

use inkwell::AddressSpace;
use inkwell::attributes::{Attribute, AttributeLoc};
use inkwell::builder::BuilderError;
use inkwell::module::{Linkage, Module};
use inkwell::targets::TargetData;
use inkwell::types::{AsTypeRef, BasicType, BasicTypeEnum};
use inkwell::values::{BasicValue, BasicValueEnum, CallSiteValue, FunctionValue};
use llvm_sys::LLVMCallConv;

use super::locals::Region;
use super::{add_attribute, force_inline, instructions_of};
use crate::abi::KernelInfo;
use crate::abi::host::entry_symbol;

pub struct Wrapper<'c> {
    kernel: String,
    function: FunctionValue<'c>,
}

pub fn wrap_kernels<'c>(
    module: &Module<'c>,
    kernels: &[KernelInfo],
) -> Result<Vec<Wrapper<'c>>, BuilderError> {
    let mut wrappers = Vec::new();
    for function in module.get_functions().collect::<Vec<_>>() {
        let is_kernel =
            function.get_call_conventions() == LLVMCallConv::LLVMPTXKernelCallConv as u32;
        function.set_call_conventions(LLVMCallConv::LLVMCCallConv as _);
        let calls = instructions_of(function).into_iter().flat_map(CallSiteValue::try_from);
        calls.for_each(|call| call.set_call_convention(LLVMCallConv::LLVMCCallConv as _));
        if is_kernel && function.count_basic_blocks() > 0 {
            let kernel = function.get_name().to_string_lossy().into_owned();
            // An initializer has no description, and no parameters.
            let offsets = kernels.iter().filter(|info| info.symbol == kernel).flat_map(|info| {
                let declared = info.arguments.iter().map(|argument| argument.offset);
                declared.chain(info.hidden.iter().map(|&(_, offset)| offset))
            });
            let function = wrap(module, function, offsets)?;
            wrappers.push(Wrapper { kernel, function });
        }
    }
    Ok(wrappers)
}

fn wrap<'c>(
    module: &Module<'c>,
    kernel: FunctionValue<'c>,
    offsets: impl Iterator<Item = usize>,
) -> Result<FunctionValue<'c>, BuilderError> {
    let context = module.get_context();
    let block_type = context.ptr_type(AddressSpace::default());
    let signature = context.void_type().fn_type(&[block_type.into()], false);
    let wrapper = module.add_function("run.kernel", signature, None);
    add_attribute(wrapper, "nounwind");
    let builder = context.create_builder();
    builder.position_at_end(context.append_basic_block(wrapper, ""));
    let block = wrapper.get_params()[0].into_pointer_value();

    let byval = Attribute::get_named_enum_kind_id("byval");
    let (mut arguments, mut copies) = (Vec::new(), Vec::new());
    for ((index, parameter), offset) in (0..).zip(kernel.get_param_iter()).zip(offsets) {
        let offset = [context.i64_type().const_int(offset as u64, false)];
        // SAFETY: the index is an integer, as a byte's address needs.
        let place = unsafe { builder.build_gep(context.i8_type(), block, &offset, "")? };
        let copied = kernel.get_enum_attribute(AttributeLoc::Param(index), byval);
        // SAFETY: `byval` holds a type of this context. Inkwell ties it to the attribute's life.
        let record =
            copied.map(|byval| unsafe { BasicTypeEnum::new(byval.get_type_value().as_type_ref()) });
        // The block has no alignment in memory, so a struct moves to a place that has.
        let value: BasicValueEnum = match record {
            Some(record) => {
                let copy = builder.build_alloca(record, "")?;
                let alignment = alignment_of(kernel, index).max(128);
                set_alignment(copy.into(), alignment);
                let size = record.size_of();
                builder.build_memcpy(copy, 1, place, 1, size.unwrap_or(offset[0]))?;
                copies.extend(copied.map(|attribute| (index, attribute)));
                builder
                    .build_pointer_cast(copy, parameter.into_pointer_value().get_type(), "")?
                    .into()
            }
            None => {
                let value = builder.build_load(parameter.get_type(), place, "")?;
                set_alignment(value, 1);
                value
            }
        };
        arguments.push(value.into());
    }
    let call = builder.build_call(kernel, &arguments, "")?;
    for (index, attribute) in copies {
        call.add_attribute(AttributeLoc::Param(index), attribute);
    }
    builder.build_return(None)?;
    force_inline(kernel);
    Ok(wrapper)
}

fn alignment_of(function: FunctionValue, index: u32) -> u32 {
    let kind = Attribute::get_named_enum_kind_id("align");
    let attribute = function.get_enum_attribute(AttributeLoc::Param(index), kind);
    attribute.map_or(1, |attribute| attribute.get_enum_value() as u32)
}

fn set_alignment(value: BasicValueEnum, alignment: u32) {
    if let Some(instruction) = value.as_instruction_value() {
        instruction.set_alignment(alignment).expect("loads and allocas have an alignment");
    }
}

/// Adds an [`Entry`](crate::abi::host::Entry) for each kernel.
pub fn export<'c>(
    module: &Module<'c>,
    wrappers: &[Wrapper<'c>],
    locals: Region,
    data: &TargetData,
) {
    let frame = |function| -> u64 {
        let types = instructions_of(function).into_iter().flat_map(|i| i.get_allocated_type());
        types.map(|variable| data.get_abi_size(&variable)).fold(0, u64::saturating_add)
    };
    let is_callee = |function: &FunctionValue| function.get_linkage() != Linkage::External;
    let callees = module.get_functions().filter(is_callee).map(frame).fold(0, u64::saturating_add);

    let context = module.get_context();
    let number = |value| context.i64_type().const_int(value, false).into();
    for Wrapper { kernel, function } in wrappers {
        let fields = [
            function.as_global_value().as_basic_value_enum(),
            number(frame(*function).saturating_add(callees)),
            number(locals.size),
            number(locals.alignment),
        ];
        let entry = context.const_struct(&fields, false);
        let global = module.add_global(entry.get_type(), None, &entry_symbol(kernel));
        global.set_initializer(&entry);
        global.set_constant(true);
        function.set_linkage(Linkage::Internal);
    }
}
