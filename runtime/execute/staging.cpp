#include "runtime/execute/staging.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <optional>
#include <utility>

#include "runtime/support/threads.hpp"
#include "runtime/values/arrays.hpp"

namespace tulle {
namespace {

/// `memcpy` would use a string instruction, which waits for each line that another core wrote last.
void copy_bytes(const std::byte* from, const std::byte* end, std::byte* to) {
  constexpr std::ptrdiff_t line = 64;
  constexpr std::ptrdiff_t lead = 16 * line;
  for (; end - from >= line; from += line, to += line) {
    __builtin_prefetch(to + std::min(lead, end - from), 1);
    std::memcpy(to, from, line);
  }
  std::copy(from, end, to);
}

/// What the threads share. A chunk is only ever waited for after a running thread has taken it.
struct Progress {
  Progress(const Storage& result, std::span<const std::int64_t> offsets, int chunks)
      : head(static_cast<int>(
            std::ranges::find_if(result.levels, [](const LevelBuffers& level) { return level.positions.size() > 0; }) -
            result.levels.begin())),
        counts(chunks) {
    for (std::size_t at = head; at < offsets.size(); at += result.levels.size()) bounds.push_back(offsets[at]);
    bounds.push_back(result.values.size());
  }

  void publish(int chunk, std::int64_t count) {
    counts[chunk].value = count;
    counts[chunk].is_known = 1;
    counts[chunk].is_known.notify_all();
  }

  struct Count {
    std::int64_t value = 0;
    std::atomic<int> is_known = 0;
  };
  int head;  ///< The level with positions.
  std::vector<Count> counts;
  std::vector<std::int64_t> bounds;  ///< Where the chunks would start if each had all the entries that it could.
  std::atomic<int> next = 0;
};

}  // namespace

class Staging::Worker {
 public:
  Worker(const Storage& result, Progress& progress, Launcher& launcher, int thread)
      : result_(result), progress_(progress), launcher_(launcher), thread_(thread) {}

  void work(std::array<Storage, 2>& stages) {
    std::optional<int> staged;
    for (int chunk = progress_.next++; chunk < std::ssize(progress_.counts); chunk = progress_.next++) {
      if (staged && knows_start_of(*staged)) place(*std::exchange(staged, std::nullopt), stages[0]);
      if (!staged && knows_start_of(chunk)) {
        compute(chunk, nullptr);
        continue;
      }
      compute(chunk, &stages[1]);
      if (staged) place(*staged, stages[0]);
      staged = chunk;
      std::swap(stages[0], stages[1]);
    }
    if (staged) place(*staged, stages[0]);
  }

 private:
  /// Moves `start_` on towards that of `chunk`.
  bool knows_start_of(int chunk) {
    while (counted_ < chunk && progress_.counts[counted_].is_known != 0) start_ += progress_.counts[counted_++].value;
    return counted_ == chunk;
  }

  /// In place, if there is no stage.
  void compute(int chunk, Storage* stage) try {
    if (stage != nullptr) reserve(*stage, progress_.bounds[chunk + 1] - progress_.bounds[chunk]);
    const std::int64_t first = stage != nullptr ? 0 : start_;
    std::vector<std::int64_t> counts(result_.levels.size(), first);
    launcher_.compute_into(stage != nullptr ? *stage : result_, chunk, thread_, counts.data());
    progress_.publish(chunk, counts[progress_.head] - first);
  } catch (...) {
    progress_.publish(chunk, 0);
    throw;
  }

  void reserve(Storage& stage, std::int64_t entries) const {
    if (stage.levels.empty() || stage.values.size() < entries) {
      // Built aside, since the stage outlives a call that fails to allocate.
      Storage larger = result_;
      for (LevelBuffers& level : std::span(larger.levels).subspan(progress_.head)) {
        level.coordinates = Buffer::allocate(level.coordinates.type(), entries);
      }
      larger.values = Buffer::allocate(larger.type, entries);
      stage = std::move(larger);
    }
    // Not owned, so that the result's buffers can be used again.
    const Buffer& positions = result_.levels[progress_.head].positions;
    stage.levels[progress_.head].positions = Buffer(positions.type(), positions.data(), positions.size());
  }

  void place(int chunk, const Storage& stage) {
    while (!knows_start_of(chunk)) progress_.counts[counted_].is_known.wait(0);
    const auto move = [&, count = progress_.counts[chunk].value](const Buffer& from, const Buffer& to) {
      copy_bytes(address_of(from, 0), address_of(from, count), address_of(to, start_));
    };
    for (std::size_t level = progress_.head; level < stage.levels.size(); ++level) {
      move(stage.levels[level].coordinates, result_.levels[level].coordinates);
    }
    move(stage.values, result_.values);
    if (progress_.head == 0) return;
    // The chunks are ranges of the first level, and the levels down to the head are full.
    const std::span ends = result_.levels[progress_.head].positions.as<std::int64_t>().subspan(1);
    const std::int64_t fibers = std::ssize(ends) / std::max<std::int64_t>(result_.level_size(0), 1);
    const auto [begin, end] = launcher_.range_of(chunk);
    for (std::int64_t& fiber_end : ends.subspan(begin * fibers, (end - begin) * fibers)) fiber_end += start_;
  }

  const Storage& result_;
  Progress& progress_;
  Launcher& launcher_;
  int thread_;
  int counted_ = 0;  ///< The chunks whose entries `start_` has counted.
  std::int64_t start_ = 0;
};

std::int64_t Staging::fill(const Storage& result, std::span<std::int64_t> offsets, Launcher& launcher, int threads) {
  Progress progress(result, offsets, launcher.chunk_count());
  stages_.resize(threads);
  parallel_for(std::min(threads, launcher.chunk_count()), threads,
               [&](int worker, int thread) { Worker(result, progress, launcher, thread).work(stages_[worker]); });
  std::int64_t count = 0;
  for (std::size_t chunk = 0; chunk < progress.counts.size(); ++chunk) {
    offsets[(chunk * result.levels.size()) + progress.head] =
        std::exchange(count, count + progress.counts[chunk].value);
  }
  if (progress.head == 0) result.levels[0].positions.as<std::int64_t>()[1] = count;
  return count;
}

}  // namespace tulle
