#include <cmath>
#include <future>
#include <limits>
#include <vector>

#include <gmock/gmock.h>
#include <tulle/tulle.hpp>

#include "tests/support/expectations.hpp"
#include "tests/support/scratch_cache.hpp"

namespace tulle {
namespace {

using testing::ElementsAre;
using tests::fails_with;

template <class T = double>
std::vector<T> values_of(const Tensor& tensor) {
  const std::span values = tensor.values<const T>();
  return {values.begin(), values.end()};
}

std::vector<std::string> names_of(const Arguments& arguments) {
  std::vector<std::string> names;
  for (const Argument& argument : arguments) names.push_back(argument.name);
  return names;
}

class Embedded : public testing::Test {
 protected:
  std::string text(const Expression& value) const { return to_string(assign(y(i), value)).substr(sizeof "y(i) ="); }

  const std::vector<double> entries = {1, 2, 3};
  std::vector<double> xs = {1, 10, 100};
  // 1 . 2
  // . . .
  // . 3 .
  const Tensor A = from_entries({3, 3}, {{0, 0, 2}, {0, 2, 1}}, entries, csr).named("A");
  const Tensor x = view(xs).named("x");
  const Tensor y = Tensor({3}).named("y");
  const Index i{"i"}, j{"j"}, k{"k"};
};

TEST_F(Embedded, PrintsOnlyTheParenthesesThatMatter) {
  EXPECT_EQ(text(A(i, j) * x(j) + x(i)), "A(i,j) * x(j) + x(i)");
  EXPECT_EQ(text(x(i) * (x(i) - (x(i) - 1))), "x(i) * (x(i) - (x(i) - 1))");
  EXPECT_EQ(text(-(-x(i)) / (2 * x(i))), "-(-x(i)) / (2 * x(i))");
  EXPECT_EQ(text(!(i < j) || ((i >= 1) == (j != 2) && i <= j)), "!(i < j) || (i >= 1) == (j != 2) && i <= j");
}

TEST_F(Embedded, PrintsFunctionsAndReductions) {
  EXPECT_EQ(text(max(sum(over(j, k), A(i, j) * A(j, k)), 0)), "max(sum[j,k](A(i,j) * A(j,k)), 0)");
  EXPECT_EQ(text(min(over(j).in(A(i, j)), abs(A(i, j)))), "min[j in A(i,j)](abs(A(i,j)))");
  EXPECT_EQ(text(select(j > i, pattern(A(i, j)), pow(x(i), 2))), "select(j > i, pattern(A(i,j)), pow(x(i), 2))");
}

TEST_F(Embedded, KeepsRealLiteralsReal) {
  EXPECT_EQ(text(x(i) + 2.0 - -5e29 + true), "x(i) + 2.0 - -5e+29 + 1");
  EXPECT_EQ(text(min(x(i), std::numeric_limits<double>::infinity())), "min(x(i), inf)");
}

TEST_F(Embedded, GivesEachTensorAndIndexItsOwnName) {
  const Index unnamed;
  const Tensor other_x = x.clone().named("x");
  EXPECT_EQ(to_string(assign(Tensor()(unnamed, i), x(unnamed) * other_x(i))), "T0(i_2,i) = x(i_2) * x_2(i)");
}

TEST_F(Embedded, NamesIndicesInTheOrderOfTheirDeclaration) {
  const Index first, second, third;
  EXPECT_EQ(to_string(assign(Tensor()(first, third), A(first, second) * A(second, third))),
            "T0(i,k) = A(i,j) * A(j,k)");
}

TEST_F(Embedded, TakesTensorsThatAreNamedAsFunctions) {
  const Tensor exp = Tensor({3}).named("exp");
  const Tensor max = Tensor().named("max");
  exp(i) = -x.clone().named("abs")(i);
  EXPECT_THAT(values_of(exp), ElementsAre(-1, -10, -100));
  EXPECT_EQ(to_string(assign(max(), exp(i))), "max = exp_(i)");
}

TEST_F(Embedded, RefusesANameThatIsNotation) {
  EXPECT_THAT([&] { y(i) = x.clone().named("x(i) + z")(i); }, fails_with("cannot name a tensor"));
}

TEST_F(Embedded, LeavesPlainArithmeticAlone) { EXPECT_EQ(scalar(6).item() / scalar(4).item(), 1.5); }

TEST_F(Embedded, RunsOnAssignment) {
  y(i) = A(i, j) * x(j);
  EXPECT_THAT(values_of(y), ElementsAre(201, 0, 30));
  y(i) += x(i);
  y(i) -= i;
  EXPECT_THAT(values_of(y), ElementsAre(202, 9, 128));
  y(i) = x(i);
  EXPECT_EQ(values_of(y), xs);
}

TEST_F(Embedded, InfersResults) {
  const Tensor total;
  total() = A(i, j);
  EXPECT_EQ(total.item().as<double>(), 6);
  const Tensor scaled;
  scaled(i, j) = total * A(i, j);
  EXPECT_THAT(values_of(scaled), ElementsAre(6, 12, 18));
}

TEST_F(Embedded, AFactorsNewValueNeedsNoNewCode) {
  const tests::ScratchCache cache;
  for (const double factor : {0.5, 0.25, -3.0}) {
    y(i) = factor * x(i) + x(i) / factor;
    EXPECT_DOUBLE_EQ(values_of(y)[0], factor + 1 / factor);
  }
  EXPECT_EQ(cache_info().entries, 1);
}

TEST_F(Embedded, AFactorKeepsAComparisonOfIndicesExact) {
  const Tensor kept({5}, dense, f32);
  kept(i) = i * 0.1 <= 0.3;  // 3 * 0.1 is above 0.3 in double precision, and equal to it in single.
  EXPECT_THAT(values_of<float>(kept), ElementsAre(1, 1, 1, 0, 0));
  const Tensor upper;
  upper(i, j) = select(0.5 * j > i, A(i, j), 0);
  EXPECT_THAT(values_of(upper), ElementsAre(2));
}

TEST_F(Embedded, AFactorKeepsInfiniteCellsAbsent) {
  const Tensor roads = from_entries({3, 3}, {{0, 0, 2}, {0, 2, 1}}, entries, "csr, implicitVal = inf");
  const Tensor scaled;
  scaled(i, j) = 3.0 * roads(i, j) / 2.0;
  EXPECT_THAT(values_of(scaled), ElementsAre(1.5, 3, 4.5));
  EXPECT_EQ(scaled.format(), roads.format());
}

TEST_F(Embedded, NumbersDoNotWidenSinglePrecision) {
  const Tensor single = convert(x, f32);
  const Tensor result;
  result(i) = 0.5 * single(i) * pattern(x(i));
  EXPECT_THAT(values_of<float>(result), ElementsAre(0.5, 5, 50));
  result(i) = single(i) + std::complex(0.0, 1.0);
  EXPECT_EQ(values_of<std::complex<float>>(result)[1], std::complex(10.0F, 1.0F));
}

TEST_F(Embedded, FusesIntermediatesAway) {
  const Tensor t = Tensor().named("t");
  const Assignments program = {assign(t(i), A(i, j) * x(j)), assign(y(i), t(i) + 1)};
  EXPECT_THAT(names_of(arguments_of(program)), ElementsAre("A", "x", "y"));
  evaluate(program, {.threads = 1});
  EXPECT_THAT(values_of(y), ElementsAre(202, 1, 31));
  EXPECT_FALSE(t.has_storage());
}

TEST_F(Embedded, CompilesToTheSameCodeAsTheText) {
  const Assignment statement = add_assign(y(i), 2.5 * A(i, j) * x(j));
  const Kernel kernel = compile(statement);
  EXPECT_EQ(kernel.source(), compile("y(i) += 2.5 * A(i,j) * x(j)", {{"A", csr}}).source());
  Binding step = kernel.bind(arguments_of(statement));
  step();
  xs[1] = 20;
  step();
  EXPECT_THAT(values_of(y), ElementsAre(1005, 0, 225));
}

TEST_F(Embedded, ASubtractionIsBuiltWithoutRunning) {
  const Assignment statement = subtract_assign(y(i), A(i, j) * x(j));
  EXPECT_EQ(to_string(statement), "y(i) -= A(i,j) * x(j)");
  EXPECT_THAT(values_of(y), ElementsAre(0, 0, 0));
  evaluate({statement});
  evaluate({statement});
  EXPECT_THAT(values_of(y), ElementsAre(-402, 0, -60));
}

TEST_F(Embedded, ReportsMismatchedExtentsInTheUsersNames) {
  EXPECT_THAT([&] { y(i) = A(i, j) * Tensor({4}).named("long_one")(j); }, fails_with("long_one"));
}

TEST_F(Embedded, RunsOnManyThreadsAtOnce) {
  const auto product = [&](double factor) {
    const Tensor result({3});
    result(i) = factor * A(j, i) * x(j);
    return values_of(result)[1];
  };
  std::vector<std::future<double>> results(6);
  for (int n = 0; n < 6; ++n) results[n] = std::async(std::launch::async, product, n);
  for (int n = 0; n < 6; ++n) EXPECT_EQ(results[n].get(), 300 * n);
}

}  // namespace
}  // namespace tulle
