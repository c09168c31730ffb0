// The code for the kernels that matter most is stored, so that a change in a loop shows up in review.
// TULLE_UPDATE_SOURCES=1 rewrites it.
#include <cstdlib>
#include <fstream>

#include "tests/support/files.hpp"
#include "tests/support/tensors.hpp"

namespace tulle::tests {
namespace {

void expect_stored(const std::string& name, const Kernel& kernel) {
  const std::string path = TULLE_TEST_DATA "/sources/" + name + ".txt";
  if (std::getenv("TULLE_UPDATE_SOURCES") != nullptr) std::ofstream(path) << kernel.source();
  EXPECT_EQ(kernel.source(), contents_of(path));
}

TEST(Sources, Spmv) { expect_stored("spmv", compile("y(i) = A(i,j) * x(j)", {{"A", csr}})); }

TEST(Sources, Spmm) { expect_stored("spmm", compile("C(i,k) = A(i,j) * B(j,k)", {{"A", csr, f32}, {"B", f32}})); }

TEST(Sources, Sddmm) { expect_stored("sddmm", compile("S(i,j) = pattern(A(i,j)) * X(i,k) * Y(j,k)", {{"A", csr}})); }

TEST(Sources, Spgemm) { expect_stored("spgemm", compile("C(i,k) = A(i,j) * B(j,k)", {{"A", csr}, {"B", csr}})); }

TEST(Sources, Sum) { expect_stored("sum", compile("C(i,j) = A(i,j) + B(i,j)", {{"A", csr}, {"B", csr}})); }

}  // namespace
}  // namespace tulle::tests
