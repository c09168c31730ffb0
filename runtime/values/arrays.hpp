// Whole-buffer operations on elements of any type.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include <tulle/buffer.hpp>

namespace tulle {

inline std::byte* address_of(const Buffer& buffer, std::int64_t index) {
  return static_cast<std::byte*>(buffer.data()) +
         (index * buffer.stride() * static_cast<std::int64_t>(size_of(buffer.type())));
}

/// The elements of a buffer that is known to hold `T`s, or to hold values that are only moved as `T`s.
template <class T>
T* elements(const Buffer& buffer) {
  return static_cast<T*>(buffer.data());
}

/// A value of any type of that size. Code that only moves values is instantiated for five sizes, not fifteen types.
/// Bits that move as reals leave the integer registers to the indices.
template <class Bits>
struct [[gnu::may_alias, gnu::packed]] Opaque {
  Bits bits;
};

template <class Visitor>
decltype(auto) visit_opaque(Type type, const Visitor& visitor) {
  switch (size_of(type)) {
    case 1: return visitor(Opaque<std::uint8_t>{});
    case 2: return visitor(Opaque<std::uint16_t>{});
    case 4: return visitor(Opaque<float>{});
    case 8: return visitor(Opaque<double>{});
    default: return visitor(Opaque<__uint128_t>{});
  }
}

/// Sets those of the elements of `value`'s type, on this thread.
void fill_range(const Scalar& value, void* values, std::int64_t begin, std::int64_t end);

/// Copies between buffers of one size, on this thread, converting as generated code does.
void convert_elements(const Buffer& from, const Buffer& to);
/// The same, in parallel if they are large.
void copy_elements(const Buffer& from, const Buffer& to);

/// `buffer` itself if its elements are adjacent and of that type, or else a copy.
Buffer adjacent(const Buffer& buffer, Type type);
inline Buffer adjacent(const Buffer& buffer) { return adjacent(buffer, buffer.type()); }

/// The first element that does not fit `type`: see `Scalar::fits`.
std::optional<std::int64_t> first_misfit(const Buffer& values, Type type);
/// `adjacent`, but throws if an element does not fit.
Buffer exactly_as(const Buffer& values, Type type);

/// The elements at `indices`.
Buffer gather(const Buffer& from, std::span<const std::int64_t> indices);

/// The indices of the elements that are not the same number as `value`, which is first given their type.
std::vector<std::int64_t> indices_unlike(const Buffer& values, const Scalar& value);

}  // namespace tulle
