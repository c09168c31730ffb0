// Counts the coordinates that short fibers have in common, where one instruction compares all those of two vectors.
#pragma once

#include <tulle/kernel/arithmetic.hpp>
#include <tulle/kernel/search.hpp>
#include <tulle/kernel/simd.hpp>

namespace tulle::kernel {

#if defined(__AVX512VP2INTERSECT__) && defined(__clang__)
#define TULLE_INTERSECTS_VECTORS

/// How many of the `count` wanted coordinates are among the `length` others. Those must fit `Vectors`, and fill one
/// if there are several.
template <int Vectors>
TULLE_INLINE i64 count_intersection(const u32* wanted, i64 count, const u32* others, i64 length) {
  constexpr int lanes = lane_count<int>;
  const auto first_lanes = [](i64 some)
                               TULLE_LAMBDA { return u16(__builtin_ia32_bzhi_si(~0U, min<i64>(some, lanes))); };
  const auto load_up_to = [&](const u32* from, i64 some, Vector<int> rest) TULLE_LAMBDA {
    return __builtin_ia32_loaddqusi512_mask(reinterpret_cast<const int*>(from), rest, first_lanes(some));
  };
  // Repeating a coordinate finds nothing new.
  Vector<int> held[Vectors];
  TULLE_UNROLL(4)
  for (int at = 0; at < Vectors; ++at) {
    if constexpr (Vectors == 1) held[at] = load_up_to(others, length, broadcast(int(*others)));
    else held[at] = Vector<int>(load(others + min<i64>(at * lanes, length - lanes)));
  }
  i64 common = 0;
  do {
    const Vector<int> some = load_up_to(wanted, count, Vector<int>{});
    u16 found = 0;
    TULLE_UNROLL(4)
    for (const Vector<int> vector : held) {
      u16 in_some = 0;
      u16 in_vector = 0;
      __builtin_ia32_vp2intersect_d_512(some, vector, &in_some, &in_vector);
      found |= in_some;
    }
    common += count_bits(found & first_lanes(count));
    wanted += lanes;
  } while ((count -= lanes) > 0);
  return common;
}
#endif

/// The fiber last covered. It needs a table only if it is too long to be intersected in registers.
class FiberSet {
 public:
  TULLE_INLINE FiberSet(Task& task, int block, i64 extent, const u32* coordinates)
      : table_(task, block, extent, coordinates), coordinates_(coordinates) {}

  TULLE_INLINE void cover(i64 begin, i64 end) {
    first_ = coordinates_ + begin;
    length_ = end - begin;
    if (!usually(length_ <= max_length)) table_.cover(begin, end);
  }

  /// How many of the coordinates from `begin` to `end` it has.
  TULLE_INLINE i64 count(const u32* coordinates, i64 begin, i64 end) const {
    if (length_ == 0) return 0;
#ifdef TULLE_INTERSECTS_VECTORS
    if (usually(length_ <= lanes)) return count_intersection<1>(coordinates + begin, end - begin, first_, length_);
    if (length_ <= 2 * lanes) return count_intersection<2>(coordinates + begin, end - begin, first_, length_);
    if (length_ <= max_length) return count_intersection<4>(coordinates + begin, end - begin, first_, length_);
#endif
    i64 found = 0;
    TULLE_SHORT_LOOP
    for (; begin < end; ++begin) found += i64(table_.rank(coordinates[begin]) > 0);
    return found;
  }

 private:
#ifdef TULLE_INTERSECTS_VECTORS
  static constexpr int lanes = lane_count<int>;
  static constexpr int max_length = 4 * lanes;
#else
  static constexpr int max_length = 0;
#endif

  FiberTable<const u32*> table_;
  const u32* coordinates_;
  const u32* first_ = nullptr;
  i64 length_ = 0;
};

}  // namespace tulle::kernel
