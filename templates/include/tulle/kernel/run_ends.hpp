// Where the runs of equal coordinates end, as the rows of a COO matrix do.
#pragma once

#include <tulle/kernel/search.hpp>

namespace tulle::kernel {

inline constexpr int run_window = 64;

/// Has a bit for each of the first coordinates that differs from the next.
template <class Coordinate>
TULLE_INLINE u64 changes_in_window(const Coordinate* coordinates) {
#ifdef __clang__
  using Window [[gnu::vector_size(run_window * sizeof(Coordinate)), gnu::aligned(alignof(Coordinate))]] = Coordinate;
  using Bits [[clang::ext_vector_type(run_window)]] = bool;
  const auto window_at = [&](int first) TULLE_LAMBDA { return reinterpret_cast<const Window*>(coordinates + first); };
  return __builtin_bit_cast(u64, __builtin_convertvector(*window_at(0) != *window_at(1), Bits));
#else
  const auto half = [&](int first) TULLE_LAMBDA {
    u32 bits = 0;
    for (int at = 0; at < run_window / 2; ++at)
      bits |= u32(coordinates[first + at] != coordinates[first + at + 1]) << at;
    return u64{bits} << first;
  };
  return half(0) | half(run_window / 2);
#endif
}

/// `run_end`, for one run after another. It finds the ends of several at once, so that none waits for a load.
template <class Coordinate>
class RunEnds {
 public:
  TULLE_INLINE RunEnds(const Coordinate* coordinates, i64 end) : coordinates_(coordinates), end_(end) {}

  /// `begin` is where the last run ended, unless this is the first.
  TULLE_INLINE i64 next(i64 begin) {
    if (changes_ == 0) {
      if (begin + run_window >= end_) return run_end(coordinates_, begin, end_);
      window_ = begin;
      changes_ = changes_in_window(coordinates_ + begin);
      if (changes_ == 0) return run_end(coordinates_, begin + run_window, end_);
    }
    const i64 last = window_ + lowest_bit(changes_);
    changes_ &= changes_ - 1;
    return last + 1;
  }

 private:
  const Coordinate* coordinates_;
  i64 end_;
  i64 window_ = 0;
  u64 changes_ = 0;  ///< Those in the window that are yet to come.
};

}  // namespace tulle::kernel
