#pragma once

#include <clang/AST/ASTConsumer.h>
#include <memory>

// The amendments that clang has a hook for. It goes before the consumer that emits code.
// `is_whole` says that nothing is linked with the program later.
std::unique_ptr<clang::ASTConsumer> amend_declarations(bool is_whole);
