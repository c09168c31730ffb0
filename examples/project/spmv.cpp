// Prints the row sums of the matrix in a file.
#include <iostream>
#include <vector>

#include <tulle/tulle.hpp>

int main(int count, char** words) try {
  const tulle::Tensor A = tulle::read(count > 1 ? words[1] : "roads.mtx", tulle::csr);
  const std::vector<double> ones(A.extent(1), 1.0);
  const tulle::Tensor y({A.extent(0)});

  const tulle::Kernel spmv = tulle::compile("y(i) = A(i,j) * x(j)", {{"A", tulle::csr}});
  spmv({{"y", y}, {"A", A}, {"x", tulle::view(ones)}});
  for (const double sum : y.values<double>()) std::cout << sum << '\n';
} catch (const tulle::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
