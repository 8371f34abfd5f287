// Runs clang in process. It reads files and reports through the callbacks of clang.rs.

#include "amendments.h"

#include <clang/Basic/Stack.h>
#include <clang/Basic/TargetInfo.h>
#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/VirtualFileSystem.h>

using namespace clang;
namespace vfs = llvm::vfs;

extern "C" void vg_abandon(const char *reason);

// The two structs match those of clang.rs.
struct Found {
  uint64_t identity[2];
  const char *data; // Null for a folder.
  size_t size;
};

struct Job {
  const char *const *arguments;
  size_t argument_count;
  const char *name;
  const char *source;
  size_t source_size;
  size_t max_tokens, max_expression_tokens, max_stack_bytes, max_scopes;
  void *host;
  bool (*find)(void *host, const char *path, Found *found);
  void (*log)(void *host, const char *text, size_t size);
  bool is_whole;
  unsigned errors;
  bool read_clock;
};

namespace {

struct OpenFile final : vfs::File {
  vfs::Status about;
  StringRef text;

  OpenFile(vfs::Status about, StringRef text) : about(about), text(text) {}
  llvm::ErrorOr<vfs::Status> status() override { return about; }
  std::error_code close() override { return {}; }
  llvm::ErrorOr<std::unique_ptr<llvm::MemoryBuffer>> getBuffer(const Twine &name, int64_t, bool,
                                                               bool) override {
    return llvm::MemoryBuffer::getMemBufferCopy(text, name);
  }
};

struct Files final : vfs::ProxyFileSystem {
  Job &job;

  Files(Job &job) : ProxyFileSystem(vfs::getRealFileSystem()), job(job) {}

  llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const Twine &path) override {
    Found found;
    if (!job.find(job.host, path.str().c_str(), &found))
      return std::make_error_code(std::errc::no_such_file_or_directory);
    namespace fs = llvm::sys::fs;
    auto type = found.data ? fs::file_type::regular_file : fs::file_type::directory_file;
    vfs::Status about(path, {found.identity[0], found.identity[1]}, {}, 0, 0, found.size, type,
                      fs::all_read);
    return std::make_unique<OpenFile>(about, StringRef(found.data, found.size));
  }

  llvm::ErrorOr<vfs::Status> status(const Twine &path) override {
    auto file = openFileForRead(path);
    return file ? (*file)->status() : file.getError();
  }
};

// Abandons a program before it can exhaust the stack, the memory or the user's patience.
struct Limits final : PPCallbacks {
  Job &job;
  const CompilerInstance &clang;
  const char *stack_start = static_cast<char *>(__builtin_frame_address(0));
  size_t tokens = 0;
  struct Bracket {
    bool is_initializer;
    // The tokens since the last separator: a bound on the depth of the expression's tree.
    size_t tokens;
  };
  SmallVector<Bracket> brackets{{false, 0}};
  bool after_equals = false;
  unsigned parsed = 0;

  Limits(Job &job, const CompilerInstance &clang) : job(job), clang(clang) {}

  void stop(SourceLocation place, const char *reason) {
    const SourceManager &sources = clang.getSourceManager();
    vg_abandon((sources.getFileLoc(place).printToString(sources) + ": " + reason).c_str());
  }

  void spend(size_t count, SourceLocation place) {
    if ((tokens += count) > job.max_tokens)
      stop(place, "the program expands to too many tokens");
    if (stack_start - job.max_stack_bytes > __builtin_frame_address(0))
      stop(place, "the program is nested too deeply");
  }

  // `parsed_now` counts the tokens that reach the parser, not those of directives and macro calls.
  void watch(const Token &token, unsigned parsed_now) {
    bool is_parsed = std::exchange(parsed, parsed_now) != parsed_now;
    // Clang keeps several copies of each token of a macro's argument.
    spend(is_parsed ? 1 : 4, token.getLocation());
    if (!is_parsed)
      return;
    const Scope *scope = clang.getSema().getCurScope();
    if (scope && scope->getDepth() > job.max_scopes)
      stop(token.getLocation(), "the statement is nested too deeply");
    bool opens_list = token.is(tok::l_brace) && (after_equals || brackets.back().is_initializer);
    after_equals = token.is(tok::equal);
    if (token.isOneOf(tok::l_brace, tok::l_paren))
      brackets.push_back({opens_list, 0});
    else if (token.isOneOf(tok::r_brace, tok::r_paren) && brackets.size() > 1)
      brackets.pop_back();
    Bracket &open = brackets.back();
    if (token.isOneOf(tok::semi, tok::r_brace) || (open.is_initializer && token.is(tok::comma)))
      open.tokens = 0;
    else if (++open.tokens > job.max_expression_tokens)
      stop(token.getLocation(), "the expression is too long");
  }

