#include "runtime/execute/assembly.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "runtime/storage/values.hpp"
#include "runtime/values/indices.hpp"

namespace tulle {
namespace {

/// A result keeps the room that its upper bound asked for, untouched, unless it uses less than this share of it.
constexpr std::int64_t max_spare_factor = 4;

/// Counting takes as long as the result is large, so a result known to be too large is refused first.
void check_that_every_cell_fits(Storage outline) {
  outline.format = dense.for_order(outline.format.order());
  Buffer::allocate(outline.type, value_count(outline));
}

}  // namespace

void Assembly::build() {
  frame_.set(step_.result, allocate());
  if (step_.counts_an_upper_bound) fill_within_bounds();
  else fill();
}

Storage Assembly::allocate() {
  Storage result = frame_.outline(step_.result);
  if (step_.stores_every_cell) check_that_every_cell_fits(result);
  const int levels = result.format.level_count();
  offsets_.assign(static_cast<std::size_t>(launcher_.chunk_count()) * levels, 0);
  launcher_.launch(step_.count, nullptr, offsets_);

  const Type coordinate_type = result.format.coordinate_width() == 32 ? i32 : i64;
  std::int64_t count = 1;
  for (int level = 0; level < levels; ++level) {
    const LevelTraits& kind = traits(result.format.level(level).kind);
    auto& [positions, coordinates] = result.levels[level];
    if (kind.full) count = checked_product(count, result.level_size(level));
    if (kind.has_positions) {
      positions = Buffer::allocate(i64, count + 1);
      const std::span ends = positions.as<std::int64_t>();
      std::ranges::fill(step_.delimits_every_fiber ? ends.first(1) : ends, 0);
      count = 0;
      for (std::size_t at = level; at < offsets_.size(); at += levels) count += std::exchange(offsets_[at], count);
      if (level == 0) ends[1] = count;  // Every chunk adds to the root's one fiber.
    }
    if (kind.has_coordinates) coordinates = Buffer::allocate(coordinate_type, count);
  }
  result.values = Buffer::allocate(result.type, count);
  return result;
}

void Assembly::fill() {
  const Storage& result = *frame_.slots[step_.result];
  ends_ = offsets_;
  launcher_.gather_arguments();
  launcher_.paint(result.values);
  launcher_.launch(step_.compute, result.values.data(), ends_);
  end_unreached_fibers();
}

void Assembly::end_unreached_fibers() const {
  for (const LevelBuffers& level : frame_.slots[step_.result]->levels) {
    if (level.positions.size() == 0 || step_.delimits_every_fiber) continue;
    // A parent with no children was left at zero; its fiber ends where the one before it does.
    const std::span ends = level.positions.as<std::int64_t>();
    std::inclusive_scan(ends.begin(), ends.end(), ends.begin(), std::ranges::max);
  }
}

void Assembly::fill_within_bounds() {
  Storage result = *frame_.slots[step_.result];
  const std::int64_t count = staging_.fill(result, offsets_, launcher_, frame_.context.threads);
  end_unreached_fibers();
  const auto trim = [&](Buffer& buffer) {
    const bool is_mostly_spare = count * max_spare_factor < buffer.size();
    buffer = buffer.slice(0, std::min(count, buffer.size()));
    if (is_mostly_spare) buffer = buffer.copy_as(buffer.type());
  };
  for (LevelBuffers& level : result.levels) trim(level.coordinates);
  trim(result.values);
  frame_.set(step_.result, std::move(result));
}

}  // namespace tulle
