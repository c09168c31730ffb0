// Kernels over other systems' buffers, and over every width and type.
#include <fstream>

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include <tulle/files.hpp>

#include "tests/support/scratch_folder.hpp"
#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

using Json = nlohmann::json;

TEST(Layouts, EachIsAnOperandAsAViewAndAlsoAResult) {
  const Json layouts = Json::parse(std::ifstream(TULLE_TEST_DATA "/layouts.json"));
  ASSERT_FALSE(layouts.empty());
  const ScratchFolder folder;
  for (const Json& layout : layouts) {
    SCOPED_TRACE(layout["name"].dump());
    std::ofstream(folder / "layout.json") << layout;
    const Storage host = read(folder / "layout.json").storage();
    const Tensor a = view(host.shape, host.format, Buffers{host.levels, host.values});

    const Reals weights = random_cells(cell_count(host.shape), 1, 1);
    const Tensor w = tensor_of(host.shape, weights);
    double expected = 0;
    for (const Json& entry : layout["entries"]) {
      const double value =
          host.format.explicit_value() ? host.format.explicit_value()->as<double>() : entry.back().get<double>();
      expected += value * w.at({entry.begin(), entry.end() - 1});
    }
    const std::string indices = std::string("i,j,k").substr(0, 2 * host.shape.size() - 1);
    EXPECT_EQ(evaluate(fmt::format("R = A({0}) * W({0})", indices), {{"A", a}, {"W", w}}).item(), expected);

    const Tensor list = tensor_of(host.shape, cells_of(a), coo);
    const Tensor copy =
        evaluate(fmt::format("R({0}) = abs(A({0}))", indices), {{"A", list}}, Tensor(host.shape, host.format));
    EXPECT_TRUE(same_pattern(copy.storage(), host));
    EXPECT_EQ(cells_of(copy), cells_of(a));
  }
}

/// A sparse product, plus an operand, into a result of the same format.
void check_format(const Format& format, Type type) {
  SCOPED_TRACE(fmt::format("{}, {}", to_string(type), to_string(format)));
  // More than 127 entries and columns, which a signed byte could not count.
  constexpr std::int64_t columns = 200;
  const Reals a = random_cells(2 * columns, 0.4, 1);
  const Reals x = random_cells(columns, 0.05, 2);
  const Tensor matrix = tensor_of({2, columns}, a, format, type);
  const Tensor y({2}, dense, type);
  const Tensor doubled({2, columns}, format, type);
  compile("y(i) = A(i,j) * x(j); D(i,j) = A(i,j) + B(i,j)")(
      {{"y", y}, {"D", doubled}, {"A", matrix}, {"B", matrix.clone()}, {"x", tensor_of({columns}, x, dense, type)}});
  Reals twice = a;
  for (double& cell : twice) cell *= 2;
  EXPECT_EQ(cells_of(y), cells_of(tensor_of({2}, matrix_product(a, x, columns), dense, type)));
  EXPECT_EQ(cells_of(doubled), cells_of(tensor_of({2, columns}, twice, dense, type)));
  EXPECT_EQ(8 * size_of(doubled.positions(1).type()), format.position_width());
  EXPECT_EQ(8 * size_of(doubled.coordinates(1).type()), format.coordinate_width());
}

TEST(Widths, AllSixteenPairsWorkWithTheMainTypes) {
  for (const int positions : {8, 16, 32, 64}) {
    for (const int coordinates : {8, 16, 32, 64}) {
      for (const Type type : {f64, f32, i32, i16, i8}) {
        check_format(csr.for_order(2).with_widths(positions, coordinates), type);
      }
    }
  }
}

TEST(Widths, EveryOtherTypeWorks) {
  for (const Type type : {f16, bf16, i64, u64, u32, u16, u8, boolean, c128, c64}) {
    check_format(csr.for_order(2).with_widths(16, 8), type);
  }
}

TEST(Widths, AStatedOneIsCheckedAndAnUnstatedOneWidens) {
  const Arguments full = {{"A", tensor_of({2, 200}, Reals(400, 1))}};
  EXPECT_THAT([&] { evaluate("R(i,j) = A(i,j)", full, Tensor({2, 200}, "csr, posWidth = 8")); },
              fails_with("posWidth = 8"));
  constexpr std::int64_t far = std::int64_t{1} << 40;
  const Reals one = {1};
  const Tensor sum = evaluate("R(i) = a(i) + b(i)", {{"a", from_entries({far + 1}, {{far}}, one, csf)},
                                                     {"b", from_entries({far + 1}, {{0}}, one, csf)}});
  EXPECT_EQ(sum.positions(0).type(), i32);
  EXPECT_THAT(sum.coordinates(0).as<std::int64_t>(), testing::ElementsAre(0, far));
}

}  // namespace
}  // namespace tulle::tests
