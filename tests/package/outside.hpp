#pragma once

#include <gmock/gmock.h>

#include "tests/support/scratch_folder.hpp"
#include "tests/support/shell.hpp"

namespace tulle::tests {

/// A folder outside the checkout, with a copy of examples/project. Commands see $source and $build.
class Outside : public testing::Test {
 protected:
  static constexpr const char* row_sums = "5\n11\n11\n16\n3\n";

  Outside() { succeed(R"(cp -r "$source/examples/project" "$source/examples/roads.mtx" .)"); }

  Outcome attempt(std::string_view command) const {
    return shell(folder_.path(), fmt::format("source='{}' build='{}'; export CXX='{}' CMAKE_GENERATOR=Ninja; {}",
                                             TULLE_SOURCE, TULLE_BUILD, TULLE_COMPILER, command));
  }

  /// The output. Throws on failure, since each step needs the one before.
  std::string succeed(std::string_view command) const {
    const Outcome outcome = attempt(command);
    if (outcome.status != 0) throw std::runtime_error(fmt::format("{}\n{}", command, outcome.output));
    return outcome.output;
  }

  bool needs_llvm(std::string_view program) const {
    return succeed(fmt::format("ldd {}", program)).find("libLLVM") != std::string::npos;
  }

 private:
  ScratchFolder folder_;
};

}  // namespace tulle::tests
