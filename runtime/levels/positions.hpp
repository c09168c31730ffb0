// The layout of a positions buffer, which the compressed and ragged kinds share.
#pragma once

#include "runtime/levels/level.hpp"

namespace tulle {

/// How many elements the buffer needs.
inline std::int64_t positions_size(const LevelGeometry& level) {
  return level.loose ? checked_product(level.parents, 2) : level.parents + level.batches;
}

inline Interval stored_fiber(const LevelView& level, std::int64_t parent) {
  const std::int64_t batch = level.batches > 1 ? parent / (level.parents / level.batches) : 0;
  const std::int64_t base = batch > 0 ? batch * (level.coordinates.size() / level.batches) : 0;
  const std::int64_t at = level.loose ? 2 * parent : parent + batch;
  const Interval fiber{base + level.positions[at], base + level.positions[at + 1]};
  return level.unit == 1 ? fiber : Interval{fiber.begin / level.unit, fiber.end / level.unit};
}

/// The end of the last fiber; for batches, of their common capacity.
std::int64_t stored_position_count(const LevelView& level);

/// Stores fibers that follow one another, as 64-bit positions.
Buffer store_fibers(const LevelGeometry& level, const Groups& fibers);

/// Throws unless the fibers run forwards, from 0 and within the coordinates.
void check_positions(const LevelView& level);

}  // namespace tulle
