#pragma once

#include <algorithm>
#include <cstdint>

#include "runtime/support/threads.hpp"

namespace tulle {

/// The integers from `begin` up to, and without, `end`.
struct Interval {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  std::int64_t size() const { return end - begin; }
  bool empty() const { return end <= begin; }
  /// One of `parts` nearly equal pieces.
  Interval part(int index, int parts) const {
    const auto boundary = [&](int at) { return begin + (size() / parts * at) + (size() % parts * at / parts); };
    return {boundary(index), boundary(index + 1)};
  }
};

/// How many threads a simple pass over `elements` is worth.
inline int chunk_count(std::int64_t elements) {
  constexpr std::int64_t min_elements_per_thread = 1 << 12;
  if (elements < 2 * min_elements_per_thread) return 1;
  return static_cast<int>(std::min<std::int64_t>(elements / min_elements_per_thread, thread_count()));
}

/// Calls `task(chunk)` for each number below `chunks`, each on its own thread.
template <class Task>
void for_each_chunk(int chunks, const Task& task) {
  parallel_for(chunks, chunks, [&](int chunk, int) { task(chunk); });
}

/// Calls `task(interval)` on pieces that cover `size` elements, in parallel if they are many. A task that takes
/// `Group` elements in the time of one gets pieces that start at multiples of that.
template <int Group = 1, class Task>
void for_each_part(std::int64_t size, const Task& task) {
  const Interval groups{0, (size + Group - 1) / Group};
  const int chunks = chunk_count(groups.size());
  for_each_chunk(chunks, [&](int chunk) {
    const auto [begin, end] = groups.part(chunk, chunks);
    task(Interval{begin * Group, std::min(end * Group, size)});
  });
}

/// Type-erased buffers are read a tile at a time, into the first-level cache, so that each pass is written once.
constexpr std::int64_t tile_size = 512;

template <class Task>
void for_each_tile(Interval whole, const Task& task) {
  for (std::int64_t begin = whole.begin; begin < whole.end; begin += tile_size) {
    task(Interval{begin, std::min(begin + tile_size, whole.end)});
  }
}

}  // namespace tulle
