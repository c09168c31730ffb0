#include "runtime/values/arrays.hpp"

#include <cmath>
#include <cstring>

#include "runtime/support/chunks.hpp"
#include "runtime/support/fail.hpp"

namespace tulle {
namespace {

template <class From, class To>
void convert_each(const Buffer& from, const Buffer& to) {
  const From* source = elements<From>(from);
  To* target = elements<To>(to);
  const std::int64_t source_stride = from.stride();
  const std::int64_t target_stride = to.stride();
  for (std::int64_t k = 0, size = from.size(); k < size; ++k) {
    if constexpr (std::is_same_v<From, To>) {
      target[k * target_stride] = source[k * source_stride];
    } else {
      target[k * target_stride] = kernel::convert<To>(source[k * source_stride]);
    }
  }
}

/// Goes through a type that holds every value of `from`, which spares a loop for each pair of types.
template <class Wide>
void convert_through(const Buffer& from, const Buffer& to) {
  const auto widen = visit_type(from.type(), []<class T>(T) { return &convert_each<T, Wide>; });
  const auto narrow = visit_type(to.type(), []<class T>(T) { return &convert_each<Wide, T>; });
  if (from.type() == type_of<Wide>()) return narrow(from, to);
  if (to.type() == type_of<Wide>()) return widen(from, to);
  for_each_tile({0, from.size()}, [&](Interval tile) {
    std::array<Wide, tile_size> values;
    const Buffer wide(type_of<Wide>(), values.data(), tile.size());
    widen(Buffer(from.type(), address_of(from, tile.begin), tile.size(), from.stride()), wide);
    narrow(wide, Buffer(to.type(), address_of(to, tile.begin), tile.size(), to.stride()));
  });
}

template <class T>
bool same_number(T a, T b) {
  if constexpr (kernel::Half<T>) {
    return same_number(kernel::widen(a), kernel::widen(b));
  } else if constexpr (kernel::ComplexNumber<T>) {
    return same_number(a.re, b.re) && same_number(a.im, b.im);
  } else {
    return a == b || (std::isnan(a) && std::isnan(b));
  }
}

}  // namespace

void convert_elements(const Buffer& from, const Buffer& to) {
  if (from.type() == to.type() && from.stride() == 1 && to.stride() == 1 && from.size() > 0) {
    std::memmove(to.data(), from.data(), from.size() * size_of(from.type()));
  } else if (from.type() == to.type()) {
    visit_opaque(from.type(), [&]<class T>(T) { convert_each<T, T>(from, to); });
  } else if (from.type() == u64) {
    convert_through<kernel::u64>(from, to);
  } else if (is_integer(from.type())) {
    convert_through<kernel::i64>(from, to);
  } else {
    convert_through<kernel::c128>(from, to);
  }
}

void fill_range(const Scalar& value, void* values, std::int64_t begin, std::int64_t end) {
  if (begin == end) return;
  visit_type(value.type(), [&]<class T>(const T& zero) {
    T* const first = static_cast<T*>(values) + begin;
    if (std::memcmp(value.data(), &zero, sizeof zero) == 0) std::memset(first, 0, (end - begin) * sizeof zero);
    else std::fill_n(first, end - begin, value.as<T>());
  });
}

void copy_elements(const Buffer& from, const Buffer& to) {
  constexpr int copied_at_once = 8;
  const auto copy = [&](Interval part) {
    convert_elements(from.slice(part.begin, part.size()), to.slice(part.begin, part.size()));
  };
  const bool is_plain = from.type() == to.type() && from.stride() == 1 && to.stride() == 1;
  if (is_plain) for_each_part<copied_at_once>(from.size(), copy);
  else for_each_part(from.size(), copy);
}

Buffer adjacent(const Buffer& buffer, Type type) {
  return buffer.stride() == 1 && buffer.type() == type ? buffer : buffer.copy_as(type);
}

std::optional<std::int64_t> first_misfit(const Buffer& values, Type type) {
  if (common_type(values.type(), type) == type) return std::nullopt;
  const Buffer narrowed = values.copy_as(type);
  // Most elements are cleared without the slow, exact test: rounding keeps reals, if they stay finite.
  const bool rounds = is_real(type) && !is_complex(values.type());
  const Buffer before = adjacent(values, rounds || !is_integer(values.type()) ? values.type() : i64);
  const Buffer after = narrowed.copy_as(rounds ? f64 : before.type());
  const std::size_t size = size_of(before.type());
  const bool may_wrap = is_integer(type) && is_integer(values.type()) && (type == u64 || values.type() == u64);
  for (std::int64_t k = 0; k < values.size(); ++k) {
    const bool is_kept = rounds ? std::isfinite(elements<double>(after)[k])
                                : !may_wrap && std::memcmp(elements<char>(before) + (k * size),
                                                           elements<char>(after) + (k * size), size) == 0;
    if (!is_kept && !values[k].fits(type)) return k;
  }
  return std::nullopt;
}

Buffer exactly_as(const Buffer& values, Type type) {
  if (const auto index = first_misfit(values, type)) {
    fail("{} is not a value of {}", to_string(values[*index]), to_string(type));
  }
  return adjacent(values, type);
}

Buffer gather(const Buffer& from, std::span<const std::int64_t> indices) {
  Buffer result = Buffer::allocate(from.type(), std::ssize(indices));
  visit_opaque(from.type(), [&]<class T>(T) {
    for_each_part(result.size(), [&](Interval part) {
      for (auto k = part.begin; k < part.end; ++k) {
        elements<T>(result)[k] = elements<T>(from)[indices[k] * from.stride()];
      }
    });
  });
  return result;
}

std::vector<std::int64_t> indices_unlike(const Buffer& values, const Scalar& value) {
  std::vector<std::int64_t> indices;
  visit_type(values.type(), [&]<class T>(T) {
    const T like = value.as<T>();
    for (std::int64_t k = 0; k < values.size(); ++k) {
      if (!same_number(elements<T>(values)[k * values.stride()], like)) indices.push_back(k);
    }
  });
  return indices;
}

}  // namespace tulle
