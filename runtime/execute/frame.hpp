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
  /// From `stand_in` if it is given, and else from the source's slot.
  kernel::Argument fetch(const Executable::Source& source, const Storage* stand_in = nullptr) const;
  /// The size of what the step reads, and of its result if that is dense.
  double entries_touched(const Executable::Step& step) const;
  /// The trips of the loop that is cut.
  std::int64_t extent_of(const Executable::Split& split) const;
};

/// Whether the step's generated code is handed any part of the slot.
bool reads(const Executable::Step& step, int slot);

}  // namespace tulle
