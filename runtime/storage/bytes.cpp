#include "runtime/storage/bytes.hpp"

#include "runtime/storage/values.hpp"

namespace tulle {
namespace {

Bytes first_element(const Buffer& buffer) {
  const auto begin = reinterpret_cast<std::intptr_t>(buffer.address());
  return {begin, begin + static_cast<std::intptr_t>(size_of(buffer.type()))};
}

}  // namespace

Bytes bytes_of(const Buffer& buffer) {
  if (buffer.size() == 0) return {};
  Bytes bytes = first_element(buffer);
  bytes.stretch(buffer.size(), buffer.stride() * static_cast<std::int64_t>(size_of(buffer.type())));
  return bytes;
}

Bytes bytes_of_values(const Storage& storage) {
  if (storage.value_strides.empty()) return bytes_of(storage.values);
  if (value_count(storage) == 0) return {};
  Bytes bytes = first_element(storage.values);
  for (auto stride = storage.value_strides.begin(); const std::int64_t count : value_extents(storage)) {
    bytes.stretch(count, *stride++ * static_cast<std::int64_t>(size_of(storage.type)));
  }
  return bytes;
}

}  // namespace tulle
