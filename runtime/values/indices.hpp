#pragma once

#include <array>
#include <cstdint>
#include <limits>
#include <span>

#include <tulle/buffer.hpp>

#include "runtime/support/chunks.hpp"

namespace tulle {

template <class Index>
using Tile = std::array<Index, tile_size>;

/// Calls `visitor` with a zero of the integer type `type`.
template <class Visitor>
[[gnu::always_inline]] inline decltype(auto) visit_integer(Type type, const Visitor& visitor) {
  if (type == i32) return visitor(std::int32_t{});
  switch (type) {
    case i16: return visitor(std::int16_t{});
    case i8: return visitor(std::int8_t{});
    case u32: return visitor(std::uint32_t{});
    case u16: return visitor(std::uint16_t{});
    case u8: return visitor(std::uint8_t{});
    default: return visitor(std::int64_t{});
  }
}

/// Unchecked access to an integer buffer of any width and stride. It does not keep the buffer alive.
class Indices {
 public:
  Indices() = default;
  explicit Indices(const Buffer& buffer)
      : data_(buffer.data()), size_(buffer.size()), stride_(buffer.stride()), type_(buffer.type()) {}

  std::int64_t size() const { return size_; }
  Type type() const { return type_; }

  std::int64_t operator[](std::int64_t index) const {
    return visit_integer(type_, [&]<class T>(T) -> std::int64_t { return static_cast<T*>(data_)[index * stride_]; });
  }
  void set(std::int64_t index, std::int64_t value) const {
    visit_integer(type_, [&]<class T>(T) { static_cast<T*>(data_)[index * stride_] = static_cast<T>(value); });
  }

  /// The elements of `tile`: in place if they are adjacent `Index`es, or else converted into `scratch`.
  template <class Index>
  const Index* load(Interval tile, Index* scratch) const;

 private:
  void* data_ = nullptr;
  std::int64_t size_ = 0;
  std::int64_t stride_ = 1;
  Type type_ = i64;
};

/// The least and the greatest of some integers; as constructed, of none.
struct Bounds {
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  std::int64_t greatest = std::numeric_limits<std::int64_t>::min();
};
template <class Integer>
Bounds bounds_of(std::span<const Integer> integers) {
  Integer least = std::numeric_limits<Integer>::max();
  Integer greatest = std::numeric_limits<Integer>::min();
  for (const Integer integer : integers) {
    least = std::min(least, integer);
    greatest = std::max(greatest, integer);
  }
  return {least, greatest};
}
Bounds bounds_of(const Buffer& integers);
Bounds bounds_of(Type integer_type);

/// Whether a number from the second on is negative, or less than the last.
template <class Index>
bool falls(const Index* numbers, std::int64_t count);

/// The default type for integers up to `greatest`.
inline Type index_type(std::int64_t greatest) {
  return greatest <= std::numeric_limits<std::int32_t>::max() ? i32 : i64;
}

/// Throws if the product is past 64 bits, as then no memory could hold that many elements.
std::int64_t checked_product(std::int64_t a, std::int64_t b);

}  // namespace tulle
