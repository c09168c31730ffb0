// Techniques for caches and chunks.
#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "tests/compiler/techniques.hpp"

namespace tulle::tests {
namespace {

TEST(Techniques, LargeBlocksArePrefetched) {
  const Reals a = random_cells(240 * 240, 0.1, 1);
  const Reals x = random_cells(240, 1, 2);
  EXPECT_EQ(evaluate_with("prefetching A(i,j)", spmv_notation,
                          {{"A", tensor_of({240, 240}, a, bsr(6, 6))}, {"x", tensor_of({240}, x)}}),
            matrix_product(a, x, 240));
}

TEST(Techniques, TheRowsPastABandArePrefetched) {
  constexpr std::int64_t size = 1 << 17;
  constexpr std::int64_t columns = 32;
  constexpr std::int64_t band = 5;
  std::vector<std::vector<std::int64_t>> cells(2);
  // The last row's band ends at the last column, and the first row is empty.
  for (std::int64_t entry = band; entry < 1000 * band; ++entry) {
    cells[0].push_back(entry / band);
    cells[1].push_back(size - 1000 + (entry / band) - (entry % band));
  }
  const Reals ones(cells[0].size(), 1);
  const Tensor b({size, columns}, dense, f32);
  std::ranges::fill(b.values<float>(), 3.0F);
  Reals expected(1000 * columns, 3 * band);
  std::fill_n(expected.begin(), columns, 0);
  EXPECT_EQ(evaluate_with("prefetching B(j,k)", spmm,
                          {{"A", convert(from_entries({1000, size}, cells, ones, csr), f32)}, {"B", b}}),
            expected);
}

TEST(Techniques, ChunksOwnTheWideRowsThatTheyScatterTo) {
  const Reals a = random_cells(200 * 150, 0.03, 1);
  const Reals b = random_cells(150 * 32, 1, 2);
  EXPECT_EQ(evaluate_with("parallel: i", spmm, {{"A", tensor_of({200, 150}, a, csc)}, {"B", tensor_of({150, 32}, b)}}),
            matrix_product(a, b, 150));
}

TEST(Techniques, ATallArrayIsReadOnceForItsGramMatrix) {
  const Reals u = random_cells(20'000 * 16, 1, 1);
  EXPECT_EQ(evaluate_with("loop order: s, i, r", "R(r,s) = U(i,r) * U(i,s)", {{"U", tensor_of({20'000, 16}, u)}}),
            matrix_product(transposed(u, 16), u, 20'000));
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

TEST(Techniques, LargeOperandsWithTwinsArePrefetched) {
  constexpr std::int64_t rows = 24'000;
  constexpr std::int64_t inner = 300;
  const Reals a = rows_of_nodes(rows, inner);
  const Reals b = random_cells(inner * 2, 1, 3);
  EXPECT_EQ(evaluate_with("streams(A_coordinates1, A_values)", spmm,
                          {{"A", tensor_of({rows, inner}, a, csr)}, {"B", tensor_of({inner, 2}, b)}}),
            matrix_product(a, b, inner));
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
