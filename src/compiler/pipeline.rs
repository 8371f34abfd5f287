//! From a unit's IR to an artifact.

use inkwell::context::Context;
use inkwell::module::Module;

use super::llvm::{self, ModuleExt, space};
use super::options::CodeOptions;
use super::passes::*;
use super::target::host;
use super::target::ptx::Machine;
use super::{Unit, dump, library};
use crate::abi::{Artifact, Target};

/// Brings every request for a parameter into a kernel, and drops those that constants rule out.
const FLATTEN: &str = "function(sroa),always-inline,globaldce,\
    function(sroa,early-cse,simplifycfg,instsimplify,adce)";

/// Shows the passes that follow which product feeds which sum, and which buffer an access is to.
const SIMPLIFY: &str = "cgscc(inline,function-attrs,\
    function(sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>)),globaldce";

pub fn generate(context: &Context, unit: &Unit, target: Target) -> Result<Artifact, String> {
    let machine = Machine::new(target, &unit.options)?;
    let module = llvm::read_bitcode(context, &unit.bitcode)?;
    let show =
        |extension| dump::write(&unit.bitcode, extension, || module.to_string().into_bytes());
    show("ll");
    let mut artifact = lower(&module, &unit.options, target, &machine)?;

    let code = if target == Target::Host {
        host::emit(&module, &mut artifact.kernels)?
    } else {
        if !unit.options.unoptimized {
            machine.run(&module, SIMPLIFY)?;
        }
        floats::fix_rounding(&module, &unit.options);
        for kernel in &artifact.kernels {
            let function = module.function(&kernel.symbol).ok_or("a kernel has vanished")?;
            aliasing::separate(function, &aliasing::declared_classes(kernel));
        }
        verify(&module)?;
        if !unit.options.unoptimized {
            machine.run(&module, unit.options.recipe.passes("default<O3>"))?;
            double_literals::pool(&module);
        }
        show("opt.ll");
        let ptx = unit.options.recipe.emit(&module, &machine)?;
        dump::write(&unit.bitcode, "ptx", || ptx.clone());
        ptx
    };
    artifact.modules.push(code);
    Ok(artifact)
}

/// Turns OpenCL's model of a program into CUDA's, for either device. The artifact has no code yet.
fn lower(
    module: &Module,
    options: &CodeOptions,
    target: Target,
    machine: &Machine,
) -> Result<Artifact, String> {
    machine.adopt(module);
    verify(module)?;
    let initializers = constructors::run(module);
    let mut kernels = describe::run(module)?;
    kernels.retain(|kernel| !initializers.contains(&kernel.name));
    let global_variable_bytes = variable_bytes(module, |_| true);
    linkage::hide(module, &mut kernels);
    machine.run(module, "globaldce")?;
    limits::check(module)?;
    let has_mutable_globals = variable_bytes(module, |variable| !variable.is_read_only()) > 0;

    printf::run(module)?;
    library::link(module, target)?;
    options.recipe.adapt(module)?;
    reflection::run(module, options, machine.sm);
    linkage::check_defined(module, target)?;
    constant_space::make_global(module);
    floats::set_denormal_mode(module, options);

    parameters::declare_pure(module);
    aliasing::weaken_restrict(module);
    inlining::mark(module)?;
    machine.run(module, FLATTEN)?;
    parameters::lower(module, &mut kernels)?;
    local_memory::place(module, &mut kernels);

    Ok(Artifact {
        modules: Vec::new(),
        kernels,
        assembly: options.assembly(),
        global_variable_bytes,
        has_mutable_globals,
        initializers,
    })
}

/// The size of the variables in the global address space that pass `test`.
fn variable_bytes(module: &Module, test: fn(&llvm::Value) -> bool) -> u64 {
    let variables = module.variables().into_iter().filter(|variable| {
        variable.ty().space() == Some(space::GLOBAL) && !variable.is_declaration() && test(variable)
    });
    variables.map(|variable| module.size_of(variable.content_type()) as u64).sum()
}

/// LLVM's passes trust their input, and crash on what is not valid.
fn verify(module: &Module) -> Result<(), String> {
    module.verify().map_err(|message| format!("invalid IR: {}", message.to_string().trim_end()))
}
