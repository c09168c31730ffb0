// What loops need that run once for each panel: a range of coordinates whose rows fit a cache.
#pragma once

#include <tulle/kernel/search.hpp>

namespace tulle::kernel {

/// Room for `count` tiles like the first argument. If memory runs out, the task says so.
template <class T>
TULLE_INLINE T* panel_of(T /*model*/, Task& task, int block, i64 count) {
  constexpr u64 line = 64;
  u8* const bytes = task.reserve<u8>(block, count * sizeof(T) + line);
  task.out_of_memory |= bytes == nullptr;
  return reinterpret_cast<T*>(bytes + -reinterpret_cast<u64>(bytes) % line);
}

/// Like `search`, for a target that is a few vectors away at most.
template <class Coordinates>
TULLE_INLINE i64 skim(Coordinates coordinates, i64 begin, i64 end, i64 target) {
  constexpr int stride = 16;
  for (; begin + stride <= end; begin += stride) {
    if (i64(coordinates[begin + stride - 1]) < target) continue;
    // The target fits the coordinates' type, since one of them is no less.
    const auto bound = decltype(+coordinates[begin])(target);
    int below = 0;
    for (int lane = 0; lane < stride; ++lane) below += int(coordinates[begin + lane] < bound);
    return begin + below;
  }
  return clipped_search(coordinates, begin, end, target);
}

}  // namespace tulle::kernel
