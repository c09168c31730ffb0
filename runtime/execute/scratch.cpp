#include "runtime/execute/scratch.hpp"

#include <algorithm>
#include <new>

namespace tulle {

// Generated code has no unwind tables, so a failure must come back as null.
void* ThreadScratch::reserve_block(Scratch* scratch, int number, std::int64_t bytes) noexcept try {
  std::vector<Block>& blocks = static_cast<ThreadScratch*>(scratch)->blocks_;
  blocks.resize(std::max<std::size_t>(blocks.size(), number + 1));
  Block& block = blocks[number];
  if (block.memory == nullptr || block.bytes < bytes) {
    // The pages of a large `calloc` cost nothing until they are touched.
    block.memory.reset(std::calloc(std::max<std::int64_t>(bytes, 1), 1));
    block.bytes = bytes;
  }
  return block.memory.get();
} catch (const std::bad_alloc&) {
  return nullptr;
}

}  // namespace tulle
