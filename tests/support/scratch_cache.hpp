#pragma once

#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

#include "tests/support/scratch_folder.hpp"

namespace tulle::tests {

/// While it lives, the disk cache is a folder that does not exist yet.
class ScratchCache {
 public:
  ScratchCache() {
    if (const char* const previous = std::getenv(variable)) previous_ = previous;
    setenv(variable, path().c_str(), 1);
  }
  ScratchCache(const ScratchCache&) = delete;
  ScratchCache& operator=(const ScratchCache&) = delete;
  ~ScratchCache() {
    if (previous_) setenv(variable, previous_->c_str(), 1);
    else unsetenv(variable);
  }

  std::filesystem::path path() const { return parent_ / "cache"; }

 private:
  static constexpr const char* variable = "TULLE_CACHE_DIR";

  ScratchFolder parent_;
  std::optional<std::string> previous_;
};

}  // namespace tulle::tests
