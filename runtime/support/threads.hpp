#pragma once

namespace tulle {

/// `requested` or, if that is 0, the current context's count.
int thread_count(int requested = 0);

/// Runs `task(closure, index, thread)` for every index below `count`, on the current context's pool. Thread numbers
/// are below `threads`. Rethrows the exception of the lowest index that threw.
void run_tasks(int count, int threads, void (*task)(const void*, int, int), const void* closure);

template <class Task>
void parallel_for(int count, int threads, const Task& task) {
  const auto call = [](const void* closure, int index, int thread) {
    (*static_cast<const Task*>(closure))(index, thread);
  };
  // A line of its own, which this thread does not write again while others read it.
  const struct alignas(64) {
    Task task;
  } shared{task};
  run_tasks(count, threads, call, &shared.task);
}

}  // namespace tulle
