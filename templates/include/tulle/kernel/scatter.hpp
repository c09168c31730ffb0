// Updates of distinct cells, a few at a time. A load behind a store to a computed place may have to wait for it.
#pragma once

#include <tulle/kernel/loops.hpp>
#include <tulle/kernel/simd.hpp>

namespace tulle::kernel {

/// A cell, and what it is to hold.
template <class T, class Combine>
struct Update {
  T* cell;
  T value;

  TULLE_INLINE void prepare(T& target, T term) {
    cell = &target;
    value = Combine{}(target, term);
  }
};

/// Calls `body(position, update)` for each position in [begin, end). Each must prepare its update for another cell.
template <class T, class Combine, class Body>
TULLE_INLINE void scattered(i64 begin, i64 end, Combine /*combine*/, const Body& body) {
  const auto prepared = [&](i64 position) TULLE_LAMBDA {
    Update<T, Combine> update;
    body(position, update);
    return update;
  };
  const auto commit = [](auto... updates) TULLE_LAMBDA { ((*updates.cell = updates.value), ...); };
  for (; begin + 4 <= end; begin += 4)
    commit(prepared(begin), prepared(begin + 1), prepared(begin + 2), prepared(begin + 3));
  TULLE_SHORT_LOOP
  for (; begin < end; ++begin) commit(prepared(begin));
}

}  // namespace tulle::kernel
