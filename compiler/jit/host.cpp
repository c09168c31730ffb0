#include "compiler/jit/host.hpp"

namespace tulle::jit {

VectorUnit host_vector_unit() {
#ifdef __x86_64__
  __builtin_cpu_init();
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512dq")) {
    // Intel's version of that instruction is slower than a table.
    return {.bytes = 64,
            .registers = 32,
            .intersects = __builtin_cpu_supports("avx512vp2intersect") && __builtin_cpu_is("amd")};
  }
  return {.bytes = __builtin_cpu_supports("avx2") ? 32 : 16, .registers = 16};
#elif defined(__aarch64__)
  return {.bytes = 16, .registers = 32};
#else
  return {};
#endif
}

}  // namespace tulle::jit
