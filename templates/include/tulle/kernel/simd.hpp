// One vector register. This is the only header that knows instruction sets; each builtin has a portable fallback.
#pragma once

#include <tulle/kernel/numbers.hpp>

namespace tulle::kernel {

#if defined(__AVX512F__)
inline constexpr int vector_bytes = 64;
#elif defined(__AVX2__)
inline constexpr int vector_bytes = 32;
#else
inline constexpr int vector_bytes = 16;
#endif

template <class T, int Bytes>
struct VectorType {
  using Type [[gnu::vector_size(Bytes)]] = T;
  using Unaligned [[gnu::vector_size(Bytes), gnu::aligned(alignof(T))]] = T;
};
template <class T, int Bytes = vector_bytes>
using Vector = typename VectorType<T, Bytes>::Type;

template <class T>
inline constexpr int lane_count = vector_bytes / sizeof(T);

template <class T>
TULLE_INLINE Vector<T> broadcast(T value) {
  return value - Vector<T>{};  // Subtracting zero keeps the sign of a negative zero; adding it would not.
}

template <class T>
TULLE_INLINE Vector<T> load(const T* address) {
  return *reinterpret_cast<const typename VectorType<T, vector_bytes>::Unaligned*>(address);
}

template <class T>
TULLE_INLINE void store(T* address, Vector<T> vector) {
  *reinterpret_cast<typename VectorType<T, vector_bytes>::Unaligned*>(address) = vector;
}

/// True in the first `count` lanes.
template <class T>
TULLE_INLINE auto first_lanes(int count) {
  static constexpr T numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(numbers) < broadcast(T(count));
}

/// Reads `count` elements and no more; the other lanes are zero.
template <class T>
TULLE_INLINE Vector<T> load_first(const T* address, int count) {
#if defined(__AVX512F__)
  if constexpr (is_same<T, f32>) return __builtin_ia32_loadups512_mask(address, Vector<T>{}, u16((1U << count) - 1));
  else return __builtin_ia32_loadupd512_mask(address, Vector<T>{}, u8((1U << count) - 1));
#elif defined(__AVX2__)
  const auto* vector = reinterpret_cast<const Vector<T>*>(address);
  if constexpr (is_same<T, f32>) return __builtin_ia32_maskloadps256(vector, Vector<int>(first_lanes<T>(count)));
  else return __builtin_ia32_maskloadpd256(vector, Vector<long long>(first_lanes<T>(count)));
#else
  Vector<T> vector{};
  for (int lane = 0; lane < count; ++lane) vector[lane] = address[lane];
  return vector;
#endif
}

template <class T, int Bytes>
struct Halves {
  Vector<T, Bytes / 2> low;
  Vector<T, Bytes / 2> high;
};

/// By shuffles, since a cast would make GCC keep the vector in memory.
template <class T, int Bytes, int... I>
TULLE_INLINE Halves<T, Bytes> halves_of(Vector<T, Bytes> vector) {
  constexpr int half = Bytes / 2 / sizeof(T);
  if constexpr (sizeof...(I) < half) return halves_of<T, Bytes, I..., sizeof...(I)>(vector);
  else return {__builtin_shufflevector(vector, vector, I...), __builtin_shufflevector(vector, vector, (half + I)...)};
}

template <class T, int Bytes, int... I>
TULLE_INLINE Vector<T, Bytes> joined(Vector<T, Bytes / 2> low, Vector<T, Bytes / 2> high) {
  if constexpr (sizeof...(I) < Bytes / sizeof(T)) return joined<T, Bytes, I..., sizeof...(I)>(low, high);
  else return __builtin_shufflevector(low, high, I...);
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
      *reinterpret_cast<typename VectorType<T, Bytes / 2>::Unaligned*>(address) = rest;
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
    return joined<T, Bytes>(*reinterpret_cast<const typename VectorType<T, Bytes / 2>::Unaligned*>(address), rest);
  }
}

/// Writes `count` elements and no more. AVX2's masked store is slow on AMD.
template <class T>
TULLE_INLINE void store_first(T* address, Vector<T> vector, int count) {
#if defined(__AVX512F__)
  if constexpr (is_same<T, f32>) __builtin_ia32_storeups512_mask(address, vector, u16((1U << count) - 1));
  else __builtin_ia32_storeupd512_mask(address, vector, u8((1U << count) - 1));
#else
  store_pieces<T>(address, vector, count);
#endif
}

