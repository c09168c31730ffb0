#pragma once

#include <optional>
#include <string>

#include <tulle/mpi.hpp>

#include "mpi/communicator.hpp"
#include "runtime/support/chunks.hpp"

namespace tulle::mpi {

/// What all ranks know of a tensor.
struct Outline {
  Shape shape;
  Split split;
  Format format;
  Type type = f64;

  /// The coordinates of a dimension that a rank holds.
  Interval held(int dimension, int rank) const {
    if (dimension != split.dimension) return {0, shape[dimension]};
    return {split.bounds[rank], split.bounds[rank + 1]};
  }
  Shape part_shape(int rank) const;
};
std::string to_string(const Outline& outline);

struct Distributed::State {
  std::optional<Communicator> communicator;  ///< None until a kernel assigns `Distributed()`.
  Outline outline;
  Tensor local;
  /// If Tulle allocated the values of a dense part, they lie in the middle of this. Slices from other ranks can then
  /// be put around them, and need not be copied together with them. Pages that nothing touches cost no memory.
  Buffer values_with_margins;
};

/// Moves the bounds back to the starts of blocks, so that each part has the blocks of the whole.
Integers on_blocks(Integers bounds, const Outline& outline);

/// An empty tensor. Not collective: the caller sees that the ranks agree.
Distributed allocate(const Communicator& communicator, Outline outline);

/// Throws if this rank's part no longer fits the outline, as the host may have replaced it.
void check_part(const Distributed& tensor, std::string_view name);

/// Sends entries, which have the whole tensor's coordinates, to the ranks that hold them. Returns this rank's, in order
/// of sender and with the coordinates of its part.
Entries send_to_owners(const Communicator& communicator, Entries entries, const Outline& outline);

}  // namespace tulle::mpi
