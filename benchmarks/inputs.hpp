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
  bool is_real = false;          ///< From a file, and not generated.
  std::function<Tensor()> load;  ///< Slow only the first time.
};

/// The files in `data`/matrices and `data`/tensors, if any, and the generated inputs.
std::vector<Input> list_inputs(const std::filesystem::path& data);

/// Dense, with values from 0.5 to 1.5.
Tensor random_tensor(const Shape& shape, Type type);

}  // namespace tulle::benchmarks
