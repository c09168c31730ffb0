#include "compiler/extract/extract.hpp"

#include <clang/Driver/Driver.h>
#include <clang/Tooling/CompilationDatabase.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Option/ArgList.h>
#include <llvm/Support/VirtualFileSystem.h>
#if LLVM_VERSION_MAJOR >= 22
#include <clang/Options/Options.h>
#else
#include <clang/Driver/Options.h>
#endif

#include "compiler/extract/calls.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::extract {
namespace {

namespace tooling = clang::tooling;
// LLVM 22 moved the driver's options up out of this namespace.
using namespace clang;
using namespace clang::driver;

/// A command that was written for GCC, without the flags that Clang would refuse and without warnings.
tooling::CommandLineArguments for_clang(const tooling::CommandLineArguments& command, llvm::StringRef /*file*/) {
  std::vector<const char*> words;
  for (const std::string& word : command) words.push_back(word.c_str());
  const llvm::opt::InputArgList list(words.data(), words.data() + words.size());
  tooling::CommandLineArguments kept = {command.front(), "-w", "-resource-dir=" TULLE_CLANG_RESOURCES};
  for (unsigned next = 1; next < words.size();) {
    const unsigned first = next;
    const auto flag = getDriverOptTable().ParseOneArg(list, next, llvm::opt::Visibility(options::ClangOption));
    if (!flag) break;
    const llvm::opt::Option& option = flag->getOption();
    if (option.matches(options::OPT_UNKNOWN) || option.hasFlag(options::Unsupported)) continue;
    kept.insert(kept.end(), command.begin() + first, command.begin() + next);
  }
  return kept;
}

struct Consumer : clang::ASTConsumer {
  explicit Consumer(Extraction& extraction) : extraction(extraction) {}

  void HandleTranslationUnit(clang::ASTContext& unit) override {
    const clang::SourceManager& sources = unit.getSourceManager();
    for (auto file = sources.fileinfo_begin(); file != sources.fileinfo_end(); ++file) {
      extraction.inputs.insert(sources.getFileManager().getCanonicalName(file->first).str());
    }
    if (!unit.getDiagnostics().hasErrorOccurred()) compile_calls(unit, extraction);
  }

  Extraction& extraction;
};

struct Consumers {
  std::unique_ptr<clang::ASTConsumer> newASTConsumer() { return std::make_unique<Consumer>(extraction); }

  Extraction extraction;
};

}  // namespace

Extraction extract_kernels(const std::vector<std::string>& sources, const std::filesystem::path& build_folder) {
  const std::filesystem::path listing = build_folder / "compile_commands.json";
  if (!std::filesystem::exists(listing)) {
    fail("there is no {}; CMake writes it if CMAKE_EXPORT_COMPILE_COMMANDS is on", listing.string());
  }
  std::string error;
  const auto commands = tooling::CompilationDatabase::loadFromDirectory(build_folder.string(), error);
  if (!commands) fail("cannot read {}: {}", listing.string(), error);

  tooling::ClangTool tool(*commands, sources, std::make_shared<clang::PCHContainerOperations>(),
                          llvm::vfs::createPhysicalFileSystem());
  tool.appendArgumentsAdjuster(for_clang);
  tool.setPrintErrorMessage(false);
  Consumers consumers;
  if (tool.run(tooling::newFrontendActionFactory(&consumers).get()) != 0) {
    fail("nothing was extracted, because of the errors above");
  }
  consumers.extraction.inputs.insert(std::filesystem::absolute(listing));
  return std::move(consumers.extraction);
}

}  // namespace tulle::extract
