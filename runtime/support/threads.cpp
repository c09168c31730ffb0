#include "runtime/support/threads.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>

#include <tulle/context.hpp>

#include "runtime/support/limits.hpp"

namespace tulle {
namespace {

// libgomp's idle threads do not exist in a forked child, which would wait for them forever.
[[maybe_unused]] const int releases_threads_before_forks =
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);

/// Consecutive tasks that one thread starts on, so that from call to call it finds their data in its own cache.
/// A thread that has finished its share helps with the others.
struct alignas(64) Share {
  int next;
  int end;

  int claim() { return std::atomic_ref(next).fetch_add(1, std::memory_order_relaxed); }
};
constexpr int max_shares = 128;

class FirstFailure {
 public:
  void record(int index) {
    const std::scoped_lock lock(mutex_);
    if (failure_ && index > index_) return;
    failure_ = std::current_exception();
    index_ = index;
  }
  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  std::mutex mutex_;
  std::exception_ptr failure_;
  int index_ = 0;
};

/// The tasks of one call, shared out among workers. Each line of it that a worker reads comes from another core.
class alignas(64) Team {
 public:
  Team(int count, int workers, void (*task)(const void*, int, int), const void* closure)
      : count_(count), share_count_(std::min(workers, max_shares)), task_(task), closure_(closure) {
    for (int share = 0; share < share_count_ && count > share_count_; ++share)
      shares_[share] = {first_of(share) + 1, first_of(share + 1)};
  }

  void work(int worker, int workers) {
    // Tasks allocate as their caller does, and start no threads of their own.
    const ContextScope scope({.threads = 1, .allocator = allocator_});
    if (count_ > share_count_) __builtin_prefetch(&shares_[worker % share_count_], 1);
    // No worker takes another's first task, so each runs one.
    for (int share = worker; share < share_count_; share += workers) run(first_of(share), worker);
    for (int turn = 0; turn < share_count_ && count_ > share_count_; ++turn) {
      Share& share = shares_[(worker + turn) % share_count_];
      for (int index = share.claim(); index < share.end; index = share.claim()) run(index, worker);
    }
  }

  void rethrow() const { failure_.rethrow(); }

 private:
  int first_of(int share) const { return static_cast<int>(std::int64_t{count_} * share / share_count_); }

  void run(int index, int worker) try { task_(closure_, index, worker); } catch (...) {
    failure_.record(index);
  }

  int count_;
  int share_count_;
  void (*task_)(const void*, int, int);
  const void* closure_;
  std::shared_ptr<std::pmr::memory_resource> allocator_ = current_context().allocator;
  FirstFailure failure_;
  std::array<Share, max_shares> shares_;
};

template <class Work>
void run_on(ThreadPool& pool, int workers, Work work) {
  pool.run(workers, [](void* closure, int worker) { (*static_cast<Work*>(closure))(worker); }, &work);
}

}  // namespace

int thread_count(int requested) {
  const Context& context = current_context();
  if (requested <= 0) requested = context.threads;
  if (requested <= 0) requested = context.pool ? context.pool->size() : omp_get_max_threads();
  return std::clamp(requested, 1, limits::max_threads);
}

void run_tasks(int count, int threads, void (*task)(const void*, int, int), const void* closure) {
  threads = std::min(threads, count);
  if (threads <= 1) {
    for (int index = 0; index < count; ++index) task(closure, index, 0);
    return;
  }
  Team team(count, threads, task, closure);
  if (ThreadPool* const pool = current_context().pool.get()) {
    run_on(*pool, threads, [&](int worker) { team.work(worker, threads); });
  } else {
#pragma omp parallel num_threads(threads) firstprivate(closure)
    {
      __builtin_prefetch(closure);
      team.work(omp_get_thread_num(), omp_get_num_threads());
    }
  }
  team.rethrow();
}

}  // namespace tulle
