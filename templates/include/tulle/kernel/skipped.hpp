// A reduction visits only stored entries. These fold in the cells that it skipped, all at once.
#pragma once

#include <tulle/kernel/arithmetic.hpp>

namespace tulle::kernel {

/// A number of cells, which may pass 2^64.
struct Skipped {
  u64 wrapped;
  f64 rounded;

  TULLE_INLINE bool any() const { return rounded > 0; }
};

template <class... Extents>
TULLE_INLINE Skipped skipped(i64 visited, Extents... extents) {
  const u64 wrapped = (u64(extents) * ...) - u64(visited);
  const f64 cells = (f64(extents) * ...);
  return {wrapped, cells < 0x1p63 ? f64(wrapped) : cells};
}

template <Arithmetic T>
TULLE_INLINE T add_skipped(T sum, T value, Skipped cells) {
  if (!cells.any()) return sum;
  if constexpr (Integer<T>) return add(sum, multiply(value, T(cells.wrapped)));
  else return sum + value * convert<T>(cells.rounded);
}

template <Arithmetic T>
TULLE_INLINE T multiply_skipped(T product, T value, Skipped cells) {
  if (!cells.any()) return product;
  if (value == T{}) return value;  // An absent zero annihilates even a NaN.
  // Past 2^63 cells the top bit keeps the power saturated, and the lower ones keep it exact for integers.
  return multiply(product, repeated_product(value, cells.wrapped | u64{cells.rounded >= 0x1p63} << 63));
}

}  // namespace tulle::kernel
