#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <thread>

#include "tests/support/child.hpp"
#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

const Context forced{.threads = 3, .min_chunk_work = 0};

TEST(Binding, RereadsEveryValue) {
  Reals x = {1, 1};
  const Tensor y({2});
  const Tensor alpha = scalar(2.0);
  Binding step = compile("y(i) += alpha * A(j,i) * x(j)")
                     .bind({{"y", y}, {"alpha", alpha}, {"A", tensor_of({2, 2}, {1, 2, 0, 3}, csr)}, {"x", view(x)}});
  step();
  EXPECT_EQ(cells_of(y), (Reals{2, 10}));
  x[1] = 0;
  alpha.values<double>()[0] = 10;
  step();
  EXPECT_EQ(cells_of(y), (Reals{12, 30}));
}

TEST(Binding, FollowsAnOperandThatAnotherKernelReplaces) {
  const Tensor a = tensor_of({3}, {1, 0, 0}, csf);
  const Tensor sum;
  Binding total = compile("s = a(i)").bind({{"s", sum}, {"a", a}});
  Binding grow = compile("a(i) += b(i)").bind({{"a", a}, {"b", tensor_of({3}, {0, 0, 5}, csf)}});
  for (const double expected : {6, 11, 16}) {
    grow();
    total();
    EXPECT_EQ(sum.item(), expected);
  }
}

TEST(Binding, StaysAsItWasIfARebindDoesNotFit) {
  const Tensor y;
  Binding step = compile("y(i) = a(i) + b(i)").bind({{"y", y}, {"a", tensor_of({1}, {1})}, {"b", tensor_of({1}, {2})}});
  EXPECT_THAT([&] { step.rebind({{"b", Tensor({4})}}); },
              fails_with("index i has extent 1 in dimension 0 of a, but 4 in dimension 0 of b\n  y(i) = a(i) + b(i)\n  "
                         "                ^"));
  step();
  EXPECT_EQ(cells_of(y), Reals{3});
  step.rebind({{"a", tensor_of({2}, {1, 0}, csf)}, {"b", tensor_of({2}, {5, 6}, dense, f32)}});
  step();
  EXPECT_EQ(cells_of(y), (Reals{6, 6}));
}

TEST(Binding, NamesWhatIsMissingOrDoesNotFit) {
  const Kernel spmv = compile("y(i) = A(i,j) * x(j)", {{"A", csr}});
  const Tensor a({2, 2}, csr);
  const Tensor x({2});
  const auto expect_refusal = [&](const Arguments& arguments, const std::string& message) {
    EXPECT_THAT([&] { spmv(arguments); }, fails_with(message));
  };
  expect_refusal({{"y", Tensor()}, {"A", a}}, "no tensor is given for the operand x");
  expect_refusal({{"A", a}, {"x", x}}, "no tensor is given for the result y");
  expect_refusal({{"y", Tensor()}, {"A", a}, {"z", x}}, "no tensor z; it has y, A, x");
  expect_refusal({{"y", Tensor()}, {"A", a}, {"x", a}}, "x has order 2, but is written with 1 index");
  expect_refusal({{"y", Tensor()}, {"A", a}, {"x", Tensor()}}, "the operand x is an empty Tensor()");
  expect_refusal({{"y", Tensor()}, {"A", Tensor({2, 2}, csc)}, {"x", x}}, "compiled for csr");
  const Reals constant(2);
  expect_refusal({{"y", view(constant)}, {"A", a}, {"x", x}}, "read-only");
  EXPECT_THAT([&] { evaluate("R(i,k) = x(i)", {{"x", x}}); }, fails_with("no tensor fixes the extent of k"));
}

