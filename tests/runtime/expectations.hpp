#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <tulle/runtime.hpp>

#include "tests/support/tensors.hpp"
#include "tests/support/types.hpp"

namespace tulle::tests {

using Integers = std::vector<std::int64_t>;
using testing::ElementsAre;

template <class T = double>
std::vector<T> listed(const Buffer& buffer) {
  std::vector<T> numbers;
  for (std::int64_t index = 0; index < buffer.size(); ++index) numbers.push_back(buffer[index].as<T>());
  return numbers;
}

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

}  // namespace tulle::tests
