#include "runtime/execute/launcher.hpp"

#include <algorithm>

#include "runtime/storage/partition.hpp"
#include "runtime/storage/values.hpp"
#include "runtime/support/fail.hpp"
#include "runtime/support/threads.hpp"
#include "runtime/values/arrays.hpp"

namespace tulle {
namespace {

using Source = Executable::Source;

/// More chunks than threads even out what entry counts do not predict, once each is this many times the minimum.
constexpr int max_chunks_per_thread = 8;
constexpr double spare_chunk_factor = 8;
/// A spare chunk with its own partial result needs this much more work for each cell of it.
constexpr double spare_partial_factor = 4096;
/// A chunk that is staged should fit the cache. With smaller ones, threads often wait for each other's counts.
constexpr double staged_entries = 50'000;
constexpr int max_staged_chunks = 1 << 16;
/// A partial result must cost less to clear and combine than its chunk's work.
constexpr double work_per_partial_cell = 1;
/// Painting or combining a cell, as a share of a multiply-add.
constexpr double work_per_painted_cell = 0.125;
/// Tables with a slot per coordinate may be this much larger than the operands.
constexpr double table_slots_per_entry = 16;
constexpr double min_table_limit = 1 << 12;
constexpr double max_table_limit = 1 << 26;

int affordable_chunks(double work, double work_per_chunk, int most) {
  return work >= work_per_chunk * most ? most : std::max(1, static_cast<int>(work / work_per_chunk));
}

}  // namespace

void Launcher::prepare() {
  if (version_ == frame_.version) return;
  gather_arguments();
  cut_chunks();
  if (step_.count != nullptr) notes_.resize(chunk_count(), ScratchBlocks(0));
  version_ = frame_.version;
}

void Launcher::gather_arguments() {
  arguments_.resize(step_.arguments.size());
  std::ranges::transform(step_.arguments, arguments_.begin(),
                         [&](const Source& source) { return frame_.fetch(source); });
}

void Launcher::cut_chunks() {
  const double entries = frame_.entries_touched(step_);
  const int threads = frame_.context.threads;
  const double table_limit = std::clamp(table_slots_per_entry * entries, min_table_limit, max_table_limit);
  while (std::ssize(scratch_) < threads) scratch_.emplace_back(static_cast<std::int64_t>(table_limit));
  if (!step_.split) {
    bounds_ = {0, 0};
    return;
  }

  const Executable::Split& split = *step_.split;
  const double work = step_.work_per_entry * entries;
  const auto least = static_cast<double>(frame_.context.min_chunk_work);
  int chunks = affordable_chunks(work, least, threads);
  const Buffer values = split.reduces ? frame_.slots[step_.result]->values : Buffer();
  const double partial_work = least > 0 ? work_per_partial_cell * static_cast<double>(values.size()) : 0;
  chunks = affordable_chunks(work, partial_work, chunks);
  if (chunks > 1 && !split.repeats_outer_loops) {
    const double spare_work = spare_chunk_factor * least + spare_partial_factor * static_cast<double>(values.size());
    chunks *= affordable_chunks(work / chunks, spare_work, max_chunks_per_thread);
    if (step_.counts_an_upper_bound)
      chunks = std::max(chunks, affordable_chunks(entries, staged_entries, max_staged_chunks));
  }
  partials_.resize(split.reduces ? chunks - 1 : 0);
  for (Buffer& partial : partials_) {
    if (partial.data() == nullptr || partial.size() != values.size()) {
      partial = Buffer::allocate(values.type(), values.size());
    }
  }
  const std::int64_t extent = frame_.extent_of(split);
  bounds_ = split.guide_slot < 0 || split.by_position
                ? even_bounds(extent, chunks)
                : balanced_bounds(*frame_.slots[split.guide_slot], split.guide_level, extent, chunks);
}

void Launcher::call(kernel::Function function, const std::vector<kernel::Argument>& arguments, int chunk, int thread,
                    void* values, std::int64_t* counts) {
  kernel::Task task{arguments.data(), bounds_[chunk], bounds_[chunk + 1], counts, &scratch_[thread]};
  task.has_pattern = result_has_pattern;
  if (!notes_.empty()) task.notes = &notes_[chunk];
  function(task, values);
  if (task.divided_by_zero) fail("integer division by zero");
  if (task.out_of_memory) fail("a workspace cannot fit in memory");
}

void Launcher::compute_into(const Storage& result, int chunk, int thread, std::int64_t* counts) {
  std::vector<kernel::Argument> arguments = arguments_;
  for (std::size_t number = 0; number < arguments.size(); ++number) {
    const Source& source = step_.arguments[number];
    if (source.slot == step_.result) arguments[number] = frame_.fetch(source, &result);
  }
  call(step_.compute, arguments, chunk, thread, result.values.data(), counts);
}

void Launcher::launch(kernel::Function function, void* values, std::span<std::int64_t> counts) {
  const std::size_t share = counts.size() / chunk_count();
  // Captured by value, so that a worker fetches just one line of this thread's stack.
  parallel_for(chunk_count(), frame_.context.threads, [=, this, first = counts.data()](int chunk, int thread) {
    call(function, arguments_, chunk, thread, values, first + chunk * share);
  });
}

template <class Task>
void Launcher::for_ranges(const Buffer& values, const Task& task) const {
  const int ranges = affordable_chunks(work_per_painted_cell * static_cast<double>(values.size()),
                                       static_cast<double>(frame_.context.min_chunk_work), frame_.context.threads);
  parallel_for(ranges, ranges, [&](int range, int /*thread*/) {
    const Interval part = Interval{0, values.size()}.part(range, ranges);
    task(part.begin, part.end);
  });
}

void Launcher::paint(const Buffer& values) const {
  if (!step_.background) return;
  for_ranges(values,
             [&](std::int64_t begin, std::int64_t end) { fill_range(*step_.background, values.data(), begin, end); });
}

void Launcher::compute(const Buffer& values) {
  if (partials_.empty()) {
    paint(values);
    return launch(step_.compute, values.data(), {});
  }
  parallel_for(chunk_count(), frame_.context.threads,
               [this, total = values.data(), size = values.size()](int chunk, int thread) {
                 void* const own = chunk == 0 ? total : partials_[chunk - 1].data();
                 if (step_.background) fill_range(*step_.background, own, 0, size);
                 call(step_.compute, arguments_, chunk, thread, own, nullptr);
               });
  // In chunk order, so that the same thread count gives the same bits.
  for_ranges(values, [&](std::int64_t begin, std::int64_t end) {
    for (const Buffer& partial : partials_) {
      const kernel::Argument argument{partial.data()};
      kernel::Task task{&argument, begin, end};
      step_.combine(task, values.data());
    }
  });
}

}  // namespace tulle
