#include "runtime/execute/assembly.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace tulle {
namespace {

/// Counting takes as long as the result is large, so a result known to be too large is refused first.
void check_that_every_cell_fits(Storage outline) {
  outline.format = dense.for_order(outline.format.order());
  Buffer::allocate(outline.type, value_count(outline));
}

}  // namespace

Storage Assembly::allocate(Storage outline, const Executable::Step& step, Launcher& launcher) {
  if (step.stores_every_cell) check_that_every_cell_fits(outline);
  const int levels = outline.format.level_count();
  offsets_.assign(static_cast<std::size_t>(launcher.chunk_count()) * levels, 0);
  launcher.launch(step.count, nullptr, offsets_);

  const Type coordinate_type = outline.format.coordinate_width() == 32 ? i32 : i64;
  std::int64_t count = 1;
  for (int level = 0; level < levels; ++level) {
    const LevelTraits& kind = traits(outline.format.level(level).kind);
    auto& [positions, coordinates] = outline.levels[level];
    if (kind.full) count = times_level_size(count, outline, level);
    if (kind.has_positions) {
      positions = Buffer::filled(std::int64_t{0}, count + 1);
      count = 0;
      for (std::size_t at = level; at < offsets_.size(); at += levels) count += std::exchange(offsets_[at], count);
      if (level == 0) positions.as<std::int64_t>()[1] = count;  // Every chunk adds to the root's one fiber.
    }
    if (kind.has_coordinates) coordinates = Buffer::allocate(coordinate_type, count);
  }
  outline.values = Buffer::allocate(outline.type, count);
  return outline;
}

void Assembly::fill(const Storage& result, const Executable::Step& step, Launcher& launcher) {
  cursors_ = offsets_;
  launcher.gather_arguments();
  launcher.paint(result.values);
  launcher.launch(step.compute, result.values.data(), cursors_);
  for (const LevelBuffers& level : result.levels) {
    if (level.positions.size() == 0) continue;
    // A parent with no children was left at zero; its fiber ends where the one before it does.
    const std::span ends = level.positions.as<std::int64_t>();
    std::inclusive_scan(ends.begin(), ends.end(), ends.begin(), std::ranges::max);
  }
}

}  // namespace tulle
