// The union of several operands' fibers. A batch of fibers is merged as one list of keys, so no branch depends on where
// a fiber ends. Counting leaves the keys in the chunk's notes, and they tell computing where each value goes.
#pragma once

#include <tulle/kernel/arithmetic.hpp>
#include <tulle/kernel/merge.hpp>
#include <tulle/kernel/task.hpp>

namespace tulle::kernel {

/// The fibers from `begin` to `end`, whose coordinates are below `extent`. From the top, a key holds a fiber's number
/// in its batch, a coordinate, and a flag for each operand that has it.
struct Union {
  Task& task;
  int operands;
  i64 begin;
  i64 end;
  int fiber_shift;
  u32* keys = nullptr;
  i64* ends = nullptr;  ///< Where the keys of each fiber end, after a zero.

  TULLE_INLINE Union(Task& task, int operands, i64 begin, i64 end, i64 extent)
      : task(task),
        operands(operands),
        begin(begin),
        end(end),
        fiber_shift(operands + 64 - __builtin_clzll(extent | 1)) {}

  /// Notes that have room for the keys stay as they are. If memory runs out, the task says so.
  TULLE_INLINE bool open_notes(i64 most_keys) {
    keys = task.notes->of<u32>(0, most_keys + key_margin);
    ends = task.notes->of<i64>(1, end - begin + 1);
    task.out_of_memory |= keys == nullptr || ends == nullptr;
    return !task.out_of_memory;
  }

  TULLE_INLINE bool has(int operand, i64 at) const { return (keys[at] >> operand & 1) != 0; }
  TULLE_INLINE i64 count() const { return ends[end - begin]; }

  TULLE_INLINE i64 count_fibers() const {
    i64 filled = 0;
    for (i64 fiber = 0; fiber < end - begin; ++fiber) filled += i64(ends[fiber] < ends[fiber + 1]);
    return filled;
  }

  /// Calls `body(fiber, from, to)` with the keys of each fiber.
  template <class Body>
  TULLE_INLINE void for_fibers(const Body& body) const {
    const i64* own = ends;
    for (i64 fiber = begin, last = end; fiber < last; ++fiber, ++own) body(fiber, own[0], own[1]);
  }

  /// Appends the coordinates to a level that has `first` entries, and calls `body(from, to)` for each step's keys.
  template <class Coordinate, class Body>
  TULLE_INLINE void append(Coordinate* coordinates, i64 first, const Body& body) const {
    const i64 total = count();
    for (i64 from = 0; from < total; from += merge_step) {
      const i64 to = min(from + merge_step, total);
      copy_coordinates(keys + from, to - from, coordinates + first + from);
      body(from, to);
    }
  }

 private:
  template <class Coordinate>
  TULLE_INLINE void copy_coordinates(const u32* __restrict from, i64 count, Coordinate* __restrict to) const {
    const u32 mask = (1U << fiber_shift) - 1;
    for (i64 at = 0; at < count; ++at) to[at] = (from[at] & mask) >> operands;
  }
};

/// An operand's values, moved to their places among the keys of one step after another. Other places hold anything.
template <class T>
class Spread {
 public:
  /// The chunk's fibers hold the values from `begin` to `end`.
  TULLE_INLINE Spread(const Union& united, int operand, const T* values, i64 begin, i64 end)
      : keys_(united.keys), flag_(1U << operand), next_(values + begin), end_(values + end) {}

  TULLE_INLINE void read(i64 from, i64 to) {
    if constexpr (Real<T>) {
      if (end_ - next_ >= merge_step) return read_vectors(keys_ + from);
    }
    TULLE_SHORT_LOOP
    for (i64 at = from; at < to; ++at) {
      if ((keys_[at] & flag_) != 0) step_[at - from] = *next_++;
    }
  }
  TULLE_INLINE T at(i64 place) const { return step_[place]; }

 private:
  static constexpr int values_ahead = 256;

  TULLE_INLINE void read_vectors(const u32* keys) {
    constexpr int lanes = lane_count<T>;
    prefetch(next_, values_ahead, merge_step);
    TULLE_UNROLL(4)
    for (int first = 0; first < merge_step; first += key_lanes) {
      const u32 found = lane_bits((load(keys + first) & flag_) != 0);
      TULLE_UNROLL(2)
      for (int lane = 0; lane < key_lanes; lane += lanes) {
        const u32 bits = found >> lane & ((1 << lanes) - 1);
        store(step_ + first + lane, expand<T>(load(next_), bits));
        next_ += count_bits(bits);
      }
    }
  }

  const u32* keys_;
  u32 flag_;
  const T* next_;
  const T* end_;
  alignas(vector_bytes) T step_[merge_step] = {};
};

}  // namespace tulle::kernel
