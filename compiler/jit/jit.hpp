#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <tulle/kernel.hpp>

namespace tulle::jit {

/// Machine code in this process. It is unloaded with its last owner.
class Module {
 public:
  virtual ~Module() = default;
  /// The address of an `extern "C"` function of the source.
  virtual void* function(std::string_view name) const = 0;
};

struct Loaded {
  std::shared_ptr<const Module> module;
  CacheOutcome outcome = CacheOutcome::miss;
};

/// Finds `source` in memory or in the disk cache, or compiles it for this CPU. It may include <tulle/kernel/*.hpp> and
/// nothing else. Safe from many threads. Throws if it would have to compile and `may_compile` is false.
Loaded load(const std::string& source, bool may_compile = true);

}  // namespace tulle::jit
