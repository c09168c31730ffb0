#pragma once

#include <list>
#include <optional>
#include <string>

#include "mpi/guides.hpp"
#include "mpi/window.hpp"

namespace tulle::mpi {

/// Runs one stage: fetches slices, calls an ordinary kernel, and delivers its result. All is collective.
class Step {
 public:
  Step(const Communicator& communicator, const Stages& stages, const Stage& stage);

  void run();
  /// Appends what the step does, and returns the bytes that one run moves between ranks.
  std::int64_t explain(std::string& text) const;

 private:
  /// How the kernel's result reaches the stage's.
  enum class Delivery : std::uint8_t { in_place, all_reduce, reduce_scatter, entries };

  struct Fetched {
    Fetched(const notation::Expr& access, const Distributed& whole, Box box, Window::Use use)
        : access(access), window(whole, std::move(box), use) {}
    notation::Expr access;
    Window window;
  };

  bool stays(const notation::Expr& access) const;
  Delivery choose_delivery() const;
  void check_tensors() const;
  void connect();
  Slices slices_of(const std::string& index) const;
  Box box_of(const notation::Expr& access) const;
  void bind_kernel();
  void deliver_entries();

  const Communicator& communicator_;
  const Stages& stages_;
  const Stage& stage_;
  const Distributed& result_;
  Guides guides_;
  Delivery delivery_;

  std::map<std::string, Slices> slices_;  ///< What this rank needs of each index.
  std::list<Fetched> fetched_;
  std::optional<Window> partial_;  ///< Of a reduce-scatter.
  Tensor computed_;
  std::optional<tulle::Binding> binding_;
};

}  // namespace tulle::mpi
