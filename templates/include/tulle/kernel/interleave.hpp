// Sums with several running totals, so that each addition need not wait for the one before it.
#pragma once

#include <tulle/kernel/simd.hpp>

namespace tulle::kernel {

/// Zero in all but the last `count` lanes, whatever they held.
template <class T, int Lanes>
TULLE_INLINE auto keep_last(Vector<T, Lanes * sizeof(T)> vector, i64 count) {
  using Mask = decltype(vector == vector);  // NOLINT(misc-redundant-expression): only its type is wanted
  using Bits = decltype(+Mask{}[0]);
  static_assert(Lanes <= 4);
  static constexpr Bits masks[] = {0, 0, 0, 0, -1, -1, -1, -1};
  Mask mask;
  __builtin_memcpy(&mask, masks + 4 - Lanes + count, sizeof mask);
  return decltype(vector)(Mask(vector) & mask);
}

template <class T, class Body, int... Way>
struct Terms {
  static constexpr int ways = sizeof...(Way);
  const Body& body;

  TULLE_INLINE T at(i64 position) const {
    T own = -0.0F;  // Adding to negative zero is free, so this leaves just the term.
    body(position, own);
    return own;
  }
  /// The compiler turns these into vector loads where they are adjacent, and gathers the rest one by one, which is
  /// faster than a gather instruction on most processors.
  TULLE_INLINE auto from(i64 position) const { return Vector<T, ways * sizeof(T)>{at(position + Way)...}; }

  /// Sums whole groups, of which there is at least one, and moves `begin` past them.
  TULLE_INLINE T sum_of_groups(i64& begin, i64 end) const {
    if constexpr (Real<T>) {
      auto totals = from(begin);
      for (begin += ways; begin + ways <= end; begin += ways) totals += from(begin);
      return reduce_lanes<T, sizeof totals>(totals, Add{});
    } else {
      T totals[] = {at(begin + Way)...};
      for (begin += ways; begin + ways <= end; begin += ways) (body(begin + Way, totals[Way]), ...);
      return (totals[Way] + ...);
    }
  }

  /// The last group ends at `end`, and drops the terms that are not its own.
  TULLE_INLINE T sum_looking_back(i64 begin, i64 end) const {
    decltype(from(0)) totals{};
    for (; begin + ways < end; begin += ways) totals += from(begin);
    return reduce_lanes<T, sizeof totals>(totals + keep_last<T, ways>(from(end - ways), end - begin), Add{});
  }
};

template <class T, int Ways, class Body, int... Way>
TULLE_INLINE auto make_terms(const Body& body) {
  if constexpr (sizeof...(Way) < Ways) return make_terms<T, Ways, Body, Way..., sizeof...(Way)>(body);
  else return Terms<T, Body, Way...>{body};
}

/// Calls `body(position, total)` for each position in [begin, end). `body` may only add to `total`.
/// With `MayLookBack` it must bear any position from 0 to `end`. No loop is then needed for the last few, whose number
/// is hard to predict.
template <int Ways, bool MayLookBack = false, class T, class Body>
TULLE_INLINE void sum_interleaved(i64 begin, i64 end, T& total, const Body& body) {
  constexpr int ways = Real<T> && lane_count<T> < Ways ? lane_count<T> : Ways;
  const auto terms = make_terms<T, ways>(body);
  if constexpr (MayLookBack && Real<T>) {
    if (end >= ways) [[likely]] {
      total += terms.sum_looking_back(begin, end);
      return;
    }
  } else if (begin + ways <= end) {
    total += terms.sum_of_groups(begin, end);
  }
  for (; begin < end; ++begin) body(begin, total);
}

}  // namespace tulle::kernel
