#include "runtime/execute/assembly.hpp"

#include <algorithm>
#include <cstring>
#include <numeric>
#include <utility>

#include "runtime/storage/values.hpp"
#include "runtime/support/threads.hpp"
#include "runtime/values/indices.hpp"

namespace tulle {
namespace {

/// Counting takes as long as the result is large, so a result known to be too large is refused first.
void check_that_every_cell_fits(Storage outline) {
  outline.format = dense.for_order(outline.format.order());
  Buffer::allocate(outline.type, value_count(outline));
}

void copy_range(const Buffer& from, std::int64_t first, std::int64_t count, const Buffer& to,
                std::int64_t destination) {
  const std::size_t element = size_of(from.type());
  std::memcpy(static_cast<std::byte*>(to.data()) + destination * element,
              static_cast<const std::byte*>(from.data()) + first * element, count * element);
}

}  // namespace

void Assembly::build() {
  pool_.start_round();
  frame_.set(step_.result, allocate());
  fill();
  if (step_.counts_an_upper_bound) close_gaps();
}

Storage Assembly::allocate() {
  Storage result = frame_.outline(step_.result);
  if (step_.stores_every_cell) check_that_every_cell_fits(result);
  const int levels = result.format.level_count();
  offsets_.assign(static_cast<std::size_t>(launcher_.chunk_count()) * levels, 0);
  launcher_.launch(step_.count, nullptr, offsets_);

  const Type coordinate_type = result.format.coordinate_width() == 32 ? i32 : i64;
  std::int64_t count = 1;
  for (int level = 0; level < levels; ++level) {
    const LevelTraits& kind = traits(result.format.level(level).kind);
    auto& [positions, coordinates] = result.levels[level];
    if (kind.full) count = checked_product(count, result.level_size(level));
    if (kind.has_positions) {
      positions = pool_.allocate(i64, count + 1);
      const std::span ends = positions.as<std::int64_t>();
      std::ranges::fill(step_.delimits_every_fiber ? ends.first(1) : ends, 0);
      count = 0;
      for (std::size_t at = level; at < offsets_.size(); at += levels) count += std::exchange(offsets_[at], count);
      if (level == 0) ends[1] = count;  // Every chunk adds to the root's one fiber.
    }
    if (kind.has_coordinates) coordinates = pool_.allocate(coordinate_type, count);
  }
  result.values = pool_.allocate(result.type, count);
  return result;
}

void Assembly::fill() {
  const Storage& result = *frame_.slots[step_.result];
  ends_ = offsets_;
  launcher_.gather_arguments();
  launcher_.paint(result.values);
  launcher_.launch(step_.compute, result.values.data(), ends_);
  for (const LevelBuffers& level : result.levels) {
    if (level.positions.size() == 0 || step_.delimits_every_fiber) continue;
    // A parent with no children was left at zero; its fiber ends where the one before it does.
    const std::span ends = level.positions.as<std::int64_t>();
    std::inclusive_scan(ends.begin(), ends.end(), ends.begin(), std::ranges::max);
  }
}

/// Such a result has one level with positions, and below it only singletons.
void Assembly::close_gaps() {
  const std::shared_ptr<const Storage> loose = frame_.slots[step_.result];
  const int levels = loose->format.level_count();
  const int chunks = launcher_.chunk_count();
  const auto head = static_cast<int>(
      std::ranges::find_if(loose->levels, [](const LevelBuffers& level) { return level.positions.size() > 0; }) -
      loose->levels.begin());
  const auto at = [&](int chunk) { return static_cast<std::size_t>(chunk) * levels + head; };
  std::vector<std::int64_t> starts(chunks + 1);
  for (int chunk = 0; chunk < chunks; ++chunk) {
    starts[chunk + 1] = starts[chunk] + ends_[at(chunk)] - offsets_[at(chunk)];
  }
  if (starts.back() == loose->values.size()) return;

  Storage tight = *loose;
  for (int level = head; level < levels; ++level) {
    tight.levels[level].coordinates = pool_.allocate(loose->levels[level].coordinates.type(), starts.back());
  }
  tight.values = pool_.allocate(tight.type, starts.back());
  const std::span ends = tight.levels[head].positions.as<std::int64_t>();
  if (head == 0) ends[1] = ends_[at(chunks - 1)];
  // A fiber that ends exactly where a chunk starts moves with that chunk.
  std::vector<std::span<std::int64_t>::iterator> firsts(chunks + 1, ends.end());
  for (int chunk = 0; chunk < chunks; ++chunk) firsts[chunk] = std::ranges::lower_bound(ends, offsets_[at(chunk)]);
  parallel_for(chunks, frame_.context.threads, [&](int chunk, int /*thread*/) {
    const std::int64_t first = std::exchange(offsets_[at(chunk)], starts[chunk]);
    const std::int64_t count = starts[chunk + 1] - starts[chunk];
    for (int level = head; level < levels; ++level) {
      copy_range(loose->levels[level].coordinates, first, count, tight.levels[level].coordinates, starts[chunk]);
    }
    copy_range(loose->values, first, count, tight.values, starts[chunk]);
    std::for_each(firsts[chunk], firsts[chunk + 1],
                  [shift = first - starts[chunk]](std::int64_t& end) { end -= shift; });
  });
  frame_.set(step_.result, std::move(tight));
}

}  // namespace tulle
