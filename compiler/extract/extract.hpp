#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "compiler/emit/offline.hpp"

namespace tulle::extract {

struct Extraction {
  std::map<std::string, emit::OfflineProgram> programs;  ///< By `request_digest`.
  std::set<std::filesystem::path> inputs;                ///< The sources and all that they include.
};

/// Compiles the kernel of every call to `compile` in the sources, which are parsed as the compile_commands.json in
/// `build_folder` says. Prints each mistake to standard error as a compiler would, and then throws.
Extraction extract_kernels(const std::vector<std::string>& sources, const std::filesystem::path& build_folder);

}  // namespace tulle::extract
