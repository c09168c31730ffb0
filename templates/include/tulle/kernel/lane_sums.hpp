// Sums that stay spread over the lanes of a vector for as long as they can, since adding lanes together is slow.
#pragma once

#include <tulle/kernel/tile.hpp>

namespace tulle::kernel {

/// Takes tiles whose lanes past `Bytes` are out of range.
template <class T, int Bytes>
struct LaneSums {
  Vector<T, Bytes> lanes;

  LaneSums() = default;
  TULLE_INLINE LaneSums(T zero) : lanes(zero - Vector<T, Bytes>{}) {}

  TULLE_INLINE friend LaneSums operator+(LaneSums a, LaneSums b) { return a.lanes += b.lanes, a; }
  TULLE_INLINE void operator+=(Tile<T, 0> tile) {
    lanes +=
        fold_lanes<T, Bytes / sizeof(T)>(tile.vectors[0], [](auto low, auto /*high*/) TULLE_LAMBDA { return low; });
  }
};

/// For tiles of at most `Extent` elements, unless that is 0. `zero` may be negative.
template <int Extent, Real T>
TULLE_INLINE auto lane_sums(T zero) {
  constexpr int needed = Extent > 0 ? Extent * sizeof(T) : vector_bytes;
  constexpr int bytes = needed <= 16 ? 16 : (needed <= 32 && vector_bytes > 32 ? 32 : vector_bytes);
  return LaneSums<T, bytes>(zero);
}

template <class T, int Bytes>
TULLE_INLINE T sum_of_lanes(LaneSums<T, Bytes> sums) {
  return reduce_lanes<T, Bytes>(sums.lanes, Add{});
}

/// Adds lanes that are `Step` apart: those of `a` where that bit of the lane's number is clear, and else those of `b`.
template <class T, int Step, int... Lane>
TULLE_INLINE Vector<T> add_neighbours(Vector<T> a, Vector<T> b) {
  constexpr int lanes = lane_count<T>;
  if constexpr (sizeof...(Lane) < lanes) {
    return add_neighbours<T, Step, Lane..., sizeof...(Lane)>(a, b);
  } else {
    return __builtin_shufflevector(a, b, (Lane + ((Lane & Step) != 0 ? lanes : 0))...) +
           __builtin_shufflevector(a, b, ((Lane ^ Step) + ((Lane & Step) != 0 ? lanes : 0))...);
  }
}

/// Lane l holds a part of the sum for position `first + l % Count`.
template <class T, int Count, class Spread>
TULLE_INLINE Vector<T> woven_sums(i64 first, const Spread& spread) {
  if constexpr (Count == 1) {
    auto sums = lane_sums<0>(T(-0.0));
    spread(first, sums);
    return sums.lanes;
  } else {
    const Vector<T> low = woven_sums<T, Count / 2>(first, spread);
    return add_neighbours<T, Count / 2>(low, woven_sums<T, Count / 2>(first + Count / 2, spread));
  }
}

/// For each position in [begin, end), `spread(position, sums)` adds to lanes, and `use(position, sum)` gets their sum.
/// A few positions share the additions of lanes, so their `spread` all come before their `use`.
template <class T, class Spread, class Use>
TULLE_INLINE void for_lane_sums(i64 begin, i64 end, const Spread& spread, const Use& use) {
  constexpr int ways = lane_count<T> < 4 ? 2 : 4;
  for (; begin + ways <= end; begin += ways) {
    const auto sums = fold_lanes<T, ways>(woven_sums<T, ways>(begin, spread), Add{}) + T(0);
#pragma GCC unroll 4
    for (int way = 0; way < ways; ++way) use(begin + way, sums[way]);
  }
  for (; begin < end; ++begin) use(begin, reduce_lanes<T>(woven_sums<T, 1>(begin, spread), Add{}) + T(0));
}

}  // namespace tulle::kernel
