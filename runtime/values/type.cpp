#include <tulle/type.hpp>

#include <algorithm>
#include <array>

#include <fmt/ranges.h>

#include "runtime/support/fail.hpp"

namespace tulle {
namespace {

constexpr std::array<std::string_view, 15> type_names{"f64", "f32", "f16", "bf16", "i64",  "i32",  "i16", "i8",
                                                      "u64", "u32", "u16", "u8",   "bool", "c128", "c64"};

/// Whether every number of type `narrow` has an equal in `wide`. As in NumPy, `f64` is taken to hold all integers.
bool holds(Type wide, Type narrow) {
  if (wide == narrow || narrow == boolean || wide == c128) return true;
  if (is_complex(narrow) || wide == boolean) return false;
  if (wide == c64) return holds(f32, narrow);
  if (is_real(wide)) return wide == f64 || size_of(wide) > size_of(narrow);
  if (is_real(narrow) || (is_signed_integer(narrow) && !is_signed_integer(wide))) return false;
  return size_of(wide) > size_of(narrow);
}

}  // namespace

std::string_view to_string(Type type) { return type_names[static_cast<std::size_t>(type)]; }

Type parse_type(std::string_view name) {
  const auto* found = std::ranges::find(type_names, name);
  if (found == type_names.end()) fail("unknown type '{}'; the types are {}", name, fmt::join(type_names, " "));
  return static_cast<Type>(found - type_names.begin());
}

std::size_t size_of(Type type) {
  return visit_type(type, [](auto zero) { return sizeof zero; });
}

Type common_type(Type a, Type b) {
  for (const Type candidate : {boolean, u8, i8, u16, i16, u32, i32, u64, i64, f16, bf16, f32, f64, c64}) {
    if (holds(candidate, a) && holds(candidate, b)) return candidate;
  }
  return c128;
}

}  // namespace tulle
