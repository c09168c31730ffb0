// One vector register.
#pragma once

#include <tulle/kernel/numbers.hpp>

namespace tulle::kernel {

#if defined(__AVX512VL__)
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

/// Each lane holds its own number.
template <class T, int... Lane>
TULLE_INLINE Vector<T> lane_numbers() {
  if constexpr (sizeof...(Lane) < lane_count<T>) return lane_numbers<T, Lane..., sizeof...(Lane)>();
  else return Vector<T>{Lane...};
}

template <int Bytes = vector_bytes, class T>
TULLE_INLINE Vector<T, Bytes> load(const T* address) {
  return *reinterpret_cast<const typename VectorType<T, Bytes>::Unaligned*>(address);
}

template <int Bytes = vector_bytes, class T>
TULLE_INLINE void store(T* address, Vector<T, Bytes> vector) {
  *reinterpret_cast<typename VectorType<T, Bytes>::Unaligned*>(address) = vector;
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
