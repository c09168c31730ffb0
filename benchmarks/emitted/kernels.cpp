// Built three times: for the JIT, and with its extracted kernels by each of two compilers.
#include "benchmarks/emitted/kernels.hpp"

namespace tulle::benchmarks {

void compile_kernels(Kernels& kernels) {
  constexpr const char* spmm = "C(i,k) = A(i,j) * B(j,k)";
  constexpr const char* sddmm = "C(i,j) = A(i,j) * X(i,k) * Y(j,k)";
  const std::vector<Declaration> spmm_tensors = {{"A", csr, f32}, {"B", f32}};
  const std::vector<Declaration> sddmm_tensors = {{"A", csr, f32}, {"X", f32}, {"Y", f32}, {"C", csr}};
  const Options stated = {.extents = {{"k", dense_columns}}};
  kernels = {{"spmv", compile("y(i) = A(i,j) * x(j)", {{"A", csr}})},
             {"spmv-transposed", compile("y(j) = A(i,j) * x(i)", {{"A", csr}})},
             {"spmm-32", compile(spmm, spmm_tensors, stated)},
             {"spmm-any", compile(spmm, spmm_tensors)},
             {"sddmm-32", compile(sddmm, sddmm_tensors, stated)},
             {"sddmm-any", compile(sddmm, sddmm_tensors)},
             {"spgemm", compile("C(i,k) = A(i,j) * B(j,k)", {{"A", csr}, {"B", csr}, {"C", csr}})},
             {"sum", compile("C(i,j) = A(i,j) + B(i,j)", {{"A", csr}, {"B", csr}, {"C", csr}})}};
}

}  // namespace tulle::benchmarks
