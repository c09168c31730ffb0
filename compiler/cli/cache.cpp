#include <fmt/core.h>
#include <tulle/cache.hpp>

#include "compiler/cli/commands.hpp"

namespace tulle::cli {

void show_cache() {
  const CacheInfo info = cache_info();
  fmt::print("folder:  {}\nentries: {}\nbytes:   {}\nlimit:   {}\n", info.directory.string(), info.entries, info.bytes,
             info.limit_bytes);
  std::error_code unreadable;
  if (!info.is_private && std::filesystem::exists(info.directory, unreadable)) {
    fmt::print("It is not used, because it is not a folder that only you can write to.\n");
  }
}

void empty_cache() { fmt::print("removed {} entries from {}\n", clear_cache(), cache_directory().string()); }

}  // namespace tulle::cli
