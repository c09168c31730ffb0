#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "runtime/execute/frame.hpp"
#include "runtime/execute/scratch.hpp"
#include "runtime/support/chunks.hpp"

namespace tulle {

/// Calls a step's generated functions on chunks of its parallel loop.
class Launcher {
 public:
  Launcher(const Frame& frame, const Executable::Step& step) : frame_(frame), step_(step) {}

  /// Gathers the arguments and cuts the chunks, unless no slot has changed since the last time.
  void prepare();
  /// Gathers the arguments alone, after the step's own result has been allocated.
  void gather_arguments();

  int chunk_count() const { return static_cast<int>(bounds_.size()) - 1; }
  Interval range_of(int chunk) const { return {bounds_[chunk], bounds_[chunk + 1]}; }

  /// Runs `compute` into `values`, through partial results if the chunks share cells.
  void compute(const Buffer& values);
  /// Runs `compute` on one chunk, with `result` standing in for the step's own.
  void compute_into(const Storage& result, int chunk, int thread, std::int64_t* counts);
  /// `counts` has an equal share for each chunk.
  void launch(kernel::Function function, void* values, std::span<std::int64_t> counts);
  /// Sets `values` to the step's background, if it has one.
  void paint(const Buffer& values) const;

  bool result_has_pattern = false;

 private:
  void cut_chunks();
  void call(kernel::Function function, const std::vector<kernel::Argument>& arguments, int chunk, int thread,
            void* values, std::int64_t* counts);
  template <class Task>
  void for_ranges(const Buffer& values, const Task& task) const;

  const Frame& frame_;
  const Executable::Step& step_;
  std::uint64_t version_ = 0;
  std::vector<kernel::Argument> arguments_;
  std::vector<std::int64_t> bounds_;
  std::vector<Buffer> partials_;        ///< For the chunks after the first, which writes the result itself.
  std::vector<ScratchBlocks> scratch_;  ///< By thread.
  std::vector<ScratchBlocks> notes_;    ///< By chunk, if the step counts.
};

}  // namespace tulle
