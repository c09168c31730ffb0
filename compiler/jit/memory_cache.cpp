#include <mutex>
#include <unordered_map>

#include <tulle/cache.hpp>

#include "compiler/jit/disk_cache.hpp"
#include "compiler/jit/jit.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::jit {
namespace {

/// The code of one source. Threads that want the same source wait for each other here, and for no one else.
struct Slot {
  std::mutex mutex;
  std::unique_ptr<Module> module;
};

std::shared_ptr<Slot> find_slot(const std::string& key) {
  static std::mutex mutex;
  static std::unordered_map<std::string, std::weak_ptr<Slot>> slots;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<Slot> slot = slots[key].lock();
  if (!slot) {
    slots[key] = slot = std::make_shared<Slot>();
    std::erase_if(slots, [](const auto& entry) { return entry.second.expired(); });
  }
  return slot;
}

CacheOutcome fill(Slot& slot, const std::string& key, const Toolchain& toolchain, bool may_compile) {
  const std::scoped_lock lock(slot.mutex);
  if (slot.module) return CacheOutcome::memory;
  if (const std::optional<std::string> cached = read_cached_object(key)) {
    slot.module = toolchain.link(*cached);
    return CacheOutcome::disk;
  }
  if (!may_compile) {
    fail("the kernel is not in the cache at {}, and compiling is forbidden", cache_directory().string());
  }
  const std::string object = toolchain.compile();
  slot.module = toolchain.link(object);
  write_cached_object(key, object);
  return CacheOutcome::miss;
}

}  // namespace

Loaded load_cached(const std::string& source, const Toolchain& toolchain, bool may_compile) {
  const std::string key = toolchain.digest + source;
  const std::shared_ptr<Slot> slot = find_slot(fmt::format("{}{}", toolchain.place, key));
  const CacheOutcome outcome = fill(*slot, key, toolchain, may_compile);
  return {.module = {slot, slot->module.get()}, .outcome = outcome};
}

}  // namespace tulle::jit
