// Each technique for speed, at sizes that bring it into play. The plan or the source shows that it did.
#include <algorithm>
#include <complex>
#include <functional>

#include <fmt/core.h>

#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

using testing::HasSubstr;

constexpr const char* spmm = "R(i,k) = A(i,j) * B(j,k)";

Reals evaluate_with(const std::string& technique, const std::string& notation, const Arguments& operands,
                    const Tensor& result = Tensor()) {
  Arguments all = operands;
  all.push_back({"R", result.clone()});
  const Kernel kernel = compile(notation);
  EXPECT_THAT(kernel.explain(all) + kernel.source(all), HasSubstr(technique)) << notation;
  return cells_of(evaluate(notation, operands, result));
}

Reals transposed(const Reals& cells, std::int64_t columns) {
  const std::int64_t rows = std::ssize(cells) / columns;
  Reals result(cells.size());
  for (std::int64_t cell = 0; cell < std::ssize(cells); ++cell)
    result[cell % columns * rows + cell / columns] = cells[cell];
  return result;
}

Reals two_of_four(std::int64_t count) {
  Reals cells = random_cells(count, 0.9, 1);
  for (std::int64_t group = 0; group < count / 4; ++group) {
    cells[group * 4 + group % 4] = cells[group * 4 + (group + 1 + group / 4 % 3) % 4] = 0;
  }
  return cells;
}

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

