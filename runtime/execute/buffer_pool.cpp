#include "runtime/execute/buffer_pool.hpp"

#include <algorithm>

namespace tulle {

void BufferPool::start_round() {
  std::erase_if(entries_, [](Entry& entry) { return ++entry.idle_rounds > 2; });
}

Buffer BufferPool::allocate(Type type, std::int64_t size) {
  const auto found = std::ranges::find_if(entries_, [&](const Entry& entry) {
    return entry.buffer.is_sole_owner() && entry.buffer.type() == type && entry.buffer.size() == size;
  });
  if (found == entries_.end()) return entries_.emplace_back(Buffer::allocate(type, size)).buffer;
  found->idle_rounds = 0;
  return found->buffer;
}

}  // namespace tulle
