// Work and memory follow the stored entries. The shapes here are so large that no other plan could finish.
#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr std::int64_t huge = 1'000'000'000'000;
constexpr std::int64_t million = 1'000'000;
constexpr std::int64_t spacing = huge / 10;

/// Ten vertices, far apart, each with an edge to the next.
Tensor huge_cycle(const Format& format) {
  std::vector<std::vector<std::int64_t>> edges(2);
  Reals weights;
  for (std::int64_t vertex = 0; vertex < 10; ++vertex) {
    edges[0].push_back(vertex * spacing);
    edges[1].push_back((vertex + 1) % 10 * spacing);
    weights.push_back(static_cast<double>(vertex + 1));
  }
  return from_entries({huge, huge}, edges, weights, format);
}

TEST(Scaling, AHugeSquarePlusATransposeHasTwentyEntries) {
  for (const Format& format : {dcsr, dcsc, coo}) {
    const Tensor r = evaluate("R(i,j) = A(i,k) * A(k,j) + A(j,i)", {{"A", huge_cycle(format)}});
    EXPECT_EQ(r.entry_count(), 20);
    EXPECT_EQ(r.at({2 * spacing, 4 * spacing}), 3 * 4);
    EXPECT_EQ(r.at({0, 9 * spacing}), 10);
  }
}

TEST(Scaling, HugeReductionsFoldTheirImplicitCells) {
  const Arguments a = {{"A", huge_cycle(dcsr)}};
  EXPECT_EQ(evaluate("R = min[i,j](A(i,j))", a).item(), 0);
  EXPECT_DOUBLE_EQ(evaluate("R = sum[i,j](A(i,j) + 1)", a).item(), 1e24);
  EXPECT_EQ(evaluate("R(j) = A(i,j)", a).entry_count(), 10);
  EXPECT_EQ(evaluate("R = A(i,j) * A(j,k) * A(k,l) * A(l,m) * A(m,n) * pattern(A(n,o))", a).item(), 62700);
}

TEST(Scaling, AResultThatCannotFitIsRefusedBeforeItIsTried) {
  const Arguments a = {{"A", huge_cycle(dcsr)}};
  EXPECT_THAT([&] { evaluate("R(i,j) = A(i,j) + i", a); }, fails_with("cannot fit in memory"));
  EXPECT_THAT([&] { evaluate("R(i,j) = A(i,j) + 1", a, Tensor({huge, huge}, dcsr)); },
              fails_with("cannot fit in memory"));
}

TEST(Scaling, AChainOfProductsNeverFormsTheMatrixProduct) {
  // One full column times one full row has 10^12 entries.
  constexpr std::int64_t size = million;
  std::vector<std::int64_t> all(size);
  std::iota(all.begin(), all.end(), 0);
  const std::vector<std::int64_t> first(size);
  const Reals ones(size, 1);
  const Arguments operands = {{"A", from_entries({size, size}, {all, first}, ones, csr)},
                              {"B", from_entries({size, size}, {first, all}, ones, csr)},
                              {"x", view(ones)}};
  for (const char* notation : {"R(i) = A(i,j) * B(j,k) * x(k)", "P(i,k) = A(i,j) * B(j,k); R(i) = P(i,k) * x(k)"}) {
    const Tensor y = evaluate(notation, operands);
    EXPECT_EQ(std::ranges::count(y.values<double>(), size), size) << notation;
  }
}

/// A million vertices, each with an edge to the next.
Tensor long_cycle(const Format& format) {
  std::vector<std::vector<std::int64_t>> edges(2);
  for (std::int64_t vertex = 0; vertex < million; ++vertex) {
    edges[0].push_back(vertex);
    edges[1].push_back((vertex + 1) % million);
  }
  const Reals ones(million, 1);
  return from_entries({million, million}, edges, ones, format);
}

