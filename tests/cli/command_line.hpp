#pragma once

#include <fstream>
#include <iterator>
#include <string>
#include <string_view>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/files.hpp"
#include "tests/support/scratch_folder.hpp"
#include "tests/support/shell.hpp"

namespace tulle::tests {

/// Runs the real program in a folder of its own, with an empty `PATH` and a cold cache.
class CommandLine : public testing::Test {
 protected:
  Outcome tulle(std::string_view arguments) const {
    return shell(folder.path(), fmt::format("PATH= TULLE_CACHE_DIR='{}/cache' '{}' {}", aside_.path().string(),
                                            TULLE_PROGRAM, arguments));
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
  std::string contents(const std::filesystem::path& name) const { return contents_of(folder / name); }

  ScratchFolder folder;

 private:
  std::ptrdiff_t file_count() const { return std::distance(std::filesystem::directory_iterator(folder.path()), {}); }

  ScratchFolder aside_;
};

}  // namespace tulle::tests
