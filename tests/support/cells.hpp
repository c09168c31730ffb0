#pragma once

#include <cstdint>
#include <functional>
#include <numeric>
#include <vector>

#include <tulle/format.hpp>

namespace tulle::tests {

inline std::int64_t cell_count(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies());
}

/// The coordinates of the cell at a row-major offset.
inline std::vector<std::int64_t> coordinates_of(std::int64_t offset, const Shape& shape) {
  std::vector<std::int64_t> coordinates(shape.size());
  for (auto dimension = std::ssize(shape) - 1; dimension >= 0; offset /= shape[dimension--]) {
    coordinates[dimension] = offset % shape[dimension];
  }
  return coordinates;
}

}  // namespace tulle::tests
