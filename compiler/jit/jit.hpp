#pragma once

#include <functional>
#include <memory>
#include <string>

#include <tulle/device.hpp>
#include <tulle/kernel.hpp>

namespace tulle::jit {

struct Loaded {
  std::shared_ptr<const Module> module;
  CacheOutcome outcome = CacheOutcome::miss;
};

/// Finds `source` in memory or in the disk cache, or compiles it for this CPU. It may include <tulle/kernel/*.hpp> and
/// nothing else. Safe from many threads. Throws if it would have to compile and `may_compile` is false.
Loaded load(const std::string& source, bool may_compile = true);

/// The same for CUDA source and a device, through NVRTC.
Loaded load_on_device(const std::string& source, const std::shared_ptr<Device>& device, bool may_compile = true);

struct Toolchain {
  std::string digest;           ///< Of everything but the source that shapes the machine code.
  const void* place = nullptr;  ///< Where modules are loaded, if not in this process.
  std::function<std::string()> compile;
  std::function<std::unique_ptr<Module>(const std::string&)> link;
};

/// The caches behind both.
Loaded load_cached(const std::string& source, const Toolchain& toolchain, bool may_compile);

}  // namespace tulle::jit
