#include <tulle/gradient.hpp>

#include <complex>
#include <ostream>

#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

using testing::ElementsAre;

struct Operand {
  std::string name;
  Shape shape;
  Format format = dense;
};

/// A program whose result is `R`.
struct Case {
  std::string name;
  std::string notation;
  std::vector<Operand> operands;
};
void PrintTo(const Case& given, std::ostream* out) { *out << given.name; }

/// Values from 0.5 to 1.5, with no ties. A sparse format lacks about a third of the cells.
Tensor draw(const Shape& shape, const Format& format, std::mt19937& engine) {
  Reals cells(cell_count(shape));
  for (double& cell : cells) {
    const bool is_stored = format.for_order(std::ssize(shape)).is_dense() || engine() % 3 != 0;
    cell = is_stored ? std::uniform_real_distribution(0.5, 1.5)(engine) : format.implicit_value().as<double>();
  }
  return tensor_of(shape, cells, format);
}

class Gradients : public testing::TestWithParam<Case> {};

TEST_P(Gradients, MatchFiniteDifferences) {
  std::mt19937 engine(1);
  Arguments operands;
  std::vector<std::string> names;
  for (const auto& [name, shape, format] : GetParam().operands) {
    operands.push_back({name, draw(shape, format, engine)});
    names.push_back(name);
  }
  const Kernel forward = compile(GetParam().notation);
  const auto result = [&] {
    Arguments copies;
    for (const auto& [name, tensor] : operands) copies.push_back({name, tensor.clone()});
    if (std::ranges::count(names, "R") == 0) copies.push_back({"R", Tensor()});
    forward(copies);
    return cells_of(std::ranges::find(copies, "R", &Argument::name)->tensor);
  };
  const Tensor weights = draw(forward.shape_of("R", operands), dense, engine);

  const Gradient gradient = differentiate(GetParam().notation, names, declarations_of(operands));
  SCOPED_TRACE(gradient.notation);
  Arguments arguments = operands;
  for (const std::string& name : names) {
    if (name != "R") arguments.push_back({"d_" + name, Tensor()});
  }
  arguments.push_back({"d_R", weights.clone()});
  gradient.kernel(arguments);

  constexpr double step = 1e-6;
  for (const auto& [name, tensor] : operands) {
    const Tensor found = std::ranges::find(arguments, "d_" + name, &Argument::name)->tensor;
    ASSERT_TRUE(same_pattern(found.storage(), tensor.storage())) << name;
    for (std::size_t position = 0; double& value : tensor.values<double>()) {
      value += step;
      const Reals above = result();
      value -= 2 * step;
      const Reals below = result();
      value += step;
      double slope = 0;
      for (std::size_t cell = 0; cell < above.size(); ++cell) {
        if (above[cell] != below[cell]) slope += weights.values()[cell] * (above[cell] - below[cell]) / (2 * step);
      }
      EXPECT_NEAR(found.values()[position++], slope, 1e-6 * (1 + std::abs(slope))) << name;
    }
  }
}

const Operand A{"A", {4, 4}, csr}, B{"B", {4, 4}, coo}, D{"D", {4, 4}}, X{"X", {4, 3}}, Y{"Y", {4, 3}};
const Operand x{"x", {4}}, z{"z", {4}}, a{"a", {}}, J{"J", {4, 4}, jagged};

