#pragma once

#include <array>
#include <concepts>
#include <cstring>
#include <string>
#include <string_view>

#include <tulle/type.hpp>

namespace tulle {

template <class T>
concept Number = std::is_arithmetic_v<T> || kernel::Half<T> || kernel::ComplexNumber<T> ||
                 std::same_as<T, std::complex<double>> || std::same_as<T, std::complex<float>>;

/// One value of any type.
class Scalar {
 public:
  Scalar() = default;
  template <Number T>
  Scalar(T value) : Scalar(type_of<T>(), &value) {}
  Scalar(Type type, const void* bytes);

  /// Reads an integer (as `i64` or `u64`), a real, `inf`, `nan`, `true`, `false`, or `(re, im)`.
  static Scalar parse(std::string_view text);

  Type type() const { return type_; }
  const void* data() const { return bytes_.data(); }

  /// Converts as generated code does: see `kernel::convert`.
  Scalar cast(Type type) const;
  /// Whether `cast` keeps the number, apart from rounding among floating-point types.
  bool fits(Type type) const;

  template <Number T>
  T as() const {
    T value;
    std::memcpy(static_cast<void*>(&value), cast(type_of<T>()).data(), sizeof value);
    return value;
  }
  operator double() const { return as<double>(); }

  /// Whether both are the same number, whatever their types. NaN is the same as NaN, and -0 as 0.
  bool same_as(const Scalar& other) const;

 private:
  Type type_ = f64;
  alignas(8) std::array<std::byte, 16> bytes_{};
};

/// The shortest text that `Scalar::parse` reads back as the same number.
std::string to_string(const Scalar& value);

}  // namespace tulle
