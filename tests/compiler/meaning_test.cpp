// The rules by which a result differs from plain arithmetic on dense arrays.
#include <cmath>
#include <limits>

#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

using testing::ElementsAre;
using testing::IsNan;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

TEST(Meaning, AnAbsentZeroAnnihilatesAndAStoredOneDoesNot) {
  const Arguments sparse = {{"a", tensor_of({3}, {0, 0, 2}, csf)}, {"b", tensor_of({3}, {nan, 0, 4})}};
  EXPECT_EQ(cells_of(evaluate("R(i) = a(i) * b(i)", sparse)), (Reals{0, 0, 8}));
  EXPECT_EQ(cells_of(evaluate("R(i) = a(i) / b(i) + 1", sparse)), (Reals{1, 1, 1.5}));
  const Arguments stored = {{"a", tensor_of({3}, {0, 0, 2})}, sparse[1]};
  EXPECT_THAT(cells_of(evaluate("R(i) = a(i) * b(i)", stored)), ElementsAre(IsNan(), 0, 8));
  EXPECT_THAT(cells_of(evaluate("R(i) = 0 * b(i)", {sparse[1]})), ElementsAre(IsNan(), 0, 0));
}

TEST(Meaning, ADenseTemporaryKeepsItsAbsentCellsAbsent) {
  const Arguments operands = {{"A", tensor_of({2, 2}, {infinity, 1, 0, 2}, csr)},
                              {"B", tensor_of({2, 2}, {0, 0, 3, 4}, csr)},
                              {"x", tensor_of({2}, {1, 1})}};
  EXPECT_EQ(cells_of(evaluate("R(i) = A(i,j) * B(j,k) * x(k)", operands)), (Reals{7, 14}));
  EXPECT_EQ(cells_of(evaluate("t(j) = B(j,k) * x(k); R(i) = A(i,j) * t(j) + 0 * t(i)", operands)), (Reals{7, 14}));
}

TEST(Meaning, AComparisonOfIndicesDividesAsItsStatementDoes) {
  EXPECT_EQ(cells_of(evaluate("R(i) = i / 2 == 1", {}, Tensor({5}, dense, i64))), (Reals{0, 0, 1, 1, 0}));
  EXPECT_EQ(cells_of(evaluate("R(i) = i / 2 == 1", {}, Tensor({5}))), (Reals{0, 0, 1, 0, 0}));
}

TEST(Meaning, ASumOverNothingIsZeroWhateverItsFactors) {
  for (const Format& format : {dense, csf}) {
    const Tensor c = tensor_of({2}, {infinity, 0}, format);
    EXPECT_EQ(cells_of(evaluate("R(i) = sum[j](c(i) * A(i,j))", {{"c", c}, {"A", Tensor({2, 0})}})), (Reals{0, 0}));
    EXPECT_EQ(cells_of(evaluate("R(i) = sum[j](c(i) + A(i,j))", {{"c", c}, {"A", Tensor({2, 0})}})), (Reals{0, 0}));
    EXPECT_EQ(cells_of(evaluate("R(i) = sum[j](c(i) * A(i,j))", {{"c", c}, {"A", Tensor({2, 0}, dcsr)}})),
              (Reals{0, 0}));
  }
}

TEST(Meaning, AProductOfSparseMatricesAndADenseVectorIsDense) {
  const Arguments operands = {{"A", tensor_of({2, 3}, {1, 0, 2, 3, 0, 0}, csr)}, {"x", tensor_of({3}, {1, 1, 1})}};
  EXPECT_THAT(evaluate("R(k) = A(i,k) * A(i,j) * x(j)", operands).values<double>(), ElementsAre(12, 0, 6));
}

TEST(Meaning, ShortestPathsSkipAbsentInfinities) {
  const Tensor w = tensor_of({3, 3}, {infinity, 2, 9, infinity, infinity, 3, infinity, infinity, infinity},
                             "csr, implicitVal = inf");
  EXPECT_EQ(cells_of(evaluate("R(j) = min[i](d(i) + W(i,j))", {{"d", tensor_of({3}, {0, 2, -infinity})}, {"W", w}})),
            (Reals{infinity, 2, 5}));
}

TEST(Meaning, ReductionsCountImplicitValuesUnlessTheyAreOverStoredEntries) {
  const Arguments a = {{"A", tensor_of({3, 2}, {-1, -2, 0, -3, 0, 0}, csr)}};
  EXPECT_EQ(cells_of(evaluate("R(i) = max[j](A(i,j))", a)), (Reals{-1, 0, 0}));
  EXPECT_EQ(cells_of(evaluate("R(i) = max[j in A(i,j)](A(i,j))", a)), (Reals{-1, -3, -infinity}));
  EXPECT_EQ(cells_of(evaluate("R(i) = prod[j](A(i,j) + 2)", a)), (Reals{0, -2, 4}));
  EXPECT_EQ(cells_of(evaluate("R(i) = sum[j](A(i,j) + 2)", a)), (Reals{1, 1, 4}));
}

