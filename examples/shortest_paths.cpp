// Bellman-Ford. A missing road is infinitely long, so the product of minimum and sum visits only the stored ones.
#include <iostream>
#include <limits>
#include <vector>

#include <tulle/tulle.hpp>

using namespace tulle;

int main() {
  const Tensor roads = read("examples/roads.mtx", Format("csr, implicitVal = inf"));
  std::vector<double> distances(roads.extent(0), std::numeric_limits<double>::infinity());
  distances[0] = 0;

  const Kernel relax = compile("d(j) = min(d(j), min[i](d(i) + W(i,j)))");
  Binding step = relax.bind({{"d", view(distances)}, {"W", roads}});
  for (std::vector<double> before; before != distances;) {
    before = distances;
    step();
  }

  for (const double distance : distances) std::cout << distance << '\n';
  return distances == std::vector<double>{0, 3, 1, 8, 11} ? 0 : 1;
}
