#pragma once

#include <cstdint>
#include <vector>

#include "runtime/device/chores.hpp"
#include "runtime/execute/frame.hpp"

namespace tulle {

/// Launches a step's kernels, with a task for each range of its parallel loop.
class DeviceLauncher {
 public:
  DeviceLauncher(Frame& frame, const Executable::Step& step, const Chores& chores);

  /// For a result that has its values.
  void compute();
  /// Counts a sparse result, scans the counts and fills it. The host waits for the totals, to allocate.
  void assemble();

 private:
  void cut_tasks();
  void launch(void* kernel, bool is_counting);
  /// Whether the last launch had enough room for its workspaces. Throws if it failed otherwise.
  bool check_status();

  Frame& frame_;
  const Executable::Step& step_;
  const Chores& chores_;
  const Queue& queue_;
  void* count_ = nullptr;
  void* compute_ = nullptr;
  std::uint64_t version_ = 0;
  bool is_cut_ = false;
  Buffer bounds_;
  Buffer counts_;
  Buffer status_;
  Buffer arena_;
  std::vector<kernel::Argument> parameter_;  ///< A `Launch`, and the arguments.
};

}  // namespace tulle
