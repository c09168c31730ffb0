// Built three times: for the JIT, and with its extracted kernels by each of two compilers.
#include "benchmarks/emitted/kernels.hpp"

namespace tulle::benchmarks {

void compile_kernels(Kernels& kernels) {
  kernels = {
      {"spmv", compile("y(i) = A(i,j) * x(j)", {{"A", csr}})},
      {"spmv-transposed", compile("y(j) = A(i,j) * x(i)", {{"A", csr}})},
      {"spmm-32", compile("C(i,k) = A(i,j) * B(j,k)", {{"A", csr, f32}, {"B", f32}})},
      {"sddmm-32", compile("C(i,j) = A(i,j) * X(i,k) * Y(j,k)", {{"A", csr, f32}, {"X", f32}, {"Y", f32}, {"C", csr}})},
      {"spgemm", compile("C(i,k) = A(i,j) * B(j,k)", {{"A", csr}, {"B", csr}, {"C", csr}})},
      {"sum", compile("C(i,j) = A(i,j) + B(i,j)", {{"A", csr}, {"B", csr}, {"C", csr}})}};
}

}  // namespace tulle::benchmarks