/// Every `N` lanes take their values from the next `M` elements of `groups`, each at its own offset.
/// Only `count` lanes are read; the others are zero.
template <int N, int M, class T, class Offset>
TULLE_INLINE Vector<T> pick_first(const T* groups, const Offset* offsets, int count) {
  Vector<T> vector{};
#pragma GCC unroll 16
  for (int lane = 0; lane < lane_count<T>; ++lane) {
    if (lane < count) vector[lane] = groups[lane / N * M + offsets[lane]];
  }
  return vector;
}

/// The same for all lanes. Groups of 16 bytes are permuted in registers.
template <int N, int M, int Bytes = vector_bytes, class T, class Offset>
TULLE_INLINE Vector<T, Bytes> pick(const T* groups, const Offset* offsets) {
#if defined(__AVX2__)
  if constexpr (is_same<T, f32> && N == 2 && M == 4 && Bytes > 32) {
    const Halves<T, Bytes> halves = {pick<N, M, 32>(groups, offsets), pick<N, M, 32>(groups + 16, offsets + 8)};
    return __builtin_bit_cast(Vector<T, Bytes>, halves);
  } else if constexpr (is_same<T, f32> && N == 2 && M == 4) {
    const auto narrow = *reinterpret_cast<const typename VectorType<Offset, 8 * sizeof(Offset)>::Unaligned*>(offsets);
    const auto indices = __builtin_convertvector(narrow, Vector<int, 32>);
    const auto* group = reinterpret_cast<const typename VectorType<T, 16>::Unaligned*>(groups);
    const auto permuted = [&](int first) TULLE_LAMBDA {
      const auto pair = __builtin_shufflevector(group[first], group[first + 2], 0, 1, 2, 3, 4, 5, 6, 7);
      return __builtin_ia32_vpermilvarps256(pair, indices);
    };
    return __builtin_shufflevector(permuted(0), permuted(1), 0, 1, 10, 11, 4, 5, 14, 15);
  } else
#endif
    return pick_first<N, M>(groups, offsets, lane_count<T>);
}

// How lanes combine, on vectors of any width and on single values.
struct Add {
  template <class V>
  TULLE_INLINE V operator()(V a, V b) const {
    return a + b;
  }
};
struct Multiply {
  template <class V>
  TULLE_INLINE V operator()(V a, V b) const {
    return a * b;
  }
};
/// NaN where `source` is. It sets bits, since a selection between single values would become a branch.
template <class V>
TULLE_INLINE V with_nans_of(V source, V value) {
  if constexpr (Real<V>) {
    using Pair = Vector<V, 2 * sizeof(V)>;
    return with_nans_of(Pair{source}, Pair{value})[0];
  } else {
    const auto is_nan = source != source;  // NOLINT(misc-redundant-expression)
    return V(decltype(is_nan)(value) | is_nan);
  }
}
struct Min {
  template <class V>
  TULLE_INLINE V operator()(V a, V b) const {
    return with_nans_of(b, b < a ? b : a);
  }
};
struct Max {
  template <class V>
  TULLE_INLINE V operator()(V a, V b) const {
    return with_nans_of(b, b > a ? b : a);
  }
};

/// Combines the halves of a vector until `Lanes` are left.
template <class T, int Lanes, int Bytes = vector_bytes, class Combine>
TULLE_INLINE auto fold_lanes(Vector<T, Bytes> vector, Combine combine) {
  if constexpr (Bytes == Lanes * sizeof(T)) {
    return vector;
  } else {
    const auto [low, high] = halves_of<T, Bytes>(vector);
    return fold_lanes<T, Lanes, Bytes / 2>(combine(low, high), combine);
  }
}

template <class T, int Bytes = vector_bytes, class Combine>
TULLE_INLINE T reduce_lanes(Vector<T, Bytes> vector, Combine combine) {
  const auto pair = fold_lanes<T, 2, Bytes>(vector, combine);
  return combine(pair[0], pair[1]);
}

}  // namespace tulle::kernel
