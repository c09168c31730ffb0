// How GPU threads combine values, in registers and in memory that others update too.
#pragma once

#include <tulle/kernel/arithmetic.hpp>

namespace tulle::kernel {

#define TULLE_DEFINE_COMBINER(Name, expression) \
  struct Name {                                 \
    template <class T>                          \
    TULLE_INLINE T operator()(T a, T b) const { \
      return expression;                        \
    }                                           \
  };
TULLE_DEFINE_COMBINER(Add, add(a, b))
TULLE_DEFINE_COMBINER(Multiply, multiply(a, b))
TULLE_DEFINE_COMBINER(Min, min(a, b))
TULLE_DEFINE_COMBINER(Max, max(a, b))
TULLE_DEFINE_COMBINER(And, a&& b)
TULLE_DEFINE_COMBINER(Or, a || b)
#undef TULLE_DEFINE_COMBINER

/// Swaps the word that holds the cell, until no other thread has changed it meanwhile.
template <class Word, class T, class Combine>
__device__ inline void combine_by_swapping(T& cell, T value, Combine combine) {
  const u64 offset = reinterpret_cast<u64>(&cell) % sizeof(Word);
  Word* const word = reinterpret_cast<Word*>(reinterpret_cast<u8*>(&cell) - offset);
  for (Word seen = *word;;) {
    Word wanted = seen;
    T own;
    TULLE_LIBC(memcpy)(&own, reinterpret_cast<u8*>(&wanted) + offset, sizeof own);
    own = combine(own, value);
    TULLE_LIBC(memcpy)(reinterpret_cast<u8*>(&wanted) + offset, &own, sizeof own);
    const Word found = atomicCAS(word, seen, wanted);
    if (found == seen) return;
    seen = found;
  }
}

template <class T, class Combine>
inline constexpr bool has_atomic = !ComplexNumber<T> || is_same<Combine, Add>;

template <class T, class Combine>
__device__ __forceinline__ void combine_atomically(T& cell, T value, Combine combine) {
  static_assert(has_atomic<T, Combine>);
  using Long = unsigned long long;
  if constexpr (ComplexNumber<T>) {
    atomicAdd(&cell.re, value.re);
    atomicAdd(&cell.im, value.im);
  } else if constexpr (is_same<Combine, Add> && Real<T>) {
    atomicAdd(&cell, value);
  } else if constexpr (is_same<Combine, Add> && sizeof(T) == sizeof(Long)) {
    atomicAdd(reinterpret_cast<Long*>(&cell), Long(value));
  } else if constexpr (is_same<Combine, Add> && sizeof(T) == sizeof(u32)) {
    atomicAdd(reinterpret_cast<u32*>(&cell), u32(value));
  } else if constexpr (sizeof(T) == sizeof(Long)) {
    combine_by_swapping<Long>(cell, value, combine);
  } else {
    combine_by_swapping<u32>(cell, value, combine);
  }
}

/// Atomically if other threads may update the cell too, which takes a type that allows it.
template <class T, class Combine>
__device__ __forceinline__ void update_cell(T& cell, T value, Combine combine, bool is_shared) {
  if constexpr (has_atomic<T, Combine>) {
    if (is_shared) return combine_atomically(cell, value, combine);
  }
  cell = combine(cell, value);
}

}  // namespace tulle::kernel
