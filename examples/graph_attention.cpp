// Attention over a graph's edges, as one program. No score is computed or stored where there is no edge.
#include <cmath>
#include <iostream>

#include <tulle/tulle.hpp>

using namespace tulle;

int main() {
  const Tensor graph = read("examples/roads.mtx");
  const Index i, k;
  const Tensor features({graph.extent(0), 8}, dense, f32);
  features(i, k) = (i + 1.0) / (k + 4);

  const Kernel attention = compile(R"(
    S(i,j) = pattern(G(i,j)) * X(i,k) * X(j,k);
    m(i)   = max[j in G(i,j)](S(i,j));
    E(i,j) = pattern(G(i,j)) * exp(S(i,j) - m(i));
    z(i)   = E(i,j);
    O(i,k) = E(i,j) * X(j,k) / z(i))");
  const Tensor mixed;
  const Arguments arguments = {{"G", graph}, {"X", features}, {"O", mixed}};
  std::cout << attention.explain(arguments) << '\n';
  attention(arguments);

  // The last vertex has one neighbour, and the first has two.
  const auto x = [&](int vertex, int feature) { return features.at({vertex, feature}).as<double>(); };
  double lead = 0;
  for (int feature = 0; feature < 8; ++feature) lead += x(0, feature) * (x(2, feature) - x(1, feature));
  const double expected = std::lerp(x(2, 0), x(1, 0), 1 / (1 + std::exp(lead)));
  const double error =
      std::abs(mixed.at({4, 0}).as<double>() - x(3, 0)) + std::abs(mixed.at({0, 0}).as<double>() - expected);
  return error < 1e-5 ? 0 : 1;
}
