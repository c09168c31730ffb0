// Sums and other unions whose fibers are merged in vectors.
#include <algorithm>
#include <functional>

#include "compiler/jit/host.hpp"
#include "tests/compiler/techniques.hpp"

namespace tulle::tests {
namespace {

class Unions : public testing::Test {
 protected:
  static constexpr std::int64_t rows = 360;
  static constexpr std::int64_t columns = 200;
  static constexpr const char* sum = "R(i,j) = A(i,j) + B(i,j)";

  void SetUp() override {
    if (jit::host_vector_unit().bytes < 32) GTEST_SKIP() << "narrow vectors merge one entry at a time";
  }

  static Reals united(const std::string& notation, const Arguments& operands, const Tensor& result = Tensor()) {
    return evaluate_with("count_union(", notation, operands, result);
  }
  Reals combined(const std::function<double(double, double)>& combine) const {
    Reals cells(a.size());
    std::ranges::transform(a, b, cells.begin(), combine);
    return cells;
  }
  Arguments operands(const Format& left, const Format& right, Type type = f64) const {
    return {{"A", tensor_of({rows, columns}, a, left, type)}, {"B", tensor_of({rows, columns}, b, right, type)}};
  }

  Reals a = random_cells(rows * columns, 0.15, 1);
  Reals b = random_cells(rows * columns, 0.05, 2);
};

TEST_F(Unions, TakeAnyTypeAndWidths) {
  std::fill_n(a.begin() + (30 * columns), 40 * columns, 0);
  std::fill_n(b.begin() + (50 * columns), 70 * columns, 0);
  for (const Type type : {f64, f32, bf16, i8}) EXPECT_EQ(united(sum, operands(csr, csr, type)), combined(std::plus()));
  EXPECT_EQ(united(sum, operands(csr.with_widths(16, 8), csr.with_widths(64, 64))), combined(std::plus()));
  EXPECT_EQ(united(sum, operands(csc, csc), Tensor({rows, columns}, csc)), combined(std::plus()));
  EXPECT_EQ(united(sum, operands(csr, csc), Tensor({rows, columns}, csr)), combined(std::plus()));
}

TEST_F(Unions, ReadAndWriteLevelsThatListTheirFibers) {
  for (Reals* cells : {&a, &b}) {
    for (const std::int64_t first : {0, 100, 350}) std::fill_n(cells->begin() + (first * columns), 10 * columns, 0);
  }
  std::fill_n(b.begin() + (200 * columns), 30 * columns, 0);
  for (const auto& [left, right, format] :
       {std::array{dcsr, dcsr, dcsr}, {coo, coo, coo}, {csr, dcsr, coo}, {coo, csr, dcsr}, {dcsr, coo, csr}}) {
    const Tensor result({rows, columns}, format);
    EXPECT_EQ(united(sum, operands(left, right), result), combined(std::plus()));
    EXPECT_TRUE(same_pattern(result.storage(), tensor_of({rows, columns}, cells_of(result), format).storage()));
  }
}

TEST_F(Unions, KeepAbsentEntriesAbsent) {
  Arguments scaled = operands(csr, csr);
  scaled.push_back({"huge", scalar(infinity)});
  EXPECT_EQ(united("R(i,j) = huge * A(i,j) - 2 * pattern(B(i,j))", scaled),
            combined([](double x, double y) { return x != 0 ? infinity : (y != 0 ? -2 : 0); }));
}

TEST_F(Unions, UseExplicitAndImplicitValues) {
  for (double& cell : b) cell = cell != 0 ? 7 : 0;
  EXPECT_EQ(united(sum, operands(csr, "csr, explicitVal = 7")), combined(std::plus()));
  for (Reals* cells : {&a, &b}) std::ranges::replace(*cells, 0, infinity);
  const Format distances = "csr, implicitVal = inf";
  EXPECT_EQ(united("R(i,j) = min(A(i,j), B(i,j))", operands(distances, distances)), combined(std::ranges::min));
}

TEST_F(Unions, RunThroughLeadingDenseLevels) {
  const Shape shape = {12, rows / 12, columns};
  EXPECT_EQ(united("R(h,i,j) = A(h,i,j) - B(h,i,j)", {{"A", tensor_of(shape, a, csr)}, {"B", tensor_of(shape, b, csr)}},
                   Tensor(shape, csr)),
            combined(std::minus()));
}

TEST_F(Unions, UpdateValuesFromTheirNotes) {
  Arguments all = operands(csr, csr);
  all.push_back({"R", Tensor({rows, columns}, csr)});
  Binding binding = compile(sum).bind(all, {.threads = 3, .min_chunk_work = 0});
  binding();
  for (int round = 0; round < 3; ++round) {
    for (double& value : all[0].tensor.values<double>()) value *= 2;
    for (double& cell : a) cell *= 2;
    binding.update_values();
    EXPECT_EQ(cells_of(all[2].tensor), combined(std::plus()));
  }
}

TEST_F(Unions, AreLeftToAPlainMergeWhereAKeyWouldNotFit) {
  constexpr std::int64_t count = 6000;
  for (const std::int64_t width : {std::int64_t{7} << 22, std::int64_t{1} << 25, std::int64_t{1} << 40}) {
    const auto spaced = [&](std::int64_t step) {
      std::vector<std::vector<std::int64_t>> cells(2);
      for (std::int64_t entry = 0; entry < count; ++entry) {
        cells[0].push_back(entry % 100);
        cells[1].push_back(width - 1 - (entry / 100 * step));
      }
      const Reals ones(count, 1);
      return from_entries({100, width}, cells, ones, csr);
    };
    const Arguments wide = {{"A", spaced(1000)}, {"B", spaced(2000)}};
    EXPECT_EQ(compile(sum, {{"R", csr}}).explain(wide).find("union:") != std::string::npos, width < 1 << 25);
    const Tensor result = evaluate(sum, wide, Tensor({100, width}, csr));
    EXPECT_EQ(result.entry_count(), count * 3 / 2);
    EXPECT_EQ(result.at({99, width - 1}), 2.0);
    EXPECT_EQ(result.at({31, width - 1001}), 1.0);
  }
}

}  // namespace
}  // namespace tulle::tests
