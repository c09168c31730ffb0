#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include <tulle/kernel/task.hpp>

namespace tulle {

/// Serves a `kernel::Scratch`.
class ScratchBlocks : public kernel::Scratch {
 public:
  explicit ScratchBlocks(std::int64_t table_limit) : Scratch{reserve_block, table_limit} {}

 private:
  struct Block {
    std::shared_ptr<void> memory;
    std::int64_t bytes = 0;
  };

  static void* reserve_block(Scratch* scratch, int number, std::int64_t bytes) noexcept;

  std::vector<Block> blocks_;
};

}  // namespace tulle