TEST(Scaling, OperandsThatAreDenseAlongDifferentIndicesGiveASparseResult) {
  const Arguments a = {{"A", long_cycle(csr)}};
  EXPECT_EQ(evaluate("R(i,j) = A(i,j) + A(j,i)", a).entry_count(), 2 * million);
  EXPECT_EQ(evaluate("R(i,j) = A(i,k) * A(j,k)", a).entry_count(), million);
}

TEST(Scaling, ADenseAddendDoesNotDensifyASum) {
  const Reals ones(million, 1);
  const Arguments operands = {{"A", long_cycle(csr)}, {"x", view(ones)}};
  EXPECT_EQ(evaluate("R(i) = (3 * A(i,j) - x(i) * x(j)) * x(j)", operands).at({7}), 3 - million);
  EXPECT_EQ(evaluate("R(i) = (A(i,j) + 1) * x(j)", operands).at({7}), 1 + million);
  EXPECT_EQ(evaluate("R = sum[i,j](A(i,j) + x(i))", operands).item(), million + million * million);
}

TEST(Scaling, ADenseIntermediateIsComputedOnlyWhereItIsUsed) {
  const Reals twos(2 * million, 2);
  const Arguments operands = {{"A", long_cycle(csr)}, {"Q", view({million, 2}, twos)}};
  EXPECT_EQ(
      evaluate("S(i,j) = sqrt(sum[k](Q(i,k) * Q(j,k)) / 2); R(i,l) = A(i,j) * S(i,j) * Q(j,l)", operands).at({7, 1}),
      4);
}

TEST(Scaling, SlotsAndDiagonalsAreReadInPlace) {
  const Reals ones(million, 1);
  for (const Format& format : {ell, sell(8), dia}) {
    const Arguments operands = {{"A", long_cycle(format)}, {"x", view(ones)}};
    EXPECT_THAT(compile("R(i) = A(i,j) * x(j)").explain(operands), Not(HasSubstr("convert")));
    EXPECT_TRUE(std::ranges::equal(evaluate("R(i) = A(i,j) * x(j)", operands).values<double>(), ones));
  }
}

TEST(Scaling, ASoftmaxOverEdgesNeverDensifies) {
  const std::vector<std::vector<std::int64_t>> edges = {{5, 5, spacing}, {1, spacing, 7}};
  const Reals scores = {1000, 1000 + std::log(3.0), -4};
  const Tensor r = evaluate(
      "m(i) = max[j in E(i,j)](E(i,j)); P(i,j) = pattern(E(i,j)) * exp(E(i,j) - m(i)); z(i) = P(i,j); R(i,j) = P(i,j) "
      "/ z(i)",
      {{"E", from_entries({huge, huge}, edges, scores, dcsr)}});
  EXPECT_THAT(r.values<double>(), testing::Pointwise(testing::DoubleNear(1e-12), Reals{0.25, 0.75, 1}));
}

TEST(Scaling, ASumOfEightMatricesHasOneLoopBody) {
  std::string notation = "R(i,j) = A0(i,j)";
  Arguments operands;
  Reals expected(30 * 40);
  for (int term = 0; term < 8; ++term) {
    if (term > 0) notation += fmt::format(" + A{}(i,j)", term);
    const Reals cells = random_cells(std::ssize(expected), 0.1, term);
    std::ranges::transform(expected, cells, expected.begin(), std::plus());
    operands.push_back({fmt::format("A{}", term), tensor_of({30, 40}, cells, csr)});
  }
  EXPECT_LT(std::ranges::count(compile(notation).source(operands), '\n'), 200);
  EXPECT_EQ(cells_of(evaluate(notation, operands)), expected);
}

TEST(Scaling, AttentionNeverStoresItsScores) {
  const std::string plan =
      compile("S(i,j) = A(i,j) * Q(i,k) * K(j,k); O(i,l) = S(i,j) * V(j,l)", {{"A", csr}}).explain();
  EXPECT_THAT(plan, HasSubstr("fused: S"));
  EXPECT_THAT(plan, Not(HasSubstr("temporary")));
}

}  // namespace
}  // namespace tulle::tests
