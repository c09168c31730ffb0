#pragma once

#include <filesystem>
#include <functional>
#include <optional>

#include <tulle/tensor.hpp>

namespace tulle {

struct ReadOptions {
  /// By default a coordinate file is `csr`, or `csf` if it is not a matrix; `.json` keeps its own; others are `dense`.
  std::optional<Format> format;
  /// By default the file's type; `f64` for pattern and `.tns` files. A value that it cannot hold is an error.
  std::optional<Type> type;
  /// The shape of a `.tns` file. Any other file must agree with it.
  std::optional<Shape> shape;
  Duplicates duplicates = Duplicates::sum;
  /// The order that the caller needs: 1 takes an n x 1 or 1 x n matrix as a vector, and 0 takes 1 x 1 as a scalar.
  std::optional<int> order;
  /// Called on the reading thread with the fraction of the file that has been read.
  std::function<void(double)> progress;
  /// Makes `coo` the default for coordinate files. Its memory follows the entries, whatever the shape.
  bool default_to_coo = false;
};

/// Reads `.mtx`, `.tns`, `.smtx`, `.npy` or `.json`, each also with `.gz`. An error names the file and the line.
Tensor read(const std::filesystem::path& path, const ReadOptions& options = {});
Tensor read(const std::filesystem::path& path, const Format& format);

/// Writes the kind of file that the extension names. An existing file is replaced only when the new one is complete.
void write(const std::filesystem::path& path, const Tensor& tensor);
/// Whether a file of that name records the format of a tensor, and not only its values.
bool keeps_layout(const std::filesystem::path& path);

}  // namespace tulle
