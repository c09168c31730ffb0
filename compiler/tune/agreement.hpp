#pragma once

#include <tulle/tensor.hpp>

namespace tulle::tuning {

/// Whether two results of one format and type have the same entries, with values that differ only as sums in
/// different orders do. `coarsest` is the least precise type that they were computed in.
bool agree(const Tensor& expected, const Tensor& actual, Type coarsest);

}  // namespace tulle::tuning
