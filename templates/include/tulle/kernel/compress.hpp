// Moves some lanes of a vector together, or apart. Each builtin has a portable fallback.
#pragma once

#include <tulle/kernel/simd.hpp>

namespace tulle::kernel {

/// The last lane of `earlier`, and then all but the last of `vector`.
template <class T, int... Lane>
TULLE_INLINE Vector<T> lanes_before(Vector<T> earlier, Vector<T> vector) {
  if constexpr (sizeof...(Lane) < lane_count<T>) return lanes_before<T, Lane..., sizeof...(Lane)>(earlier, vector);
  else return __builtin_shufflevector(earlier, vector, (lane_count<T> - 1 + Lane)...);
}

/// A bit for each lane in which a comparison holds.
TULLE_INLINE u32 lane_bits(Vector<int> holds) {
#if defined(__AVX512VL__)
  return __builtin_ia32_cmpd512_mask(holds, Vector<int>{}, /*less than*/ 1, 0xffff);
#elif defined(__AVX2__)
  return __builtin_ia32_movmskps256(Vector<f32>(holds));
#else
  return reduce_lanes<int>(holds & (1 << lane_numbers<int>()), Add{});
#endif
}

#if defined(__AVX2__) && !defined(__AVX512VL__)
/// For each set of lanes of `T`, where each 32 bits of a result come from, in a hexadecimal digit.
template <class T>
struct LaneSources {
  u32 together[1 << lane_count<T>] = {};
  u32 apart[1 << lane_count<T>] = {};

  constexpr LaneSources() {
    const auto move = [](u32 from, u32 to) { return (sizeof(T) == 4 ? from : 0x10 + 0x22 * from) << (sizeof(T) * to); };
    for (u32 lane = 0, bit = 1; lane < lane_count<T>; ++lane, bit *= 2) {
      for (u32 lower = 0; lower < bit; ++lower) {
        together[bit + lower] = together[lower] | move(lane, __builtin_popcount(lower));
        apart[bit + lower] = apart[lower] | move(__builtin_popcount(lower), lane);
      }
    }
  }
};
template <class T>
inline constexpr LaneSources<T> lane_sources;

template <class V>
TULLE_INLINE V permuted(V vector, u32 sources) {
  return V(__builtin_ia32_permvarsi256(Vector<int>(vector), int(sources) >> (4 * lane_numbers<int>())));
}
#endif

// The builtins keep their other lanes, since on AMD those that clear them wait for the register that they overwrite.

/// The lanes whose `bits` are set come first, in order. The others hold anything.
template <class T>
TULLE_INLINE Vector<T> compress(Vector<T> vector, u32 bits) {
#if defined(__AVX512VL__)
  if constexpr (sizeof(T) == 4)
    return Vector<T>(__builtin_ia32_compresssi512_mask(Vector<int>(vector), Vector<int>(vector), bits));
  else return Vector<T>(__builtin_ia32_compressdf512_mask(Vector<f64>(vector), Vector<f64>(vector), bits));
#elif defined(__AVX2__)
  return permuted(vector, lane_sources<T>.together[bits]);
#else
  Vector<T> kept{};
  for (int lane = 0, count = 0; lane < lane_count<T>; count += int(bits >> lane++ & 1)) kept[count] = vector[lane];
  return kept;
#endif
}

/// The first lanes move, in order, to those whose `bits` are set. The others hold anything.
template <class T>
TULLE_INLINE Vector<T> expand(Vector<T> vector, u32 bits) {
#if defined(__AVX512VL__)
  if constexpr (sizeof(T) == 4)
    return Vector<T>(__builtin_ia32_expandsi512_mask(Vector<int>(vector), Vector<int>(vector), bits));
  else return Vector<T>(__builtin_ia32_expanddf512_mask(Vector<f64>(vector), Vector<f64>(vector), bits));
#elif defined(__AVX2__)
  return permuted(vector, lane_sources<T>.apart[bits]);
#else
  Vector<T> spread{};
  for (int lane = 0, count = 0; lane < lane_count<T>; count += int(bits >> lane++ & 1)) spread[lane] = vector[count];
  return spread;
#endif
}

}  // namespace tulle::kernel
