#include "runtime/values/indices.hpp"

#include <algorithm>
#include <vector>

#include "runtime/support/fail.hpp"
#include "runtime/support/vectors.hpp"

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
    Bounds bounds;
    for_each_tile(Interval{0, integers.size()}.part(chunk, chunks), [&](Interval tile) {
      const auto bounds_as = [&]<class Index>(Index) {
        Tile<Index> scratch;
        const std::span own(Indices(integers).load(tile, scratch.data()), tile.size());
        return with_widest_vectors([=](auto /*bytes*/) { return bounds_of(own); });
      };
      const auto [least, greatest] = integers.type() == i32 ? bounds_as(std::int32_t{}) : bounds_as(std::int64_t{});
      bounds = {std::min(bounds.least, least), std::max(bounds.greatest, greatest)};
    });
    parts[chunk] = bounds;
  });
  return {std::ranges::min(parts, {}, &Bounds::least).least, std::ranges::max(parts, {}, &Bounds::greatest).greatest};
}

Bounds bounds_of(Type integer_type) {
  return visit_integer(integer_type,
                       []<class T>(T) { return Bounds{std::numeric_limits<T>::min(), std::numeric_limits<T>::max()}; });
}

template <class Index>
bool falls(const Index* numbers, std::int64_t count) {
  return with_widest_vectors([=](auto /*bytes*/) {
    using Bits = std::make_unsigned_t<Index>;
    Bits signs = 0;
    for (std::int64_t at = 1; at < count; ++at)
      signs |= numbers[at] | (static_cast<Bits>(numbers[at]) - numbers[at - 1]);
    return static_cast<Index>(signs) < 0;
  });
}
template bool falls(const std::int32_t*, std::int64_t);
template bool falls(const std::int64_t*, std::int64_t);

std::int64_t checked_product(std::int64_t a, std::int64_t b) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product) || product == std::numeric_limits<std::int64_t>::max()) {
    fail("{} x {} elements cannot fit in memory", a, b);
  }
  return product;
}

}  // namespace tulle
