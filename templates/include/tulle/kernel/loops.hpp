// Small things that loops are written with.
#pragma once

#include <tulle/kernel/numbers.hpp>

// Comes before a loop that is too short to gain from the compiler's own vectorisation. GCC leaves such loops alone.
#ifdef __clang__
#define TULLE_SHORT_LOOP _Pragma("clang loop vectorize(disable) interleave(disable)")
#else
#define TULLE_SHORT_LOOP
#endif

namespace tulle::kernel {

template <class T>
TULLE_INLINE void paint(T* cells, i64 count, T value) {
  for (i64 cell = 0; cell < count; ++cell) cells[cell] = value;
}

/// Stays in registers if the loops that subscript it are unrolled.
template <class T, int Count>
struct Array {
  T elements[Count];

  TULLE_INLINE T& operator[](i64 index) { return elements[index]; }
};

template <int Count, class T, class... Others>
TULLE_INLINE Array<T, Count> repeated(T value, Others... others) {
  if constexpr (sizeof...(Others) + 1 == Count) return {{value, others...}};
  else return repeated<Count>(value, value, others...);
}

}  // namespace tulle::kernel
