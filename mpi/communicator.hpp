// The only code that calls MPI.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <tulle/context.hpp>
#include <tulle/storage.hpp>

namespace tulle::mpi {

using Integers = std::vector<std::int64_t>;

/// The elements of one buffer that go to, or come from, each of some ranks.
struct Parcels {
  Parcels() = default;
  /// One after the other. Throws if they are more than MPI can count.
  explicit Parcels(const Integers& sizes);
  /// The same elements for each.
  static Parcels repeated(std::int64_t size, int ranks);

  std::vector<int> counts;
  std::vector<int> offsets;
  std::int64_t total = 0;
};

struct Route {
  Parcels sent;
  Parcels received;
};

/// The user's communicator. Only collectives run on it, so nothing can be mistaken for the user's messages.
class Communicator {
 public:
  explicit Communicator(MPI_Comm handle);

  MPI_Comm handle() const { return handle_; }
  int rank() const { return rank_; }
  int size() const { return size_; }
  /// Not collective.
  bool has_the_ranks_of(const Communicator& other) const;
  int ranks_on_this_machine() const;

  /// See `collectively`. Whatever could fail between two collectives runs inside it, so that no rank is left waiting.
  void together(const std::function<void()>& work) const;
  /// Throws on all ranks unless they pass the same text.
  void require_same(std::string_view what, const std::string& text) const;

  bool any(bool holds) const;
  Integers sums(Integers values) const;
  Integers maxima(Integers values) const;
  /// Each rank's value.
  Integers gather(std::int64_t value) const;
  /// Folds all ranks' adjacent values, in place.
  void all_reduce(const Buffer& values, Duplicates rule) const;

  /// Tells each rank how many elements it will get from this one.
  Route route(const std::function<Parcels()>& sent) const;
  /// Sends the adjacent elements that `outgoing` makes, and returns those that arrive.
  Buffer all_to_all(const Route& route, const std::function<Buffer()>& outgoing) const;

 private:
  Integers reduce(Integers values, MPI_Op op) const;
  std::string broadcast(std::string text, int root) const;

  MPI_Comm handle_;
  int rank_ = 0;
  int size_ = 0;
};

/// `context`, with no more than a fair share of the machine's cores unless it chooses its own threads.
Context sharing_cores(const Context& context, int ranks_on_this_machine);

/// The ranks that one exchanges elements with, in either direction.
class Neighbourhood {
 public:
  /// Collective. Each of `ranks` must list this one in turn.
  Neighbourhood(const Communicator& communicator, const std::vector<int>& ranks);
  Neighbourhood(const Neighbourhood&) = delete;
  Neighbourhood& operator=(const Neighbourhood&) = delete;
  ~Neighbourhood();

  void exchange(const Buffer& outgoing, const Parcels& sent, const Buffer& incoming, const Parcels& received) const;

 private:
  MPI_Comm graph_ = MPI_COMM_NULL;
};

}  // namespace tulle::mpi
