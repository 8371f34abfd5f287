// What LLVM's C interface lacks. mod.rs and module.rs declare these functions for Rust.

#include <csetjmp>
#include <cstring>
#include <mutex>

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/KnownBits.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Transforms/Utils/ValueMapper.h>

using namespace llvm;

namespace {

struct Guard {
  std::jmp_buf exit;
  char *reason;
};

thread_local Guard *guard;

// Rewrites every type that mentions one address space to mention another.
struct SpaceMapper final : ValueMapTypeRemapper {
  unsigned from, to;
  DenseMap<Type *, Type *> known;

  SpaceMapper(unsigned from, unsigned to) : from(from), to(to) {}

  Type *remapType(Type *type) override {
    if (Type *mapped = known.lookup(type))
      return mapped;
    Type *mapped = rebuild(type);
    return known[type] = mapped;
  }

  Type *rebuild(Type *type) {
    if (type->isPointerTy() && type->getPointerAddressSpace() == from)
      return PointerType::get(type->getContext(), to);
    SmallVector<Type *> parts;
    for (Type *part : type->subtypes())
      parts.push_back(remapType(part));
    if (ArrayRef(parts) == type->subtypes())
      return type;
    if (auto *array = dyn_cast<ArrayType>(type))
      return ArrayType::get(parts[0], array->getNumElements());
    if (auto *vector = dyn_cast<VectorType>(type))
      return VectorType::get(parts[0], vector->getElementCount());
    if (auto *function = dyn_cast<FunctionType>(type))
      return FunctionType::get(parts[0], ArrayRef(parts).drop_front(), function->isVarArg());
    return StructType::get(type->getContext(), parts, cast<StructType>(type)->isPacked());
  }
};

Function *retype(Function &old, SpaceMapper &types, ValueToValueMapTy &values) {
  auto *type = cast<FunctionType>(types.remapType(old.getFunctionType()));
  if (type == old.getFunctionType())
    return nullptr;
  auto *fresh = Function::Create(type, old.getLinkage(), "", old.getParent());
  fresh->copyAttributesFrom(&old);
  fresh->copyMetadata(&old, 0);
  fresh->takeName(&old);
  fresh->updateAfterNameChange();
  fresh->splice(fresh->begin(), &old);
  for (auto [before, after] : zip(old.args(), fresh->args())) {
    values[&before] = &after;
    after.takeName(&before);
  }
  return fresh;
}

GlobalVariable *retype(GlobalVariable &old, SpaceMapper &types) {
  Type *type = types.remapType(old.getValueType());
  unsigned space = types.remapType(old.getType())->getPointerAddressSpace();
  if (type == old.getValueType() && space == old.getAddressSpace())
    return nullptr;
  auto *fresh = new GlobalVariable(*old.getParent(), type, old.isConstant(), old.getLinkage(),
                                   nullptr, "", &old, old.getThreadLocalMode(), space);
  fresh->copyAttributesFrom(&old);
  fresh->copyMetadata(&old, 0);
  fresh->takeName(&old);
  return fresh;
}

} // namespace

// Leaves the innermost vg_guard. It returns only if this thread is not inside one.
extern "C" void vg_abandon(const char *reason) {
  if (guard) {
    guard->reason = strdup(reason);
    std::longjmp(guard->exit, 1);
  }
}

// Runs `work`. The result is null, or the reason it was abandoned, which the caller frees.
extern "C" char *vg_guard(void (*work)(void *), void *data) {
  Guard *outer = guard;
  guard = new Guard();
  if (!setjmp(guard->exit))
    work(data);
  char *reason = guard->reason;
  delete guard;
  guard = outer;
  return reason;
}

extern "C" void vg_initialize_targets() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    InitializeNativeTargetAsmParser();
    auto abandon = [](void *, const char *reason, bool) { vg_abandon(reason); };
    install_fatal_error_handler(abandon);
    install_bad_alloc_error_handler(abandon);
  });
}

