#include "compiler/notation/program.hpp"
#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

std::string explicit_form(const std::string& text) { return to_string(notation::read_program(text)); }

void expect_refusal(const std::string& text, const std::string& message) {
  EXPECT_THAT([&] { notation::read_program(text); }, fails_with(message)) << text;
}

TEST(Notation, SumsMoveIntoEachTermThatUsesTheIndex) {
  EXPECT_EQ(explicit_form("y(i) = A(i,j)*x(j) + b(i) + B(i,j)*z(j)"),
            "y(i) = sum[j](A(i,j) * x(j)) + b(i) + sum[j](B(i,j) * z(j))");
}

TEST(Notation, SumsMoveIntoAFactorThatAloneUsesTheIndex) {
  EXPECT_EQ(explicit_form("y(i) = c(i) * (A(i,j)*x(j) + b(i))"), "y(i) = c(i) * (sum[j](A(i,j) * x(j)) + b(i))");
  EXPECT_EQ(explicit_form("y(i) = -A(i,j) / d(i)"), "y(i) = -sum[j](A(i,j)) / d(i)");
}

TEST(Notation, SumsStopAtTwoUsers) {
  EXPECT_EQ(explicit_form("s = (x(i) + 1) * abs(y(i))"), "s = sum[i]((x(i) + 1) * abs(y(i)))");
  EXPECT_EQ(explicit_form("s = x(i) / y(i)"), "s = sum[i](x(i) / y(i))");
}

TEST(Notation, AmbiguousSumsShowBothSpellings) {
  expect_refusal("s = abs(x(i))", "write sum[i](abs(x(i))) or abs(sum[i](x(i)))");
  expect_refusal("s = 1 / x(i)", "write sum[i](1 / x(i)) or 1 / sum[i](x(i))");
  expect_refusal("s = max[j](A(i,j))", "write sum[i](max[j](A(i,j))) or max[j](sum[i](A(i,j)))");
}

TEST(Notation, PrintsWhatItReads) {
  for (const char* text : {"m(i) = max[j in E(i,j)](E(i,j))", "L(i,j) = select(j < i, A(i,j), 0)",
                           "y(i) -= a * (x(i) - (z(i) - 2.0))", "s = -inf; t = !(s > 1e-09) || (s == -3 && s != 0)"}) {
    EXPECT_EQ(explicit_form(text), text);
  }
}

TEST(Notation, StatementsEndAtSemicolonsOrLineEnds) {
  EXPECT_EQ(explicit_form("\r\n a = b\t+\r\n  c\r\n\r\nd = a;\n"), "a = b + c; d = a");
}

TEST(Notation, ErrorsPointAtTheCause) {
  expect_refusal("y(i) = A(i,j) * * x(j)", "found '*'\n  y(i) = A(i,j) * * x(j)\n                  ^");
  expect_refusal("a = b\ny(i) = x(i) $", "'$'\n  y(i) = x(i) $\n              ^");
  expect_refusal("", "expected the name of a tensor, but found the end");
  expect_refusal("y(i) = A(i,j) * A(j)", "A has 1 indices here, but 2 before");
  expect_refusal("y(i) = sin(x(i))", "'sin' is not a function");
  expect_refusal("y(i) = x[i]", "subscripts go in parentheses");
  expect_refusal("y(i) = x(i + 1)", "expected ',' or ')' after an index");
  expect_refusal("y(i) = max(x(i))", "to reduce, write max[j](...)");
  expect_refusal("y(i) = 0 < x(i) < 1", "comparisons do not chain");
  expect_refusal("s = sum(x(i))", "write sum[j](...)");
  expect_refusal("s = abs(A(i,j))", "write sum[i,j](abs(A(i,j))) or abs(sum[i,j](A(i,j)))");
  expect_refusal("s = a(i) / b(j)", "write sum[i,j](a(i) / b(j)) or a(i) / sum[j](b(j))");
  expect_refusal("y(i) = 2x", "'2x' is not a number");
  expect_refusal("y(i) = pattern(x(i) + 1)", "only a tensor has stored entries");
  expect_refusal("s = sum[i,i](x(i))", "i is reduced twice");
}

TEST(Notation, NamesMayBeKeywordsOrThoseOfGeneratedCode) {
  const Tensor a = tensor_of({2, 2}, {1, 2, 0, 3}, csr);
  const Tensor x = tensor_of({2}, {10, 100});
  for (const char* text : {"R(for) = int(for,task) * __x(task)", "R(i64) = int(i64,int_values) * __x(int_values)",
                           "R(result) = int(result,_) * __x(_)"}) {
    EXPECT_EQ(cells_of(evaluate(text, {{"int", a}, {"__x", x}})), (Reals{210, 300})) << text;
  }
}

}  // namespace
}  // namespace tulle::tests
