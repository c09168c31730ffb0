#pragma once

#include <functional>
#include <vector>

#include <tulle/tensor.hpp>

namespace tulle::benchmarks {

using Call = std::function<void()>;

// Each gives a call for every algorithm that takes the operands, with its preprocessing done. All tensors are on the
// device, with 32-bit indices, and the sparse ones are CSR.
std::vector<Call> cusparse_spmv(const Tensor& a, const Tensor& x, const Tensor& y);
std::vector<Call> cusparse_spmm(const Tensor& a, const Tensor& b, const Tensor& c);
/// `s` gets `x` times the transpose of `y`, under its own pattern.
std::vector<Call> cusparse_sddmm(const Tensor& x, const Tensor& y, const Tensor& s);

}  // namespace tulle::benchmarks
