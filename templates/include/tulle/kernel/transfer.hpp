// Moves a vector to and from memory that holds another type, or whose elements are not adjacent.
#pragma once

#include <tulle/kernel/partial.hpp>

namespace tulle::kernel {

/// As many `Element`s as a vector has lanes of `T`.
template <class Element, class T>
using Beside = VectorType<Element, lane_count<T> * sizeof(Element)>;

template <class T, class From>
TULLE_INLINE Vector<T> load_as(const From* address) {
  if constexpr (is_same<From, T>) {
    return load(address);
  } else if constexpr (!Half<From>) {
    return __builtin_convertvector(*reinterpret_cast<const typename Beside<From, T>::Unaligned*>(address), Vector<T>);
#ifdef TULLE_NATIVE_F16
  } else if constexpr (is_same<From, f16>) {
    return load_as<T>(reinterpret_cast<const _Float16*>(address));
#endif
  } else {
    const auto halves = *reinterpret_cast<const typename Beside<u16, T>::Unaligned*>(address);
    const auto bits = __builtin_convertvector(halves, typename Beside<u32, T>::Type);
    return __builtin_convertvector((widened<From, typename Beside<f32, T>::Type>(bits)), Vector<T>);
  }
}

/// `To` is a real or a half.
template <class T, class To>
TULLE_INLINE void store_as(To* address, Vector<T> vector) {
  if constexpr (!Half<To>) {
    using Stored = Beside<To, T>;
    *reinterpret_cast<typename Stored::Unaligned*>(address) = __builtin_convertvector(vector, typename Stored::Type);
  } else {
    const auto singles = __builtin_convertvector(vector, typename Beside<f32, T>::Type);
    const auto halves =
        __builtin_convertvector((narrowed<To, typename Beside<u32, T>::Type>(singles)), typename Beside<u16, T>::Type);
    __builtin_memcpy(address, &halves, sizeof halves);
  }
}

/// What a vector can hold in place of an `Element`.
template <class Element>
TULLE_INLINE auto* bits_at(Element* address) {
  if constexpr (requires { address->bits; }) return &address->bits;
  else return address;
}

/// `load_as`, for `count` elements and no more.
template <class T, class From>
TULLE_INLINE Vector<T> load_first_as(const From* address, int count) {
  From elements[lane_count<T>];
  const auto pieces = load_pieces<sizeof elements>(bits_at(address), count);
  __builtin_memcpy(elements, &pieces, sizeof elements);
  return load_as<T>(elements);
}

/// Reads `count` elements and no more; the other lanes are zero.
template <class T, class From>
TULLE_INLINE Vector<T> gather_first(const From* address, i64 stride, int count) {
  Vector<T> vector{};
#pragma GCC unroll 16
  for (int lane = 0; lane < lane_count<T>; ++lane) {
    if (lane < count) vector[lane] = convert<T>(address[lane * stride]);
  }
  return vector;
}

template <class T, class To>
TULLE_INLINE void scatter_first(To* address, i64 stride, Vector<T> vector, int count) {
#pragma GCC unroll 16
  for (int lane = 0; lane < lane_count<T>; ++lane) {
    if (lane < count) address[lane * stride] = convert<To>(T{vector[lane]});
  }
}

}  // namespace tulle::kernel
