// The products that sparse libraries offer by name, alone and in batches with unequal entry counts.
#include <fmt/core.h>

#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

constexpr std::int64_t rows = 13;
constexpr std::int64_t inner = 70;
constexpr std::int64_t columns = 9;

class Products : public testing::TestWithParam<bool> {
 protected:
  static std::vector<double> densities() { return GetParam() ? Reals{0.4, 0, 0.05} : Reals{0.2}; }
  static std::string batched(std::string_view notation) {
    return fmt::format(fmt::runtime(notation), GetParam() ? "b," : "");
  }

  struct Batch {
    Shape shape;
    std::vector<Reals> matrices;

    Reals cells() const {
      Reals all;
      for (const Reals& matrix : matrices) all.insert(all.end(), matrix.begin(), matrix.end());
      return all;
    }
    Tensor in(const Format& format) const { return tensor_of(shape, cells(), format); }
  };

  static Shape shape_of(std::int64_t height, std::int64_t width) {
    return GetParam() ? Shape{3, height, width} : Shape{height, width};
  }

  static Batch draw(std::int64_t height, std::int64_t width, const Format& format, unsigned seed) {
    Batch batch{shape_of(height, width)};
    for (const double density : densities()) {
      batch.matrices.push_back(random_cells(height * width, format == dense ? 1 : density, seed++));
    }
    return batch;
  }

  static Batch product(const Batch& a, const Batch& b) {
    Batch batch{shape_of(rows, columns)};
    for (std::size_t number = 0; number < a.matrices.size(); ++number) {
      batch.matrices.push_back(matrix_product(a.matrices[number], b.matrices[number], inner));
    }
    return batch;
  }

  static void check(const Format& left, const Format& right, const Format& result) {
    const Batch a = draw(rows, inner, left, 1);
    const Batch b = draw(inner, columns, right, 10);
    const Batch expected = product(a, b);
    const Tensor c = evaluate(batched("R({0}i,k) = A({0}i,j) * B({0}j,k)"), {{"A", a.in(left)}, {"B", b.in(right)}},
                              Tensor(expected.shape, result));
    EXPECT_EQ(cells_of(c), expected.cells());
    EXPECT_TRUE(same_pattern(c.storage(), expected.in(result).storage()));
  }
};

TEST_P(Products, CooTimesCooGivesCoo) { check(coo, coo, coo); }

TEST_P(Products, CooTimesDense) { check(coo, dense, dense); }

TEST_P(Products, CsrTimesCsrGivesCsr) { check(csr, csr, csr); }

TEST_P(Products, CsrTimesDense) { check(csr, dense, dense); }

TEST_P(Products, DenseTimesDenseUnderACsrMask) {
  const Batch a = draw(rows, inner, dense, 1);
  const Batch b = draw(inner, columns, dense, 10);
  const Batch mask = draw(rows, columns, csr, 20);
  Reals expected = product(a, b).cells();
  for (std::size_t cell = 0; const double kept : mask.cells()) expected[cell++] *= kept != 0 ? 1 : 0;
  const Tensor c = evaluate(batched("R({0}i,k) = pattern(M({0}i,k)) * A({0}i,j) * B({0}j,k)"),
                            {{"M", mask.in(csr)}, {"A", a.in(dense)}, {"B", b.in(dense)}});
  EXPECT_EQ(cells_of(c), expected);
  EXPECT_TRUE(same_pattern(c.storage(), mask.in(csr).storage()));
}

INSTANTIATE_TEST_SUITE_P(Sparse, Products, testing::Bool(),
                         [](const auto& info) { return info.param ? "Batched" : "Alone"; });

class TileWidths : public testing::TestWithParam<int> {};

TEST_P(TileWidths, CoverEveryColumn) {
  const std::int64_t width = GetParam();
  const Reals a = random_cells(rows * inner, 0.6, 1);
  const Reals b = random_cells(inner * width, 1, 2);
  const Reals c = matrix_product(a, b, inner);
  double weighted = 0;
  for (const double cell : c) weighted += cell * cell;
  for (const Type type : {f32, f64}) {
    const Arguments operands = {{"A", tensor_of({rows, inner}, a, csr, type)},
                                {"B", tensor_of({inner, width}, b, dense, type)}};
    const Tensor product = evaluate("R(i,k) = A(i,j) * B(j,k)", operands);
    EXPECT_EQ(cells_of(product), c);
    const Tensor sampled = evaluate("R(i,j) = A(i,j) * C(i,k) * B(j,k)", {operands[0], operands[1], {"C", product}});
    double total = 0;
    for (const double cell : cells_of(sampled)) total += cell;
    EXPECT_EQ(total, weighted);
  }
}

INSTANTIATE_TEST_SUITE_P(Dense, TileWidths, testing::Values(1, 7, 32, 33, 100, 300, 601));

}  // namespace
}  // namespace tulle::tests
