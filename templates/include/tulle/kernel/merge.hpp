// Merges two sorted lists of keys a few vectors at a time, with no branch on any key.
#pragma once

#include <tulle/kernel/compress.hpp>
#include <tulle/kernel/loops.hpp>

namespace tulle::kernel {

using Keys = Vector<u32>;
inline constexpr int key_lanes = lane_count<u32>;
/// Each step waits for the one before it to count what it took, so it should have much else to do.
inline constexpr int merged_vectors = 4;
inline constexpr int merge_step = merged_vectors * key_lanes;
/// A list has room for this many keys past its end.
inline constexpr int key_margin = 2 * merge_step;

/// A merge reads past the end of a list, where it must find keys that are greater than any other.
TULLE_INLINE void close_keys(u32* end) {
  TULLE_UNROLL(4)
  for (int at = 0; at < merge_step; at += key_lanes) store(end + at, ~Keys{});
}

template <int... Lane>
TULLE_INLINE Keys reversed(Keys keys) {
  if constexpr (sizeof...(Lane) < key_lanes) return reversed<sizeof...(Lane), Lane...>(keys);
  else return __builtin_shufflevector(keys, keys, Lane...);
}

TULLE_INLINE void order(Keys& low, Keys& high) {
  const Keys least = low < high ? low : high;
  high = low < high ? high : low;
  low = least;
}

/// Sorts the keys of two vectors, which first rise and then fall, or are a rotation of such.
template <int... Lane>
TULLE_INLINE void sort_bitonic(Keys& low, Keys& high) {
  if constexpr (sizeof...(Lane) < key_lanes) {
    sort_bitonic<Lane..., sizeof...(Lane)>(low, high);
  } else {
    TULLE_UNROLL(5)
    for (int distance = key_lanes; distance > 0; distance /= 2) {
      order(low, high);
      const Keys first = __builtin_shufflevector(low, high, (Lane / 2 + Lane % 2 * key_lanes)...);
      high = __builtin_shufflevector(low, high, ((key_lanes + Lane) / 2 + Lane % 2 * key_lanes)...);
      low = first;
    }
  }
}

using Step = Array<Keys, merged_vectors>;

/// Moves both lists past the least of their keys, and gives those: first rising, and then falling.
TULLE_INLINE Step take_least(const u32*& a, const u32*& b) {
  Step least;
  i64 from_a = 0;
  TULLE_UNROLL(4)
  for (int at = 0; at < merged_vectors; ++at) {
    const Keys rising = load(a + at * key_lanes);
    const Keys falling = reversed(load(b + merge_step - (at + 1) * key_lanes));
    from_a += count_bits(lane_bits(rising < falling));
    least[at] = rising < falling ? rising : falling;
  }
  a += from_a;
  b += merge_step - from_a;
  return least;
}

/// Merges two closed lists of `count` keys in all, closes the result and gives its length. Keys that differ only in
/// their `flags` become one, with the flags of both. `each_step` can ask the cache for what comes later.
template <class Callback>
TULLE_INLINE i64 merge_keys(const u32* a, const u32* b, i64 count, u32 flags, u32* merged, const Callback& each_step) {
  u32* end = merged;
  Keys earlier = broadcast(~(*a < *b ? *a : *b));
  Step next = take_least(a, b);
  // It goes on into the closing keys, which all become one.
  for (; count >= 0; count -= merge_step) {
    Step step = next;
    // Before this step's stores, since a load may have to wait until their places are known.
    if (count >= merge_step) next = take_least(a, b);
    each_step();
    order(step[0], step[2]);
    order(step[1], step[3]);
    sort_bitonic(step[0], step[1]);
    sort_bitonic(step[2], step[3]);
    TULLE_UNROLL(4)
    for (const Keys keys : step.elements) {
      const Keys before = lanes_before<u32>(earlier, keys);
      const auto repeats = ((keys ^ before) & ~flags) == 0;
      const u32 bits = lane_bits(repeats);
      store(end - (bits & 1), compress<u32>(repeats ? keys | before : keys, ~bits >> 1 & ((1 << key_lanes) - 1)));
      end += key_lanes - count_bits(bits);
      earlier = keys;
    }
  }
  close_keys(--end);
  return end - merged;
}

}  // namespace tulle::kernel
