#pragma once

#include <optional>

#include <tulle/context.hpp>

namespace tulle::python {

/// While it is entered, the calls on this thread use one GPU, and take arrays that lie there.
class GpuScope {
 public:
  explicit GpuScope(int ordinal) : ordinal_(ordinal) {}

  void enter();
  void exit();

  /// CUDA's number for the GPU that is entered, if any.
  static std::optional<int> current();

 private:
  int ordinal_;
  std::optional<int> outer_;
  std::optional<ContextScope> context_;
};

}  // namespace tulle::python
