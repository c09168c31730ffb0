#pragma once

#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "compiler/cli/request.hpp"

namespace tulle::cli {

/// Each kernel's name, and what the command line would have said of it.
using Manifest = std::vector<std::pair<std::string, Request>>;

Manifest read_manifest(const std::filesystem::path& path);

}  // namespace tulle::cli
