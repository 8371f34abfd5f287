//! From a unit's IR to an artifact.
//!
//! The IR is lowered to CUDA's model and then settled. The general kernels, and later their
//! [variants](super::variant), are all made from the settled IR.

use inkwell::context::Context;
use inkwell::module::Module;
use rayon::prelude::*;

use super::llvm::{self, ModuleExt, Value, space};
use super::options::CodeOptions;
use super::passes::*;
use super::target::host;
use super::target::ptx::{self, Machine};
use super::{Unit, dump, library};
use crate::abi::{self, Artifact, KernelInfo, Target};
use crate::process;

/// Brings every request for a parameter into a kernel, and drops those that constants rule out.
const FLATTEN: &str = "function(sroa),always-inline,globaldce,\
    function(sroa,early-cse,simplifycfg,instsimplify,adce)";

/// Shows the passes that follow which product feeds which sum, and which buffer an access is to.
pub const SIMPLIFY: &str = "cgscc(inline,function-attrs,\
    function(sroa,infer-address-spaces,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>)),globaldce";

const INLINE_MARKED: &str = "cgscc(inline<only-mandatory>),globaldce,function(sroa,instsimplify,simplifycfg,infer-address-spaces)";
const MAX_FLATTENED_DEPTH: usize = 8;

/// The code generator widens accesses too, but only after it has rewritten the addresses in loops.
const WIDEN: &str = "function(early-cse<memssa>,adce,load-store-vectorizer)";

pub const OPTIMIZE: &str = "default<O3>,function(infer-address-spaces)";

pub fn generate(context: &Context, unit: &Unit, target: Target) -> Result<Artifact, String> {
    let (options, machine) = (&unit.options, Machine::new(target, &unit.options)?);
    let module = llvm::read_bitcode(context, &unit.bitcode)?;
    dump::write(&unit.bitcode, "ll", || module.to_string().into_bytes());
    let mut artifact = lower(&module, options, target, &machine)?;
    settle(&module, options, target, &machine)?;
    for kernel in &mut artifact.kernels {
        kernel.sees_groups = cooperation::sees_groups(find(&module, kernel)?, kernel);
    }

    // Each module has its own program-scope variables, so kernels that keep state stay in one.
    let keeps_state = variable_bytes(&module, |variable| !variable.is_read_only()) > 0;
    let is_plain = !options.unoptimized && !options.has_lines() && options.recipe.is_plain();
    // The CPU device gathers a warp's lanes by the order of the source, which a variant would lose.
    let needs_order = module.function(abi::host::CONVERGE).is_some();
    if is_plain && !needs_order && !keeps_state && artifact.initializers.is_empty() {
        artifact.settled = module.bitcode();
    }
    let may_split = target != Target::Host && !artifact.settled.is_empty();
    let count = if may_split { split::assign(&module, &mut artifact.kernels) } else { 1 };
    artifact.modules = match process::workers().filter(|_| count > 1) {
        Some(workers) => {
            let part = |index| generate_part(unit, &artifact, index, target);
            workers.install(|| (0..count).into_par_iter().map(part).collect::<Result<_, _>>())?
        }
        None => {
            artifact.kernels.iter_mut().for_each(|kernel| kernel.module = 0);
            vec![generate_general(&module, unit, &artifact.kernels, target, &machine)?]
        }
    };
    if target != Target::Host {
        dump::write(&unit.bitcode, "ptx", || ptx::listing(&artifact.modules).into_bytes());
    }
    Ok(artifact)
}

/// Makes one of several modules, on a thread of its own.
fn generate_part(
    unit: &Unit,
    artifact: &Artifact,
    index: usize,
    target: Target,
) -> Result<Vec<u8>, String> {
    llvm::isolate(|context| {
        let machine = Machine::new(target, &unit.options)?;
        let module = llvm::read_bitcode(context, &artifact.settled)?;
        let own = artifact.kernels.iter().filter(|kernel| kernel.module == index);
        let own: Vec<_> = own.cloned().collect();
        split::keep(&module, &own);
        machine.run(&module, "globaldce")?;
        generate_general(&module, unit, &own, target, &machine)
    })
}

