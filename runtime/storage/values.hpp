// Where a tensor's values lie, whatever their strides.
#pragma once

#include <cstdint>
#include <vector>

#include <tulle/storage.hpp>

namespace tulle {

inline std::int64_t value_count(const Storage& storage) {
  return storage.position_count(storage.format.level_count() - 1);
}

/// The extents that `value_strides` step through.
std::vector<std::int64_t> value_extents(const Storage& storage);
/// The strides of values that follow one another. The first is 0 for a dense tensor.
std::vector<std::int64_t> adjacent_strides(const Storage& storage);

/// One value for each position of the last level; the tensor's own buffer if that serves.
Buffer position_values(const Storage& storage);
Scalar value_at(const Storage& storage, std::int64_t position);

}  // namespace tulle
