#include "runtime/execute/scratch.hpp"

#include <algorithm>
#include <cstdlib>

#include <tulle/buffer.hpp>
#include <tulle/context.hpp>

namespace tulle {
namespace {

std::shared_ptr<void> zeros(std::int64_t bytes) {
  // The pages of a large `calloc` cost nothing until they are touched.
  if (!current_context().allocator) return {std::calloc(bytes, 1), std::free};
  return std::const_pointer_cast<void>(Buffer::filled(std::uint8_t{0}, bytes).owner());
}

}  // namespace

// Generated code has no unwind tables, so a failure must come back as null.
void* ScratchBlocks::reserve_block(Scratch* scratch, int number, std::int64_t bytes) noexcept try {
  std::vector<Block>& blocks = static_cast<ScratchBlocks*>(scratch)->blocks_;
  blocks.resize(std::max<std::size_t>(blocks.size(), number + 1));
  Block& block = blocks[number];
  if (block.memory == nullptr || block.bytes < bytes) block = {zeros(std::max<std::int64_t>(bytes, 1)), bytes};
  return block.memory.get();
} catch (...) {
  return nullptr;
}

}  // namespace tulle