TEST(Techniques, LargeBlocksArePrefetched) {
  const Reals a = random_cells(240 * 240, 0.1, 1);
  const Reals x = random_cells(240, 1, 2);
  EXPECT_EQ(evaluate_with("prefetching A(i,j)", spmv_notation,
                          {{"A", tensor_of({240, 240}, a, bsr(6, 6))}, {"x", tensor_of({240}, x)}}),
            matrix_product(a, x, 240));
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

TEST(Techniques, ChunksOwnTheWideRowsThatTheyScatterTo) {
  const Reals a = random_cells(200 * 150, 0.03, 1);
  const Reals b = random_cells(150 * 32, 1, 2);
  EXPECT_EQ(evaluate_with("parallel: i", spmm, {{"A", tensor_of({200, 150}, a, csc)}, {"B", tensor_of({150, 32}, b)}}),
            matrix_product(a, b, 150));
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

TEST(Techniques, ATallArrayIsReadOnceForItsGramMatrix) {
  const Reals u = random_cells(20'000 * 16, 1, 1);
  EXPECT_EQ(evaluate_with("loop order: s, i, r", "R(r,s) = U(i,r) * U(i,s)", {{"U", tensor_of({20'000, 16}, u)}}),
            matrix_product(transposed(u, 16), u, 20'000));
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

TEST(Techniques, PanelsCarryASumToItsActivation) {
  constexpr std::int64_t rows = 70;
  constexpr std::int64_t inner = 404;
  constexpr std::int64_t columns = 130;
  const Reals a = two_of_four(rows * inner);
  const Reals b = random_cells(inner * columns, 1, 2);
  const Reals product = matrix_product(a, b, inner);
  Reals clipped = product;
  for (double& cell : clipped) cell = std::max(cell - 720, 0.0);
  for (const Format& format : {nm(2, 4), dense}) {
    const Arguments operands = {{"A", tensor_of({rows, inner}, a, format, f32)},
                                {"B", tensor_of({inner, columns}, b, dense, f32)}};
    EXPECT_EQ(evaluate_with("panels:", spmm, operands), product);
    EXPECT_EQ(evaluate_with("panels:", "R(i,k) = max(sum[j](A(i,j) * B(j,k)) - 720, 0)", operands), clipped);
  }
}

TEST(Techniques, PanelsCutSparseFibers) {
  // Many rows come in batches, and few have their fibers shared out among the threads.
  for (const auto& [rows, inner] : {std::pair<std::int64_t, std::int64_t>{1100, 150}, {30, 700}}) {
    constexpr std::int64_t columns = 130;
    Reals a = random_cells(rows * inner, 0.4, 1);
    std::fill_n(a.begin() + 3 * inner + 20, inner + 100, 0);
    const Reals b = random_cells(inner * columns, 1, 2);
    const Reals product = matrix_product(a, b, inner);
    const Tensor sparse = tensor_of({rows, inner}, a, csr);
    const Tensor right = tensor_of({inner, columns}, b);
    EXPECT_EQ(evaluate_with("panel_of", spmm, {{"A", sparse}, {"B", right}}), product);

    const Reals x = random_cells(rows * columns, 1, 3);
    const Tensor left = tensor_of({rows, columns}, x);
    // A row whose last piece is empty still has a sum.
    Reals scaled = product;
    std::ranges::transform(scaled, x, scaled.begin(), std::multiplies());
    EXPECT_EQ(evaluate_with("found_j", "R(i,k) = sum[j](A(i,j) * B(j,k)) * X(i,k)",
                            {{"A", sparse}, {"B", right}, {"X", left}}),
              scaled);

    Reals sampled = matrix_product(x, transposed(b, columns), columns);
    std::ranges::transform(sampled, a, sampled.begin(), std::multiplies());
    EXPECT_EQ(evaluate_with("skim", "R(i,j) = A(i,j) * X(i,k) * B(j,k)", {{"A", sparse}, {"X", left}, {"B", right}}),
              sampled);
    EXPECT_EQ(evaluate_with("skim", "R(j,k) = A(i,j) * X(i,k)", {{"A", sparse}, {"X", left}}),
              matrix_product(transposed(a, inner), x, rows));
  }
}

/// Each node has 1 to 5 rows with one pattern. Some differ from it in just one inner coordinate.
Reals rows_of_nodes(std::int64_t rows, std::int64_t columns) {
  Reals cells = random_cells(rows * columns, 1, 1);
  for (std::int64_t row = 0, node = 0; row < rows; ++node) {
    const Reals pattern = random_cells(columns, node % 9 == 0 ? 0.01 : 0.08, node);
    for (const std::int64_t end = std::min(row + 1 + (node % 5), rows); row < end; ++row) {
      const std::span own(&cells[row * columns], columns);
      std::ranges::transform(own, pattern, own.begin(), [](double cell, double kept) { return kept != 0 ? cell : 0; });
      const auto middle = std::find_if(own.begin() + (row % columns / 2), own.end() - 1, std::identity());
      if (row % 7 == 0 && middle != own.end() - 1) std::iter_swap(middle, middle + 1);
    }
  }
  return cells;
}

TEST(Techniques, TwinsWalkTheirFibersTogether) {
  constexpr std::int64_t rows = 301;
  constexpr std::int64_t inner = 280;
  const Reals a = rows_of_nodes(rows, inner);
  const Reals x = random_cells(rows, 1, 2);
  for (const Format& format : {csr, dcsr.with_widths(64, 16)}) {
    const Tensor sparse = tensor_of({rows, inner}, a, format);
    EXPECT_EQ(evaluate_with("for_twins", "R(j) = A(i,j) * x(i)", {{"A", sparse}, {"x", tensor_of({rows}, x)}}),
              matrix_product(x, a, rows));
    for (const std::int64_t columns : {7, 16}) {
      const Reals b = random_cells(inner * columns, 1, 3);
      EXPECT_EQ(evaluate_with("for_twins", spmm, {{"A", sparse}, {"B", tensor_of({inner, columns}, b)}},
                              Tensor({rows, columns})),
                matrix_product(a, b, inner));
    }
  }
}

TEST(Techniques, ChunksOfAReductionMayFindNothingUnderASharedPattern) {
  constexpr std::int64_t fibers = 6;
  constexpr std::int64_t inner = 600;
  Reals cells(fibers * inner);
  for (std::int64_t fiber = 0; fiber < fibers; ++fiber) std::fill_n(cells.begin() + (fiber * (inner + 100)), 100, 1);
  const Reals v = random_cells(inner, 1, 2);
  const Tensor result;
  const Arguments arguments = {
      {"T", tensor_of({2, 3, inner}, cells, csf)}, {"v", tensor_of({inner}, v)}, {"R", result}};
  const Kernel kernel = compile("R(b,i) = T(b,i,j) * v(j)");
  EXPECT_THAT(kernel.explain(arguments), testing::AllOf(HasSubstr("write: shared"), HasSubstr("parallel: j")));
  // A second call starts from the memory of the first.
  Binding binding = kernel.bind(arguments, {.threads = 3, .min_chunk_work = 0});
  for (int call = 0; call < 3; ++call) {
    binding();
    EXPECT_EQ(cells_of(result), matrix_product(cells, v, inner));
  }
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

TEST(Techniques, SlotsAndDiagonalsAreReadByColumns) {
  const Reals a = random_cells(300 * 21, 0.2, 1);
  const Reals x = random_cells(21, 1, 2);
  for (const Format& format : {ell, sell(8), dia}) {
    EXPECT_EQ(
        evaluate_with("i_group", spmv_notation, {{"A", tensor_of({300, 21}, a, format)}, {"x", tensor_of({21}, x)}}),
        matrix_product(a, x, 21));
  }
}

TEST(Techniques, DigestsCountCommonCoordinates) {
  constexpr std::int64_t size = 150;
  Reals a = random_cells(size * size, 0.1, 1);
  std::fill_n(a.begin() + 40 * size, 30 * size, 0);
  for (double& cell : a) cell = cell != 0 ? 1 : 0;
  Reals common = matrix_product(a, transposed(a, size), size);
  std::ranges::transform(common, a, common.begin(), std::multiplies());
  const std::string notation = "R(i,j) = pattern(A(i,j)) * pattern(A(i,k)) * pattern(A(j,k))";
  EXPECT_EQ(evaluate_with("FiberBits", notation, {{"A", tensor_of({size, size}, a, csr)}}), common);
}

TEST(Techniques, ScatteredRowsArePrefetchedAndTheirLanesSummedTogether) {
  constexpr std::int64_t rows = 300;
  constexpr std::int64_t inner = 6200;
  constexpr std::int64_t columns = 32;
  const Reals a = random_cells(rows * inner, 0.002, 1);
  const Reals b = random_cells(inner * columns, 1, 2);
  const Reals c = matrix_product(a, b, inner);
  const Arguments operands = {{"A", tensor_of({rows, inner}, a, csr)}, {"B", tensor_of({inner, columns}, b)}};
  EXPECT_EQ(evaluate_with("prefetching B(j,k)", spmm, operands), c);
  EXPECT_EQ(evaluate_with("prefetching B(j,k)", "R(i,k) = one * A(i,j) * B(j,k)",
                          {operands[0], operands[1], {"one", scalar(1.0)}}),
            c);
  Reals sampled = matrix_product(c, transposed(b, columns), columns);
  std::ranges::transform(sampled, a, sampled.begin(), std::multiplies());
  EXPECT_EQ(evaluate_with("for_lane_sums", "R(i,j) = A(i,j) * C(i,k) * B(j,k)",
                          {operands[0], operands[1], {"C", tensor_of({rows, columns}, c)}}),
            sampled);
}

TEST(Techniques, RowsArePaintedAsTheyAreReached) {
  Reals a = random_cells(30 * 20, 0.3, 1);
  for (const std::int64_t row : {0, 7, 8, 29}) std::fill_n(a.begin() + row * 20, 20, 0);
  const Reals b = random_cells(20 * 5, 1, 2);
  for (const Format& format : {dcsr, coo, bsr(4, 3)}) {
    EXPECT_EQ(evaluate_with("paint(", spmm, {{"A", tensor_of({30, 20}, a, format)}, {"B", tensor_of({20, 5}, b)}},
                            tensor_of({30, 5}, Reals(150, 7))),
              matrix_product(a, b, 20));
  }
}

TEST(Techniques, StagedChunksOfASumMeet) {
  const Shape shape = {4, 90, 300};
  std::vector<Reals> terms = {random_cells(108'000, 0.3, 1), random_cells(108'000, 0.3, 2),
                              random_cells(108'000, 0.01, 3)};
  for (Reals& term : terms) std::fill_n(term.begin() + 20'000, 40'000, 0);
  Reals sum(108'000);
  Reals product(108'000);
  for (std::size_t cell = 0; cell < sum.size(); ++cell) {
    sum[cell] = terms[0][cell] + terms[1][cell] - terms[2][cell];
    product[cell] = terms[0][cell] * terms[2][cell];
  }
  const auto check = [&](const Shape& own, const Format& format, const std::string& indices) {
    const Arguments operands = {{"A", tensor_of(own, terms[0], format)},
                                {"C", tensor_of(own, terms[2], format)},
                                {"B", tensor_of(own, terms[1], format)}};
    const std::string adding = fmt::format("R{0} = A{0} + B{0} - C{0}", indices);
    // The executor stages the steps that say so, which only an emitted source shows.
    EXPECT_THAT(compile(adding).emit("sum", operands),
                testing::Contains(testing::Field(&SourceFile::text, HasSubstr("counts_an_upper_bound = true"))))
        << to_string(format);
    EXPECT_EQ(cells_of(evaluate(adding, operands)), sum);
    EXPECT_EQ(cells_of(evaluate(fmt::format("R{0} = A{0} * C{0}", indices), {operands[0], operands[1]})), product);
  };
  check(shape, csr, "(b,i,j)");
  check({360, 300}, csr, "(i,j)");
  check({360, 300}, coo, "(i,j)");
}

}  // namespace
}  // namespace tulle::tests