  void MacroExpands(const Token &name, const MacroDefinition &macro, SourceRange,
                    const MacroArgs *) override {
    spend(1 + macro.getMacroInfo()->getNumTokens() / 8, name.getLocation());
    StringRef text = name.getIdentifierInfo()->getName();
    job.read_clock |= text == "__TIME__" || text == "__DATE__" || text == "__TIMESTAMP__";
  }

  void LexedFileChanged(FileID, LexedFileChangeReason, SrcMgr::CharacteristicKind, FileID,
                        SourceLocation place) override {
    spend(256, place);
  }
};

struct Action final : EmitLLVMOnlyAction {
  Job &job;

  Action(Job &job, llvm::LLVMContext *context) : EmitLLVMOnlyAction(context), job(job) {}

  bool BeginSourceFileAction(CompilerInstance &clang) override {
    // Clang makes OpenCL's reserved `long long` 128 bits wide; programs mean 64.
    clang.getTarget().LongLongWidth = clang.getTarget().LongLongAlign = 64;
    auto limits = std::make_unique<Limits>(job, clang);
    Preprocessor &lexer = clang.getPreprocessor();
    lexer.setPreprocessToken(true);
    lexer.setTokenWatcher([limits = limits.get(), &lexer](const Token &token) {
      limits->watch(token, lexer.getTokenCount());
    });
    lexer.addPPCallbacks(std::move(limits));
    return EmitLLVMOnlyAction::BeginSourceFileAction(clang);
  }

  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance &clang, StringRef file) override {
    std::vector<std::unique_ptr<ASTConsumer>> consumers;
    consumers.push_back(amend_declarations(job.is_whole));
    consumers.push_back(EmitLLVMOnlyAction::CreateASTConsumer(clang, file));
    return std::make_unique<MultiplexConsumer>(std::move(consumers));
  }
};

} // namespace

// The result is null if the program has errors.
extern "C" llvm::Module *vg_clang(Job *job, llvm::LLVMContext *context) {
  // Near 8 MiB of stack clang moves to a small thread of its own, out of reach of our limits. It
  // stays where it is if it finds itself beyond that depth already.
  noteBottomOfStack();
  void *volatile gap = __builtin_alloca(2 * DesiredStackSize);
  (void)gap;

  std::string log;
  llvm::raw_string_ostream stream(log);
  auto source = llvm::MemoryBuffer::getMemBufferCopy({job->source, job->source_size}, job->name);
  std::unique_ptr<llvm::Module> module;

  auto invocation = std::make_shared<CompilerInvocation>();
  DiagnosticOptions options;
  DiagnosticsEngine engine(DiagnosticIDs::create(), options,
                           new TextDiagnosticPrinter(stream, options));
  if (CompilerInvocation::CreateFromArgs(*invocation, {job->arguments, job->argument_count},
                                         engine)) {
    auto &inputs = invocation->getFrontendOpts().Inputs;
    inputs = {FrontendInputFile(*source, inputs[0].getKind())};
    CompilerInstance clang(invocation);
    clang.setVirtualFileSystem(llvm::makeIntrusiveRefCnt<Files>(*job));
    clang.createDiagnostics(new TextDiagnosticPrinter(stream, clang.getDiagnosticOpts()));
    clang.setVerboseOutputStream(std::make_unique<llvm::raw_null_ostream>());
    Action action(*job, context);
    if (clang.ExecuteAction(action))
      module = action.takeModule();
    job->errors = clang.getDiagnosticClient().getNumErrors();
  }
  job->log(job->host, log.data(), log.size());
  return module.release();
}
