// Keeps LLVM's passes from what they get wrong, or take too long over. LLVM asks a gate before each
// pass, and has no other hook inside the code generator.

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/OptBisect.h>
#include <llvm/IR/ValueHandle.h>

using namespace llvm;

namespace {

struct Supervisor final : OptPassGate {
  static constexpr unsigned MAX_TIDIED_INSTRUCTIONS = 2500;
  const Module *module = nullptr;
  mutable std::vector<WeakVH> disguises;

  bool isEnabled() const override { return true; }

  bool shouldRunPass(StringRef pass, StringRef unit) const override {
    reveal_indices();
    bool vectorizes = pass == "load-store-vectorizer";
    // These two tidy index arithmetic, and take quadratic time on the long straight code of hashes.
    bool tidies = pass == "slsr" || pass == "nary-reassociate";
    if (!vectorizes && !tidies)
      return true;
    // The code generator says "function (name)", and the optimiser just the name.
    Function *function =
        module->getFunction(unit.consume_front("function (") ? unit.drop_back() : unit);
    if (function && vectorizes)
      disguise_indices(*function);
    return function && (vectorizes || function->getInstructionCount() <= MAX_TIDIED_INSTRUCTIONS);
  }

  // The vectoriser compares the narrow indices of two addresses, and gets their distance wrong if
  // the elements differ in size or the distance overflows the index. It does so only for a bare
  // extension, and its other ways to relate addresses see through an added zero.
  void disguise_indices(Function &function) const {
    for (Instruction &step : instructions(function)) {
      Use *index = isa<GetElementPtrInst>(step) ? step.op_end() - 1 : nullptr;
      if (!index || !isa<SExtInst, ZExtInst>(*index))
        continue;
      Value *zero = Constant::getNullValue((*index)->getType());
      index->set(BinaryOperator::CreateAdd(*index, zero, "", step.getIterator()));
      disguises.emplace_back(*index);
    }
  }

  void reveal_indices() const {
    for (Value *disguise : disguises)
      if (auto *sum = cast_if_present<Instruction>(disguise)) {
        sum->replaceAllUsesWith(sum->getOperand(0));
        sum->eraseFromParent();
      }
    disguises.clear();
  }
};

} // namespace

// The module's context must not outlive this thread.
extern "C" void vg_supervise_passes(Module *module) {
  static thread_local Supervisor gate;
  gate.module = module;
  module->getContext().setOptPassGate(gate);
}