TEST(Meaning, InferredResultsStaySparseUnderTheirOwnImplicitValue) {
  const Tensor a = tensor_of({2, 2}, {0, 1, 2, 0}, csc);
  const Tensor exponentials = evaluate("R(i,j) = exp(A(i,j))", {{"A", a}});
  EXPECT_EQ(exponentials.format(), Format("csc, implicitVal = 1").for_order(2));
  EXPECT_EQ(exponentials.entry_count(), 2);
  EXPECT_EQ(evaluate("R(i,j) = A(i,j) - A(i,j)", {{"A", a}}).entry_count(), 2);
  EXPECT_EQ(evaluate("R(i,j) = select(j < i, A(i,j), 0)", {{"A", a}}).entry_count(), 1);
  EXPECT_TRUE(evaluate("R(i) = A(i,j) * x(j)", {{"A", a}, {"x", tensor_of({2}, {1, 1})}}).format().is_dense());
}

TEST(Meaning, ARaggedIndexRangesOverItsOwnRow) {
  const Arguments x = {{"X", tensor_of({2, 3}, {-1, -2, -6, -4, 0, 0}, jagged)}};
  EXPECT_EQ(cells_of(evaluate("R(b) = max[j](X(b,j))", x)), (Reals{-1, -4}));
  EXPECT_EQ(cells_of(evaluate("R(b) = sum[j](X(b,j) + 1)", x)), (Reals{-6, -3}));
  EXPECT_EQ(cells_of(evaluate("R(b,j) += X(b,j) + 1", x, tensor_of({2, 3}, Reals(6, 10)))),
            (Reals{10, 9, 5, 7, 10, 10}));
  EXPECT_EQ(cells_of(evaluate("R(b) = sum[j](X(b,j) + 1)",
                              {{"X", convert(tensor_of({2, 3}, {-1, -2, -6, -4, 0, 0}), sell(2))}})),
            (Reals{-6, -1}));
}

TEST(Meaning, AJaggedOperandGivesAJaggedResult) {
  const Arguments operands = {{"X", tensor_of({2, 2, 1}, {1, 2, 3, 0}, jagged)}, {"W", tensor_of({1, 2}, {-1, -10})}};
  const Tensor projected = evaluate("R(b,j,d) = X(b,j,e) * W(e,d)", operands);
  EXPECT_EQ(projected.format(), jagged.for_order(3));
  EXPECT_EQ(cells_of(projected), (Reals{-1, -10, -2, -20, -3, -30, 0, 0}));
  EXPECT_EQ(cells_of(evaluate("Y(b,j,d) = X(b,j,e) * W(e,d); R(b,d) = max[j](Y(b,j,d))", operands)),
            (Reals{-1, -10, -3, -30}));
}

TEST(Meaning, EitherOfTwoOppositeInfinitiesAnnihilates) {
  const Format distances = "csf, implicitVal = inf";
  const Reals infinite = {infinity};
  const Arguments operands = {{"a", from_entries({2}, {{0}}, infinite, distances)},
                              {"b", from_entries({2}, {{1}}, infinite, distances)}};
  EXPECT_EQ(cells_of(evaluate("R(i) = a(i) - b(i)", operands)), (Reals{-infinity, infinity}));
}

TEST(Meaning, AnEmptyFiberGivesNoEntry) {
  const std::vector<int> slices = {0};
  const std::vector<int> fibers = {0, 2};
  const std::vector<int> rows = {0, 1};
  const std::vector<int> entries = {0, 0, 1};
  const Reals values = {5};
  const Tensor t = view({1, 2, 1}, csf, {slices, fibers, rows, entries, slices, values});
  EXPECT_EQ(evaluate("R(i,j) = T(i,j,k)", {{"T", t}}).entry_count(), 1);
}

TEST(Meaning, AnUpdateOfTheDiagonalKeepsTheOtherCells) {
  const Arguments d = {{"d", tensor_of({2}, {10, 20})}};
  EXPECT_EQ(cells_of(evaluate("R(i,i) += d(i)", d, tensor_of({2, 2}, {1, 2, 3, 0}, csr))), (Reals{11, 2, 3, 20}));
  EXPECT_EQ(cells_of(evaluate("R(i,i) = d(i)", d, tensor_of({2, 2}, {1, 2, 3, 0}))), (Reals{10, 0, 0, 20}));
}

