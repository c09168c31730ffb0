// The sources that `emit` writes, built by the system's compiler with all warnings and both sanitizers.
#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <tulle/error.hpp>

#include "tests/random/generator/trial.hpp"
#include "tests/support/scratch_folder.hpp"

namespace tulle::tests {
namespace {

using Entry = void (*)(const Tensor* tensors, const Context& context);

Runner build_sanitized(const Kernel& kernel, const Arguments& typical) {
  static const ScratchFolder folder;
  static int number = 0;
  const std::string name = fmt::format("program{}", ++number);
  for (const SourceFile& file : kernel.emit(name, typical)) std::ofstream(folder / file.name) << file.text;

  std::vector<std::string> passed;
  std::string call;
  for (const Parameter& parameter : kernel.parameters()) {
    if (std::ranges::count(typical, parameter.name, &Argument::name) == 0) continue;
    call += fmt::format("tensors[{}], ", passed.size());
    passed.push_back(parameter.name);
  }
  const std::string source = folder / (name + ".cpp");
  const std::string library = folder / (name + ".so");
  std::ofstream(source, std::ios::app) << fmt::format(
      "extern \"C\" void entry(const tulle::Tensor* tensors, const tulle::Context& context) {{ {}({}context); }}\n",
      name, call);
  const std::string command = fmt::format("{} '{}' -o '{}'", TULLE_SANITIZED_COMPILER, source, library);
  if (std::system(command.c_str()) != 0) throw Error("the emitted source does not compile");
  void* const handle = dlopen(library.c_str(), RTLD_NOW);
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

TEST(EmittedSources, CompileWithoutWarningsWhenOptimised) {
  const ScratchFolder folder;
  const Kernel kernel =
      compile("C(i,k) = A(i,j) * B(j,k); y(i) = A(i,j) * x(j)", {{"A", csr}}, {.outputs = {"C", "y"}});
  for (const SourceFile& file : kernel.emit("products")) std::ofstream(folder / file.name) << file.text;
  const std::string source = folder / "products.cpp";
  EXPECT_EQ(
      std::system(fmt::format("{0} -fno-sanitize=all -O2 '{1}' -o '{1}.so'", TULLE_SANITIZED_COMPILER, source).c_str()),
      0);
}

class EmittedPrograms : public testing::TestWithParam<int> {};

TEST_P(EmittedPrograms, RunCleanUnderSanitizers) { try_programs(GetParam(), 2, 16, build_sanitized); }

INSTANTIATE_TEST_SUITE_P(Shard, EmittedPrograms, testing::Range(0, 2));

}  // namespace
}  // namespace tulle::tests
