#pragma once

#include <sys/wait.h>

#include <cstdlib>
#include <fstream>
#include <iterator>
#include <string>
#include <string_view>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/scratch_folder.hpp"

namespace tulle::tests {

/// Runs the real program in a folder of its own, with an empty `PATH` and a cold cache.
class CommandLine : public testing::Test {
 protected:
  struct Outcome {
    int status = 0;
    std::string output;  ///< With standard error.
  };

  Outcome tulle(std::string_view arguments) const {
    const std::string command =
        fmt::format("cd '{0}' && PATH= TULLE_CACHE_DIR='{1}/cache' '{2}' {3} >'{1}/output' 2>&1",
                    folder.path().string(), aside_.path().string(), TULLE_PROGRAM, arguments);
    const int status = std::system(command.c_str());
    return {WEXITSTATUS(status), contents(aside_ / "output")};
  }

  /// The output of a command that must succeed.
  std::string succeed(std::string_view arguments) const {
    const Outcome outcome = tulle(arguments);
    EXPECT_EQ(outcome.status, 0) << arguments << '\n' << outcome.output;
    return outcome.output;
  }

  /// Also checks that the command leaves no file behind.
  void expect_failure(std::string_view arguments, int status, const std::string& message) const {
    const auto files_before = file_count();
    const Outcome outcome = tulle(arguments);
    EXPECT_EQ(outcome.status, status) << arguments;
    EXPECT_THAT(outcome.output, testing::HasSubstr(message)) << arguments;
    EXPECT_EQ(file_count(), files_before) << arguments;
  }

  void create(const std::filesystem::path& name, std::string_view text) const { std::ofstream(folder / name) << text; }
  std::string contents(const std::filesystem::path& name) const {
    std::ifstream file(folder / name);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  ScratchFolder folder;

 private:
  std::ptrdiff_t file_count() const { return std::distance(std::filesystem::directory_iterator(folder.path()), {}); }

  ScratchFolder aside_;
};

}  // namespace tulle::tests
