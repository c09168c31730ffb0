// Finding a coordinate among the sorted ones of a fiber.
#pragma once

#include <tulle/kernel/task.hpp>

namespace tulle::kernel {

/// The first position in [begin, end) whose coordinate is at least `target`, or `end`.
template <class Coordinates>
TULLE_INLINE i64 search(Coordinates coordinates, i64 begin, i64 end, i64 target) {
  i64 count = end - begin;
  if (count <= 0) return begin;
  while (count > 1) {
    const i64 half = count / 2;
    begin += i64(coordinates[begin + half - 1]) < target ? half : 0;
    count -= half;
  }
  return begin + i64(i64(coordinates[begin]) < target);
}

/// Like `search`, in time logarithmic in the distance moved.
template <class Coordinates>
TULLE_INLINE i64 seek(Coordinates coordinates, i64 begin, i64 end, i64 target) {
  constexpr i64 linear_steps = 8;
  for (const i64 stop = begin + linear_steps; begin < stop; ++begin) {
    if (begin >= end || i64(coordinates[begin]) >= target) return begin;
  }
  i64 step = linear_steps;
  for (; begin + step < end && i64(coordinates[begin + step]) < target; step *= 2) begin += step;
  return search(coordinates, begin, begin + step < end ? begin + step : end, target);
}

/// Finds coordinates in constant time, in a fiber that is probed many times. Past the table limit it searches.
class FiberTable {
 public:
  FiberTable(Task& task, int block, i64 extent)
      : offsets_(extent <= task.scratch->table_limit ? task.reserve<u32>(block, extent) : nullptr) {}

  template <class Coordinates>
  TULLE_INLINE void cover(Coordinates coordinates, i64 begin, i64 end) {
    if (offsets_ == nullptr || (begin == begin_ && end == end_)) return;
    begin_ = begin;
    end_ = end;
    for (i64 position = begin; position < end; ++position) offsets_[coordinates[position]] = u32(position - begin);
  }

  /// The position of `target`, if the fiber has it. Other slots are stale, so the caller checks the coordinate there.
  template <class Coordinates>
  TULLE_INLINE i64 find(Coordinates coordinates, i64 begin, i64 end, i64 target) const {
    return offsets_ != nullptr ? begin + offsets_[target] : search(coordinates, begin, end, target);
  }

 private:
  u32* offsets_;
  i64 begin_ = 0;
  i64 end_ = 0;
};

}  // namespace tulle::kernel
