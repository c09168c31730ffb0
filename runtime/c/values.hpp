// Types, scalars and buffers, between C and C++.
#pragma once

#include <cstring>
#include <optional>

#include <tulle/buffer.hpp>

#include "runtime/c/boundary.hpp"

namespace tulle::c {

static_assert(TULLE_C64 - TULLE_F64 == static_cast<int>(c64));

inline Type type_from(tulle_type type) { return enumerator(type, c64, "tulle_type", TULLE_F64); }

inline std::optional<Type> optional_type_from(tulle_type type) {
  return type != TULLE_NO_TYPE ? std::optional(type_from(type)) : std::nullopt;
}

inline tulle_type to_c(Type type) { return TULLE_F64 + static_cast<int>(type); }

inline std::optional<Scalar> scalar_from(const tulle_scalar& value) {
  return value.type != TULLE_NO_TYPE ? std::optional(Scalar(type_from(value.type), &value.as)) : std::nullopt;
}

inline tulle_scalar to_c(const Scalar& value) {
  tulle_scalar scalar{.type = to_c(value.type())};
  std::memcpy(&scalar.as, value.data(), size_of(value.type()));
  return scalar;
}

inline Buffer buffer_from(const tulle_buffer& buffer) {
  const auto& [type, data, size, stride, read_only] = buffer;
  if (type == TULLE_NO_TYPE && size != 0) fail("a buffer of {} elements has no type", size);
  return {optional_type_from(type).value_or(f64), data, size, stride != 0 ? stride : 1, {}, !read_only};
}

inline tulle_buffer to_c(const Buffer& buffer) {
  return {to_c(buffer.type()), buffer.data(), buffer.size(), buffer.stride(), !buffer.writable()};
}

}  // namespace tulle::c
