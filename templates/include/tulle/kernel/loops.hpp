// Small things that loops are written with.
#pragma once

#include <tulle/kernel/numbers.hpp>

// Comes before a loop that is too short to gain from the compiler's own vectorisation. GCC leaves such loops alone.
#ifdef __clang__
#define TULLE_SHORT_LOOP _Pragma("clang loop vectorize(disable) interleave(disable)")
#else
#define TULLE_SHORT_LOOP
#endif

#define TULLE_PRAGMA(text) _Pragma(#text)
#if defined(__CUDA_ARCH__)
#define TULLE_UNROLL(count) TULLE_PRAGMA(unroll count)
#elif defined(__CUDACC__)
#define TULLE_UNROLL(count)
#else
#define TULLE_UNROLL(count) TULLE_PRAGMA(GCC unroll count)
#endif

// Marks a function that a hot loop seldom calls, so that the loop can keep its registers.
#if defined(__clang__) && !defined(__CUDACC__)
#define TULLE_RARE [[gnu::noinline, gnu::cold, clang::preserve_all]]
#else
#define TULLE_RARE TULLE_OUTLINE
#endif

namespace tulle::kernel {

TULLE_INLINE bool usually(bool condition) { return __builtin_expect(condition, 1) != 0; }

template <class T>
TULLE_INLINE void paint(T* cells, i64 count, T value) {
  for (i64 cell = 0; cell < count; ++cell) cells[cell] = value;
}

/// Stays in registers if the loops that subscript it are unrolled.
template <class T, int Count>
struct Array {
  T elements[Count];

  TULLE_INLINE T& operator[](i64 index) { return elements[index]; }
  TULLE_INLINE bool operator==(const Array& other) const {
    bool is_equal = true;
    for (int index = 0; index < Count; ++index) is_equal &= elements[index] == other.elements[index];
    return is_equal;
  }
};

template <int Count, class T>
TULLE_INLINE Array<T, Count> repeated(T value) {
  Array<T, Count> array;
  TULLE_UNROLL(8)
  for (T& element : array.elements) element = value;
  return array;
}

#ifndef __CUDACC__
/// Asks the cache for `count` elements from `start` on, which may lie past the buffer's end.
template <class T>
TULLE_INLINE void prefetch(const T* buffer, i64 start, i64 count) {
  constexpr i64 line = 64;
  const u64 address = reinterpret_cast<u64>(buffer) + start * sizeof(T);
  TULLE_UNROLL(8)
  for (i64 offset = 0; offset < count * i64{sizeof(T)}; offset += line) {
    __builtin_prefetch(reinterpret_cast<const void*>(address + offset));
  }
}
#endif

}  // namespace tulle::kernel
