// Counts the coordinates that fibers have in common, from their digests.
#pragma once

#include <tulle/kernel/search.hpp>
#include <tulle/kernel/simd.hpp>

namespace tulle::kernel {

/// Words are taken a few at a time, since the end of a fiber is hard to predict.
inline constexpr int words_in_group = lane_count<u64> < digest_margin ? lane_count<u64> : digest_margin;
using WordGroup = Vector<u64, words_in_group * sizeof(u64)>;

template <int... Lane, class Function>
TULLE_INLINE WordGroup word_group(const Function& of_lane) {
  if constexpr (sizeof...(Lane) < words_in_group) return word_group<Lane..., sizeof...(Lane)>(of_lane);
  else return WordGroup{u64(of_lane(Lane))...};
}

struct Masks {
  const u64* masks;

  TULLE_INLINE u64 operator()(i64 at, i64 /*begin*/) const { return masks[at]; }
};

/// Finds which of 64 coordinates are there, all at once. It covers the fibers of a digest.
template <class Words>
struct FiberBits : CoveredFiber<u64, Words, Masks> {
  TULLE_INLINE FiberBits(Task& task, int block, i64 extent, Words words, const u64* masks)
      : FiberBits::CoveredFiber(task, block, extent / 64 + 1, words, {masks}) {}

  template <class Word>
  TULLE_INLINE WordGroup bits_of(const Word* words) const {
    if (usually(this->has_table())) return word_group([&](int lane) TULLE_LAMBDA { return this->slot(words[lane]); });
    WordGroup found;
    TULLE_SHORT_LOOP
    for (int lane = 0; lane < words_in_group; ++lane) found[lane] = this->look_up(words[lane]);
    return found;
  }
};

/// How many coordinates of the digested fiber from `begin` to `end` are in all the `fibers`.
template <class Word, class... Fibers>
TULLE_INLINE i64 count_common(const Word* words, const u64* masks, i64 begin, i64 end, const Fibers&... fibers) {
  const auto count = [&](WordGroup wanted) TULLE_LAMBDA {
    const WordGroup bits = ((wanted & load<sizeof(WordGroup)>(masks + begin)) & ... & fibers.bits_of(words + begin));
    return word_group([&](int lane) TULLE_LAMBDA { return count_bits(bits[lane]); });
  };
  WordGroup counts{};
  for (; begin + words_in_group < end; begin += words_in_group) counts += count(~WordGroup{});
  static constexpr u64 stair[2 * digest_margin] = {~0ULL, ~0ULL, ~0ULL, ~0ULL};
  counts += count(load<sizeof(WordGroup)>(stair + digest_margin - (end - begin)));
  return i64(reduce_lanes<u64, sizeof(WordGroup)>(counts, Add{}));
}

}  // namespace tulle::kernel
