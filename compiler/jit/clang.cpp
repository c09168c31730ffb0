#include "compiler/jit/clang.hpp"

#include <mutex>
#include <set>
#include <vector>

#include <clang/CodeGen/CodeGenAction.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Tooling/Tooling.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <llvm/TargetParser/Host.h>

#include "compiler/jit/headers.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::jit {
namespace {

constexpr const char* include_folder = "/include";
constexpr const char* source_path = "/kernel.cpp";

std::vector<std::string> command_line() {
  return {"/clang++", "-c", source_path, "-I", include_folder, "-nostdinc", "-std=c++20", "-O2", "-fPIC",
#ifdef __x86_64__
          // Without the preference, some CPUs have their 512-bit vectors split in two.
          "-march=native", "-mprefer-vector-width=512",
          // LLVM takes these for fast with AVX-512, but separate loads and stores beat them.
          "-mno-gather", "-mno-scatter",
#else
          "-mcpu=native",
#endif
          // The generator unrolls where that pays.
          "-fno-unroll-loops", "-fno-math-errno", "-ffp-contract=fast", "-fno-exceptions", "-fno-rtti",
          "-fno-stack-protector", "-fno-asynchronous-unwind-tables", "-w", "-fno-caret-diagnostics"};
}

class EmitToMemory : public clang::EmitObjAction {
 public:
  explicit EmitToMemory(llvm::SmallVectorImpl<char>& object) : object_(&object) {}

 protected:
  bool BeginInvocation(clang::CompilerInstance& compiler) override {
    compiler.setOutputStream(std::make_unique<llvm::raw_svector_ostream>(*object_));
    return true;
  }

 private:
  llvm::SmallVectorImpl<char>* object_;
};

/// Keeps Clang's messages off the host's standard error.
class DiagnosticLog : public clang::DiagnosticConsumer {
 public:
  void HandleDiagnostic(clang::DiagnosticsEngine::Level level, const clang::Diagnostic& diagnostic) override {
    DiagnosticConsumer::HandleDiagnostic(level, diagnostic);
    text_ += '\n';
    if (diagnostic.getLocation().isValid()) {
      text_ += diagnostic.getLocation().printToString(diagnostic.getSourceManager()) + ": ";
    }
    diagnostic.FormatDiagnostic(text_);
  }
  std::string_view text() const { return text_.str(); }

 private:
  llvm::SmallString<0> text_;
};

llvm::IntrusiveRefCntPtr<clang::FileManager> files_in_memory(std::string_view source) {
  const auto files = llvm::makeIntrusiveRefCnt<llvm::vfs::InMemoryFileSystem>();
  files->addFile(source_path, 0, llvm::MemoryBuffer::getMemBufferCopy(source));
  for (const Header& header : embedded_headers()) {
    files->addFile(fmt::format("{}/{}", include_folder, header.path), 0, llvm::MemoryBuffer::getMemBuffer(header.text));
  }
  return llvm::makeIntrusiveRefCnt<clang::FileManager>(clang::FileSystemOptions(), files);
}

std::set<std::string> host_features() {
  std::set<std::string> enabled;
  for (const auto& feature : llvm::sys::getHostCPUFeatures()) {
    if (feature.getValue()) enabled.insert(feature.getKey().str());
  }
  return enabled;
}

}  // namespace

std::string compile_object(std::string_view source) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    llvm::InitializeNativeTargetAsmParser();
  });
  llvm::SmallString<0> object;
  DiagnosticLog log;
  const auto files = files_in_memory(source);
  clang::tooling::ToolInvocation invocation(command_line(), std::make_unique<EmitToMemory>(object), files.get());
  invocation.setDiagnosticConsumer(&log);
  const bool compiled = invocation.run();
  ensure(compiled, fmt::format("the generated code compiles:{}", log.text()));
  return std::string(object);
}

std::string describe_toolchain() {
  std::string text = fmt::format("LLVM {} for {}", LLVM_VERSION_STRING, llvm::sys::getHostCPUName().str());
  for (const std::string& feature : host_features()) text += " +" + feature;
  for (const std::string& flag : command_line()) text += " " + flag;
  for (const Header& header : embedded_headers()) text.append("\n").append(header.path).append(header.text);
  return text;
}

}  // namespace tulle::jit
