#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "runtime/execute/assembly.hpp"
#include "runtime/execute/destination.hpp"
#include "runtime/execute/frame.hpp"
#include "runtime/execute/launcher.hpp"
#include "runtime/values/buffer_pool.hpp"

namespace tulle {

/// The shapes that bear on a call: those of operands, and of results that are not inferred. `tensors` are numbered as
/// in the rules, and are null where the caller has none.
std::vector<const Shape*> fixed_shapes(std::span<const Tensor* const> tensors, const std::vector<bool>& is_read);

/// An executable with its tensors. It owns the temporaries, and keeps them from run to run.
class Execution {
 public:
  /// There is a tensor for each port. The operands must have the layouts of their slots, and the extents be theirs.
  Execution(const Executable& executable, std::span<const Tensor> operands, std::span<const Tensor> results,
            std::vector<std::int64_t> extents, const Context& context);
  Execution(const Execution&) = delete;

  /// False once an operand's contents have been replaced, or a result's by someone else.
  bool is_current() const;

  void run();
  /// Keeps the buffers of sparse results, and from the second call on skips counting.
  void update_values();

 private:
  struct StepState {
    StepState(Frame& frame, const Executable::Step& step) : launcher(frame, step), assembly(frame, step, launcher) {}

    BufferPool pool;
    Launcher launcher;
    Assembly assembly;
    std::shared_ptr<const Storage> pattern;  ///< What a shared result was last allocated for.
  };
  struct Watched {
    Tensor tensor;
    std::shared_ptr<const Storage> storage;
  };

  void run_steps(bool patterns_are_kept);
  void run_step(const Executable::Step& step, StepState& state, bool patterns_are_kept);
  void place_values(int slot, Storage pattern);
  void place_dense_results();
  void deliver(bool keep_buffers);
  template <class Action>
  void naming(int slot, const Action& action) const;
  std::uint64_t hash_operand_patterns() const;

  Frame frame_;
  BufferPool delivery_pool_;
  std::list<StepState> steps_;
  std::vector<Destination> destinations_;
  std::vector<Watched> operands_;
  std::vector<Watched> results_;
  std::optional<std::uint64_t> pattern_hash_;  ///< Set while the slots hold what `update_values` verified.
};

}  // namespace tulle
