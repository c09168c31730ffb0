#pragma once

#include <functional>
#include <vector>

#include <tulle/tensor.hpp>

namespace tulle::benchmarks {

struct Memory {
  double data_bytes = 0;  ///< The operands and the result.
  double peak_bytes = 0;  ///< The operands, and the most that a call adds to the process's resident memory.

  double ratio() const { return peak_bytes / data_bytes; }
};

/// Each array of the tensors, once.
std::vector<Buffer> buffers_of(const std::vector<Tensor>& tensors);
double bytes_of(const std::vector<Buffer>& buffers);

/// `call` must allocate the result that it returns.
Memory measure_memory(const std::vector<Tensor>& operands, const std::function<Tensor()>& call);

}  // namespace tulle::benchmarks
