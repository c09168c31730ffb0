#pragma once

#include <tulle/kernel/numbers.hpp>

namespace tulle::kernel {

template <class T>
TULLE_INLINE void insertion_sort(T* items, i64 count) {
  for (i64 next = 1; next < count; ++next) {
    const T item = items[next];
    i64 hole = next;
    for (; hole > 0 && item < items[hole - 1]; --hole) items[hole] = items[hole - 1];
    items[hole] = item;
  }
}

#ifdef __CUDACC__
/// By a heap, since a GPU thread has too little stack to recurse.
template <Integer T>
TULLE_OUTLINE void sort_keys(T* keys, i64 count) {
  const auto sink = [&](T key, i64 hole, i64 end) {
    for (i64 child = 2 * hole + 1; child < end; child = 2 * hole + 1) {
      child += child + 1 < end && keys[child] < keys[child + 1];
      if (keys[child] < key) break;
      keys[hole] = keys[child];
      hole = child;
    }
    keys[hole] = key;
  };
  for (i64 parent = count / 2; parent-- > 0;) sink(keys[parent], parent, count);
  for (i64 end = count - 1; end > 0; --end) {
    const T last = keys[end];
    keys[end] = keys[0];
    sink(last, 0, end);
  }
}
#else
/// Sorts distinct non-negative keys by splitting on their bits, so no input is slow.
template <Integer T>
void sort_keys(T* keys, i64 count) {
  constexpr i64 small = 24;
  while (count > small) {
    u64 differing = 0;
    for (i64 index = 1; index < count; ++index) differing |= u64(keys[index] ^ keys[0]);
    const int bit = 63 - __builtin_clzll(differing);
    i64 low = 0;
    for (i64 index = 0; index < count; ++index) {
      const T key = keys[index];
      keys[index] = keys[low];
      keys[low] = key;
      low += ~key >> bit & 1;
    }
    sort_keys(keys, low);
    keys += low;
    count -= low;
  }
  insertion_sort(keys, count);
}
#endif

/// The same, given `words` of zeros that have a bit for every key. It leaves them zero.
template <Integer T>
TULLE_INLINE void sort_keys(T* keys, i64 count, u64* bits, i64 words) {
  constexpr i64 few_keys = 8;
  constexpr i64 words_scanned_per_key_sorted = 8;
  if (count <= few_keys) return insertion_sort(keys, count);
  if (words > words_scanned_per_key_sorted * count) return sort_keys(keys, count);
  for (i64 index = 0; index < count; ++index) bits[keys[index] >> 6] |= u64{1} << (keys[index] & 63);
  for (i64 word = 0, found = 0; found < count; ++word) {
    for (u64 rest = bits[word]; rest != 0; rest &= rest - 1) keys[found++] = T(word * 64 + lowest_bit(rest));
    bits[word] = 0;
  }
}

}  // namespace tulle::kernel
