// Techniques for register tiles and unrolled blocks.
#include <algorithm>
#include <complex>
#include <functional>

#include <fmt/core.h>

#include "tests/compiler/techniques.hpp"

namespace tulle::tests {
namespace {

TEST(Techniques, BlocksHaveTilesAndSubtotals) {
  const Reals a = random_cells(24 * 48, 0.05, 1);
  const Reals x = random_cells(48, 1, 2);
  const Reals y = random_cells(24, 1, 3);
  for (const Type type : {f32, f64}) {
    for (const Format& format : {bsr(4, 4), bsr(3, 3), bsr(2, 16)}) {
      const Tensor blocks = tensor_of({24, 48}, a, format, type);
      EXPECT_EQ(evaluate_with("lane_sums", spmv_notation, {{"A", blocks}, {"x", tensor_of({48}, x, dense, type)}}),
                matrix_product(a, x, 48));
      // Only whole vectors are updated in tiles.
      const char* const updates = format == bsr(2, 16) ? "lanes.restore" : "unrolled";
      EXPECT_EQ(evaluate_with(updates, "R(j) = A(i,j) * y(i)", {{"A", blocks}, {"y", tensor_of({24}, y, dense, type)}}),
                matrix_product(y, a, 24));
    }
  }
}

TEST(Techniques, BlocksThatDoNotDivideAreStillUnrolled) {
  const Reals a = random_cells(23 * 46, 0.1, 1);
  const Reals x = random_cells(46, 1, 2);
  for (const Format& format : {bsr(4, 4), bsr(3, 3), bsr(6, 8)}) {
    EXPECT_EQ(
        evaluate_with("subtotals", spmv_notation, {{"A", tensor_of({23, 46}, a, format)}, {"x", tensor_of({46}, x)}}),
        matrix_product(a, x, 46));
  }
}

TEST(Techniques, TilesReadAndWriteNarrowerTypes) {
  const Reals a = random_cells(20 * 12, 0.2, 1);
  const Reals b = random_cells(12 * 19, 1, 2);
  const Reals product = matrix_product(a, b, 12);
  for (const Type type : {f16, bf16, i8, f32}) {
    const Arguments operands = {{"A", tensor_of({20, 12}, a, csr, type == f32 ? f64 : f32)},
                                {"B", tensor_of({12, 19}, b, dense, type)}};
    EXPECT_EQ(evaluate_with("register tiles", spmm, operands), product);
    EXPECT_EQ(evaluate_with("register tiles", spmm, operands, Tensor({20, 19}, dense, f16)), product);
  }
  EXPECT_EQ(evaluate_with("register tiles", "R(i,k) = 2 * x(i)", {{"x", tensor_of({1}, {3}, dense, bf16)}},
                          Tensor({1, 5}, dense, bf16)),
            Reals(5, 6));
}

TEST(Techniques, NarrowValuesAreWidenedOutsideTheLoopsThatChooseThem) {
  const Reals x = random_cells(64, 1, 1);
  Reals expected = x;
  for (double& cell : expected) cell = 2 * cell + 3;
  EXPECT_EQ(evaluate_with("register tiles", "R(k) = sum[j](select(c(j) > 2, c(j), x(k)))",
                          {{"c", tensor_of({3}, {1, 3, 2}, csf)}, {"x", tensor_of({64}, x, dense, i32)}}),
            expected);
}

TEST(Techniques, ComplexNumbersHaveTiles) {
  using Complex = std::complex<double>;
  const auto complex_cells = [](std::int64_t count, double density, unsigned seed) {
    std::vector<Complex> cells;
    for (const double cell : random_cells(count, density, seed)) cells.emplace_back(cell, cell * (cell - 2.5));
    return cells;
  };
  const std::vector<Complex> a = complex_cells(20 * 12, 0.3, 1);
  for (const auto& [type, width] : {std::pair(c64, 19), {c128, 19}, {c64, 32}, {c128, 3}}) {
    const std::vector<Complex> b = complex_cells(12 * width, 1, 2);
    const Arguments operands = {{"A", convert(convert(view({20, 12}, a), csr), type)},
                                {"B", convert(view({12, width}, b), type)}};
    const std::string notation = "P(i,k) = A(i,j) * conj(B(j,k)); R(i,l) = A(i,l) * P(i,k) * -B(l,k)";
    EXPECT_THAT(compile(notation).source(operands), HasSubstr(fmt::format("tiles<{}", to_string(type))));
    const Tensor result = evaluate(notation, operands);
    for (std::int64_t cell = 0; cell < 20 * 12; ++cell) {
      const auto [i, l] = std::div(cell, 12L);
      Complex sum = 0;
      for (std::int64_t j = 0; j < 12; ++j) {
        for (std::int64_t k = 0; k < width; ++k) sum -= a[i * 12 + j] * std::conj(b[j * width + k]) * b[l * width + k];
      }
      ASSERT_EQ(result.at({i, l}).as<Complex>(), a[cell] * sum);
    }
  }
}

TEST(Techniques, AMaximumThatMeetsImplicitZerosHasTiles) {
  const Tensor a = tensor_of({3, 2}, {-1, -2, 0, -3, 2, 0}, csr);
  EXPECT_EQ(evaluate_with("register tiles", "R(i,k) = max[j](A(i,j) * B(j,k))",
                          {{"A", a}, {"B", tensor_of({2, 4}, {1, 2, 3, -4, 4, 3, 1, -1})}}),
            (Reals{-1, -2, -2, 4, 0, 0, 0, 3, 2, 4, 6, 0}));
}

TEST(Techniques, LogicOnRowsHasNoBranches) {
  const Reals a = random_cells(20 * 12, 0.2, 1);
  const Reals b = random_cells(12 * 70, 0.2, 2);
  Reals expected = matrix_product(a, b, 12);
  for (double& cell : expected) cell = cell > 0 ? 1 : 0;
  EXPECT_EQ(evaluate_with("|= both(", "R(i,k) = any[j](A(i,j) && B(j,k))",
                          {{"A", tensor_of({20, 12}, a, csr, boolean)}, {"B", tensor_of({12, 70}, b, dense, boolean)}}),
            expected);
}

TEST(Techniques, TheDotsOfABlockShareTheirSums) {
  const Reals a = random_cells(22 * 30, 0.1, 1);
  const Reals x = random_cells(22 * 16, 1, 2);
  const Reals y = random_cells(30 * 16, 1, 3);
  Reals expected = matrix_product(x, transposed(y, 16), 16);
  std::ranges::transform(expected, a, expected.begin(), std::multiplies());
  EXPECT_EQ(
      evaluate_with(
          "for_lane_sums", "R(i,j) = A(i,j) * X(i,k) * Y(j,k)",
          {{"A", tensor_of({22, 30}, a, bsr(4, 4))}, {"X", tensor_of({22, 16}, x)}, {"Y", tensor_of({30, 16}, y)}}),
      expected);
}

TEST(Techniques, WholeSlicesAreUnrolled) {
  const Reals x = random_cells(40, 1, 2);
  for (const double density : {0.1, 0.9}) {
    const Reals a = random_cells(61 * 40, density, 1);
    for (const Format& format : {sell(4), sell(8)}) {
      EXPECT_EQ(
          evaluate_with("i_place", spmv_notation, {{"A", tensor_of({61, 40}, a, format)}, {"x", tensor_of({40}, x)}}),
          matrix_product(a, x, 40));
    }
  }
}

TEST(Techniques, ASumThatAnActivationUsesTwiceIsComputedOnceInTiles) {
  const Reals a = random_cells(200 * 30, 0.2, 1);
  const Reals b = random_cells(30 * 16, 1, 2);
  Reals expected = matrix_product(a, b, 30);
  for (double& cell : expected) cell = cell > 24 ? cell : cell / 4;
  const Arguments operands = {{"A", tensor_of({200, 30}, a, csr)}, {"B", tensor_of({30, 16}, b)}};
  const std::string notation = "Z(i,k) = A(i,j) * B(j,k); R(i,k) = select(Z(i,k) > 24, Z(i,k), Z(i,k) / 4)";
  EXPECT_EQ(evaluate_with("lanes.choose(sum_j > 24.0, sum_j, ", notation, operands), expected);
}

TEST(Techniques, TranspositionsGatherOrScatterTheirTiles) {
  const Reals a = random_cells(70 * 45, 0.2, 1);
  const Reals b = random_cells(45 * 13, 1, 2);
  EXPECT_EQ(evaluate_with("lanes.gather", "R(j,i) = A(i,j)", {{"A", tensor_of({70, 45}, a)}}), transposed(a, 45));
  EXPECT_EQ(evaluate_with("lanes.scatter", "R(k,i) = A(i,j) * B(j,k)",
                          {{"A", tensor_of({70, 45}, a, csr)}, {"B", tensor_of({45, 13}, b)}}),
            transposed(matrix_product(a, b, 45), 13));
}

TEST(Techniques, GroupsOfNAndMAreTiled) {
  for (const std::int64_t columns : {12, 100, 600}) {
    const Reals a = two_of_four(5 * columns);
    const Reals x = random_cells(columns, 1, 2);
    for (const Type type : {f32, f64}) {
      const Format format = nm(2, 4).with_widths(0, type == f32 && columns == 100 ? 8 : 0);
      EXPECT_EQ(
          evaluate_with("pick<2, 4>", spmv_notation,
                        {{"A", tensor_of({5, columns}, a, format, type)}, {"x", tensor_of({columns}, x, dense, type)}}),
          matrix_product(a, x, columns));
    }
  }
}

TEST(Techniques, SlotsAndDiagonalsAreReadByColumns) {
  const Reals a = random_cells(300 * 21, 0.2, 1);
  const Reals x = random_cells(21, 1, 2);
  for (const Format& format : {ell, sell(8), dia}) {
    EXPECT_EQ(
        evaluate_with("i_group", spmv_notation, {{"A", tensor_of({300, 21}, a, format)}, {"x", tensor_of({21}, x)}}),
        matrix_product(a, x, 21));
  }
}

}  // namespace
}  // namespace tulle::tests
