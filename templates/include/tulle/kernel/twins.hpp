// Neighbouring fibers with the same coordinates, as the unknowns of one node of a mesh have. Walked together, they load
// or update what a coordinate selects only once.
#pragma once

#include <tulle/kernel/loops.hpp>

namespace tulle::kernel {

template <int Count>
struct Twins {
  TULLE_INLINE static constexpr i64 count() { return Count; }
};

/// A total for each twin.
template <class T, int Count>
struct TwinTotals : Array<T, Count> {
  static constexpr int chains = Count;

  template <class Value>
  TULLE_INLINE TwinTotals(Value each) : Array<T, Count>(repeated<Count>(T(each))) {}

  TULLE_INLINE friend TwinTotals operator+(TwinTotals a, TwinTotals b) {
    TULLE_UNROLL(4)
    for (int twin = 0; twin < Count; ++twin) a[twin] = a[twin] + b[twin];
    return a;
  }
};

template <class T, int Count>
TULLE_INLINE TwinTotals<T, Count> twin_totals(T each, Twins<Count> /*twins*/) {
  return each;
}

template <class Coordinate>
TULLE_INLINE bool is_followed_by_twin(const Coordinate* coordinates, i64 begin, i64 end, i64 next_end) {
  constexpr int stride = 8;
  const i64 length = end - begin;
  if (next_end - end != length) return false;
  const auto differs = [&](i64 at, int count) TULLE_LAMBDA {
    return __builtin_memcmp(coordinates + at, coordinates + at + length, count * sizeof(Coordinate)) != 0;
  };
  if (length < stride) {
    while (begin < end && !differs(begin, 1)) ++begin;
    return begin == end;
  }
  for (; begin + stride < end; begin += stride) {
    if (differs(begin, stride)) return false;
  }
  return !differs(end - stride, stride);
}

template <int Most, class Body>
TULLE_INLINE void with_twins(i64 first, i64 count, const Body& body) {
  if constexpr (Most > 1) {
    if (count < Most) return with_twins<Most - 1>(first, count, body);
  }
  body(first, Twins<Most>{});
}

/// Prefetches arrays that have an element for each position. The processor cannot follow reads that jump between
/// fibers.
template <class... T>
TULLE_INLINE auto streams(const T*... arrays) {
  return [=]([[maybe_unused]] i64 begin, [[maybe_unused]] i64 end) TULLE_LAMBDA {
    [[maybe_unused]] constexpr i64 distance = 1024;
    (prefetch(arrays, begin + distance, end - begin), ...);
  };
}

/// Covers the parents in [begin, end) with calls of `body(first, twins)`.
template <int Most, class Position, class Coordinate, class Ahead, class Body>
TULLE_INLINE void for_twins(const Position* positions, const Coordinate* coordinates, i64 begin, i64 end,
                            const Ahead& look_ahead, const Body& body) {
  while (begin < end) {
    i64 last = begin;
    while (last + 1 < end && last + 1 < begin + Most &&
           is_followed_by_twin(coordinates, positions[last], positions[last + 1], positions[last + 2])) {
      ++last;
    }
    look_ahead(positions[begin], positions[last + 1]);
    with_twins<Most>(begin, last + 1 - begin, body);
    begin = last + 1;
  }
}

}  // namespace tulle::kernel
