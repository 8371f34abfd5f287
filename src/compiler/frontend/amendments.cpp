// Where clang must treat a program otherwise than it would by itself.

#include "amendments.h"

#include <clang/AST/Attr.h>
#include <clang/Basic/DiagnosticSema.h>
#include <clang/Sema/Initialization.h>
#include <clang/Sema/Lookup.h>
#include <clang/Sema/ParsedAttr.h>
#include <clang/Sema/SemaConsumer.h>

using namespace clang;

namespace {

struct Declarations final : SemaConsumer {
  bool is_whole;

  Declarations(bool is_whole) : is_whole(is_whole) {}

  // No sampler can be assigned to, and programs leave out the `const` that one at program scope
  // needs.
  void InitializeSema(Sema &sema) override {
    sema.addImplicitTypedef("sampler_t", sema.Context.OCLSamplerTy.withConst());
  }

  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl *declaration : group)
      amend(*declaration);
    return true;
  }

  void amend(Decl &declaration) {
    if (isa<LinkageSpecDecl, NamespaceDecl>(declaration))
      for (Decl *member : cast<DeclContext>(declaration).decls())
        amend(*member);
    auto *function = dyn_cast<FunctionDecl>(&declaration);
    if (!function)
      return;
    if (function->hasAttr<DeviceKernelAttr>())
      give_plain_type(*function);
    if (function->getStorageClass() != SC_None)
      return;
    // Clang emits no body for a plain `inline` that is also `noinline`; programs expect one.
    if (function->isInlineSpecified())
      function->dropAttr<NoInlineAttr>();
    else if (is_whole && function->doesThisDeclarationHaveABody() && !function->hasAttrs())
      emit_only_if_called(*function);
  }

  // Clang crashes on a kernel whose type is wrapped in brackets, a typedef or an attribute, and the
  // last two also hide that it is a kernel.
  static void give_plain_type(FunctionDecl &kernel) {
    auto *type = kernel.getType()->castAs<FunctionType>();
    auto convention = type->getExtInfo().withCallingConv(CC_DeviceKernel);
    kernel.setType(QualType(kernel.getASTContext().adjustFunctionType(type, convention), 0));
  }

  // Programs include large libraries and call little of them. GNU's `extern inline` is emitted on
  // demand, and becomes internal like any other inline function.
  static void emit_only_if_called(FunctionDecl &function) {
    if (function.getASTContext().getLangOpts().CPlusPlus)
      return;
    function.addAttr(GNUInlineAttr::CreateImplicit(function.getASTContext()));
    function.setInlineSpecified(true);
    function.setStorageClass(SC_Extern);
  }
};

// Whether the program's own declaration adds to the builtins of its name, and does not hide them.
bool is_overload(const NamedDecl *declaration) {
  const FunctionDecl *function = declaration->getAsFunction();
  return function && !function->isImplicit() &&
         function->getDeclContext()->getRedeclContext()->isTranslationUnit() &&
         (function->hasAttr<OverloadableAttr>() || function->getLangOpts().CPlusPlus);
}

bool have_same_parameters(const NamedDecl *one, const NamedDecl *other) {
  auto parameters = [](const NamedDecl *function) {
    return function->getAsFunction()->getType().getCanonicalType()->getAs<FunctionProtoType>();
  };
  return parameters(one) && parameters(other) &&
         parameters(one)->getParamTypes() == parameters(other)->getParamTypes();
}

} // namespace

std::unique_ptr<ASTConsumer> amend_declarations(bool is_whole) {
  return std::make_unique<Declarations>(is_whole);
}

// Clang has no hook for the rest. The linker sends its calls of each WRAPPED symbol to `name`, and
// `real_name` is the original.
#define WRAPPED(symbol, result, name, ...)                                                         \
  result real_##name(__VA_ARGS__) asm("__real_" symbol);                                           \
  result name(__VA_ARGS__) asm("__wrap_" symbol);                                                  \
  result name(__VA_ARGS__)

