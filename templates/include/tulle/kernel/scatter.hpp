// Updates of distinct cells, a few at a time. A load behind a store to a computed place may have to wait for it.
#pragma once

#include <tulle/kernel/loops.hpp>
#include <tulle/kernel/runs.hpp>
#include <tulle/kernel/simd.hpp>

namespace tulle::kernel {

/// A cell, and what is to be combined into it.
template <class T>
struct Update {
  T* cell;
  T term;

  TULLE_INLINE void prepare(T& target, T value) { *this = {&target, value}; }
};

template <class T, int... Way, class Combine, class Body>
TULLE_INLINE void update_group(i64 first, Combine combine, const Body& body) {
  constexpr int ways = sizeof...(Way);
  Update<T> updates[ways];
  (body(first + Way, updates[Way]), ...);
  using Values = Vector<T, ways * sizeof(T)>;
  const Values values = combine(Values{*updates[Way].cell...}, Values{updates[Way].term...});
  ((*updates[Way].cell = values[Way]), ...);
}

/// Calls `body(position, update)` for each position in [begin, end). Each must set its update for another cell.
template <class T, class Combine, class Body>
TULLE_INLINE void scattered(i64 begin, i64 end, Combine combine, const Body& body) {
  for (; begin + 4 <= end; begin += 4) {
    for_group<4>(body, begin, [&](const auto& group) TULLE_LAMBDA {
      if constexpr (lane_count<T> >= 4) {
        update_group<T, 0, 1, 2, 3>(begin, combine, group);
      } else {
        update_group<T, 0, 1>(begin, combine, group);
        update_group<T, 0, 1>(begin + 2, combine, group);
      }
    });
  }
  TULLE_SHORT_LOOP
  for (; begin < end; ++begin) {
    Update<T> update;
    body(begin, update);
    *update.cell = combine(*update.cell, update.term);
  }
}

}  // namespace tulle::kernel
