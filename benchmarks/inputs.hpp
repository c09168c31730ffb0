#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include <tulle/runtime.hpp>

namespace tulle::benchmarks {

/// The inputs that suit a row.
enum class Family : std::uint8_t { matrices, tensors, weights, tiny, large_file };

/// CSR or CSF, in `f64`. Values are random and positive, so nothing cancels and every cell can be checked closely.
struct Input {
  std::string name;
  Family family = Family::matrices;
  bool is_real = false;  ///< From a file, and not generated.
  // These are slow only the first time.
  std::function<Tensor()> load;
  std::function<bool()> is_pattern;  ///< Whether it has no values of its own.
};

/// The files in `data`/matrices and `data`/tensors, if any, and the generated inputs.
std::vector<Input> list_inputs(const std::filesystem::path& data);
/// Generated inputs whose rows, entries and work are all in proportion to `scale`.
std::vector<Input> list_scaled_inputs(int scale);

/// The same pattern, holding ones.
Tensor with_ones(const Tensor& tensor);

/// Dense, with values from 0.5 to 1.5.
Tensor random_tensor(const Shape& shape, Type type);

}  // namespace tulle::benchmarks
