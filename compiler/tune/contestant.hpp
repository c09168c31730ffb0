#pragma once

#include <limits>

#include <tulle/kernel.hpp>

namespace tulle::tuning {

/// The argument of that name, or null.
const Tensor* find_tensor(const Arguments& arguments, const std::string& name);

/// A kernel bound to results of its own, to be checked and timed.
class Contestant {
 public:
  /// Runs the kernel once.
  Contestant(const Kernel& kernel, const Arguments& arguments, const Context& context);

  const Tensor& result(const std::string& name) const { return *find_tensor(arguments_, name); }

  /// Times calls for a moment, or for less if they are far slower than `to_beat`.
  void measure(double to_beat = std::numeric_limits<double>::infinity());
  /// The best time of a call so far. The machine's other work only ever adds to a time.
  double seconds() const { return seconds_; }

 private:
  double time_calls(int count);

  Arguments arguments_;
  Arguments overwritten_;  ///< The operands that are also results, as they were given.
  Binding binding_;
  double seconds_;
};

}  // namespace tulle::tuning
