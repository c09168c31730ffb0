#include "runtime/kernel/offers.hpp"

#include <algorithm>
#include <mutex>

#include <tulle/emitted.hpp>

#include "runtime/support/fork_barrier.hpp"

namespace tulle::emitted {
namespace {

struct Entry {
  const Offer* offer;
  std::string_view request;
  const Kernel& (*kernel)();
};

/// Libraries add and withdraw theirs as they are loaded and unloaded, at any time.
template <class Action>
auto with_entries(const Action& action) {
  const ForkBarrier barrier;
  static std::mutex mutex;
  static std::vector<Entry> entries;
  const std::scoped_lock lock(mutex);
  return action(entries);
}

}  // namespace

Offer::Offer(const char* request, const Kernel& (*kernel)()) {
  with_entries([&](std::vector<Entry>& entries) { entries.push_back({this, request, kernel}); });
}

Offer::~Offer() {
  with_entries([&](std::vector<Entry>& entries) { entries.erase(std::ranges::find(entries, this, &Entry::offer)); });
}

std::optional<Kernel> find_offer(std::string_view request) {
  return with_entries([&](const std::vector<Entry>& entries) {
    const auto found = std::ranges::find(entries, request, &Entry::request);
    return found != entries.end() ? std::optional(found->kernel()) : std::nullopt;
  });
}

}  // namespace tulle::emitted
