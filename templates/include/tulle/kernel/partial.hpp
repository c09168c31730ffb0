// Moves the first lanes of a vector, and touches no memory past them. Each builtin has a portable fallback.
#pragma once

#include <tulle/kernel/simd.hpp>

namespace tulle::kernel {

/// True in the first `count` lanes.
template <class T>
TULLE_INLINE auto first_lanes(int count) {
  return lane_numbers<T>() < broadcast(T(count));
}

// A load takes its value straight from a recent store only if neither has a mask, and it lies within that store.
// Otherwise it waits for the store to retire. So part of a vector that is updated moves in halves, quarters and so on.

template <class T, int Bytes = vector_bytes>
TULLE_INLINE void store_pieces(T* address, Vector<T, Bytes> vector, int count) {
  constexpr int half = Bytes / sizeof(T) / 2;
  if constexpr (half == 0) {
    if (count > 0) *address = vector[0];
  } else {
    auto [rest, high] = halves_of<T, Bytes>(vector);
    if (count >= half) {
      store<Bytes / 2>(address, rest);
      rest = high;
      address += half;
      count -= half;
    }
    store_pieces<T, Bytes / 2>(address, rest, count);
  }
}

template <int Bytes = vector_bytes, class T>
TULLE_INLINE Vector<T, Bytes> load_pieces(const T* address, int count) {
  constexpr int half = Bytes / sizeof(T) / 2;
  if constexpr (half == 1) {
    return Vector<T, Bytes>{count > 0 ? address[0] : T{}, count > 1 ? address[1] : T{}};
  } else {
    const bool has_half = count >= half;
    const auto rest = load_pieces<Bytes / 2>(address + (has_half ? half : 0), count - (has_half ? half : 0));
    if (!has_half) return joined<T, Bytes>(rest, Vector<T, Bytes / 2>{});
    return joined<T, Bytes>(load<Bytes / 2>(address), rest);
  }
}

/// GCC and Clang give their builtins different types of pointer.
struct AnyPointer {
  const void* address;

  template <class T>
  TULLE_INLINE operator T*() const {
    return static_cast<T*>(const_cast<void*>(address));
  }
};

// An access pays for each cache line under its vector, whatever its mask. So a known count takes the narrowest.

/// The other lanes are zero.
template <int Bytes = vector_bytes, class T>
TULLE_INLINE Vector<T, Bytes> load_first(const T* address, int count) {
  constexpr int lanes = Bytes / sizeof(T);
  if (__builtin_constant_p(count) && count == lanes) return load<Bytes>(address);
  if constexpr (Bytes > 16) {
    if (__builtin_constant_p(count) && count <= lanes / 2)
      return joined<T, Bytes>(load_first<Bytes / 2>(address, count), Vector<T, Bytes / 2>{});
  }
#if defined(__AVX512VL__)
  using Result = Vector<T, Bytes>;
  const AnyPointer words{address};
  const u16 mask = (1U << (count * sizeof(T) / 4)) - 1;
  if constexpr (Bytes == 64) return Result(__builtin_ia32_loadups512_mask(words, Vector<f32, Bytes>{}, mask));
  else if constexpr (Bytes == 32) return Result(__builtin_ia32_loadups256_mask(words, Vector<f32, Bytes>{}, mask));
  else return Result(__builtin_ia32_loadups128_mask(words, Vector<f32, Bytes>{}, mask));
#else
#if defined(__AVX2__)
  if constexpr (Bytes == 32)
    return Vector<T>(__builtin_ia32_maskloadps256(AnyPointer{address}, Vector<int>(first_lanes<T>(count))));
#endif
  return load_pieces<Bytes>(address, count);
#endif
}

/// AVX2's masked store is slow on AMD.
template <int Bytes = vector_bytes, class T>
TULLE_INLINE void store_first(T* address, Vector<T, Bytes> vector, int count) {
#if defined(__AVX512VL__)
  if constexpr (Bytes > 16) {
    if (__builtin_constant_p(count) && count <= int{Bytes / 2 / sizeof(T)})
      return store_first<Bytes / 2>(address, halves_of<T, Bytes>(vector).low, count);
  }
  const AnyPointer words{address};
  const u16 mask = (1U << (count * sizeof(T) / 4)) - 1;
  if constexpr (Bytes == 64) __builtin_ia32_storeups512_mask(words, Vector<f32, Bytes>(vector), mask);
  else if constexpr (Bytes == 32) __builtin_ia32_storeups256_mask(words, Vector<f32, Bytes>(vector), mask);
  else __builtin_ia32_storeups128_mask(words, Vector<f32, Bytes>(vector), mask);
#else
  store_pieces<T>(address, vector, count);
#endif
}

}  // namespace tulle::kernel