/// Makes the code that serves any launch of `kernels`.
fn generate_general(
    module: &Module,
    unit: &Unit,
    kernels: &[KernelInfo],
    target: Target,
    machine: &Machine,
) -> Result<Vec<u8>, String> {
    let (options, part) = (&unit.options, kernels.first().map_or(0, |kernel| kernel.module));
    places::assign_directly(module);
    local_memory::address_arguments(module);
    library::link(module, target)?;
    if target == Target::Host {
        return host::emit(module, kernels);
    }
    if !options.unoptimized {
        flatten(module, machine)?;
    }
    for kernel in kernels {
        aliasing::separate(find(module, kernel)?, &aliasing::classes(kernel, |_| false));
    }
    verify(module)?;
    if !options.unoptimized {
        unrolling::request_full(module);
        double_literals::keep_loops_rolled(module);
        optimize(module, machine, options.recipe.passes(OPTIMIZE), options.unsafe_math)?;
    }
    split::mark_names(module, part);
    dump::write(&unit.bitcode, &format!("{part}.opt.ll"), || module.to_string().into_bytes());
    options.recipe.emit(module, machine)
}

/// Inlines all that kernels of a moderate size call, a level at a time.
pub fn flatten(module: &Module, machine: &Machine) -> Result<(), String> {
    for _ in 0..MAX_FLATTENED_DEPTH {
        if !inlining::mark_calls_of_kernels(module)? {
            break;
        }
        machine.run(module, INLINE_MARKED)?;
    }
    Ok(())
}

/// The last steps for a GPU's code.
pub fn optimize(
    module: &Module,
    machine: &Machine,
    passes: &str,
    unsafe_math: bool,
) -> Result<(), String> {
    tables::broadcast(module);
    machine.run(module, passes)?;
    if passes == OPTIMIZE {
        block_copies::split(module);
        addresses::relate(module);
        machine.run(module, WIDEN)?;
        wide_products::keep_narrow(module);
        sums::move_to_multiplier(module);
    }
    if !unsafe_math {
        folding::hide_from_approximations(module);
    }
    divisions::expand(module);
    sign_bits::keep_exact(module);
    double_literals::pool(module);
    Ok(())
}

/// Makes each choice that affects a result, so that all the code made from `module` agrees.
fn settle(
    module: &Module,
    options: &CodeOptions,
    target: Target,
    machine: &Machine,
) -> Result<(), String> {
    if target == Target::Host {
        floats::forbid_contraction(module);
    } else {
        if !options.unoptimized {
            counters::keep_narrow(module);
            machine.run(module, SIMPLIFY)?;
        }
        floats::fix_rounding(module, options);
    }
    overflow::allow(module);
    constant_space::find_tables(module);
    Ok(())
}

pub fn find(module: &Module, kernel: &KernelInfo) -> Result<Value, String> {
    module.function(&kernel.symbol).ok_or_else(|| format!("kernel '{}' has vanished", kernel.name))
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
        initializers,
        settled: Vec::new(),
        unsafe_math: options.unsafe_math,
    })
}

/// The size of the variables in the global address space that pass `test`.
fn variable_bytes(module: &Module, test: fn(&Value) -> bool) -> u64 {
    let variables = module.variables().into_iter().filter(|variable| {
        variable.ty().space() == Some(space::GLOBAL) && !variable.is_declaration() && test(variable)
    });
    variables.map(|variable| module.size_of(variable.content_type()) as u64).sum()
}

/// LLVM's passes trust their input, and crash on what is not valid.
pub fn verify(module: &Module) -> Result<(), String> {
    module.verify().map_err(|message| format!("invalid IR: {}", message.to_string().trim_end()))
}
