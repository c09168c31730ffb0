#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <tulle/runtime.hpp>

#include "tests/support/expectations.hpp"

namespace tulle::tests {

using Integers = std::vector<std::int64_t>;
using testing::ElementsAre;

template <class T = double>
std::vector<T> listed(const Buffer& buffer) {
  std::vector<T> numbers;
  for (std::int64_t index = 0; index < buffer.size(); ++index) numbers.push_back(buffer[index].as<T>());
  return numbers;
}

/// Every cell, in row-major order.
inline Reals cells_of(const Tensor& tensor) { return listed(convert(tensor, dense).values()); }

/// The cells that are not zero, with duplicates added up.
using Nonzeros = std::map<Integers, double>;

inline Nonzeros nonzeros_of(const Entries& entries) {
  Nonzeros nonzeros;
  for (std::int64_t entry = 0; entry < entries.values.size(); ++entry) {
    Integers cell;
    for (const Buffer& column : entries.coordinates) cell.push_back(column.integer(entry));
    nonzeros[cell] += entries.values[entry];
  }
  std::erase_if(nonzeros, [](const auto& cell) { return cell.second == 0; });
  return nonzeros;
}
inline Nonzeros nonzeros_of(const Tensor& tensor) { return nonzeros_of(unpack(tensor.storage())); }

inline Tensor matrix_of(const Shape& shape, const Reals& cells, const Format& format) {
  return convert(view(shape, cells), format);
}

inline const std::vector<Type> all_types = {f64, f32, f16, bf16, i64,     i32,  i16, i8,
                                            u64, u32, u16, u8,   boolean, c128, c64};

}  // namespace tulle::tests