// The result is for the caller to free.
extern "C" char *vg_demangle(const char *name) { return strdup(demangle(name).c_str()); }

extern "C" void vg_forbid_contraction(Instruction *instruction) {
  instruction->setHasAllowContract(false);
}

extern "C" void vg_expand_constant_users(Constant *constant) {
  convertUsersOfConstantsToInstructions(constant);
}

// For the innermost loop around each block: a constant that limits its trips, or else 0.
extern "C" void vg_trip_counts(Function *function, BasicBlock **blocks, unsigned *trips,
                               size_t count) {
  DominatorTree dominators(*function);
  LoopInfo loops(dominators);
  TargetLibraryInfoImpl known_functions(function->getParent()->getTargetTriple());
  TargetLibraryInfo library(known_functions);
  AssumptionCache assumptions(*function);
  ScalarEvolution evolution(*function, library, assumptions, dominators, loops);
  for (size_t i = 0; i < count; i++) {
    SmallVector<BasicBlock *> exits;
    Loop *loop = loops.getLoopFor(blocks[i]);
    if (loop)
      loop->getExitingBlocks(exits);
    trips[i] = 0;
    for (BasicBlock *exit : exits)
      trips[i] = std::max(trips[i], evolution.getSmallConstantTripCount(loop, exit));
  }
}

// How many bits this integer needs at most, as a signed number or as an unsigned one.
extern "C" unsigned vg_significant_bits(Instruction *value, bool is_signed) {
  const DataLayout &layout = value->getDataLayout();
  return is_signed ? ComputeMaxSignificantBits(value, layout)
                   : computeKnownBits(value, layout).countMaxActiveBits();
}

// Moves every pointer and variable of one address space to another.
extern "C" void vg_merge_address_space(Module *module, unsigned from, unsigned to) {
  SpaceMapper types(from, to);
  ValueToValueMapTy values;
  SmallVector<GlobalValue *> replaced;
  auto replace = [&](GlobalValue *old, GlobalValue *fresh) {
    if (fresh) {
      values[old] = fresh;
      replaced.push_back(old);
    }
  };
  auto variables = to_vector(make_pointer_range(module->globals()));
  for (GlobalVariable *old : variables)
    replace(old, retype(*old, types));
  for (Function *old : to_vector(make_pointer_range(module->functions())))
    replace(old, retype(*old, types, values));

  ValueMapper mapper(values, RF_IgnoreMissingLocals | RF_ReuseAndMutateDistinctMDs, &types);
  for (GlobalVariable *old : variables)
    if (old->hasInitializer())
      cast<GlobalVariable>(mapper.mapValue(*old))
          ->setInitializer(mapper.mapConstant(*old->getInitializer()));
  for (Function &function : *module) {
    if (function.isDeclaration())
      continue;
    mapper.remapFunction(function);
    for (Instruction &instruction : make_early_inc_range(instructions(function))) {
      auto *conversion = dyn_cast<AddrSpaceCastInst>(&instruction);
      if (conversion && conversion->getSrcTy() == conversion->getDestTy()) {
        conversion->replaceAllUsesWith(conversion->getPointerOperand());
        conversion->eraseFromParent();
      }
    }
  }

  values.clear();
  for (GlobalValue *old : replaced) {
    old->replaceAllUsesWith(PoisonValue::get(old->getType()));
    old->eraseFromParent();
  }
  for (Function &function : make_early_inc_range(*module))
    if (auto renamed = Intrinsic::remangleIntrinsicFunction(&function)) {
      function.replaceAllUsesWith(*renamed);
      function.eraseFromParent();
    }
}

// `exit` would destroy LLVM's static objects under a build on another thread. This hidden
// definition binds only the code linked with it, and keeps them alive until the process is gone.
extern "C" int ignore_destructor(void (*)(void *), void *, void *) __asm__("__cxa_atexit");
int ignore_destructor(void (*)(void *), void *, void *) { return 0; }