const Case cases[] = {
    {"layer", "R(i,k) = max(sum[j](A(i,j) * X(j,k)) - 2 * x(i), 0)", {A, X, x}},
    {"sddmm", "R(i,j) = A(i,j) * X(i,k) * Y(j,k)", {A, X, Y}},
    {"spgemm", "T(i,k) = A(i,j) * B(j,k); R(i) = T(i,k) * T(k,i)", {A, B}},
    {"mttkrp", "R(i,r) = T(i,j,k) * X(j,r) * Y(k,r)", {{"T", {2, 4, 4}, csf}, X, Y}},
    {"blocks", "R(i) = A(i,j) * x(j) + N(j,i) * x(j)", {{"A", {4, 4}, bsr(2, 2)}, {"N", {4, 4}, ell}, x}},
    {"elementwise", "R(i,j) = A(i,j) * B(i,j) - -A(j,i) / D(i,j)", {A, B, D}},
    {"functions", "R(i) = sqrt(x(i)) * tanh(z(i)) + log(x(i)) * abs(1 - z(i)) + exp(real(conj(a)))", {x, z, a}},
    {"powers", "R(i,j) = pow(A(i,j), a) + pow(x(i), 2) * pow(x(j), -1.5) + pow(x(i), 0)", {A, a, x}},
    {"choices", "R(i,j) = select(j < i, A(i,j), min(x(i), z(j))) * (D(i,j) > 1)", {A, x, z, D}},
    {"softmax",
     "m(i) = max[j in A(i,j)](A(i,j)); E(i,j) = pattern(A(i,j)) * exp(A(i,j) - m(i)); s(i) = E(i,j); R(i,j) = E(i,j) / "
     "s(i)",
     {A}},
    {"extrema", "R(i) = max[j](A(i,j) * x(j)) + min[j](max[k](X(j,k) * Y(i,k)))", {A, x, X, Y}},
    {"masked_extremum", "R(i,j) = A(i,j) * max[k](X(i,k) * Y(j,k))", {A, X, Y}},
    {"shortest_paths", "R(j) = min[i](x(i) + W(i,j))", {x, {"W", {4, 4}, "csr, implicitVal = inf"}}},
    {"products", "R(i) = prod[j](A(i,j)) + prod[j in B(i,j)](B(i,j) * x(j))", {A, B, x}},
    {"diagonals", "T(i,i) = x(i) * A(i,i); R(i,j) = T(i,j) * D(j,j) + D(i,j)", {x, A, D}},
    {"broadcasts", "R = sum[i,j](x(i) + a) + sum[j](x(j) * sum[j](z(j) + a)) / sum[j](1)", {x, z, a}},
    {"extents_by_name", "T(i) = x(i); T(i) = a; R(j) = sum[j](x(j)) * sum[i](T(i))", {x, a}},
    {"overwrites", "T(i) = x(i) * x(i); T(i) = T(i) * z(i); T(i) -= A(i,j) * T(j); R(i) = T(i) * T(i)", {x, z, A}},
    {"update", "R(i) += a * A(i,j) * R(j)", {{"R", {4}}, a, A}},
    {"ragged", "R(i) = sum[j](J(i,j) * D(i,j) + x(i)) + D(i,j) * z(j) + max[j](-J(i,j) * z(j))", {J, D, x, z}},
    {"ragged_intermediate",
     "E(i,j) = exp(J(i,j) + x(j)); s(i) = sum[j](E(i,j) + a); R(i,j) = E(i,j) / s(i) + z(i)",
     {J, x, a, z}},
};
INSTANTIATE_TEST_SUITE_P(Programs, Gradients, testing::ValuesIn(cases), testing::PrintToStringParamName());

TEST(Gradient, FormsNothingDenseOfASparseShape) {
  constexpr std::int64_t size = 1'000'000;
  const Reals weights = {1, 2, 3};
  const Tensor graph = from_entries({size, size}, {{0, 0, 7}, {5, size - 1, 7}}, weights, csr);
  const Tensor ones = view({size, 1}, Buffer::filled(1.0, size));
  Arguments arguments = {{"G", graph}, {"Q", ones}, {"d_O", ones}};
  const Gradient gradient = differentiate(R"(
      T(i,j) = Q(i,k) * Q(j,k);
      S(i,j) = G(i,j) * tanh(T(i,j));
      m(i)   = max[j](S(i,j));
      O(i,k) = S(i,j) * Q(j,k) + m(i))",
                                          {"G", "Q"}, declarations_of(arguments));
  const Tensor by_graph;
  arguments.insert(arguments.end(), {{"d_G", by_graph}, {"d_Q", Tensor()}});
  gradient.kernel(arguments);
  ASSERT_TRUE(same_pattern(by_graph.storage(), graph.storage()));
  EXPECT_DOUBLE_EQ(by_graph.values()[0], std::tanh(1.0));
  EXPECT_DOUBLE_EQ(by_graph.values()[1], 2 * std::tanh(1.0));
}

TEST(Gradient, SharesTiesEqually) {
  const Tensor by_x;
  differentiate("s = max[i](x(i)) + sum[i](max(x(i), 3))", {"x"})
      .kernel({{"x", tensor_of({3}, {3, 1, 3})}, {"d_s", scalar(1.0)}, {"d_x", by_x}});
  EXPECT_THAT(cells_of(by_x), ElementsAre(0.5, 0, 0.5));
}

TEST(Gradient, ConjugatesComplexDerivatives) {
  const Tensor by_z;
  differentiate("s = abs(z * z)", {"z"}, {{"z", c128}})
      .kernel({{"z", scalar(std::complex(3.0, 4.0))}, {"d_s", scalar(1.0)}, {"d_z", by_z}});
  EXPECT_NEAR(std::abs(by_z.item().as<std::complex<double>>() - std::complex(6.0, 8.0)), 0, 1e-12);
}

TEST(Gradient, NamesWhatItCannotDo) {
  const std::string dot = "s = x(i) * d_x(i)";
  EXPECT_THAT([&] { differentiate(dot, {"x"}); }, fails_with("choose another prefix"));
  EXPECT_THAT(differentiate(dot, {"x"}, {}, {}, "by_").kernel.outputs(), ElementsAre("by_x"));
  EXPECT_THAT([&] { differentiate(dot, {"s"}); }, fails_with("it is not an operand"));
  EXPECT_THAT([&] { differentiate(dot, {"d_x"}, {{"d_x", i32}}); }, fails_with("neither real nor complex"));
  EXPECT_THAT([&] { differentiate(dot, {"d_x"}, {{"q", csr}}); }, fails_with("no tensor q"));
  EXPECT_THAT([&] { differentiate("s = imag(z)", {"z"}, {{"z", c64}}); }, fails_with("imag(z) has no gradient"));
}

}  // namespace
}  // namespace tulle::tests
