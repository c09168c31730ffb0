// Where keys go in a stable sort, if each is already near its place. Comparing a vector of them with every key nearby
// takes no branch that depends on a key.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

#include "runtime/support/chunks.hpp"

namespace tulle {

/// `Ranker` reads this many keys before the first, which must be 0, and after the last, which must be the greatest.
constexpr std::int64_t rank_margin = 32;

template <class Key, int VectorBytes>
class Ranker {
 public:
  static constexpr int lanes = VectorBytes / sizeof(Key);

  /// Writes the places of the non-negative keys from `first` on, one for each lane. They hold for those keys that are
  /// greater than all before `window`, and less than all after it.
  [[gnu::always_inline]] static void rank(const Key* keys, std::int64_t first, Interval window, Key* places) {
    Vector own;
    std::memcpy(&own, keys + first, sizeof own);
    Vector below{};
    const auto count = [&](std::int64_t at, const Vector& bound) __attribute__((always_inline)) {
      below += (static_cast<Bits>(keys[at]) - bound) >> std::numeric_limits<Key>::digits;
    };
    const auto count_step = [&](std::int64_t at, const Vector& bound) __attribute__((always_inline)) {
#pragma GCC unroll 8
      for (int k = 0; k < step; ++k) count(at + k, bound);
    };
    // An equal key counts as less if it comes earlier.
    std::int64_t begin = first;
    do count_step(begin -= step, own + 1);
    while (begin > window.begin);
#pragma GCC unroll 16
    for (int lane = 0; lane < lanes; ++lane) count(first + lane, own + *later_than(lane));
    std::int64_t end = first + lanes;
    do count_step(end, own);
    while ((end += step) < window.end);
    below += static_cast<Bits>(begin);
    std::memcpy(places, &below, sizeof below);
  }

 private:
  using Bits = std::make_unsigned_t<Key>;
  using Vector [[gnu::vector_size(VectorBytes), gnu::aligned(sizeof(Key)), gnu::may_alias]] = Bits;
  static constexpr int step = lanes / 2;

  /// 1 in each lane after `lane`.
  static const Vector* later_than(int lane) {
    static constexpr auto stair = [] {
      std::array<Bits, 2 * lanes> bits{};
      std::fill(bits.begin() + lanes, bits.end(), 1);
      return bits;
    }();
    return reinterpret_cast<const Vector*>(stair.data() + (lanes - 1 - lane));
  }
};

}  // namespace tulle
