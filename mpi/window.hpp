#pragma once

#include <optional>

#include "mpi/distributed.hpp"
#include "mpi/slices.hpp"

namespace tulle::mpi {

/// A box of a distributed tensor, as an ordinary tensor of this rank. Making one finds where each value lies; after
/// that, only values travel.
class Window {
 public:
  /// A window that fetches may lie in the tensor's own memory; one at a time may also take the margins around that.
  enum class Use : std::uint8_t { fetch_into_margins, fetch, fold_back };

  /// Collective.
  Window(const Distributed& whole, Box box, Use use);

  const Tensor& tensor() const { return tensor_; }
  /// False once a kernel has replaced the contents of the tensor's part, whose pattern may then differ.
  bool is_current() const { return part_.shared_storage() == seen_; }
  /// What this rank gets from others in `fetch`, and gives them in `fold_back`.
  std::int64_t remote_bytes() const { return incoming_.size() * static_cast<std::int64_t>(size_of(incoming_.type())); }

  /// Collective. Copies the tensor's values into the window.
  void fetch();
  /// Collective. Makes a dense tensor the fold of all ranks' windows, in a fixed order.
  void fold_back(Duplicates rule, const Scalar& identity);

 private:
  /// For each rank, where the values that it and this one exchange lie, in the order in which they travel.
  struct Places {
    std::vector<Runs> in_part;
    std::vector<Runs> in_window;
  };

  Places place_dense(const Distributed& whole, const std::vector<Box>& requests);
  Places place_sparse(const Distributed& whole, const std::vector<Box>& requests);
  bool relabel_own_part(const Distributed& whole);
  std::optional<Buffer> alias(const Distributed& whole) const;
  std::vector<int> keep_neighbours(const Places& places, int own_rank);

  Tensor part_;
  std::shared_ptr<const Storage> seen_;
  Box box_;
  Tensor tensor_;
  Storage adjacent_;  ///< The part; or, if its values are strided, with room for a copy of them.

  Runs own_in_part_;
  Runs own_in_window_;
  Runs remote_in_part_;
  Runs remote_in_window_;
  Buffer outgoing_;
  Buffer incoming_;
  Route route_;
  std::optional<Neighbourhood> neighbourhood_;  ///< None if no rank needs another.
};

}  // namespace tulle::mpi
