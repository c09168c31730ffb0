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
    int length = 0;
    TULLE_UNROLL(8)
    for (int step = 0; step < stride; ++step) length += coordinates[begin + step] == own;
    return begin + length;
  }
  return seek(coordinates, begin, end, i64(own) + 1);
}

/// A table of the fiber last covered, for one that is probed many times. There is none past the table limit.
/// `Table` says what a coordinate leaves in which slot.
template <class Table, class Slot, class Coordinates>
class CoveredFiber {
 public:
  TULLE_INLINE CoveredFiber(Task& task, int block, i64 slots, Coordinates coordinates)
      : coordinates_(coordinates),
        slots_(slots <= task.scratch->table_limit ? task.reserve<Slot>(block, slots) : nullptr) {}
  CoveredFiber(const CoveredFiber&) = delete;
  TULLE_INLINE ~CoveredFiber() { cover(0, 0); }

  TULLE_INLINE void cover(i64 begin, i64 end) {
    if (slots_ != nullptr && (begin != begin_ || end != end_)) {
      for (i64 at = begin_; at < end_; ++at) slots_[Table::slot_of(coordinates_[at])] = 0;
      // The slot is built in a register, since a load would wait for the store before it.
      Slot filled = 0;
      for (i64 at = begin, last = -1; at < end; ++at) {
        const i64 slot = Table::slot_of(coordinates_[at]);
        filled &= -Slot(slot == last);
        Table::enter(filled, coordinates_[at], at - begin);
        slots_[last = slot] = filled;
      }
    }
    begin_ = begin;
    end_ = end;
  }

 protected:
  TULLE_INLINE Slot look_up(i64 slot) const {
    return __builtin_expect(slots_ != nullptr, 1) ? slots_[slot] : search_slot(coordinates_, begin_, end_, slot);
  }

 private:
  [[gnu::pure]] TULLE_RARE static Slot search_slot(Coordinates coordinates, i64 begin, i64 end, i64 slot) {
    Slot found = 0;
    i64 at = search(coordinates, begin, end, Table::first_in(slot));
    for (; at < end && Table::slot_of(coordinates[at]) == slot; ++at) Table::enter(found, coordinates[at], at - begin);
    return found;
  }

  Coordinates coordinates_;
  Slot* slots_;
  i64 begin_ = 0;
  i64 end_ = 0;
};

/// Finds a coordinate's place in constant time.
template <class Coordinates>
struct FiberTable : CoveredFiber<FiberTable<Coordinates>, u32, Coordinates> {
  TULLE_INLINE FiberTable(Task& task, int block, i64 extent, Coordinates coordinates)
      : FiberTable::CoveredFiber(task, block, extent, coordinates) {}

  /// The place of `target` in the fiber, counting from 1; 0 if it is not there.
  TULLE_INLINE i64 rank(i64 target) const { return this->look_up(target); }

  TULLE_INLINE static i64 slot_of(i64 coordinate) { return coordinate; }
  TULLE_INLINE static i64 first_in(i64 slot) { return slot; }
  TULLE_INLINE static void enter(u32& slot, i64 /*coordinate*/, i64 place) { slot = u32(place + 1); }
};

/// Finds which of 64 coordinates are there, all at once.
template <class Coordinates>
struct FiberBits : CoveredFiber<FiberBits<Coordinates>, u64, Coordinates> {
  TULLE_INLINE FiberBits(Task& task, int block, i64 extent, Coordinates coordinates)
      : FiberBits::CoveredFiber(task, block, extent / 64 + 1, coordinates) {}

  /// Those of `bits` whose coordinates, from `64 * word` on, the fiber has.
  TULLE_INLINE u64 keep(i64 word, u64 bits) const { return bits & this->look_up(word); }

  TULLE_INLINE static i64 slot_of(i64 coordinate) { return coordinate >> 6; }
  TULLE_INLINE static i64 first_in(i64 slot) { return slot << 6; }
  TULLE_INLINE static void enter(u64& slot, i64 coordinate, i64 /*place*/) { slot |= u64{1} << (coordinate & 63); }
};

}  // namespace tulle::kernel
