#include "runtime/support/fork_barrier.hpp"

#include <pthread.h>

namespace tulle {
namespace {

// Unlike `std::shared_mutex`, this kind lets a waiting `fork` through a stream of readers.
constexpr pthread_rwlock_t open_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
pthread_rwlock_t lock = open_lock;
thread_local int depth = 0;

[[maybe_unused]] const int delays_forks = pthread_atfork(
    [] { pthread_rwlock_wrlock(&lock); }, [] { pthread_rwlock_unlock(&lock); }, [] { lock = open_lock; });

}  // namespace

ForkBarrier::ForkBarrier() {
  if (depth++ == 0) pthread_rwlock_rdlock(&lock);
}

ForkBarrier::~ForkBarrier() {
  if (--depth == 0) pthread_rwlock_unlock(&lock);
}

}  // namespace tulle
