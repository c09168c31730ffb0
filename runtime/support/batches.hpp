// Loops that store to computed places. A load may have to wait until the place of every earlier store is known, and on
// many virtual machines always does. So these loops make a few iterations' loads, and only then their stores.
#pragma once

#include <cstdint>
#include <tuple>

#include <tulle/kernel/loops.hpp>

#include "runtime/support/chunks.hpp"

namespace tulle {

/// A call whose arguments are evaluated from left to right, as those in braces are.
struct InOrder {
  template <class Function, class... Arguments>
  [[gnu::always_inline]] InOrder(const Function& function, const Arguments&... arguments) {
    function(arguments...);
  }
};

template <class Stage, class... Rest>
[[gnu::always_inline]] inline auto through_stages(const Stage& stage, const Rest&... rest) {
  return [&](const auto&... items) __attribute__((always_inline)) {
    if constexpr (sizeof...(Rest) == 0) (stage(items), ...);
    else InOrder{through_stages(rest...), stage(items)...};
  };
}

/// Passes each k through the stages, each of which takes what the one before it gave, and sees the items in order.
template <class... Stages>
[[gnu::always_inline]] inline void in_batches(Interval range, Stages... stages) {
  std::int64_t k = range.begin;
  for (; k + 4 <= range.end; k += 4) through_stages(stages...)(k, k + 1, k + 2, k + 3);
  for (; k < range.end; ++k) through_stages(stages...)(k);
}

/// An entry on its way to a place. It holds an opaque value's bits, which unlike the value can stay in a register.
template <class Index, class Bits>
struct Move {
  Index place;
  Index key;
  Bits bits;
};

/// A stage that turns each move's bucket into the next place in that bucket.
template <class Index>
auto take_places(Index* next) {
  return [=](auto move) { return move.place = next[move.place]++, move; };
}

/// A stage that asks for what follows each move's place, which its bucket needs next. The processor follows only a few
/// buckets by itself, and stores that miss the cache retire one by one.
template <class Index, class Value>
auto prefetch_behind(const Index* keys, const Value* values) {
  return [=](const auto& move) {
    constexpr std::int64_t bytes = 32;
    kernel::prefetch(keys, move.place + (bytes / sizeof(Index)), 1);
    kernel::prefetch(values, move.place + (bytes / sizeof(Value)), 1);
    return move;
  };
}

/// A last stage.
template <class Index, class Value>
auto store_moves(Index* keys, Value* values) {
  return [=](const auto& move) {
    keys[move.place] = move.key;
    values[move.place].bits = move.bits;
  };
}

}  // namespace tulle
