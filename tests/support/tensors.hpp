#pragma once

#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include <tulle/kernel.hpp>
#include <tulle/view.hpp>

#include "tests/support/cells.hpp"
#include "tests/support/expectations.hpp"

namespace tulle::tests {

inline const std::string spmv_notation = "R(i) = A(i,j) * x(j)";
inline const Options cuda{.target = Target::cuda};

/// Stores the cells, given in row-major order, that are not the format's implicit value.
inline Tensor tensor_of(const Shape& shape, const Reals& cells, const Format& format = dense, Type type = f64) {
  return convert(convert(view(shape, cells), format), type).clone();
}

/// Row-major.
inline Reals cells_of(const Tensor& tensor) {
  Reals cells;
  for (std::int64_t offset = 0; offset < cell_count(tensor.shape()); ++offset) {
    cells.push_back(tensor.at(coordinates_of(offset, tensor.shape())));
  }
  return cells;
}

/// Small whole numbers, so that every order of summation gives the same result.
inline Reals random_cells(std::int64_t count, double density, unsigned seed) {
  std::mt19937 engine(seed);
  Reals cells(count);
  for (double& cell : cells) cell = engine() % 1000 < density * 1000 ? static_cast<double>(1 + engine() % 3) : 0;
  return cells;
}

inline Reals matrix_product(const Reals& a, const Reals& b, std::int64_t inner) {
  const std::int64_t rows = std::ssize(a) / inner;
  const std::int64_t columns = std::ssize(b) / inner;
  Reals product(rows * columns);
  for (std::int64_t cell = 0; cell < rows * columns; ++cell) {
    for (std::int64_t k = 0; k < inner; ++k) {
      product[cell] += a[cell / columns * inner + k] * b[k * columns + cell % columns];
    }
  }
  return product;
}

/// The arguments, with each operand in the format that the kernel's plan gives it.
inline Arguments in_formats_of(const Kernel& kernel, Arguments arguments) {
  for (const Parameter& parameter : kernel.parameters()) {
    for (auto& [name, tensor] : arguments) {
      if (name != parameter.name || !parameter.is_read) continue;
      if (tensor.format() != *parameter.format) tensor = convert(tensor, *parameter.format);
    }
  }
  return arguments;
}

/// Runs a program whose last result is `R`, on three threads however small it is.
inline Tensor evaluate(const std::string& notation, Arguments operands, const Tensor& result = Tensor()) {
  operands.push_back({"R", result});
  compile(notation)(operands, {.threads = 3, .min_chunk_work = 0});
  validate(result.storage());
  return result;
}

}  // namespace tulle::tests
