// The meaning of a program, computed cell by cell on dense arrays.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <tulle/tensor.hpp>

#include "tests/random/generator/arithmetic.hpp"
#include "tests/random/generator/program.hpp"

namespace tulle::tests {

/// Row-major.
struct DenseTensor {
  std::vector<Cell> cells;
  /// The dimensions that pick a jagged tensor's row, and last its ragged one. Empty for other tensors.
  std::vector<int> ragged_path;
};

/// Duplicates are added up, and what is not stored is absent.
DenseTensor densify(const Tensor& tensor);

struct Evaluation {
  std::vector<DenseTensor> tensors;
  bool may_fail = false;
};

/// `tensors` has one for each of the program's; only the inputs are read.
Evaluation evaluate_densely(const ProgramModel& program, const std::vector<Tensor>& tensors);

}  // namespace tulle::tests
