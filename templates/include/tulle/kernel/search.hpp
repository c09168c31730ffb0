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
template <class Coordinates>
class FiberTable {
 public:
  TULLE_INLINE FiberTable(Task& task, int block, i64 extent, Coordinates coordinates)
      : coordinates_(coordinates),
        ranks_(extent <= task.scratch->table_limit ? task.reserve<u32>(block, extent) : nullptr) {}
  FiberTable(const FiberTable&) = delete;
  TULLE_INLINE ~FiberTable() { cover(0, 0); }

  TULLE_INLINE void cover(i64 begin, i64 end) {
    if (ranks_ != nullptr && (begin != begin_ || end != end_)) {
      for (i64 at = begin_; at < end_; ++at) ranks_[coordinates_[at]] = 0;
      for (i64 at = begin; at < end; ++at) ranks_[coordinates_[at]] = u32(at - begin + 1);
    }
    begin_ = begin;
    end_ = end;
  }

  /// The place of `target` in the fiber, counting from 1; 0 if it is not there.
  TULLE_INLINE i64 rank(i64 target) const {
    return __builtin_expect(ranks_ != nullptr, 1) ? ranks_[target] : search_rank(coordinates_, begin_, end_, target);
  }

 private:
  [[gnu::noinline, gnu::pure]] static i64 search_rank(Coordinates coordinates, i64 begin, i64 end, i64 target) {
    const i64 at = search(coordinates, begin, end, target);
    return at < end && i64(coordinates[at]) == target ? at - begin + 1 : 0;
  }

  Coordinates coordinates_;
  u32* ranks_;
  i64 begin_ = 0;
  i64 end_ = 0;
};

}  // namespace tulle::kernel
