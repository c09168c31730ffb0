// The union of several operands' fibers. A batch of fibers is merged as one list of keys, so no branch depends on where
// a fiber ends. Counting leaves the keys in the chunk's notes, and they tell computing where each value goes.
#pragma once

#include <tulle/kernel/arithmetic.hpp>
#include <tulle/kernel/merge.hpp>
#include <tulle/kernel/search.hpp>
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

  // These are for computing.
  TULLE_INLINE bool has(int operand, i64 at) const { return (keys[at] >> operand & 1) != 0; }
  TULLE_INLINE i64 count() const { return ends[end - begin]; }

  /// Appends the fibers to a level that has `first` entries, and calls `body(from, to)` for each step's keys.
  template <class Position, class Coordinate, class Body>
  TULLE_INLINE void append(Position* positions, Coordinate* coordinates, i64 first, const Body& body) const {
    for (i64 fiber = 1; fiber <= end - begin; ++fiber) positions[begin + fiber] = first + ends[fiber];
    const auto step = [&](i64 from, i64 to) TULLE_LAMBDA {
      copy_coordinates(keys + from, to - from, coordinates + first + from);
      body(from, to);
    };
    const i64 total = count();
    i64 at = 0;
    for (; at + merge_step <= total; at += merge_step) step(at, at + merge_step);
    step(at, total);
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
  template <class Position>
  TULLE_INLINE Spread(const Union& united, int operand, const Position* positions, const T* values)
      : keys_(united.keys),
        flag_(1U << operand),
        next_(values + positions[united.begin]),
        end_(values + positions[united.end]) {}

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

/// An operand's last level.
template <class Position, class Coordinate>
struct Fibers {
  const Position* positions;
  const Coordinate* coordinates;

  TULLE_INLINE Fibers(const Position* positions, const Coordinate* coordinates)
      : positions(positions), coordinates(coordinates) {}

  /// Writes a closed list.
  TULLE_INLINE void list_keys(const Union& united, i64 begin, i64 end, u32 flag, u32* __restrict keys) const {
    const i64 first = positions[begin];
    Keys fiber = broadcast(flag);
    const Keys next_fiber = broadcast(1U << united.fiber_shift);
    i64 at = 0;
    // The stores run over into the next fiber, which then has its turn.
    for (; begin < end; ++begin, fiber += next_fiber) {
      const i64 fiber_end = positions[begin + 1] - first;
      TULLE_SHORT_LOOP
      do store(keys + at, fiber);
      while ((at += key_lanes) < fiber_end);
      at = fiber_end;
    }
    for (i64 entry = 0; entry < at; ++entry) keys[entry] |= u32(coordinates[first + entry]) << united.operands;
    close_keys(keys + at);
  }
};

/// Lists where the fibers of closed keys end, from `ends[1]` on, and gives how many there are.
TULLE_INLINE i64 find_ends(const u32* keys, i64 count, int fiber_shift, u32* ends) {
  u32* next = ends + 1;
  Keys places = lane_numbers<u32>() + 1;
  for (const u32* const end = keys + count; keys < end; keys += merge_step) {
    u32 changes[merged_vectors];
    TULLE_UNROLL(4)
    for (int at = 0; at < merge_step; at += key_lanes)
      changes[at / key_lanes] = lane_bits((load(keys + at) ^ load(keys + at + 1)) >= (1U << fiber_shift));
    TULLE_UNROLL(4)
    for (const u32 bits : changes) {
      store(next, compress<u32>(places, bits));
      next += count_bits(bits);
      places += key_lanes;
    }
  }
  ends[0] = 0;
  return next - ends - 1;
}

/// Merges the operands' fibers from `begin` to `end` in pairs, into `merged`. Gives how many keys that makes.
template <class... Each>
TULLE_INLINE i64 merge_batch(const Union& united, i64 begin, i64 end, u32* room, u32* merged, const Each&... operands) {
  constexpr int leaves = sizeof...(Each);
  struct List {
    u32* keys;
    i64 count;
  };
  List lists[2 * leaves - 1];
  int listed = 0;
  const auto add = [&](i64 count) TULLE_LAMBDA {
    lists[listed++] = {room, count};
    room += (count + key_margin) / key_lanes * key_lanes;
  };
  ((operands.list_keys(united, begin, end, 1U << listed, room),
    add(operands.positions[end] - operands.positions[begin])),
   ...);
  i64 ahead = 0;
  const auto prefetch_next_batch = [&]() TULLE_LAMBDA {
    constexpr int share = merge_step / leaves;
    (prefetch(operands.coordinates, operands.positions[end] + ahead, share), ...);
    ahead += share;
  };
  for (const List* pair = lists; listed < 2 * leaves - 1; pair += 2) {
    add(merge_keys(pair[0].keys, pair[1].keys, pair[0].count + pair[1].count, (1U << leaves) - 1,
                   listed < 2 * leaves - 2 ? room : merged, prefetch_next_batch));
  }
  return lists[listed - 1].count;
}

/// Counts the union's entries, and takes its notes.
template <class... Each>
TULLE_INLINE i64 count_union(Union united, const Each&... operands) {
  // So that a batch's lists stay in the first-level cache.
  constexpr i64 batch_entries = 2048;
  constexpr i64 most_lists_of_a_key = 3;
  const auto before = [&](i64 fiber) TULLE_LAMBDA { return (i64(operands.positions[fiber]) + ...); };
  const struct {
    decltype(before)& at;
    TULLE_INLINE i64 operator[](i64 fiber) const { return at(fiber); }
  } entries_before{before};
  if (!united.open_notes(before(united.end) - before(united.begin))) return 0;
  // The last number is that of the closing keys.
  const i64 most_fibers = min((i64{1} << (32 - united.fiber_shift)) - 1, batch_entries);
  i64* ends = united.ends;
  for (i64 begin = united.begin, end = 0; begin < united.end; ends += end - begin, begin = end) {
    end = search(entries_before, begin + 1, min(begin + most_fibers, united.end), before(begin) + batch_entries);
    const i64 entries = before(end) - before(begin);
    u32* const room = united.task.reserve<u32>(
        0, most_lists_of_a_key * max(entries, 2 * batch_entries) + 2 * united.operands * key_margin);
    if ((united.task.out_of_memory |= room == nullptr)) return 0;
    const i64 first = ends[0];
    const i64 count = merge_batch(united, begin, end, room, united.keys + first, operands...);
    if (find_ends(united.keys + first, count, united.fiber_shift, room) == end - begin) {
      for (i64 fiber = 1; fiber <= end - begin; ++fiber) ends[fiber] = first + room[fiber];
      continue;
    }
    for (i64 fiber = 1, filled = 0; fiber <= end - begin; ++fiber) {
      filled += i64(before(begin + fiber - 1) < before(begin + fiber));
      ends[fiber] = first + room[filled];
    }
  }
  return ends[0];
}

}  // namespace tulle::kernel