// Clang takes whatever is marked `kernel` for a function, and crashes if it is not one.
WRAPPED("_ZNK5clang10ParsedAttr20diagnoseAppertainsToERNS_4SemaEPKNS_4DeclE", bool, applies_to,
        const ParsedAttr &attribute, Sema &sema, const Decl *declaration) {
  if (attribute.getKind() != ParsedAttr::AT_DeviceKernel || isa<FunctionDecl>(declaration))
    return real_applies_to(attribute, sema, declaration);
  sema.Diag(attribute.getLoc(), diag::err_attribute_wrong_decl_type_str)
      << attribute << true << "functions";
  return false;
}

// Clang declares the builtins of a name only if the program has not used it, so a `dot` for
// `float8` would hide every other `dot`.
WRAPPED("_ZN5clang4Sema16LookupParsedNameERNS_12LookupResultEPNS_5ScopeEPNS_12CXXScopeSpecENS_8Qual"
        "TypeEbb",
        bool, look_up, Sema &sema, LookupResult &found, Scope *scope, CXXScopeSpec *qualifier,
        QualType object, bool with_builtins, bool entering) {
  if (!real_look_up(sema, found, scope, qualifier, object, with_builtins, entering))
    return false;
  if (found.empty() || found.isAmbiguous() || !llvm::all_of(found, is_overload))
    return true;
  SmallVector<NamedDecl *> own(found.begin(), found.end());
  LookupResult builtins(sema, found.getLookupNameInfo(), Sema::LookupOrdinaryName);
  sema.LookupBuiltin(builtins);
  for (NamedDecl *builtin : builtins)
    if (llvm::none_of(own, [&](NamedDecl *one) { return have_same_parameters(one, builtin); }))
      found.addDecl(builtin);
  found.resolveKind();
  return true;
}

// Clang reports a struct that contains itself, and then follows it without end if a kernel takes
// it.
WRAPPED("_ZN5clang4Sema11ActOnFieldsEPNS_5ScopeENS_14SourceLocationEPNS_4DeclEN4llvm8ArrayRefIS5_"
        "EES3_S3_RKNS_20ParsedAttributesViewE",
        void, finish_fields, Sema &sema, Scope *scope, SourceLocation place, Decl *record,
        ArrayRef<Decl *> fields, SourceLocation opening, SourceLocation closing,
        const ParsedAttributesView &attributes) {
  for (Decl *member : fields)
    if (auto *field = dyn_cast<FieldDecl>(member); field && field->isInvalidDecl())
      field->setType(sema.Context.IntTy);
  real_finish_fields(sema, scope, place, record, fields, opening, closing, attributes);
}

// Clang crashes on a sampler that is given several values, as in C++'s `sampler_t s(a, b)`.
WRAPPED("_ZN5clang22InitializationSequenceC1ERNS_4SemaERKNS_17InitializedEntityERKNS_"
        "18InitializationKindEN4llvm15MutableArrayRefIPNS_4ExprEEEbb",
        void, plan_initialization, InitializationSequence &plan, Sema &sema,
        const InitializedEntity &entity, const InitializationKind &kind, MultiExprArg values,
        bool is_in_list, bool refuses_unavailable) {
  if (values.size() > 1 && entity.getType()->isSamplerT()) {
    const unsigned scalar = 2;
    sema.Diag(values[1]->getExprLoc(), diag::err_excess_initializers) << scalar;
    values = values.take_front();
  }
  real_plan_initialization(plan, sema, entity, kind, values, is_in_list, refuses_unavailable);
}

// `FP_CONTRACT ON` asks for OpenCL's default, and clang would stop fusing across statements.
WRAPPED(
    "_ZN5clang4Sema21ActOnPragmaFPContractENS_14SourceLocationENS_15LangOptionsBase10FPModeKindE",
    void, set_contraction, Sema &sema, SourceLocation place, LangOptions::FPModeKind mode) {
  real_set_contraction(sema, place, mode == LangOptions::FPM_On ? LangOptions::FPM_Fast : mode);
}
