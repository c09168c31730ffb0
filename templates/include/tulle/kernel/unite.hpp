// The counting pass of a `Union`.
#pragma once

#include <tulle/kernel/arithmetic.hpp>
#include <tulle/kernel/search.hpp>
#include <tulle/kernel/union.hpp>

namespace tulle::kernel {

/// Positions for all the chunk's fibers, of an operand that lists only those with entries.
class FilledIn {
 public:
  /// It lists `fibers[at]` from `begin` to `end`, maybe several times, and its entries end at `start_of(at + 1)`.
  template <class Coordinate, class Starts>
  TULLE_INLINE FilledIn(const Union& united, int block, const Coordinate* fibers, i64 begin, i64 end,
                        const Starts& start_of)
      : starts_(united.task.reserve<i64>(block, united.end - united.begin + 1)), first_(united.begin) {
    united.task.out_of_memory |= starts_ == nullptr;
    if (starts_ == nullptr) return;
    const i64 count = united.end - first_;
    paint(starts_, count + 1, start_of(begin));
    for (i64 at = begin; at < end; ++at) starts_[i64(fibers[at]) - first_ + 1] = start_of(at + 1);
    i64 reached = 0;
    for (i64 fiber = 0; fiber <= count; ++fiber) starts_[fiber] = reached = max(reached, starts_[fiber]);
  }

  TULLE_INLINE i64 operator[](i64 fiber) const { return starts_[fiber - first_]; }

 private:
  i64* starts_;
  i64 first_;
};

/// With the `positions` of the next level, or with none if that has an entry for each of this one's.
template <class Coordinate, class... Position>
TULLE_OUTLINE FilledIn filled_in(const Union& united, int block, const Coordinate* fibers, i64 begin, i64 end,
                                 const Position*... positions) {
  return {united, block, fibers, begin, end, [=](i64 at) TULLE_LAMBDA {
            if constexpr (sizeof...(Position) == 0) return at;
            else return i64((positions[at], ...));
          }};
}

/// An operand's last level.
template <class Positions, class Coordinate>
struct Fibers {
  Positions positions;
  const Coordinate* coordinates;

  TULLE_INLINE Fibers(Positions positions, const Coordinate* coordinates)
      : positions(positions), coordinates(coordinates) {}

  /// Writes a closed list. Operands share its code, which is quicker to compile.
  TULLE_OUTLINE void list_keys(const Union& united, i64 begin, i64 end, u32 flag, u32* __restrict keys) const {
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
  for (int first = 0; first < 2 * leaves - 2; first += 2) {
    const List a = lists[first];
    const List b = lists[first + 1];
    u32* const target = listed < 2 * leaves - 2 ? room : merged;
    add(merge_keys(a.keys, b.keys, a.count + b.count, (1U << leaves) - 1, target, prefetch_next_batch));
  }
  return lists[listed - 1].count;
}

/// How many entries all the operands have before a fiber.
template <class Sum>
struct EntriesBefore {
  Sum sum;

  TULLE_INLINE explicit EntriesBefore(Sum sum) : sum(sum) {}
  TULLE_INLINE i64 operator[](i64 fiber) const { return sum(fiber); }
};

/// Notes where a batch's fibers end, from the `listed` ends of those that have entries.
template <class Before>
TULLE_INLINE void note_ends(const Union& united, i64 begin, i64 end, const Before& before, const u32* found,
                            i64 listed) {
  i64* const ends = united.ends + (begin - united.begin);
  const i64 first = ends[0];
  if (listed == end - begin) {
    for (i64 fiber = 1; fiber <= listed; ++fiber) ends[fiber] = first + found[fiber];
    return;
  }
  for (i64 fiber = 1; fiber <= end - begin; ++fiber) {
    found += i64(before[begin + fiber - 1] < before[begin + fiber]);
    ends[fiber] = first + *found;
  }
}

/// Counts the union's entries, and takes its notes. There may be up to eight operands.
template <class... Each>
TULLE_INLINE i64 count_union(Union& united, const Each&... operands) {
  // So that a batch's lists stay in the first-level cache.
  constexpr i64 batch_entries = 2048;
  constexpr i64 most_lists_of_a_key = 3;
  const EntriesBefore before([&](i64 fiber) TULLE_LAMBDA { return (i64(operands.positions[fiber]) + ...); });
  if (united.task.out_of_memory || !united.open_notes(before[united.end] - before[united.begin])) return 0;
  // The last number is that of the closing keys.
  const i64 most_fibers = min((i64{1} << (32 - united.fiber_shift)) - 1, batch_entries);
  for (i64 begin = united.begin, end = 0; begin < united.end; begin = end) {
    end = search(before, begin + 1, min(begin + most_fibers, united.end), before[begin] + batch_entries);
    const i64 entries = max(before[end] - before[begin], 2 * batch_entries);
    u32* const room = united.task.reserve<u32>(0, most_lists_of_a_key * entries + 2 * sizeof...(Each) * key_margin);
    united.task.out_of_memory |= room == nullptr;
    if (room == nullptr) return 0;
    u32* const keys = united.keys + united.ends[begin - united.begin];
    const i64 count = merge_batch(united, begin, end, room, keys, operands...);
    note_ends(united, begin, end, before, room, find_ends(keys, count, united.fiber_shift, room));
  }
  return united.count();
}

}  // namespace tulle::kernel
