#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

namespace tulle::tests {

/// Empty if the file cannot be read.
inline std::string contents_of(const std::filesystem::path& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

}  // namespace tulle::tests
