#include "runtime/device/launcher.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "runtime/execute/assembly.hpp"
#include "runtime/support/fail.hpp"

namespace tulle {
namespace {

using kernel::Launch;
using Source = Executable::Source;

constexpr double max_tasks = 1 << 24;
/// A workspace's first table takes about this much.
constexpr std::int64_t arena_bytes_per_task = 2048;
constexpr std::size_t header_size = sizeof(Launch) / sizeof(kernel::Argument);

bool is_aligned(const Storage& storage) {
  return storage.value_strides.empty() &&
         reinterpret_cast<std::uintptr_t>(storage.values.address()) % kernel::widest_load == 0;
}

}  // namespace

DeviceLauncher::DeviceLauncher(Frame& frame, const Executable::Step& step, const Chores& chores)
    : frame_(frame),
      step_(step),
      chores_(chores),
      queue_(chores.queue()),
      parameter_(header_size + step.arguments.size() + 1) {
  if (!step.warps) return;
  count_ = chores.kernel(step.warps->count);
  compute_ = chores.kernel(step.warps->compute);
  if (step.may_divide_by_zero || step.warps->has_workspace) status_ = queue_.allocate(u8, sizeof(kernel::Status));
}

/// Ranges only balance the work, so those of an earlier run serve even if a borrowed pattern has been edited.
void DeviceLauncher::cut_tasks() {
  if (std::exchange(version_, frame_.version) == frame_.version) return;
  const std::int64_t extent = step_.split ? frame_.extent_of(*step_.split) : 0;
  const double wanted = step_.work_per_entry * frame_.entries_touched(step_) / step_.warps->work_per_task;
  const double least = frame_.context.min_chunk_work == 0 ? frame_.context.threads : 1;
  const bool may_cut = step_.warps->cuts_fibers;
  const std::int64_t parts = extent + (may_cut ? frame_.slots[step_.split->guide_slot]->position_count(1) : 0);
  const auto tasks =
      std::clamp<std::int64_t>(parts, 1, static_cast<std::int64_t>(std::clamp(wanted, least, max_tasks)));
  if (bounds_.size() != tasks + 1) bounds_ = queue_.allocate(i64, tasks + 1);
  const auto& split = step_.split;
  const bool is_guided = split && split->guide_slot >= 0 && split->guide_level == 0 && !split->by_position;
  is_cut_ = chores_.partition(bounds_, extent, is_guided ? frame_.slots[split->guide_slot].get() : nullptr, may_cut);
  if (step_.warps->has_workspace && arena_.size() < tasks * arena_bytes_per_task)
    arena_ = queue_.allocate(u8, tasks * arena_bytes_per_task);
}

void DeviceLauncher::launch(void* kernel, bool is_counting) {
  const Storage* result = is_counting ? nullptr : frame_.slots[step_.result].get();
  bool are_aligned = result == nullptr || is_aligned(*result);
  for (std::size_t number = 0; const Source& source : step_.arguments) {
    parameter_[header_size + number++] = frame_.fetch(source);
    if (source.kind == Source::Kind::values) are_aligned &= is_aligned(*frame_.slots[source.slot]);
  }
  do {
    const Launch launch{.tasks = bounds_.size() - 1,
                        .bounds = static_cast<const std::int64_t*>(bounds_.address()),
                        .result = result != nullptr ? result->values.address() : nullptr,
                        .counts = static_cast<std::int64_t*>(counts_.address()),
                        .status = static_cast<kernel::Status*>(status_.address()),
                        .arena = static_cast<std::uint8_t*>(arena_.address()),
                        .arena_bytes = static_cast<std::uint64_t>(arena_.size()),
                        .is_counting = is_counting,
                        .is_aligned = are_aligned};
    std::memcpy(parameter_.data(), &launch, sizeof launch);
    queue_.clear(status_);
    queue_.launch(kernel, launch.tasks * step_.warps->lanes, parameter_.data());
  } while (!check_status());
}

bool DeviceLauncher::check_status() {
  kernel::Status status{};
  if (status_.size() > 0) queue_.copy(status_, {u8, &status, sizeof status});
  if (status.out_of_memory != 0) {
    const std::int64_t bytes = 4 * std::exchange(arena_, {}).size();
    arena_ = queue_.allocate(u8, bytes);
    return false;
  }
  if (status.divided_by_zero != 0) fail("integer division by zero");
  return true;
}

void DeviceLauncher::compute() {
  cut_tasks();
  if (step_.background && (is_cut_ || !step_.warps->paints_only_if_cut))
    chores_.paint(frame_.slots[step_.result]->values, *step_.background);
  launch(compute_, false);
}

void DeviceLauncher::assemble() {
  Storage result = outline_to_assemble(frame_, step_);
  const int levels = result.format.level_count();
  cut_tasks();
  // With a last row of zeros, which the scan turns into the totals.
  if (counts_.size() != bounds_.size() * levels) counts_ = queue_.allocate(i64, bounds_.size() * levels);
  queue_.clear(counts_);
  launch(count_, true);
  for (int level = 0; level < levels; ++level) {
    if (traits(result.format.level(level).kind).has_positions)
      chores_.sum_before(counts_.slice(level, bounds_.size(), levels));
  }
  std::vector<std::int64_t> totals(levels);
  queue_.copy(counts_.slice(counts_.size() - levels, levels), totals);

  result.device_counts =
      allocate_levels(result, totals, [&](Type type, std::int64_t size) { return queue_.allocate(type, size); });
  for (const LevelBuffers& level : result.levels) queue_.clear(level.positions);
  if (const Buffer& root = result.levels[0].positions; root.size() > 0)
    queue_.copy(std::span(totals).first(1), root.slice(1, 1));
  if (step_.background) chores_.paint(result.values, *step_.background);
  frame_.set(step_.result, std::move(result));
  launch(compute_, false);
  for (const LevelBuffers& level : frame_.slots[step_.result]->levels) {
    if (level.positions.size() > 0 && !step_.delimits_every_fiber) chores_.greatest_up_to(level.positions);
  }
}

}  // namespace tulle
