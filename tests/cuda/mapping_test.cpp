// Each way of mapping loops to threads, at sizes that bring it into play.
#include <algorithm>
#include <functional>
#include <numeric>

#include <tulle/device.hpp>

#include "compiler/jit/nvrtc.hpp"
#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

using testing::HasSubstr;

constexpr std::int64_t rows = 70;
constexpr std::int64_t inner = 90;

Reals evaluate_with(const std::string& mapping, const std::string& notation, const Arguments& operands) {
  Arguments all;
  for (const auto& [name, tensor] : operands) all.push_back({name, to_device(tensor)});
  const Kernel kernel = compile(notation, {}, cuda);
  EXPECT_THAT(kernel.explain(all) + kernel.source(all), HasSubstr(mapping)) << notation;
  const Tensor result;
  all.push_back({"R", result});
  kernel(all);
  EXPECT_TRUE(is_on_device(result));
  const Tensor copy = to_host(result);
  validate(copy.storage());
  return cells_of(copy);
}

Reals skewed_matrix() {
  Reals a = random_cells(rows * inner, 0.15, 1);
  std::fill_n(a.begin() + 3 * inner, 2 * inner, 2);
  std::fill_n(a.begin() + 20 * inner, 10 * inner, 0);
  return a;
}

TEST(Mapping, FibersAreSpreadOverLanes) {
  const Reals a = skewed_matrix();
  const Reals x = random_cells(inner, 1, 2);
  for (const Format& format : {csr, dcsr, coo, bsr(2, 3)}) {
    EXPECT_EQ(evaluate_with("warp.gather", "R(i) = A(i,j) * x(j)",
                            {{"A", tensor_of({rows, inner}, a, format)}, {"x", tensor_of({inner}, x)}}),
              matrix_product(a, x, inner));
  }
}

TEST(Mapping, LongFibersAreCut) {
  constexpr std::int64_t height = 1100;
  constexpr std::int64_t width = 400;
  Reals a = random_cells(height * width, 0.005, 1);
  for (const std::int64_t row : {0, 7, 8, 1099}) std::fill_n(a.begin() + row * width, width, 2);
  const Tensor matrix = tensor_of({height, width}, a, csr);
  const Reals x = random_cells(width, 1, 2);
  EXPECT_EQ(evaluate_with("warp.settle", "R(i) = A(i,j) * x(j)", {{"A", matrix}, {"x", tensor_of({width}, x)}}),
            matrix_product(a, x, width));
  const Reals b = random_cells(width * 8, 1, 3);
  const Arguments operands = {{"A", matrix}, {"B", tensor_of({width, 8}, b)}};
  EXPECT_EQ(evaluate_with("lanes.settle", "R(i,k) = A(i,j) * B(j,k)", operands), matrix_product(a, b, width));

  const Reals c = random_cells(height * 8, 1, 4);
  Reals scores = a;
  for (std::int64_t cell = 0; cell < height * width; ++cell) {
    scores[cell] *= std::inner_product(&c[cell / width * 8], &c[cell / width * 8] + 8, &b[cell % width * 8], 0.0);
  }
  EXPECT_EQ(evaluate_with("lanes.update", "S(i,j) = A(i,j) * C(i,l) * B(j,l); R(i,k) = S(i,j) * B(j,k)",
                          {operands[0], operands[1], {"C", tensor_of({height, 8}, c)}}),
            matrix_product(scores, b, width));
}

TEST(Mapping, ScattersAreAtomic) {
  const Reals a = skewed_matrix();
  const Reals y = random_cells(rows, 1, 2);
  for (const Type type : {f32, c128, u8}) {
    Reals expected = matrix_product(y, a, rows);
    if (type == u8) std::ranges::for_each(expected, [](double& cell) { cell = static_cast<int>(cell) % 256; });
    EXPECT_EQ(evaluate_with("combine_atomically", "R(j) = A(i,j) * y(i)",
                            {{"A", tensor_of({rows, inner}, a, csr, type)}, {"y", tensor_of({rows}, y, dense, type)}}),
              expected);
  }
}

