// The runtime is built for any processor of its kind. Its hottest loops are built again for wider vectors.
#pragma once

#include <type_traits>

namespace tulle {

template <int Bytes>
using VectorBytes = std::integral_constant<int, Bytes>;

#ifdef __x86_64__
template <class Loop>
[[gnu::target("avx512f,avx512vl,avx512bw,avx512dq,bmi,bmi2"), gnu::flatten]] auto with_avx512(Loop loop) {
  return loop(VectorBytes<64>());
}

template <class Loop>
[[gnu::target("avx2,bmi,bmi2"), gnu::flatten]] auto with_avx2(Loop loop) {
  return loop(VectorBytes<32>());
}
#endif

/// Calls `loop(VectorBytes)`, compiled for this processor's vectors. It should capture numbers and pointers by value,
/// so that its stores cannot alias them.
template <class Loop>
auto with_widest_vectors(Loop loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl")) return with_avx512(loop);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2")) return with_avx2(loop);
#endif
  return loop(VectorBytes<16>());
}

}  // namespace tulle
