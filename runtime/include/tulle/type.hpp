#pragma once

#include <complex>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

#include <tulle/kernel/numbers.hpp>

namespace tulle {

/// The type of a buffer's elements.
enum class Type : std::uint8_t { f64, f32, f16, bf16, i64, i32, i16, i8, u64, u32, u16, u8, boolean, c128, c64 };
using enum Type;

std::string_view to_string(Type type);  ///< As users write it: `f64`, `bool`.
Type parse_type(std::string_view name);
std::size_t size_of(Type type);

constexpr bool is_real(Type type) { return type <= bf16; }
constexpr bool is_signed_integer(Type type) { return type >= i64 && type <= i8; }
constexpr bool is_integer(Type type) { return type >= i64 && type <= u8; }
constexpr bool is_complex(Type type) { return type >= c128; }

/// NumPy's promotion: the smallest type that holds both.
Type common_type(Type a, Type b);

template <class T>
constexpr Type type_of() {
  using Plain = std::remove_cv_t<T>;
  if constexpr (std::is_same_v<Plain, bool>) {
    return boolean;
  } else if constexpr (std::is_integral_v<Plain>) {
    constexpr int halvings = 3 - __builtin_ctz(sizeof(Plain));
    return static_cast<Type>(static_cast<int>(std::is_signed_v<Plain> ? i64 : u64) + halvings);
  } else if constexpr (kernel::Real<Plain>) {
    return sizeof(Plain) == 8 ? f64 : f32;
  } else if constexpr (kernel::Half<Plain>) {
    return std::is_same_v<Plain, kernel::f16> ? f16 : bf16;
  } else {
    static_assert(kernel::ComplexNumber<Plain> || std::is_same_v<Plain, std::complex<double>> ||
                      std::is_same_v<Plain, std::complex<float>>,
                  "not a value type of Tulle");
    return sizeof(Plain) == 16 ? c128 : c64;
  }
}

/// Calls `visitor` with a zero of the C++ type that stores `type`.
template <class Visitor>
decltype(auto) visit_type(Type type, const Visitor& visitor) {
  switch (type) {
    case f64: return visitor(kernel::f64{});
    case f32: return visitor(kernel::f32{});
    case f16: return visitor(kernel::f16{});
    case bf16: return visitor(kernel::bf16{});
    case i64: return visitor(kernel::i64{});
    case i32: return visitor(kernel::i32{});
    case i16: return visitor(kernel::i16{});
    case i8: return visitor(kernel::i8{});
    case u64: return visitor(kernel::u64{});
    case u32: return visitor(kernel::u32{});
    case u16: return visitor(kernel::u16{});
    case u8: return visitor(kernel::u8{});
    case boolean: return visitor(bool{});
    case c128: return visitor(kernel::c128{});
    case c64: return visitor(kernel::c64{});
  }
  __builtin_unreachable();
}

}  // namespace tulle
