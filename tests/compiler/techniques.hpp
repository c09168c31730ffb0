// Each technique for speed is tested at sizes that bring it into play. The plan or the source shows that it did.
#pragma once

#include "tests/support/tensors.hpp"

namespace tulle::tests {

using testing::HasSubstr;

inline constexpr const char* spmm = "R(i,k) = A(i,j) * B(j,k)";

inline Reals evaluate_with(const std::string& technique, const std::string& notation, const Arguments& operands,
                           const Tensor& result = Tensor()) {
  Arguments all = operands;
  all.push_back({"R", result.clone()});
  const Kernel kernel = compile(notation);
  EXPECT_THAT(kernel.explain(all) + kernel.source(all), HasSubstr(technique)) << notation;
  return cells_of(evaluate(notation, operands, result));
}

inline Reals transposed(const Reals& cells, std::int64_t columns) {
  const std::int64_t rows = std::ssize(cells) / columns;
  Reals result(cells.size());
  for (std::int64_t cell = 0; cell < std::ssize(cells); ++cell)
    result[cell % columns * rows + cell / columns] = cells[cell];
  return result;
}

inline Reals two_of_four(std::int64_t count) {
  Reals cells = random_cells(count, 0.9, 1);
  for (std::int64_t group = 0; group < count / 4; ++group) {
    cells[group * 4 + group % 4] = cells[group * 4 + (group + 1 + group / 4 % 3) % 4] = 0;
  }
  return cells;
}

}  // namespace tulle::tests
