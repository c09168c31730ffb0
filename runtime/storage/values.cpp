#include "runtime/storage/values.hpp"

#include "runtime/format/maps.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/values/arrays.hpp"
#include "runtime/values/indices.hpp"

namespace tulle {
namespace {

using Integers = std::vector<std::int64_t>;

/// `count` values from `position` on, within one row of the last level.
Buffer row_values(const Storage& storage, std::int64_t position, std::int64_t count) {
  const Integers& strides = storage.value_strides;
  const Buffer all(storage.type, storage.values.data(), storage.values.size());
  if (strides.empty()) return {all.type(), address_of(all, position), count};
  std::int64_t offset = 0;
  int level = storage.format.level_count();
  for (std::size_t axis = strides.size() - 1; axis > 0; --axis) {
    const std::int64_t extent = storage.level_size(--level);
    offset += position % extent * strides[axis];
    position /= extent;
  }
  return {all.type(), address_of(all, offset + (position * strides.front())), count, strides.back()};
}

}  // namespace

Integers value_extents(const Storage& storage) {
  const int first = first_block_level(storage.format);
  Integers extents{storage.position_count(first - 1)};
  for (int level = first; level < storage.format.level_count(); ++level) extents.push_back(storage.level_size(level));
  return extents;
}

Integers adjacent_strides(const Storage& storage) {
  const Integers extents = value_extents(storage);
  Integers strides(extents.size(), 1);
  for (std::size_t axis = extents.size() - 1; axis > 0; --axis) {
    strides[axis - 1] = checked_product(strides[axis], extents[axis]);
  }
  if (storage.format.is_dense()) strides.front() = 0;
  return strides;
}

Buffer position_values(const Storage& storage) {
  const std::int64_t count = value_count(storage);
  if (const auto& value = storage.format.explicit_value()) return Buffer::filled(value->cast(storage.type), count);
  if (storage.value_strides.empty()) return storage.values.slice(0, count);
  Storage copy = storage;
  copy.values = Buffer::allocate(storage.type, count);
  copy.value_strides.clear();
  copy_values(storage, copy);
  return copy.values;
}

Scalar value_at(const Storage& storage, std::int64_t position) {
  if (const auto& value = storage.format.explicit_value()) return value->cast(storage.type);
  return storage.value_strides.empty() ? storage.values[position] : row_values(storage, position, 1)[0];
}

void copy_values(const Storage& from, const Storage& to) {
  if (to.format.explicit_value()) return;
  const std::int64_t count = value_count(from);
  ensure(from.type == to.type && count == value_count(to), "values are copied between tensors of one pattern and type");
  if (count == 0) return;
  // Nothing here allocates, so that a call can deliver all of its results or none.
  if (const auto& value = from.format.explicit_value()) {
    const Scalar each = value->cast(from.type);
    return copy_elements(Buffer(from.type, const_cast<void*>(each.data()), count, 0), row_values(to, 0, count));
  }
  if (from.value_strides.empty() && to.value_strides.empty()) {
    return copy_elements(from.values.slice(0, count), to.values.slice(0, count));
  }
  const int last = from.format.level_count() - 1;
  const std::int64_t length = first_block_level(from.format) > last ? count : from.level_size(last);
  for (std::int64_t position = 0; position < count; position += length) {
    convert_elements(row_values(from, position, length), row_values(to, position, length));
  }
}

}  // namespace tulle
