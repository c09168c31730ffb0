// Techniques for walking, scattering and combining fibers.
#include <algorithm>
#include <functional>

#include "compiler/jit/host.hpp"
#include "tests/compiler/techniques.hpp"

namespace tulle::tests {
namespace {

TEST(Techniques, LookingBackDropsTheTermsOfEarlierRows) {
  for (const double density : {0.04, 0.2}) {
    Reals a = random_cells(500 * 40, density, 1);
    const Reals x = random_cells(40, 1, 2);
    for (std::int64_t row = 0; row < 500; row += 3) a[row * 40 + 39] = infinity;
    EXPECT_EQ(
        evaluate_with(", true>(", spmv_notation, {{"A", tensor_of({500, 40}, a, csr)}, {"x", tensor_of({40}, x)}}),
        matrix_product(a, x, 40));
  }
}

TEST(Techniques, LongFibersScatterInBatches) {
  const Reals a = random_cells(30 * 70, 0.4, 1);
  const Reals x = random_cells(30, 1, 2);
  EXPECT_EQ(evaluate_with("scattered<", "R(j) = A(i,j) * x(i)",
                          {{"A", tensor_of({30, 70}, a, csr)}, {"x", tensor_of({30}, x)}}),
            matrix_product(x, a, 30));
}

TEST(Techniques, ConsecutiveCoordinatesMoveTogether) {
  const Reals a = random_cells(90 * 70, 0.95, 1);
  const Reals x = random_cells(70, 1, 2);
  const Reals y = random_cells(90, 1, 3);
  for (const Type type : {f32, f64}) {
    const Argument matrix{"A", tensor_of({90, 70}, a, csr, type)};
    EXPECT_EQ(evaluate_with("InRuns(", spmv_notation, {matrix, {"x", tensor_of({70}, x, dense, type)}}),
              matrix_product(a, x, 70));
    EXPECT_EQ(evaluate_with("InRuns(", "R(j) = A(i,j) * y(i)", {matrix, {"y", tensor_of({90}, y, dense, type)}}),
              matrix_product(y, a, 90));
  }
}

TEST(Techniques, WorkspacesAreUpdatedInBatches) {
  const Reals a = random_cells(40 * 60, 0.2, 1);
  for (const double density : {0.3, 0.95}) {
    const Reals b = random_cells(60 * 70, density, 2);
    EXPECT_EQ(
        evaluate_with("update.prepare(cells[k]", spmm,
                      {{"A", tensor_of({40, 60}, a, csr)}, {"B", tensor_of({60, 70}, b, csr)}}, Tensor({40, 70}, csr)),
        matrix_product(a, b, 60));
  }
}

TEST(Techniques, FibersThatRunTogetherMayUpdateOneCellTwiceInARow) {
  // Each odd row begins at the column where the one before it ends.
  constexpr std::int64_t rows = 200;
  constexpr std::int64_t columns = 41;
  Reals a(rows * columns);
  for (std::int64_t row = 0; row < rows; ++row) std::fill_n(&a[row * columns + row % 2 * 20], 21, 1.0);
  for (const Format& format : {csr, dcsr, coo}) {
    EXPECT_EQ(cells_of(evaluate("R(j) = A(i,j)", {{"A", tensor_of({rows, columns}, a, format)}}, Tensor({columns}))),
              matrix_product(Reals(rows, 1), a, rows));
  }
}

TEST(Techniques, AProductOfBlockedMatricesGathersWholeBlocks) {
  const Reals a = random_cells(46 * 60, 0.02, 1);
  const Reals b = random_cells(60 * 52, 0.02, 2);
  for (const auto& [rows, inner, columns] : {std::array{4, 4, 4}, {3, 3, 3}, {2, 5, 8}}) {
    const Arguments operands = {{"A", tensor_of({46, 60}, a, bsr(rows, inner))},
                                {"B", tensor_of({60, 52}, b, bsr(inner, columns))}};
    const Tensor result({46, 52}, bsr(rows, columns));
    EXPECT_EQ(evaluate_with("workspace.cells", spmm, operands, result), matrix_product(a, b, 60));
    EXPECT_EQ(result.entry_count(), evaluate(spmm, operands, Tensor({46, 52}, csr)).entry_count());
  }
}

TEST(Techniques, RowsThatAreSoughtOftenAreMadeDense) {
  const Reals a = random_cells(600 * 600, 0.01, 1);
  const Tensor list = tensor_of({600, 600}, a, coo);
  EXPECT_EQ(evaluate_with("convert B", spmm, {{"A", list}, {"B", list}}, Tensor({600, 600}, csr)),
            cells_of(evaluate(spmm, {{"A", convert(list, csr)}, {"B", convert(list, csr)}})));
}

TEST(Techniques, TensorsUnderOnePatternShareTheirPositions) {
  const Reals a = random_cells(30 * 20, 0.2, 1);
  Reals expected = a;
  for (double& cell : expected) cell = (cell * cell + cell) * cell * cell;
  for (const Format& format : {csr, dcsr, coo, bsr(2, 3)}) {
    EXPECT_EQ(
        evaluate_with("in step with", "S(i,j) = A(i,j) * A(i,j); T(i,j) = S(i,j) + A(i,j); R(i,j) = T(i,j) * S(i,j)",
                      {{"A", tensor_of({30, 20}, a, format)}}),
        expected);
  }
}

TEST(Techniques, FibersThatAreSeldomReachedAreNotDigested) {
  const Tensor a = tensor_of({200, 200}, random_cells(200 * 200, 0.1, 1), csr);
  const Tensor x = tensor_of({200}, random_cells(200, 0.05, 2), csf);
  EXPECT_THAT(compile("R(j) = A(i,j) * x(i)").explain({{"A", a}, {"x", x}}), testing::Not(HasSubstr("digest")));
  EXPECT_THAT(compile(spmm).explain({{"A", a}, {"B", a}}), HasSubstr("digest"));
}

TEST(Techniques, AChainOfSparseProductsKeepsItsTemporarySparseAndInOrder) {
  const Tensor a = tensor_of({500, 500}, random_cells(500 * 500, 0.1, 1), csr);
  const Tensor p = tensor_of({500, 40}, random_cells(500 * 40, 0.1, 2), csr);
  const Tensor r = tensor_of({40, 500}, random_cells(500 * 40, 0.1, 3), csr);
  const std::string plan =
      compile("C(i,l) = R(i,j) * A(j,k) * P(k,l)", {{"C", csr}}).explain({{"R", r}, {"A", a}, {"P", p}});
  EXPECT_THAT(plan, testing::Not(testing::AnyOf(HasSubstr("convert"), HasSubstr("mask("))));
}

TEST(Techniques, AMaskBoundsAProduct) {
  constexpr std::int64_t size = 400;
  const Reals a = random_cells(size * size, 0.03, 1);
  const Reals mask = random_cells(size * size, 0.2, 2);
  Reals expected = matrix_product(a, a, size);
  std::ranges::transform(expected, mask, expected.begin(), std::multiplies());
  EXPECT_EQ(evaluate_with("R_count1 += M_k_end - M_k_begin", "R(i,k) = M(i,k) * A(i,j) * A(j,k)",
                          {{"M", tensor_of({size, size}, mask, csr)}, {"A", tensor_of({size, size}, a, csr)}}),
            expected);
}

TEST(Techniques, ShortRowsOfAListAreFoundTogether) {
  constexpr std::int64_t size = 200;
  Reals a = random_cells(size * size, 0.02, 1);
  // Rows that fill a window, and end just around one.
  for (const std::int64_t length : {63, 64, 65, 129, 190}) {
    std::fill_n(std::fill_n(a.begin() + (length * size), length, 1), size - length, 0);
  }
  const Reals x = random_cells(size, 1, 2);
  const Format list = "map = (i, j) -> (i : compressed(nonunique), j : singleton(soa))";
  for (const int width : {8, 32, 64}) {
    const Tensor sparse = tensor_of({size, size}, a, list.with_widths(0, width));
    EXPECT_EQ(evaluate_with("RunEnds", spmv_notation, {{"A", sparse}, {"x", tensor_of({size}, x)}}),
              matrix_product(a, x, size));
  }
}

TEST(Techniques, ATableIsCoveredOnceForTheTripsThatProbeIt) {
  const std::string source =
      compile("s = pattern(M(i,j)) * pattern(A(i,k)) * pattern(A(j,k))", {{"M", csr}, {"A", csr}}).source();
  EXPECT_THAT(source,
              testing::ContainsRegex("if \\(M_j_begin < M_j_end\\) \\{[^{}]*A_k_table.cover[^{}]*for \\(i64 M_j_at"));
}

TEST(Techniques, CommonCoordinatesAreCountedManyAtATime) {
  constexpr std::int64_t size = 150;
  Reals a = random_cells(size * size, 0.1, 1);
  std::fill_n(a.begin() + 40 * size, 30 * size, 0);
  std::fill_n(a.begin() + 100 * size, size, 1);
  for (double& cell : a) cell = cell != 0 ? 1 : 0;
  Reals common = matrix_product(a, transposed(a, size), size);
  std::ranges::transform(common, a, common.begin(), std::multiplies());
  const std::string notation = "R(i,j) = pattern(A(i,j)) * pattern(A(i,k)) * pattern(A(j,k))";
  EXPECT_EQ(evaluate_with("FiberBits", notation, {{"A", tensor_of({size, size}, a, csr.with_widths(0, 16))}}), common);
  EXPECT_EQ(evaluate_with(jit::host_vector_unit().intersects ? "FiberSet" : "FiberBits", notation,
                          {{"A", tensor_of({size, size}, a, csr)}}),
            common);
}

}  // namespace
}  // namespace tulle::tests
