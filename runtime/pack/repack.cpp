#include <algorithm>
#include <optional>

#include "runtime/format/maps.hpp"
#include "runtime/levels/level.hpp"
#include "runtime/pack/pack.hpp"
#include "runtime/pack/transpose.hpp"
#include "runtime/storage/values.hpp"
#include "runtime/support/memory.hpp"

namespace tulle {
namespace {

bool is_unbatched(const Format& batched, const Format& format) {
  const auto is_canonical = [](const Level& level) { return level.ordered && !is_loose(level); };
  return is_batched(batched) && !allows_duplicates(batched) && !batched.explicit_value() && !format.explicit_value() &&
         std::ranges::all_of(batched.levels(), is_canonical) &&
         std::ranges::equal(without_batches(batched).levels(), format.levels());
}

/// Positions that run on through all the batches, unless a batch has spare room.
std::optional<Buffer> running_positions(const LevelView& level) {
  const Groups fibers = Groups::allocate(level.parents);
  fibers.starts()[0] = 0;
  for (std::int64_t parent = 0; parent < level.parents; ++parent) {
    const Interval fiber = level.children(parent);
    if (fiber.begin != fibers.start(parent)) return std::nullopt;
    fibers.starts()[parent + 1] = fiber.end;
  }
  if (fibers.start(level.parents) != level.coordinates.size()) return std::nullopt;
  return fibers.buffer();
}

std::optional<Storage> join_batches(const Storage& storage, const Format& format) {
  Storage joined = storage;
  for (const LevelView& level : level_views(storage)) {
    if (!traits(level.level.kind).has_positions) continue;
    const std::optional<Buffer> positions = running_positions(level);
    if (!positions) return std::nullopt;
    joined.levels[level.index].positions = *positions;
  }
  joined.values = position_values(storage);
  joined.value_strides.clear();
  return with_index_widths(std::move(joined), format);
}

}  // namespace

Storage repack(const Storage& storage, const Format& format, Duplicates duplicates) try {
  const Format ordered = format.for_order(storage.format.order());
  if (is_unbatched(storage.format, ordered)) {
    if (std::optional<Storage> joined = join_batches(storage, ordered)) return std::move(*joined);
  }
  if (std::optional<Storage> exchanged = exchange_levels(storage, ordered)) return std::move(*exchanged);
  // Distinct entries may overwrite their places, which spares the search for those that are taken.
  if (!allows_duplicates(storage.format)) duplicates = Duplicates::last;
  return pack_in_bounds(storage.shape, unpack(storage), ordered, duplicates, storage.format.implicit_value());
} catch (const std::bad_alloc&) {
  fail_out_of_memory();
}

}  // namespace tulle
