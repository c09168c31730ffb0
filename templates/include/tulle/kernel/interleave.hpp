// Reductions with several running totals, so that each step need not wait for the one before it.
#pragma once

#include <tulle/kernel/runs.hpp>
#include <tulle/kernel/simd.hpp>

namespace tulle::kernel {

/// `others` in all but the last `count` lanes, whatever they held.
template <class T, int Lanes, class V = Vector<T, Lanes * sizeof(T)>>
TULLE_INLINE V keep_last(V vector, i64 count, V others) {
  using Mask = decltype(vector == others);
  using Bits = decltype(+Mask{}[0]);
  static_assert(Lanes <= 4);
  static constexpr Bits masks[] = {0, 0, 0, 0, -1, -1, -1, -1};
  Mask mask;
  __builtin_memcpy(&mask, masks + 4 - Lanes + count, sizeof mask);
  return V((Mask(vector) & mask) | (Mask(others) & ~mask));
}

template <class T, class Combine, class Body, int... Way>
struct Terms {
  static constexpr int ways = sizeof...(Way);
  static constexpr bool adds = is_same<Combine, Add>;
  static constexpr f32 identity = adds ? 0 : (is_same<Combine, Min> ? infinity<f32> : -infinity<f32>);
  static constexpr Combine combine{};
  const Body& body;

  template <class Term>
  TULLE_INLINE static T at(const Term& term, i64 position) {
    T own = adds ? -0.0F : identity;  // Adding to negative zero is free, so this leaves just the term.
    term(position, own);
    return own;
  }
  /// The compiler turns these into vector loads where they are adjacent, and gathers the rest one by one.
  template <class Term>
  TULLE_INLINE static auto from(const Term& term, i64 position) {
    return Vector<T, ways * sizeof(T)>{at(term, position + Way)...};
  }
  template <class V>
  TULLE_INLINE void take_group(V& totals, i64 first) const {
    for_group<ways>(body, first, [&](const auto& term) TULLE_LAMBDA { totals = combine(totals, from(term, first)); });
  }

  /// Reduces whole groups, of which there is at least one, and moves `begin` past them.
  TULLE_INLINE T of_groups(i64& begin, i64 end) const {
    if constexpr (Real<T>) {
      auto totals = from(body, begin);
      for (begin += ways; begin + ways <= end; begin += ways) take_group(totals, begin);
      return reduce_lanes<T, sizeof totals>(totals, combine);
    } else {
      T totals[] = {at(body, begin + Way)...};
      for (begin += ways; begin + ways <= end; begin += ways) (body(begin + Way, totals[Way]), ...);
      return (totals[Way] + ...);
    }
  }

  /// The last group ends at `end`, and drops the terms that are not its own.
  TULLE_INLINE T looking_back(i64 begin, i64 end) const {
    const decltype(from(body, 0)) nothing = {(void(Way), identity)...};
    auto totals = nothing;
    for (; begin + ways < end; begin += ways) take_group(totals, begin);
    totals = combine(totals, keep_last<T, ways>(from(body, end - ways), end - begin, nothing));
    return reduce_lanes<T, sizeof totals>(totals, combine);
  }
};

/// A total that has several chains of its own needs fewer ways.
template <class T>
TULLE_INLINE constexpr int ways_for(int wanted) {
  if constexpr (Real<T>) return lane_count<T> < wanted ? lane_count<T> : wanted;
  else if constexpr (requires { T::chains; }) return (wanted + T::chains - 1) / T::chains;
  else return wanted;
}

template <class T, int Ways, class Combine, class Body, int... Way>
TULLE_INLINE auto make_terms(const Body& body) {
  if constexpr (sizeof...(Way) < Ways) return make_terms<T, Ways, Combine, Body, Way..., sizeof...(Way)>(body);
  else return Terms<T, Combine, Body, Way...>{body};
}

/// Calls `body(position, total)` for each position in [begin, end). `body` may only update `total` by `combine`, which
/// is `Add`, or for a real also `Min` or `Max`. With `MayLookBack` it must bear any position from 0 to `end`. No loop
/// is then needed for the last few, whose number is hard to predict.
template <int Ways, bool MayLookBack = false, class T, class Combine, class Body>
TULLE_INLINE void interleaved(i64 begin, i64 end, T& total, Combine combine, const Body& body) {
  constexpr int ways = ways_for<T>(Ways);
  const auto terms = make_terms<T, ways, Combine>(body);
  if constexpr (MayLookBack && Real<T>) {
    if (end >= ways) [[likely]] {
      total = combine(total, terms.looking_back(begin, end));
      return;
    }
  } else if (ways > 1 && begin + ways <= end) {
    total = combine(total, terms.of_groups(begin, end));
  }
  for (; begin < end; ++begin) body(begin, total);
}

}  // namespace tulle::kernel
