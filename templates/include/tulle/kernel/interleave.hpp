// Sums with several running totals, so that each addition need not wait for the one before it.
#pragma once

#include <tulle/kernel/simd.hpp>

namespace tulle::kernel {

template <class T, int Ways, class Body, int... Way>
TULLE_INLINE T sum_of_groups(i64& at, i64 end, const Body& body) {
  if constexpr (sizeof...(Way) < Ways) {
    return sum_of_groups<T, Ways, Body, Way..., sizeof...(Way)>(at, end, body);
  } else {
    // Adding to negative zero is free, so this leaves just the term.
    const auto term = [&](i64 position) TULLE_LAMBDA {
      T own = -0.0F;
      body(position, own);
      return own;
    };
    if constexpr (Real<T>) {
      // The compiler turns the terms into vector loads where they are adjacent, and gathers the rest one by one,
      // which is faster than a gather instruction on most processors.
      Vector<T, Ways * sizeof(T)> totals = {term(at + Way)...};
      for (at += Ways; at + Ways <= end; at += Ways) totals += decltype(totals){term(at + Way)...};
      return reduce_lanes<T, sizeof totals>(totals, Add{});
    } else {
      T totals[] = {term(at + Way)...};
      for (at += Ways; at + Ways <= end; at += Ways) (body(at + Way, totals[Way]), ...);
      return (totals[Way] + ...);
    }
  }
}

/// Calls `body(position, total)` for each position in [begin, end). `body` may only add to `total`.
template <int Ways, class T, class Body>
TULLE_INLINE void sum_interleaved(i64 begin, i64 end, T& total, const Body& body) {
  constexpr int ways = Real<T> && lane_count<T> < Ways ? lane_count<T> : Ways;
  if (begin + ways <= end) total += sum_of_groups<T, ways, Body>(begin, end, body);
  for (; begin < end; ++begin) body(begin, total);
}

}  // namespace tulle::kernel
