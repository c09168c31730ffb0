#include "runtime/execute/frame.hpp"

#include <algorithm>

#include "runtime/format/maps.hpp"
#include "runtime/storage/values.hpp"

namespace tulle {

Storage Frame::outline(int slot) const {
  const Executable::Slot& description = executable.slots[slot];
  Storage storage{.format = description.layout.format, .type = description.layout.type};
  for (const int index : description.indices) storage.shape.push_back(extents[index]);
  storage.levels.resize(storage.format.level_count());
  return storage;
}

kernel::Argument Frame::fetch(const Executable::Source& source, const Storage* stand_in) const {
  using Source = Executable::Source;
  if (source.kind == Source::Kind::extent) return {.size = extents[source.slot]};
  const Storage* storage = stand_in != nullptr ? stand_in : slots[source.slot].get();
  if (storage == nullptr) return {};  // The result of a step that has yet to count it.
  switch (source.kind) {
    case Source::Kind::positions: return {storage->levels[source.level].positions.address()};
    case Source::Kind::coordinates: return {storage->levels[source.level].coordinates.address()};
    case Source::Kind::position_stride: return {.size = storage->levels[source.level].positions.stride()};
    case Source::Kind::coordinate_stride: return {.size = storage->levels[source.level].coordinates.stride()};
    case Source::Kind::value_stride: return {.size = storage->value_strides[source.level]};
    case Source::Kind::level_size: return {.size = storage->level_size(source.level)};
    case Source::Kind::coordinate_count: return {.size = storage->levels[source.level].coordinates.size()};
    default: return {storage->values.address()};
  }
}

double Frame::entries_touched(const Executable::Step& step) const {
  double entries = 1;
  for (int slot = 0; slot < std::ssize(slots); ++slot) {
    const bool counts = slot == step.result ? step.kind == Executable::Step::Kind::located : reads(step, slot);
    if (!counts) continue;
    // Counting the values under a loose level takes a pass over its fibers.
    const Storage& storage = *slots[slot];
    const bool is_listed = !storage.format.explicit_value() && storage.value_strides.empty() &&
                           std::ranges::any_of(storage.format.levels(), is_loose);
    entries += static_cast<double>(is_listed ? storage.values.size() : value_count(storage));
  }
  return entries;
}

std::int64_t Frame::extent_of(const Executable::Split& split) const {
  if (split.by_position) return slots[split.guide_slot]->position_count(split.guide_level);
  const std::int64_t cells = extents[split.index];
  return (cells / split.block) + (cells % split.block != 0 ? 1 : 0);
}

bool reads(const Executable::Step& step, int slot) {
  return std::ranges::any_of(step.arguments, [&](const Executable::Source& source) {
    return source.kind != Executable::Source::Kind::extent && source.slot == slot;
  });
}

}  // namespace tulle
