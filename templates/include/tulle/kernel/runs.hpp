// Where a few entries of a fiber have consecutive coordinates, the cells that these select move as one vector.
#pragma once

#include <tulle/kernel/numbers.hpp>

namespace tulle::kernel {

/// A loop's body that also takes its coordinate. The coordinates must ascend strictly.
template <class Coordinates, class Body>
struct InRuns {
  Coordinates coordinates;
  const Body& body;

  TULLE_INLINE InRuns(Coordinates coordinates, const Body& body) : coordinates(coordinates), body(body) {}

  template <class Result>
  TULLE_INLINE void operator()(i64 position, Result& result) const {
    body(position, i64(coordinates[position]), result);
  }
};

/// Gives `use` a body for the `Count` positions from `first` on.
template <int Count, class Body, class Use>
TULLE_INLINE void for_group(const Body& body, i64 /*first*/, const Use& use) {
  use(body);
}

template <int Count, class Coordinates, class Body, class Use>
TULLE_INLINE void for_group(const InRuns<Coordinates, Body>& fiber, i64 first, const Use& use) {
  const i64 start = fiber.coordinates[first];
  if (i64(fiber.coordinates[first + Count - 1]) - start != Count - 1) return use(fiber);
  // The fences keep the compiler from sharing single lanes between the two cases.
  __asm__ volatile("");
  use([&](i64 position, auto& result) TULLE_LAMBDA { fiber.body(position, start + (position - first), result); });
  __asm__ volatile("");
}

}  // namespace tulle::kernel
