#include "runtime/support/threads.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <exception>
#include <mutex>
#include <utility>

namespace tulle {
namespace {

thread_local int chosen_threads = 0;

// libgomp's idle threads do not exist in a forked child, which would wait for them forever.
void release_threads_before_forks() {
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
}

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

}  // namespace

int thread_count(int requested) {
  if (requested > 0) return requested;
  return chosen_threads > 0 ? chosen_threads : omp_get_max_threads();
}

ChosenThreads::ChosenThreads(int threads) : outer_(std::exchange(chosen_threads, threads)) {}
ChosenThreads::~ChosenThreads() { chosen_threads = outer_; }

void run_tasks(int count, int threads, void (*task)(const void*, int, int), const void* closure) {
  threads = std::min(threads, count);
  if (threads <= 1) {
    for (int index = 0; index < count; ++index) task(closure, index, 0);
    return;
  }
  release_threads_before_forks();
  FirstFailure failure;
  std::array<Share, max_shares> shares;
  const int share_count = std::min(threads, max_shares);
  const auto first_of = [&](int share) { return static_cast<int>(std::int64_t{count} * share / share_count); };
  for (int share = 0; share < share_count; ++share) shares[share] = {first_of(share) + 1, first_of(share + 1)};
#pragma omp parallel num_threads(threads)
  {
    const int thread = omp_get_thread_num();
    const auto run = [&](int index) {
      try {
        task(closure, index, thread);
      } catch (...) {
        failure.record(index);
      }
    };
    // No thread takes another's first task, so the caller's always runs one, and can report progress.
    for (int share = thread; share < share_count; share += omp_get_num_threads()) run(first_of(share));
    for (int turn = 0; turn < share_count && count > share_count; ++turn) {
      Share& share = shares[(thread + turn) % share_count];
      for (int index = share.claim(); index < share.end; index = share.claim()) run(index);
    }
  }
  failure.rethrow();
}

}  // namespace tulle