TEST(Mapping, DenseRowsAreTiledOverLanes) {
  const Reals a = skewed_matrix();
  for (const std::int64_t width : {7, 32, 132}) {
    const Reals b = random_cells(inner * width, 1, 2);
    const Reals c = matrix_product(a, b, inner);
    const Arguments operands = {{"A", tensor_of({rows, inner}, a, csr, f32)},
                                {"B", tensor_of({inner, width}, b, dense, f32)}};
    EXPECT_EQ(evaluate_with("warp.for_tiles", "R(i,k) = A(i,j) * B(j,k)", operands), c);
    double squares = 0;
    for (const double cell : c) squares += cell * cell;
    double total = 0;
    const Arguments all = {operands[0], operands[1], {"C", tensor_of({rows, width}, c, dense, f32)}};
    for (const double cell : evaluate_with("lanes.reduce", "R(i,j) = A(i,j) * C(i,k) * B(j,k)", all)) total += cell;
    EXPECT_EQ(total, squares);
  }
}

TEST(Mapping, WorkspacesOutgrowTheirFirstArena) {
  constexpr std::int64_t width = 900;
  const Reals a = random_cells(rows * inner, 0.05, 1);
  const Reals b = random_cells(inner * width, 0.1, 2);
  EXPECT_EQ(evaluate_with("Workspace<", "R(i,k) = A(i,j) * B(j,k)",
                          {{"A", tensor_of({rows, inner}, a, csr)}, {"B", tensor_of({inner, width}, b, csr)}}),
            matrix_product(a, b, inner));
}

TEST(Mapping, CountsAreScannedAcrossBlocks) {
  constexpr std::int64_t height = 5000;
  Reals a = random_cells(height * 6, 0.3, 1);
  const Reals b = random_cells(height * 6, 0.3, 2);
  for (const Format& format : {csr, dcsr}) {
    const Arguments operands = {{"A", tensor_of({height, 6}, a, format)}, {"B", tensor_of({height, 6}, b, format)}};
    Reals sum(a.size());
    std::ranges::transform(a, b, sum.begin(), std::plus());
    EXPECT_EQ(evaluate_with("run_count_R", "R(i,j) = A(i,j) + B(i,j)", operands), sum);
  }
}

TEST(Mapping, ExplainSaysWhatGoesThroughTheHost) {
  EXPECT_THAT(compile("B(i,j) = A(i,j)", {{"A", csr}, {"B", csc}}, cuda).explain(), HasSubstr("on the host"));
}

TEST(Mapping, TheBenchmarkKernelsSpillNoRegisters) {
  const Tensor a = tensor_of({300, 300}, random_cells(90'000, 0.1, 1), csr, f32);
  const Tensor b({300, 32}, dense, f32);
  const std::string sddmm = "S(i,j) = pattern(A(i,j)) * B(i,k) * C(j,k)";
  for (const std::string& source :
       {compile("y(i) = A(i,j) * x(j)", {}, cuda).source({{"A", a}, {"x", Tensor({300}, dense, f32)}}),
        compile("C(i,k) = A(i,j) * B(j,k)", {}, cuda).source({{"A", a}, {"B", b}}),
        compile(sddmm, {}, cuda).source({{"A", a}, {"B", b}, {"C", b}}),
        compile(sddmm + "; O(i,l) = S(i,j) * V(j,l)", {}, cuda).source({{"A", a}, {"B", b}, {"C", b}, {"V", b}})}) {
    for (const int architecture : {80, 90}) {
      const std::string log = jit::compile_cubin(source, architecture).log;
      EXPECT_THAT(log, HasSubstr(" 0 bytes stack frame, 0 bytes spill stores"));
      EXPECT_THAT(log, testing::Not(testing::ContainsRegex("[1-9][0-9]* bytes (stack frame|spill)")));
    }
  }
}

}  // namespace
}  // namespace tulle::tests
