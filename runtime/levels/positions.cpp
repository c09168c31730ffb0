#include "runtime/levels/positions.hpp"

#include "runtime/support/fail.hpp"

namespace tulle {

std::int64_t stored_position_count(const LevelView& level) {
  if (level.batches > 1) return level.coordinates.size();
  if (level.parents == 0) return 0;
  if (!level.loose) return stored_fiber(level, level.parents - 1).end;
  std::int64_t count = 0;
  for (std::int64_t parent = 0; parent < level.parents; ++parent) {
    const Interval fiber = stored_fiber(level, parent);
    if (!fiber.empty()) count = std::max(count, fiber.end);
  }
  return count;
}

Buffer store_fibers(const LevelGeometry& level, const Groups& fibers) {
  if (!level.loose && level.batches == 1 && level.unit == 1) return fibers.buffer();
  Buffer buffer = Buffer::allocate(i64, positions_size(level));
  auto* next = static_cast<std::int64_t*>(buffer.data());
  for (std::int64_t batch = 0; batch < level.batches; ++batch) {
    const std::int64_t count = level.parents / level.batches;
    const std::int64_t base = fibers.start(batch * count);
    const auto store = [&](std::int64_t position) { *next++ = checked_product(position - base, level.unit); };
    if (!level.loose) store(base);
    for (std::int64_t parent = batch * count; parent < (batch + 1) * count; ++parent) {
      if (level.loose) store(fibers[parent].begin);
      store(fibers[parent].end);
    }
  }
  return buffer;
}

void check_positions(const LevelView& level) {
  const std::int64_t per_batch = level.batches == 0 ? 0 : positions_size(level) / level.batches;
  const std::int64_t capacity = level.coordinates.size() / std::max<std::int64_t>(level.batches, 1);
  for (std::int64_t batch = 0; batch < level.batches; ++batch) {
    std::int64_t previous = 0;
    for (std::int64_t k = 0; k < per_batch; ++k) {
      const std::int64_t at = (batch * per_batch) + k;
      const std::int64_t position = level.positions[at];
      const auto refuse = [&](const std::string& reason) {
        fail("level {}: positions[{}] is {}, {}", level.index, at, position, reason);
      };
      if (position < 0) refuse("which is negative");
      if (k == 0 && !level.loose && position != 0) refuse("but positions must start at 0");
      if (position < previous) refuse(fmt::format("after {}, but positions must not decrease", previous));
      // An empty loose fiber may lie anywhere.
      const bool is_read = !level.loose || (k % 2 == 1 && position > previous);
      if (level.lists_coordinates && is_read && position > capacity) {
        refuse(fmt::format("past the {} coordinates", capacity));
      }
      if (level.unit > 1 && position % level.unit != 0) refuse(fmt::format("not a multiple of {}", level.unit));
      previous = level.loose && k % 2 == 1 ? 0 : position;
    }
  }
}

}  // namespace tulle
