// Solves a linear system by conjugate gradients. Each statement compiles once, and is then found in the cache.
#include <iostream>
#include <vector>

#include <tulle/tulle.hpp>

using namespace tulle;

int main() {
  const std::int64_t size = 100;
  const Index i, j;

  // The second difference on a line, written densely and stored sparsely.
  const Tensor stencil({size, size});
  stencil(i, j) = 2 * (i == j) - (abs(i - j) == 1);
  const Tensor A = convert(stencil, csr);

  std::vector<double> solution(size);
  const Tensor x = view(solution);  // The kernels write straight into the vector.
  const Tensor b({size});
  b(i) = 1;

  const auto dot = [&](const Tensor& u, const Tensor& v) {
    const Tensor product;
    product() = u(i) * v(i);
    return product.item().as<double>();
  };

  const Tensor r = b.clone();
  const Tensor p = b.clone();
  const Tensor q({size});
  int steps = 0;
  for (double residual = dot(r, r); residual > 1e-20 && steps < size; ++steps) {
    q(i) = A(i, j) * p(j);
    const double alpha = residual / dot(p, q);
    x(i) += alpha * p(i);
    r(i) -= alpha * q(i);
    const double previous = residual;
    residual = dot(r, r);
    p(i) = r(i) + residual / previous * p(i);
  }

  // The exact solution is a parabola.
  const Tensor error;
  error() = max(over(i), abs(x(i) - (i + 1) * (size - i) / 2));
  std::cout << steps << " steps, x[0] = " << solution[0] << ", largest error " << error.item().as<double>() << '\n';
  return error.item().as<double>() < 1e-6 ? 0 : 1;
}
