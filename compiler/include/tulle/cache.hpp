#pragma once

#include <cstdint>
#include <filesystem>

#include <tulle/kernel.hpp>

namespace tulle {

struct CacheInfo {
  std::filesystem::path directory;
  /// False if the folder is missing, or if anyone but this user may write to it. Nothing is then loaded from it.
  bool is_private = false;
  std::int64_t entries = 0;
  std::int64_t bytes = 0;
  /// `TULLE_CACHE_BYTES`, or 256 MiB. The least recently used entries make room.
  std::int64_t limit_bytes = 0;
};

/// `TULLE_CACHE_DIR`, else `$XDG_CACHE_HOME/tulle`, else `~/.cache/tulle`. Empty if there is no home either.
std::filesystem::path cache_directory();
CacheInfo cache_info();
/// Removes Tulle's entries and no other file, and returns how many there were. Loaded kernels keep working.
std::int64_t clear_cache();

}  // namespace tulle
