#pragma once

#include <cstdint>

namespace tulle {

/// What a call may use of the machine.
struct Context {
  int threads = 0;  ///< 0 is OpenMP's default.
  /// The estimated work, in multiply-adds, below which a chunk is not worth a thread. 0 forces parallelism.
  std::int64_t min_chunk_work = 4096;
};

}  // namespace tulle
