#pragma once

#include <cstdint>
#include <vector>

#include <tulle/buffer.hpp>

namespace tulle {

/// Hands out again the buffers that nothing else holds any more, such as those of the result before the last.
/// Fresh pages cost more to fault in than most kernels take to fill them.
class BufferPool {
 public:
  /// Forgets the buffers that neither of the last two rounds asked for.
  void start_round();
  /// Uninitialised.
  Buffer allocate(Type type, std::int64_t size);

 private:
  struct Entry {
    Buffer buffer;
    int idle_rounds = 0;
  };
  std::vector<Entry> entries_;
};

}  // namespace tulle
