#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "runtime/execute/launcher.hpp"

namespace tulle {

/// Fills a sparse result whose chunks know only an upper bound on their entries. Threads take the chunks in order,
/// and write each to a stage that stays in their cache. From there it moves to its place, once the chunks before it
/// have been counted. The result has one level with positions, and below that only singletons.
class Staging {
 public:
  /// `offsets` is as in `Assembly`, and goes from the bounds' to the true ones. Gives the number of entries.
  std::int64_t fill(const Storage& result, std::span<std::int64_t> offsets, Launcher& launcher, int threads);

 private:
  class Worker;
  /// With two for each thread, it need not wait for a chunk that another has just begun.
  std::vector<std::array<Storage, 2>> stages_;
};

}  // namespace tulle
