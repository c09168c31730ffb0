#pragma once

#include <cstdint>

#include <tulle/storage.hpp>

namespace tulle {

/// A range of addresses, on the host or on a device.
struct Bytes {
  std::intptr_t begin = 0;
  std::intptr_t end = 0;

  /// Grows to cover `count` steps of `stride` bytes.
  void stretch(std::int64_t count, std::int64_t stride) { (stride < 0 ? begin : end) += (count - 1) * stride; }
  bool overlaps(const Bytes& other) const { return begin < other.end && other.begin < end; }
};

/// From the first element in memory to the last, gaps included.
Bytes bytes_of(const Buffer& buffer);
Bytes bytes_of_values(const Storage& storage);

}  // namespace tulle
