#include "compiler/jit/helpers.hpp"

#include <strings.h>

#include <cmath>
#include <cstring>

// C++ headers declare none of C's complex functions, nor the compiler's support for them.
#define TULLE_DECLARE_COMPLEX(Real, f, mode)                                                      \
  extern "C" {                                                                                    \
  Real cabs##f(_Complex Real) noexcept, carg##f(_Complex Real) noexcept;                          \
  _Complex Real cexp##f(_Complex Real) noexcept, clog##f(_Complex Real) noexcept;                 \
  _Complex Real csqrt##f(_Complex Real) noexcept, ctanh##f(_Complex Real) noexcept;               \
  _Complex Real cpow##f(_Complex Real, _Complex Real) noexcept;                                   \
  _Complex Real __mul##mode##c3(Real, Real, Real, Real), __div##mode##c3(Real, Real, Real, Real); \
  Real __powi##mode##f2(Real, int);                                                               \
  }
TULLE_DECLARE_COMPLEX(double, , d)
TULLE_DECLARE_COMPLEX(float, f, s)

#define TULLE_HELPER(name) {#name, reinterpret_cast<void*>(&::name)}
// The `double` and `float` versions. The signature picks the former from its C++ overloads.
#define TULLE_REAL(name, ...) \
  {#name, reinterpret_cast<void*>(static_cast<double (*)(__VA_ARGS__)>(&::name))}, TULLE_HELPER(name##f)
#define TULLE_UNARY(name) TULLE_REAL(name, double)
#define TULLE_BINARY(name) TULLE_REAL(name, double, double)
#define TULLE_PAIR(name) TULLE_HELPER(name), TULLE_HELPER(name##f)

namespace tulle::jit {

std::span<const Helper> helper_functions() {
  // clang-format off
  static const Helper helpers[] = {
      TULLE_HELPER(memset), TULLE_HELPER(memcpy), TULLE_HELPER(memmove), TULLE_HELPER(memcmp), TULLE_HELPER(bcmp),
      TULLE_UNARY(exp), TULLE_UNARY(exp2), TULLE_UNARY(exp10), TULLE_UNARY(expm1),
      TULLE_UNARY(log), TULLE_UNARY(log2), TULLE_UNARY(log10), TULLE_UNARY(log1p),
      TULLE_UNARY(sin), TULLE_UNARY(cos), TULLE_UNARY(tan), TULLE_PAIR(sincos), TULLE_BINARY(atan2),
      TULLE_UNARY(sinh), TULLE_UNARY(cosh), TULLE_UNARY(tanh),
      TULLE_UNARY(sqrt), TULLE_UNARY(cbrt), TULLE_BINARY(pow), TULLE_BINARY(hypot),
      TULLE_UNARY(floor), TULLE_UNARY(ceil), TULLE_UNARY(trunc), TULLE_UNARY(round), TULLE_UNARY(rint),
      TULLE_UNARY(nearbyint), TULLE_BINARY(fmod), TULLE_BINARY(fmin), TULLE_BINARY(fmax),
      TULLE_REAL(fma, double, double, double), TULLE_REAL(ldexp, double, int), TULLE_REAL(frexp, double, int*),
      TULLE_PAIR(cabs), TULLE_PAIR(carg), TULLE_PAIR(cexp), TULLE_PAIR(clog), TULLE_PAIR(csqrt), TULLE_PAIR(ctanh),
      TULLE_PAIR(cpow),
      TULLE_HELPER(__muldc3), TULLE_HELPER(__mulsc3), TULLE_HELPER(__divdc3), TULLE_HELPER(__divsc3),
      TULLE_HELPER(__powidf2), TULLE_HELPER(__powisf2)};
  // clang-format on
  return helpers;
}

}  // namespace tulle::jit
