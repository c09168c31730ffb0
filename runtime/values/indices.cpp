#include "runtime/values/indices.hpp"

#include <algorithm>
#include <vector>

#include "runtime/support/fail.hpp"

namespace tulle {

template <class Index>
const Index* Indices::load(Interval tile, Index* scratch) const {
  if (type_ == type_of<Index>() && stride_ == 1) return static_cast<const Index*>(data_) + tile.begin;
  visit_integer(type_, [&, stride = stride_]<class T>(T) {
    const T* from = static_cast<const T*>(data_) + (tile.begin * stride);
    for (std::int64_t k = 0, size = tile.size(); k < size; ++k) scratch[k] = static_cast<Index>(from[k * stride]);
  });
  return scratch;
}
template const std::int32_t* Indices::load(Interval, std::int32_t*) const;
template const std::int64_t* Indices::load(Interval, std::int64_t*) const;

Bounds bounds_of(const Buffer& integers) {
  const int chunks = chunk_count(integers.size());
  std::vector<Bounds> parts(chunks);
  for_each_chunk(chunks, [&](int chunk) {
    const Interval part = Interval{0, integers.size()}.part(chunk, chunks);
    if (part.empty()) return;
    visit_integer(integers.type(), [&]<class T>(T) {
      const T* data = static_cast<const T*>(integers.data());
      T least = std::numeric_limits<T>::max();
      T greatest = std::numeric_limits<T>::min();
      for (std::int64_t k = part.begin; k < part.end; ++k) {
        least = std::min(least, data[k * integers.stride()]);
        greatest = std::max(greatest, data[k * integers.stride()]);
      }
      parts[chunk] = {least, greatest};
    });
  });
  return {std::ranges::min(parts, {}, &Bounds::least).least, std::ranges::max(parts, {}, &Bounds::greatest).greatest};
}

Bounds bounds_of(Type integer_type) {
  return visit_integer(integer_type,
                       []<class T>(T) { return Bounds{std::numeric_limits<T>::min(), std::numeric_limits<T>::max()}; });
}

std::int64_t checked_product(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product) || product == std::numeric_limits<std::int64_t>::max()) {
    fail("{} x {} elements cannot fit in memory", a, b);
  }
  return product;
}

}  // namespace tulle
