#include "runtime/kernel/offers.hpp"

#include <dlfcn.h>

#include <mutex>
#include <unordered_map>

#include <tulle/emitted.hpp>

#include "runtime/support/fork_barrier.hpp"

namespace tulle::emitted {
namespace {

std::mutex mutex;

/// Made on first use, since offers come before other global variables are initialised.
auto& offers() {
  static std::unordered_map<std::string, const Kernel& (*)()> by_request;
  return by_request;
}

/// Another library may be handed this code, so `dlclose` must leave it in place.
void keep_loaded(void* code) {
  Dl_info library;
  if (dladdr(code, &library) != 0) dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

}  // namespace

void offer(const char* request, const Kernel& (*kernel)()) {
  keep_loaded(reinterpret_cast<void*>(kernel));
  const ForkBarrier barrier;
  const std::scoped_lock lock(mutex);
  offers()[request] = kernel;
}

std::optional<Kernel> find_offer(const std::string& request) {
  const ForkBarrier barrier;
  const std::scoped_lock lock(mutex);
  const auto found = offers().find(request);
  return found != offers().end() ? std::optional(found->second()) : std::nullopt;
}

}  // namespace tulle::emitted
