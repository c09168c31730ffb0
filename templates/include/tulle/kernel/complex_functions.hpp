// The elementary functions of a complex number: the C library's, or, on a GPU, which has none, their formulas.
#pragma once

#include <tulle/kernel/numbers.hpp>

namespace tulle::kernel {

#ifdef __CUDACC__

TULLE_INLINE c128 complex_sqrt(c128 z) {
  if (z.re == 0 && z.im == 0) return {0, z.im};
  if (::fabs(z.im) == infinity<f64>) return {infinity<f64>, z.im};
  const f64 larger = ::sqrt(::fabs(z.re) / 2 + ::hypot(z.re, z.im) / 2);
  const f64 smaller = ::fabs(z.im) / (2 * larger);
  return z.re >= 0 ? c128{larger, ::copysign(smaller, z.im)} : c128{smaller, ::copysign(larger, z.im)};
}

TULLE_INLINE c128 complex_exp(c128 z) {
  const f64 length = ::exp(z.re);
  if (z.im == 0) return {length, z.im};
  return length == 0 ? c128{} : c128{length * ::cos(z.im), length * ::sin(z.im)};
}

TULLE_INLINE c128 complex_log(c128 z) { return {::log(::hypot(z.re, z.im)), ::atan2(z.im, z.re)}; }

TULLE_INLINE c128 complex_tanh(c128 z) {
  constexpr f64 saturated = 22;
  if (::fabs(z.re) > saturated) return {::copysign(1.0, z.re), 0};
  const f64 rise = ::sinh(z.re);
  const f64 turn = ::cos(z.im);
  const f64 scale = rise * rise + turn * turn;
  return {rise * ::cosh(z.re) / scale, turn * ::sin(z.im) / scale};
}

TULLE_INLINE c128 complex_pow(c128 base, c128 exponent) {
  const auto [re, im] = complex_log(base);
  return complex_exp(
      {exponent.re * re - exponent.im * im, exponent.re * im + (exponent.im == 0 ? 0 : exponent.im * re)});
}

#else

using NativeComplex = __complex__ double;

TULLE_INLINE NativeComplex to_native(c128 z) { return NativeComplex{z.re, z.im}; }
TULLE_INLINE c128 from_native(NativeComplex z) { return {__real__ z, __imag__ z}; }

TULLE_INLINE c128 complex_sqrt(c128 z) { return from_native(__builtin_csqrt(to_native(z))); }
TULLE_INLINE c128 complex_exp(c128 z) { return from_native(__builtin_cexp(to_native(z))); }
TULLE_INLINE c128 complex_log(c128 z) { return from_native(__builtin_clog(to_native(z))); }
TULLE_INLINE c128 complex_tanh(c128 z) { return from_native(__builtin_ctanh(to_native(z))); }
TULLE_INLINE c128 complex_pow(c128 base, c128 exponent) {
  return from_native(__builtin_cpow(to_native(base), to_native(exponent)));
}

#endif

}  // namespace tulle::kernel
