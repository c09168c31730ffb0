// Calls on a host's arrays, which may be unsorted or corrupt, and may change between calls. Nothing here needs the GIL.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include <tulle/kernel.hpp>

namespace tulle::python {

/// Itself, unless it is on a GPU.
Tensor on_host(const Tensor& tensor);

/// A borrowed sparse tensor, checked, in a format that admits the order of its entries. Any other tensor as it is.
Tensor checked(const Tensor& tensor);
/// The same for each argument. One that differs from its declared format only in its order is converted.
Arguments checked(const Kernel& kernel, Arguments arguments);

/// A binding that checks its borrowed patterns before each run.
class WatchedBinding {
 public:
  WatchedBinding(const Kernel& kernel, const Arguments& arguments, const Context& context);

  /// Returns false, and does nothing, if a pattern has changed so that the arrays must be viewed again.
  /// `is_fresh` says that nothing has changed since the binding was made.
  bool run(bool is_fresh);

 private:
  struct Watched {
    Tensor tensor;
    std::int64_t values = 0;
    bool admits_any_order = false;
  };
  bool still_fits() const;

  Context context_;
  std::vector<Watched> watched_;
  bool has_copies_ = false;
  std::optional<Binding> binding_;
  std::atomic_flag is_running_;
};

}  // namespace tulle::python
