#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <tulle/buffer.hpp>

namespace tulle {

/// Hands out again the buffers that nothing else holds any more, such as those of the result before the last.
/// Fresh pages cost more to fault in than most kernels take to fill them.
class BufferPool {
 public:
  /// While it lives, the pool serves `Buffer::allocate` on this thread. The first round keeps nothing, since it may be
  /// the only one; each later one forgets the buffers that neither of the last two asked for.
  class Round {
   public:
    explicit Round(BufferPool& pool);
    Round(const Round&) = delete;
    ~Round();

   private:
    BufferPool* outer_;
  };

  /// From the pool whose round this thread is in, if any.
  static std::optional<Buffer> reuse(Type type, std::int64_t size);
  static void remember(const Buffer& buffer);

 private:
  struct Entry {
    Buffer buffer;
    int idle_rounds = 0;
  };
  std::vector<Entry> entries_;
  bool is_new_ = true;
};

}  // namespace tulle
