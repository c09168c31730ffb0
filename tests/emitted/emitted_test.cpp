// The sources that `emit` writes, built with all warnings: by the system's compiler with both sanitizers, and by Clang.
#include <dlfcn.h>

#include <algorithm>
#include <fstream>

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <tulle/error.hpp>

#include "tests/random/generator/trial.hpp"
#include "tests/support/emitted_files.hpp"
#include "tests/support/scratch_folder.hpp"
#include "tests/support/shell.hpp"

namespace tulle::tests {
namespace {

using Entry = void (*)(const Tensor* tensors, const Context& context);

class EmittedSources : public testing::TestWithParam<int> {
 protected:
  void write(const Kernel& kernel, const std::string& name, const Arguments& typical = {}) const {
    emit_into(folder_.path(), kernel, name, typical);
  }

  void build(std::string_view compiler, std::string_view arguments) const {
    const Outcome outcome = shell(folder_.path(), fmt::format("'{}' {} {}", compiler, TULLE_FLAGS, arguments));
    if (outcome.status != 0) throw Error("the emitted source does not compile:\n" + outcome.output);
  }

  Runner build_sanitized(const Kernel& kernel, const Arguments& typical) {
    const std::string name = fmt::format("program{}", ++programs_);
    write(kernel, name, typical);
    std::vector<std::string> passed;
    std::string call;
    for (const Parameter& parameter : kernel.parameters()) {
      if (std::ranges::count(typical, parameter.name, &Argument::name) == 0) continue;
      call += fmt::format("tensors[{}], ", passed.size());
      passed.push_back(parameter.name);
    }
    std::ofstream(folder_ / "entry.cpp") << fmt::format(R"(#include "{0}.cpp"
        extern "C" void entry(const tulle::Tensor* tensors, const tulle::Context& context) {{ {0}({1}context); }})",
                                                        name, call);
    build(TULLE_COMPILER, fmt::format("-std=c++20 -O0 {} -shared -fPIC entry.cpp -o {}.so", TULLE_SANITIZERS, name));
    void* const handle = dlopen((folder_ / (name + ".so")).c_str(), RTLD_NOW);
    if (handle == nullptr) throw Error(dlerror());

    return [passed, entry = reinterpret_cast<Entry>(dlsym(handle, "entry"))](const Arguments& arguments,
                                                                             const Context& context) {
      std::vector<Tensor> tensors;
      for (const std::string& each : passed) {
        tensors.push_back(std::ranges::find(arguments, each, &Argument::name)->tensor);
      }
      entry(tensors.data(), context);
    };
  }

 private:
  ScratchFolder folder_;
  int programs_ = 0;
};

TEST_F(EmittedSources, CompileWithoutWarningsWhenOptimised) {
  write(compile("C(i,k) = A(i,j) * B(j,k); y(i) = A(i,j) * x(j)", {{"A", csr}}, {.outputs = {"C", "y"}}), "products");
  write(compile("context(i,k) = I(i,j) * int(j,k)", {{"I", csr}, {"int", csr}}), "awkward_names");
  for (const char* compiler : {TULLE_COMPILER, TULLE_CLANG}) {
    build(compiler, "-std=c++20 -O2 -c all.cpp");
    build(compiler, "-x c -std=c11 -pedantic -include complex.h -c all.c");
  }
}

TEST_P(EmittedSources, RunCleanUnderSanitizers) {
  try_programs(GetParam(), 2, 16, [&](const auto&... given) { return build_sanitized(given...); });
  build(TULLE_CLANG, "-std=c++20 -fsyntax-only all.cpp");
}

INSTANTIATE_TEST_SUITE_P(Shard, EmittedSources, testing::Range(0, 2));

}  // namespace
}  // namespace tulle::tests
