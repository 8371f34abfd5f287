//! For kernels that a CUDA program launches: the values that describe the range come from the grid,
//! so the parameter block has no need of them.

use inkwell::module::Module;

use crate::compiler::llvm::{Builder, ModuleExt, Opcode, Predicate, Value};

pub fn run(module: &Module) {
    let register = |builder: &Builder, name: &str, axis: char| {
        let read = module.intrinsic(&format!("llvm.nvvm.read.ptx.sreg.{name}.{axis}"), &[]);
        builder.cast(Opcode::LLVMZExt, builder.call(read, &[]), module.int(64))
    };
    let items = |builder: &Builder, axis| {
        let (groups, size) = (register(builder, "nctaid", axis), register(builder, "ntid", axis));
        builder.binary(Opcode::LLVMMul, groups, size)
    };
    let define = |name: &str, value: &dyn Fn(&Builder) -> Value| {
        for call in module.calls_of(&format!("__vg_hidden_{name}")) {
            let builder = Builder::before(call);
            call.replace(builder.cast(Opcode::LLVMTrunc, value(&builder), call.ty()));
        }
    };

    for axis in ['x', 'y', 'z'] {
        for name in ["global_base", "group_base", "global_offset"] {
            define(&format!("{name}_{axis}"), &|_| module.int(64).zero());
        }
        define(&format!("global_size_{axis}"), &|builder| items(builder, axis));
        define(&format!("num_groups_{axis}"), &|builder| register(builder, "nctaid", axis));
        define(&format!("enqueued_local_size_{axis}"), &|builder| register(builder, "ntid", axis));
    }
    define("work_dim", &|builder| {
        let one = module.int(64).integer(1);
        let [y, z] = ['y', 'z'].map(|axis| {
            let used = builder.compare(Predicate::LLVMIntNE, items(builder, axis), one);
            builder.cast(Opcode::LLVMZExt, used, one.ty())
        });
        let terms = [builder.binary(Opcode::LLVMOr, y, z), z];
        terms.into_iter().fold(one, |sum, term| builder.binary(Opcode::LLVMAdd, sum, term))
    });
}