TEST(Binding, ReadsTheOldValuesOfOverlappingMemory) {
  Reals memory = {1, 2, 3, 4};
  const std::span all(memory);
  evaluate("R(i) = 10 * x(i)", {{"x", view(all.first(3))}}, view(all.last(3)));
  EXPECT_EQ(memory, (Reals{1, 10, 20, 30}));
  const Tensor square = view({2, 2}, memory);
  evaluate("R(i,j) = A(j,i)", {{"A", square}}, square);
  EXPECT_EQ(memory, (Reals{1, 20, 10, 30}));
}

TEST(Binding, LeavesEveryResultAsItWasAfterAFailure) {
  const Tensor early = tensor_of({300}, Reals(300, 7));
  Reals first(300);
  first[0] = 9;
  const Tensor narrow = tensor_of({300}, first, "csf, crdWidth = 8");
  const Arguments arguments = {{"x", tensor_of({300}, Reals(300, 1))}, {"early", early}, {"narrow", narrow}};
  EXPECT_THAT([&] { compile("early(i) = x(i); narrow(i) = x(i)")(arguments); }, fails_with("crdWidth = 8"));
  EXPECT_EQ(cells_of(early), Reals(300, 7));
  EXPECT_EQ(cells_of(narrow), first);
}

TEST(Binding, WritesABorrowedSparseResultOnlyIfItsPatternStays) {
  const std::vector<int> coordinates = {0, 2};
  Reals values = {1, 2};
  const Tensor borrowed = view({3}, csf, {coordinates, values});
  evaluate("R(i) += b(i)", {{"b", tensor_of({3}, {0, 0, 5}, csf)}}, borrowed);
  EXPECT_EQ(values, (Reals{1, 7}));
  EXPECT_THAT([&] { evaluate("R(i) += b(i)", {{"b", tensor_of({3}, {0, 5, 0}, csf)}}, borrowed); },
              fails_with("its pattern would change"));
  EXPECT_EQ(values, (Reals{1, 7}));
}

TEST(Binding, GivesAResultThatOutlivesABorrowedPattern) {
  std::vector<int> coordinates = {0, 2};
  const Reals values = {1, 2};
  const Tensor doubled = evaluate("R(i) = 2 * a(i)", {{"a", view({3}, csf, {coordinates, values})}});
  coordinates[0] = 1;
  EXPECT_EQ(cells_of(doubled), (Reals{2, 0, 4}));
}

TEST(Binding, KeepsEarlierResultsThatTheCallerStillHolds) {
  const Tensor a = tensor_of({2}, {1, 0}, csf);
  const Tensor c;
  Binding step = compile("c(i) = a(i) + b(i)").bind({{"c", c}, {"a", a}, {"b", tensor_of({2}, {0, 1}, csf)}});
  std::vector<Buffer> kept;
  for (int round = 0; round < 4; ++round) {
    a.values<double>()[0] = round;
    step();
    kept.push_back(c.values());
  }
  for (int round = 0; round < 4; ++round) EXPECT_EQ(kept[round][0], round);
}

TEST(Binding, UpdatesValuesInPlaceWhileThePatternsLast) {
  const std::vector<int> positions = {0, 1, 2};
  std::vector<int> columns = {1, 0};
  Reals values = {2, 3};
  const Tensor c;
  Binding square = compile("C(i,k) = A(i,j) * A(j,k) + A(i,k)")
                       .bind({{"C", c}, {"A", view({2, 2}, csr, {positions, columns, values})}}, forced);
  square();
  const std::span<double> buffer = c.values<double>();
  for (const double value : {4, 5, 6}) {
    values[0] = value;
    square.update_values();
    EXPECT_THAT(buffer, testing::ElementsAre(3 * value, value, 3, 3 * value));
  }
  columns[0] = 0;
  EXPECT_THAT([&] { square.update_values(); }, fails_with("pattern has changed"));
  EXPECT_THAT(buffer, testing::ElementsAre(18, 6, 3, 18));
}

