#include "runtime/support/threads.hpp"

#include <omp.h>
#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>

namespace tulle {
namespace {

// libgomp's idle threads do not exist in a forked child, which would wait for them forever.
void release_threads_before_forks() {
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
}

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

int thread_count(int requested) { return requested > 0 ? requested : omp_get_max_threads(); }

void run_tasks(int count, int threads, void (*task)(const void*, int, int), const void* closure) {
  threads = std::min(threads, count);
  if (threads <= 1) {
    for (int index = 0; index < count; ++index) task(closure, index, 0);
    return;
  }
  release_threads_before_forks();
  FirstFailure failure;
  std::atomic<int> claimed = 0;
#pragma omp parallel num_threads(threads)
  {
    const int thread = omp_get_thread_num();
    const int team = omp_get_num_threads();
    for (int index = thread; index<count; index = count> team ? team + claimed++ : count) {
      try {
        task(closure, index, thread);
      } catch (...) {
        failure.record(index);
      }
    }
  }
  failure.rethrow();
}

}  // namespace tulle
