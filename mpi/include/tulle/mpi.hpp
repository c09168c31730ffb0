// Tensors and kernels over MPI. What takes a communicator, and every call of a kernel or binding, is collective: all
// ranks make it, in the same order, and if it fails on one it throws `Error` on all.
#pragma once

#include <mpi.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <tulle/error.hpp>
#include <tulle/files.hpp>
#include <tulle/kernel.hpp>

namespace tulle::mpi {

/// Which rank holds what: rank `r` has the coordinates from `bounds[r]` up to `bounds[r + 1]` along `dimension`.
struct Split {
  int dimension = 0;
  std::vector<std::int64_t> bounds = {};  ///< If left empty, they are chosen to balance the stored entries.

  bool is_replicated() const { return dimension == -1; }
  bool operator==(const Split&) const = default;
};
/// Every rank has the whole tensor. A tensor of order 0 is always so.
inline const Split replicated{-1};

/// A shared handle to a tensor that is spread over the ranks of a communicator, which must outlive it.
class Distributed {
 public:
  struct State;
  /// A result that takes its shape, split, format and type from the first kernel that it is bound to, and keeps them.
  Distributed();
  /// Holds the implicit value everywhere.
  Distributed(MPI_Comm communicator, const Shape& shape, const Split& split = {}, const Format& format = dense,
              Type type = f64);
  explicit Distributed(State state);

  const Shape& shape() const;
  const Split& split() const;
  /// This rank's part. Along the split dimension its coordinates count from `offset()`; the others are the whole's.
  const Tensor& local() const;
  std::int64_t offset() const;

  State& state() const { return *state_; }

 private:
  std::shared_ptr<State> state_;
};

/// The ranks' parts, in order of rank along `dimension`. They are not copied.
Distributed join(MPI_Comm communicator, const Tensor& part, int dimension = 0);
/// A tensor of which every rank passes the same contents. It is not copied.
Distributed replicate(MPI_Comm communicator, const Tensor& whole);
/// Each rank parses a share of the file, and sends the entries to their owners.
Distributed read(MPI_Comm communicator, const std::filesystem::path& path, const Split& split = {},
                 const ReadOptions& options = {});
/// A copy under another split. Collective.
Distributed redistribute(const Distributed& tensor, const Split& split = {});
/// A copy of the whole tensor on every rank. Collective.
Tensor gather(const Distributed& tensor);

/// Runs `work`, which must not communicate. If it throws on any rank, all throw the error of the lowest that failed.
void collectively(MPI_Comm communicator, const std::function<void()>& work);

struct Argument {
  std::string name;
  Distributed tensor;
};
using Arguments = std::vector<Argument>;

/// A kernel with its tensors, and with the exchanges that their patterns need. It rereads every value at each call.
class Binding {
 public:
  struct State;
  explicit Binding(std::shared_ptr<State> state) : state_(std::move(state)) {}

  void operator()();

 private:
  std::shared_ptr<State> state_;
};

/// One statement. Formats and types come from the tensors, and the communication from their splits.
class Kernel {
 public:
  struct State;
  explicit Kernel(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  /// Sets the exchanges up anew at each call, which a binding does once.
  void operator()(const Arguments& arguments, const Context& context = {}) const;
  /// Unless the context says otherwise, the ranks of a machine share its cores between them.
  Binding bind(const Arguments& arguments, const Context& context = {}) const;
  /// What each rank computes, and the bytes that a bound call moves. The text is the same on all ranks.
  std::string explain(const Arguments& arguments) const;

 private:
  std::shared_ptr<const State> state_;
};

Kernel compile(MPI_Comm communicator, std::string_view statement);

}  // namespace tulle::mpi
