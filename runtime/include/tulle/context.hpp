#pragma once

#include <cstdint>
#include <memory>
#include <memory_resource>

namespace tulle {

class Device;

/// A host's threads, which Tulle then uses in place of OpenMP's.
class ThreadPool {
 public:
  virtual ~ThreadPool() = default;
  /// How many workers can run at once.
  virtual int size() const = 0;
  /// Calls `work(closure, worker)` once for each worker below `workers`, on any threads and in any order, and returns
  /// when all have finished. Workers never throw, use the pool, or wait for one that has yet to start.
  virtual void run(int workers, void (*work)(void* closure, int worker), void* closure) = 0;
};

/// What a call may use of the machine. Members other than `min_chunk_work`, if unset, come from the current context.
struct Context {
  int threads = 0;  ///< 0 is the pool's size, or OpenMP's default.
  /// The estimated work, in multiply-adds, below which a chunk is not worth a thread. 0 forces parallelism.
  std::int64_t min_chunk_work = 4096;
  std::shared_ptr<ThreadPool> pool = {};
  /// For results, temporaries and workspaces, which keep it alive. It is called from many threads.
  std::shared_ptr<std::pmr::memory_resource> allocator = {};

  void* stream = nullptr;  ///< A `cudaStream_t`; by default the legacy stream.
  std::shared_ptr<std::pmr::memory_resource> device_allocator = {};
  std::shared_ptr<Device> device = {};  ///< By default the GPU that is current on the calling thread.
};

/// Makes a context current on this thread for as long as it lives. That reaches the calls that take none, such as
/// `read`, `convert` and assignments.
class ContextScope {
 public:
  explicit ContextScope(const Context& context);
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope();

 private:
  Context context_;
  const Context* outer_;
};

const Context& current_context();

}  // namespace tulle
