#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <tulle/executable.hpp>

namespace tulle {

/// The tensors and extents that the steps of one execution work on.
struct Frame {
  const Executable& executable;
  std::vector<std::int64_t> extents;
  Context context;  ///< With the thread count resolved.
  std::vector<std::shared_ptr<const Storage>> slots;
  std::uint64_t version = 1;  ///< Rises whenever a slot is replaced.

  void set(int slot, Storage storage) {
    slots[slot] = std::make_shared<const Storage>(std::move(storage));
    ++version;
  }

  /// A slot's shape, format and type, with no buffers.
  Storage outline(int slot) const;
};

/// The length of the values of `storage` if they were adjacent. Throws if that overflows.
std::int64_t value_count(const Storage& storage);

/// `count` parents times the coordinates of a full level. Throws if that overflows.
std::int64_t times_level_size(std::int64_t count, const Storage& storage, int level);

}  // namespace tulle
