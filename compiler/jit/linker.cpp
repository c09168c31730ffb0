#include "compiler/jit/linker.hpp"

#include <llvm/Config/llvm-config.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#if LLVM_VERSION_MAJOR >= 20
#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#endif
#if LLVM_VERSION_MAJOR >= 21
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>
#endif

#include "compiler/jit/helpers.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::jit {
namespace {

namespace orc = llvm::orc;

std::unique_ptr<orc::ExecutorProcessControl> this_process() {
  auto control = orc::SelfExecutorProcessControl::Create(nullptr, std::make_unique<orc::InPlaceTaskDispatcher>());
  if (!control) fail("cannot load code into this process: {}", toString(control.takeError()));
  return std::move(*control);
}

/// Each has a session of its own, so modules share no names, locks or order of destruction.
class LinkedModule final : public Module {
 public:
  LinkedModule() : session_(this_process()), layer_(session_), library_(&session_.createBareJITDylib("kernel")) {
    session_.setErrorReporter([this](llvm::Error error) { link_errors_ += toString(std::move(error)) + "; "; });
  }
  LinkedModule(const LinkedModule&) = delete;
  LinkedModule& operator=(const LinkedModule&) = delete;
  ~LinkedModule() override { llvm::consumeError(session_.endSession()); }

  void add(std::string_view object) {
    orc::SymbolMap helpers;
    for (const Helper& helper : helper_functions()) {
      helpers[session_.intern(helper.name)] = {orc::ExecutorAddr::fromPtr(helper.address),
                                               llvm::JITSymbolFlags::Exported | llvm::JITSymbolFlags::Callable};
    }
    check(library_->define(orc::absoluteSymbols(std::move(helpers))));
    check(layer_.add(*library_, llvm::MemoryBuffer::getMemBufferCopy(object)));
  }

  void* function(std::string_view name) const override {
    auto symbol = session_.lookup({library_}, llvm::StringRef(name));
    check(symbol.takeError());
    return symbol->getAddress().toPtr<void*>();
  }

 private:
  void check(llvm::Error error) const {
    if (error) fail("cannot load the generated code: {}{}", link_errors_, toString(std::move(error)));
  }

  std::string link_errors_;
  mutable orc::ExecutionSession session_;
  orc::ObjectLinkingLayer layer_;
  orc::JITDylib* library_;
};

}  // namespace

std::unique_ptr<Module> link_object(std::string_view object) {
  auto module = std::make_unique<LinkedModule>();
  module->add(object);
  return module;
}

}  // namespace tulle::jit
