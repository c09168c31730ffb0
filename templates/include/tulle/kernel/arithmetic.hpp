// The operators of the notation, on one value. The compiler folds constants with the same functions.
#pragma once

#include <tulle/kernel/complex_functions.hpp>

namespace tulle::kernel {

template <class T>
concept Arithmetic = Real<T> || Integer<T> || ComplexNumber<T>;

// Complex numbers. They order by real part, then by imaginary part.

template <class P>
TULLE_INLINE Complex<P> operator+(Complex<P> a, Complex<P> b) {
  return {a.re + b.re, a.im + b.im};
}
template <class P>
TULLE_INLINE Complex<P> operator-(Complex<P> a, Complex<P> b) {
  return {a.re - b.re, a.im - b.im};
}
template <class P>
TULLE_INLINE Complex<P> operator-(Complex<P> a) {
  return {-a.re, -a.im};
}
template <class P>
TULLE_INLINE Complex<P> operator*(Complex<P> a, Complex<P> b) {
  return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
}
/// Scales by the divisor's larger part, so that squaring cannot overflow.
template <class P>
TULLE_ANYWHERE inline Complex<P> operator/(Complex<P> a, Complex<P> b) {
  if (b.im == 0) return {a.re / b.re, a.im / b.re};
  if (TULLE_LIBC(fabs)(b.re) < TULLE_LIBC(fabs)(b.im)) {
    a = {a.im, -a.re};
    b = {b.im, -b.re};
  }
  const P ratio = b.im / b.re;
  const P scale = b.re + b.im * ratio;
  return {(a.re + a.im * ratio) / scale, (a.im - a.re * ratio) / scale};
}
template <class P>
TULLE_INLINE bool operator==(Complex<P> a, Complex<P> b) {
  return a.re == b.re && a.im == b.im;
}
template <class P>
TULLE_INLINE bool operator<(Complex<P> a, Complex<P> b) {
  return a.re < b.re || (a.re == b.re && a.im < b.im);
}
template <class P>
TULLE_INLINE bool operator>(Complex<P> a, Complex<P> b) {
  return b < a;
}
template <class P>
TULLE_INLINE bool operator<=(Complex<P> a, Complex<P> b) {
  return a < b || a == b;
}
template <class P>
TULLE_INLINE bool operator>=(Complex<P> a, Complex<P> b) {
  return b <= a;
}

// Integers wrap, so they are computed as unsigned.

template <Arithmetic T>
TULLE_INLINE T add(T a, T b) {
  if constexpr (Integer<T>) return T(u64(a) + u64(b));
  else return a + b;
}
template <Arithmetic T>
TULLE_INLINE T subtract(T a, T b) {
  if constexpr (Integer<T>) return T(u64(a) - u64(b));
  else return a - b;
}
template <Arithmetic T>
TULLE_INLINE T multiply(T a, T b) {
  if constexpr (Integer<T>) return T(u64(a) * u64(b));
  else return a * b;
}
template <Arithmetic T>
TULLE_INLINE T negate(T a) {
  if constexpr (Integer<T>) return T(0 - u64(a));
  else return -a;
}
template <Arithmetic T>
TULLE_INLINE T divide(T a, T b, [[maybe_unused]] bool& divided_by_zero) {
  if constexpr (Integer<T>) {
    if (b == 0) {
      divided_by_zero = true;
      return 0;
    }
    if (lowest<T> != 0 && b == T(-1)) return negate(a);
  }
  return T(a / b);
}

TULLE_INLINE bool both(bool a, bool b) { return a && b; }
TULLE_INLINE bool either(bool a, bool b) { return a || b; }

template <Arithmetic T>
TULLE_INLINE bool is_nan(T a) {
  if constexpr (ComplexNumber<T>) return is_nan(a.re) || is_nan(a.im);
  else if constexpr (Real<T>) return a != a;  // NOLINT(misc-redundant-expression)
  else return false;
}

// A NaN on either side is the result.

template <Arithmetic T>
TULLE_INLINE T min(T a, T b) {
  return b < a || is_nan(b) ? b : a;
}
template <Arithmetic T>
TULLE_INLINE T max(T a, T b) {
  return b > a || is_nan(b) ? b : a;
}
TULLE_INLINE i64 min(i64 a, i64 b) { return b < a ? b : a; }

template <Arithmetic T>
TULLE_INLINE T abs(T a) {
  if constexpr (ComplexNumber<T>) return convert<T>(TULLE_LIBC(hypot)(f64{a.re}, f64{a.im}));
  else if constexpr (is_same<T, f32>) return TULLE_LIBC(fabsf)(a);
  else if constexpr (is_same<T, f64>) return TULLE_LIBC(fabs)(a);
  else return a > 0 ? a : negate(a);
}

TULLE_INLINE f32 sqrt(f32 a) { return TULLE_LIBC(sqrtf)(a); }
TULLE_INLINE f64 sqrt(f64 a) { return TULLE_LIBC(sqrt)(a); }
template <ComplexNumber T>
TULLE_INLINE T sqrt(T a) {
  return convert<T>(complex_sqrt(convert<c128>(a)));
}

template <Arithmetic T>
TULLE_ANYWHERE inline T repeated_product(T factor, u64 count) {
  T product = convert<T>(1);
  for (; count != 0; count >>= 1, factor = multiply(factor, factor)) {
    if ((count & 1) != 0) product = multiply(product, factor);
  }
  return product;
}

template <Arithmetic T>
TULLE_INLINE T pow(T base, T exponent) {
  if constexpr (is_same<T, f32>) {
    return TULLE_LIBC(powf)(base, exponent);
  } else if constexpr (is_same<T, f64>) {
    return TULLE_LIBC(pow)(base, exponent);
  } else if constexpr (Integer<T>) {
    const bool truncates_to_zero = lowest<T> != 0 && i64(exponent) < 0 && abs(base) != 1;
    return truncates_to_zero ? T(0) : repeated_product(base, u64(exponent));
  } else {
    // Whole powers are exact this way, and the logarithm would make NaN of a zero base.
    const u64 whole = convert<u8>(exponent);
    if (exponent == convert<T>(whole)) return repeated_product(base, whole);
    return convert<T>(complex_pow(convert<c128>(base), convert<c128>(exponent)));
  }
}

template <Arithmetic T>
TULLE_INLINE T conj(T a) {
  if constexpr (ComplexNumber<T>) return {a.re, -a.im};
  else return a;
}
template <Arithmetic T>
TULLE_INLINE T real(T a) {
  if constexpr (ComplexNumber<T>) return {a.re, 0};
  else return a;
}
template <Arithmetic T>
TULLE_INLINE T imag([[maybe_unused]] T a) {
  if constexpr (ComplexNumber<T>) return {a.im, 0};
  else return 0;
}

}  // namespace tulle::kernel
