// Reads the elements that the entries of N:M groups select. Each builtin has a portable fallback.
#pragma once

#include <tulle/kernel/simd.hpp>

namespace tulle::kernel {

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

/// Where the group of each lane starts.
template <int N, int M, class Index, int... Lane>
TULLE_INLINE Vector<Index> group_starts() {
  if constexpr (sizeof...(Lane) < lane_count<Index>) return group_starts<N, M, Index, Lane..., sizeof...(Lane)>();
  else return Vector<Index>{(Lane / N * M)...};
}

/// `pick_first` for all lanes. Groups that are half full are permuted in registers.
template <int N, int M, class T, class Offset>
TULLE_INLINE Vector<T> pick(const T* groups, const Offset* offsets) {
  constexpr int lanes = lane_count<T>;
  using Offsets [[maybe_unused]] = typename VectorType<Offset, lanes * sizeof(Offset)>::Unaligned;
#if defined(__AVX512VL__)
  if constexpr (M == 2 * N) {
    const auto indices = [&]<class Index>(Index) TULLE_LAMBDA {
      return __builtin_convertvector(*reinterpret_cast<const Offsets*>(offsets), Vector<Index>) +
             group_starts<N, M, Index>();
    };
#ifdef __clang__
    if constexpr (is_same<T, f32>)
      return __builtin_ia32_vpermi2varps512(load(groups), indices(0), load(groups + lanes));
    else return __builtin_ia32_vpermi2varpd512(load(groups), indices(0LL), load(groups + lanes));
#else
    return __builtin_shuffle(load(groups), load(groups + lanes), indices(decltype(+(Vector<T>{} < 0)[0]){}));
#endif
  }
#elif defined(__AVX2__)
  if constexpr (is_same<T, f32> && N == 2 && M == 4) {
    const auto indices = __builtin_convertvector(*reinterpret_cast<const Offsets*>(offsets), Vector<int>);
    const auto permuted = [&](const T* first) TULLE_LAMBDA {
      return __builtin_ia32_vpermilvarps256(joined<T, 32>(load<16>(first), load<16>(first + 2 * M)), indices);
    };
    return __builtin_shufflevector(permuted(groups), permuted(groups + M), 0, 1, 10, 11, 4, 5, 14, 15);
  }
#endif
  return pick_first<N, M>(groups, offsets, lanes);
}

}  // namespace tulle::kernel
