// How near to each other a tensor's coordinates lie, from samples.
#pragma once

#include <span>
#include <vector>

#include <tulle/storage.hpp>

namespace tulle::plan {

/// Lists of levels.
struct Locality {
  std::vector<int> scattered;     ///< Their coordinates are seldom near recent ones.
  std::vector<int> in_runs;       ///< Their coordinates mostly rise by one.
  std::vector<int> twinned;       ///< Many of their fibers have the coordinates of the next.
  std::vector<int> long_fibered;  ///< Most of their entries are in fibers of many vectors.
  bool operator==(const Locality&) const = default;
};

/// One for each tensor; `tensors` has null for those that are not at hand. No level counts as scattered unless some
/// tensor is an array with too many rows for the cache.
std::vector<Locality> sample_locality(std::span<const Storage* const> tensors);

/// About a second-level cache.
inline constexpr double min_uncached_bytes = 400'000;

}  // namespace tulle::plan
