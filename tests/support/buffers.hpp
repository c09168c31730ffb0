#pragma once

#include <cstdint>
#include <cstring>
#include <vector>

#include <tulle/buffer.hpp>

namespace tulle::tests {

inline void put(const Buffer& buffer, std::int64_t index, const Scalar& value) {
  std::memcpy(buffer.slice(index, 1).data(), value.cast(buffer.type()).data(), size_of(buffer.type()));
}

/// A copy of the numbers in the given type, `stride` elements apart.
template <class T>
Buffer buffer_of(const std::vector<T>& numbers, Type type, std::int64_t stride = 1) {
  Buffer buffer =
      Buffer::filled(Scalar(77).cast(type), std::ssize(numbers) * stride).slice(0, std::ssize(numbers), stride);
  for (std::int64_t i = 0; i < buffer.size(); ++i) put(buffer, i, numbers[i]);
  return buffer;
}

}  // namespace tulle::tests
