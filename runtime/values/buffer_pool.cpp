#include "runtime/values/buffer_pool.hpp"

#include <algorithm>
#include <utility>

namespace tulle {
namespace {

/// The heap keeps smaller blocks itself, and gives back the one that is likeliest to be in the cache.
constexpr std::size_t min_pooled_bytes = 4 << 20;

constinit thread_local BufferPool* current = nullptr;

}  // namespace

BufferPool::Round::Round(BufferPool& pool)
    : outer_(std::exchange(current, std::exchange(pool.is_new_, false) ? nullptr : &pool)) {
  std::erase_if(pool.entries_, [](Entry& entry) { return ++entry.idle_rounds > 2; });
}

BufferPool::Round::~Round() { current = outer_; }

std::optional<Buffer> BufferPool::reuse(Type type, std::int64_t size) {
  if (current == nullptr) return std::nullopt;
  const auto found = std::ranges::find_if(current->entries_, [&](const Entry& entry) {
    return entry.buffer.is_sole_owner() && entry.buffer.type() == type && entry.buffer.size() == size;
  });
  if (found == current->entries_.end()) return std::nullopt;
  found->idle_rounds = 0;
  return found->buffer;
}

void BufferPool::remember(const Buffer& buffer) {
  if (current != nullptr && buffer.size() * size_of(buffer.type()) >= min_pooled_bytes)
    current->entries_.push_back({buffer});
}

}  // namespace tulle
