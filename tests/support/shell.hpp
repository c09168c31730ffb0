#pragma once

#include <sys/wait.h>

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include <fmt/core.h>

namespace tulle::tests {

struct Outcome {
  int status = 0;
  std::string output;  ///< With standard error.
};

inline Outcome shell(const std::filesystem::path& folder, std::string_view command) {
  std::FILE* const pipe = popen(fmt::format("exec 2>&1; cd '{}' && {}", folder.string(), command).c_str(), "r");
  if (pipe == nullptr) throw std::system_error(errno, std::generic_category(), "popen");
  std::string output;
  for (int c = std::fgetc(pipe); c != EOF; c = std::fgetc(pipe)) output += static_cast<char>(c);
  const int status = pclose(pipe);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, output};
}

}  // namespace tulle::tests
