#pragma once

namespace tulle {

/// `requested`, or OpenMP's default if that is 0.
int thread_count(int requested = 0);

/// Runs `task(closure, index, thread)` for every index below `count`. Thread numbers are below `threads`.
/// Rethrows the exception of the lowest index that threw.
void run_tasks(int count, int threads, void (*task)(const void*, int, int), const void* closure);

template <class Task>
void parallel_for(int count, int threads, const Task& task) {
  const auto call = [](const void* closure, int index, int thread) {
    (*static_cast<const Task*>(closure))(index, thread);
  };
  run_tasks(count, threads, call, &task);
}

}  // namespace tulle
