// Finding a coordinate among the sorted ones of a fiber.
#pragma once

#include <tulle/kernel/loops.hpp>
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

/// The same, for one of many fibers, most of which may lie wholly on one side of `target`.
template <class Coordinates>
TULLE_INLINE i64 clipped_search(Coordinates coordinates, i64 begin, i64 end, i64 target) {
  if (begin >= end || i64(coordinates[begin]) >= target) return begin;
  return i64(coordinates[end - 1]) < target ? end : search(coordinates, begin, end, target);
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

/// The end of the run of equal coordinates that starts at `begin`.
template <class Coordinates>
TULLE_INLINE i64 run_end(Coordinates coordinates, i64 begin, i64 end) {
  constexpr int stride = 8;
  constexpr int linear_strides = 16;
  const auto own = coordinates[begin];
  for (int taken = 0; taken < linear_strides && begin + stride < end; ++taken, begin += stride) {
    if (coordinates[begin + stride] == own) continue;
    // Counting needs no branch, where a run's length is hard to predict.
    const auto is_own = [&](i64 step) TULLE_LAMBDA { return i64(coordinates[begin + step] == own); };
    begin += 4 * is_own(4);
    return begin + 1 + is_own(1) + is_own(2) + is_own(3);
  }
  return seek(coordinates, begin, end, i64(own) + 1);
}

/// A table of the fiber last covered, for one that is probed many times. There is none past the table limit.
/// It maps `keys[at]` to `values(at, begin)`, and any other key to 0.
template <class Slot, class Keys, class Values>
class CoveredFiber {
 public:
  TULLE_INLINE CoveredFiber(Task& task, int block, i64 slots, Keys keys, Values values)
      : keys_(keys),
        values_(values),
        slots_(slots <= task.scratch->table_limit ? task.reserve<Slot>(block, slots) : nullptr) {}
  CoveredFiber(const CoveredFiber&) = delete;
  TULLE_INLINE ~CoveredFiber() { cover(0, 0); }

  TULLE_INLINE void cover(i64 begin, i64 end) {
    if (slots_ != nullptr && (begin != begin_ || end != end_)) {
      TULLE_SHORT_LOOP
      for (i64 at = begin_; at < end_; ++at) slots_[keys_[at]] = 0;
      TULLE_SHORT_LOOP
      for (i64 at = begin; at < end; ++at) slots_[keys_[at]] = values_(at, begin);
    }
    begin_ = begin;
    end_ = end;
  }

 protected:
  TULLE_INLINE bool has_table() const { return slots_ != nullptr; }
  TULLE_INLINE Slot slot(i64 key) const { return slots_[key]; }
  TULLE_INLINE Slot look_up(i64 key) const {
    return usually(has_table()) ? slot(key) : search_slot(keys_, values_, begin_, end_, key);
  }

 private:
  [[gnu::pure]] TULLE_RARE static Slot search_slot(Keys keys, Values values, i64 begin, i64 end, i64 key) {
    const i64 at = search(keys, begin, end, key);
    return at < end && i64(keys[at]) == key ? values(at, begin) : 0;
  }

  Keys keys_;
  Values values_;
  Slot* slots_;
  i64 begin_ = 0;
  i64 end_ = 0;
};

struct Ranks {
  TULLE_INLINE u32 operator()(i64 at, i64 begin) const { return u32(at - begin + 1); }
};

/// Finds a coordinate's place in constant time.
template <class Coordinates>
struct FiberTable : CoveredFiber<u32, Coordinates, Ranks> {
  TULLE_INLINE FiberTable(Task& task, int block, i64 extent, Coordinates coordinates)
      : FiberTable::CoveredFiber(task, block, extent, coordinates, {}) {}

  /// The place of `target` in the fiber, counting from 1; 0 if it is not there.
  TULLE_INLINE i64 rank(i64 target) const { return this->look_up(target); }
};

}  // namespace tulle::kernel