TEST(Binding, RefillsAProductWithNewValues) {
  for (const double density : {0.02, 0.2}) {
    for (const Format& format : {csr, dcsr, coo}) {
      Reals cells = random_cells(90 * 90, density, 1);
      const Tensor a = tensor_of({90, 90}, cells, csr);
      const Tensor cube({90, 90}, format);
      Binding binding = compile("C(i,l) = A(i,j) * A(j,k) * A(k,l)")
                            .bind({{"A", a}, {"C", cube}}, {.threads = 3, .min_chunk_work = 0});
      binding();
      for (int round = 0; round < 3; ++round) {
        for (double& value : a.values<double>()) ++value;
        cells = cells_of(a);
        binding.update_values();
        EXPECT_EQ(cells_of(cube), matrix_product(matrix_product(cells, cells, 90), cells, 90));
      }
    }
  }
}

TEST(Binding, NoticesAnEditOfABorrowedPatternThatTheResultCopied) {
  std::vector<int> coordinates = {0, 2};
  const Reals values = {1, 2};
  const Tensor c;
  Binding twice = compile("c(i) = 2 * a(i)").bind({{"c", c}, {"a", view({3}, csf, {coordinates, values})}});
  twice();
  twice();
  coordinates[0] = 1;
  EXPECT_THAT([&] { twice.update_values(); }, fails_with("pattern has changed"));
  twice();
  EXPECT_EQ(cells_of(c), (Reals{0, 2, 4}));
}

/// Values whose sum depends on the order in which they are added.
Tensor irrational(const Shape& shape, double density, const Format& format) {
  Reals cells = random_cells(cell_count(shape), density, 5);
  for (double step = 2; double& cell : cells) cell *= std::sqrt(step++);
  return tensor_of(shape, cells, format);
}

void expect_same_bits(const std::string& notation, const Arguments& operands) {
  const Tensor first = evaluate(notation, operands);
  for (int repeat = 0; repeat < 20; ++repeat) {
    ASSERT_TRUE(std::ranges::equal(evaluate(notation, operands).values<double>(), first.values<double>())) << notation;
  }
}

TEST(Determinism, ParallelReductionsRepeatTheirBits) {
  expect_same_bits("R(j) = A(i,j) * x(i)",
                   {{"A", irrational({400, 50}, 0.3, csr)}, {"x", irrational({400}, 1, dense)}});
  expect_same_bits("R(i) = A(i,j) * x(j)",
                   {{"A", irrational({25, 2000}, 0.5, csr)}, {"x", irrational({2000}, 1, dense)}});
  const Arguments factors = {{"T", irrational({70, 70, 70}, 0.02, csf)}, {"U", irrational({70, 8}, 1, dense)}};
  expect_same_bits("R(i,r) = T(i,j,k) * U(j,r) * U(k,r)", factors);
  expect_same_bits("R(j,r) = T(i,j,k) * U(i,r) * U(k,r)", factors);
  expect_same_bits("R(k,r) = T(i,j,k) * U(i,r) * U(j,r)", factors);
}

TEST(Kernels, AreCallableFromManyThreads) {
  const Kernel total = compile("s = a(i) * a(i)");
  Reals sums(8);
  {
    std::vector<std::jthread> callers;
    for (int size = 1; size <= 8; ++size) {
      callers.emplace_back([&, size] {
        total({{"s", view({}, std::span(sums).subspan(size - 1, 1))}, {"a", tensor_of({size}, Reals(size, 2), csf)}},
              forced);
      });
    }
  }
  EXPECT_EQ(sums, (Reals{4, 8, 12, 16, 20, 24, 28, 32}));
}

TEST(Kernels, RunInParallelInAForkedChild) {
  const Arguments x = {{"x", tensor_of({100}, Reals(100, 1))}};
  ASSERT_EQ(evaluate("R = x(i)", x).item(), 100);
  const pid_t child = in_child([&] {
    alarm(60);
    EXPECT_EQ(evaluate("R = x(i)", x).item(), 100);
  });
  EXPECT_EQ(status_of(child), 0);
}

}  // namespace
}  // namespace tulle::tests
