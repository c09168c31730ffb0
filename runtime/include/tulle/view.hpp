#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <vector>

#include <tulle/tensor.hpp>

namespace tulle {

/// A host's arrays. Elements past those in use are ignored.
struct Buffers {
  /// One for each level, or none for a dense tensor. The root's positions may be left out if they are `[0, entries]`.
  /// An interleaved COO run may give its one array to its first level.
  std::vector<LevelBuffers> levels;
  Buffer values;  ///< Gives the tensor's type, also when `explicitVal` leaves it empty.
  /// In elements of `values`: a step of the last level that is not dense, if there is one, then of each level below.
  /// Empty if the values follow one another.
  std::vector<std::int64_t> value_strides;
  std::shared_ptr<const void> owner;  ///< Kept alive by the tensor.
};

/// `sizes_only` trusts the positions and coordinates, and so takes no time for large tensors.
enum class Checks : std::uint8_t { all, sizes_only };

/// Borrows a vector.
Tensor view(const Buffer& values);
/// Borrows a dense tensor in row-major order.
Tensor view(Shape shape, const Buffer& values);
/// Borrows any format. Throws unless the buffers are bounded, ordered and unique as the format claims.
Tensor view(Shape shape, const Format& format, Buffers buffers, Checks checks = Checks::all);
/// The arrays in storage order: each level's positions, then its coordinates, and last the values.
/// `view({3, 4}, csr, {positions, columns, values})`, `view({3, 4}, coo, {rows, columns, values})`
Tensor view(Shape shape, const Format& format, std::initializer_list<Buffer> buffers, Checks checks = Checks::all);

}  // namespace tulle