TEST(Meaning, AFusedStatementReadsTheValuesOfItsOwnTime) {
  const Tensor x = tensor_of({2}, {1, 0}, csf);
  const Tensor r = evaluate("t(i) = x(i); x(i) = y(i); R(i) = t(i) - x(i)", {{"x", x}, {"y", tensor_of({2}, {5, 7})}});
  EXPECT_EQ(cells_of(r), (Reals{-4, -7}));
  EXPECT_EQ(cells_of(x), (Reals{5, 7}));
}

TEST(Meaning, IntegersWrapAndTruncate) {
  const Arguments operands = {{"a", tensor_of({3}, {100, -7, -128}, dense, i8)},
                              {"b", tensor_of({3}, {2, 2, -1}, dense, i8)}};
  EXPECT_EQ(cells_of(evaluate("R(i) = a(i) * b(i)", operands)), (Reals{-56, -14, -128}));
  EXPECT_EQ(cells_of(evaluate("R(i) = a(i) / b(i)", operands)), (Reals{50, -3, -128}));
  EXPECT_EQ(cells_of(evaluate("R(i) = a(i) * b(i)", operands, Tensor({3}, dense, i32))), (Reals{200, -14, 128}));
  EXPECT_EQ(cells_of(evaluate("R(i) = select(b(i) != 2, a(i) / (b(i) - 2), 0)", operands)), (Reals{0, 0, 42}));
  EXPECT_THAT([&] { evaluate("R(i) = a(i) / (b(i) - 2)", operands); }, fails_with("division by zero"));
}

TEST(Meaning, AnIntegerQuotientOfConstantsCompiles) {
  const Tensor half;
  compile("t = 3; R = t / 2", {{"t", u8}})({{"R", half}});
  EXPECT_EQ(half.item(), 1);
}

TEST(Meaning, ASumIsCountedExactlyIfAnOperandIsOnlySearched) {
  const Arguments operands = {{"A", tensor_of({2, 2}, {0, 1, 0, 0}, csr)}, {"B", tensor_of({2, 2}, {2, 3, 4, 5}, csc)}};
  const std::string plan = R"json({"version": 1, "program": "R(i,j) = A(i,j) + B(i,j)", "tensors": {}, "outputs": [],
                                   "steps": [{"result": "R", "loops": ["i", "j"], "convert": []}]})json";
  const Tensor sum({2, 2}, csr);
  compile("R(i,j) = A(i,j) + B(i,j)", {}, {.plan = plan})({operands[0], operands[1], {"R", sum}});
  validate(sum.storage());
  EXPECT_EQ(cells_of(sum), (Reals{2, 4, 4, 5}));
}

TEST(Meaning, AnEmptySumOfInfinitiesIsZero) {
  const Arguments operands = {{"A", Tensor({1, 0}, csr)}, {"x", tensor_of({1}, {infinity})}};
  EXPECT_EQ(cells_of(evaluate("R(i) = sum[j](A(i,j) + x(i))", operands)), Reals{0});
}

TEST(Meaning, LiteralsAloneDivideAsReals) {
  EXPECT_EQ(evaluate("a = 1 / 4; R = a * x", {{"x", scalar(2.0)}}).item(), 0.5);
}

TEST(Meaning, NarrowTypesAccumulateWide) {
  const Tensor count = evaluate("R = x(i)", {{"x", tensor_of({300}, Reals(300, 1), dense, boolean)}});
  EXPECT_EQ(count.type(), i64);
  EXPECT_EQ(count.item(), 300);
  const Tensor total = evaluate("R = x(i)", {{"x", tensor_of({4096}, Reals(4096, 1), dense, f16)}});
  EXPECT_EQ(total.type(), f16);
  EXPECT_EQ(total.item(), 4096);
}

TEST(Meaning, DuplicatesAddUpWhetherScannedOrConverted) {
  const std::vector<int> rows = {1, 0, 1, 1};
  const std::vector<int> columns = {0, 1, 0, 1};
  const Reals values = {5, 2, -8, 4};
  const Format unsorted =
      "map = (i, j) -> (i : compressed(nonunique, nonordered), j : singleton(nonunique, nonordered, soa))";
  const Arguments a = {{"A", view({2, 2}, unsorted, {rows, columns, values})}};
  EXPECT_EQ(cells_of(evaluate("R(i) = A(i,j)", a, Tensor({2}))), (Reals{2, 1}));
  EXPECT_THAT(compile("R(i) = A(i,j)", {{"R", dense}}).explain(a), testing::HasSubstr("scanning A(i,j)"));
  EXPECT_EQ(cells_of(evaluate("R(i) = sum[j](abs(A(i,j)))", a)), (Reals{2, 7}));
  EXPECT_EQ(cells_of(evaluate("R(i) = A(i,j) * A(i,j)", a)), (Reals{4, 25}));
}

}  // namespace
}  // namespace tulle::tests
