#include "compiler/plan/locality.hpp"

#include <algorithm>

#include "runtime/format/maps.hpp"
#include "runtime/values/indices.hpp"

namespace tulle::plan {
namespace {

constexpr std::int64_t samples = 24;
/// A coordinate is near if it, or the one below it, is among this many before it: its row is then in the cache, or on
/// its way.
constexpr std::int64_t window = 128;
/// As many as a loop takes at a time.
constexpr std::int64_t run_length = 4;
constexpr std::int64_t runs_per_sample = 4;

/// The mean of `measure`, over windows of `length` coordinates.
double sample(const Buffer& coordinates, std::int64_t length, const auto& measure) {
  const std::int64_t spacing = coordinates.size() / samples;
  double total = 0;
  for (std::int64_t end = spacing; end <= samples * spacing; end += spacing) {
    tulle::Tile<std::int64_t> scratch;
    total += measure(std::span(tulle::Indices(coordinates).load({end - length, end}, scratch.data()), length));
  }
  return total / samples;
}

bool is_scattered(const Buffer& coordinates) {
  constexpr double min_near_share = 0.75;
  return min_near_share > sample(coordinates, window + 1, [](std::span<const std::int64_t> recent) {
           const auto is_near = [own = recent.back()](std::int64_t other) { return other == own || other == own - 1; };
           return std::ranges::any_of(recent.first(window), is_near) ? 1 : 0;
         });
}

bool has_runs(const Buffer& coordinates) {
  constexpr double min_run_share = 0.55;
  return min_run_share <= sample(coordinates, runs_per_sample * run_length, [](std::span<const std::int64_t> group) {
           double runs = 0;
           for (; !group.empty(); group = group.subspan(run_length))
             runs += group[run_length - 1] - group[0] == run_length - 1 ? 1 : 0;
           return runs / runs_per_sample;
         });
}

bool has_long_fibers(const Buffer& coordinates) {
  constexpr std::int64_t long_ascent = 48;
  constexpr double min_long_share = 0.4;
  return min_long_share <= sample(coordinates, long_ascent, [](std::span<const std::int64_t> some) {
           return std::ranges::is_sorted(some) ? 1 : 0;
         });
}

/// By the share of the entries. Equal lengths and end coordinates are taken as proof.
bool has_twins(const LevelBuffers& level) {
  constexpr double min_twin_share = 0.15;
  constexpr std::int64_t longest_period = 7;
  const tulle::Indices positions(level.positions);
  const tulle::Indices coordinates(level.coordinates);
  // A plan may be asked for before the positions are checked.
  const auto position = [&](std::int64_t at) { return std::clamp<std::int64_t>(positions[at], 0, coordinates.size()); };
  const auto fiber = [&](std::int64_t parent) { return Interval{position(parent), position(parent + 1)}; };
  const std::int64_t spacing = (positions.size() - 2) / (2 * samples);
  std::int64_t entries = 0;
  std::int64_t twinned = 0;
  for (std::int64_t taken = 0; spacing > 0 && taken < 2 * samples; ++taken) {
    // Evenly spaced samples might all fall on the last of some twins.
    const std::int64_t parent = (taken * spacing) + (taken % std::min(spacing, longest_period));
    const Interval own = fiber(parent);
    const Interval next = fiber(parent + 1);
    if (own.empty()) continue;
    entries += own.size();
    if (next.size() == own.size() && coordinates[own.begin] == coordinates[next.begin] &&
        coordinates[own.end - 1] == coordinates[next.end - 1])
      twinned += own.size();
  }
  return static_cast<double>(twinned) > min_twin_share * static_cast<double>(entries);
}

bool is_large_array(const Storage* tensor) {
  return tensor != nullptr && tensor->shape.size() > 1 && !tensor->values.is_on_device() && tensor->format.is_dense() &&
         static_cast<double>(tensor->values.size() * size_of(tensor->type)) >= min_uncached_bytes;
}

}  // namespace

std::vector<Locality> sample_locality(std::span<const Storage* const> tensors) {
  const bool may_miss_rows = std::ranges::any_of(tensors, is_large_array);
  std::vector<Locality> localities;
  for (const Storage* tensor : tensors) {
    Locality& own = localities.emplace_back();
    for (int level = 0; tensor != nullptr && level < std::ssize(tensor->levels); ++level) {
      const Buffer& coordinates = tensor->levels[level].coordinates;
      if (coordinates.size() / samples <= window || coordinates.is_on_device()) continue;
      if (may_miss_rows && is_scattered(coordinates)) own.scattered.push_back(level);
      if (has_runs(coordinates)) own.in_runs.push_back(level);
      if (has_long_fibers(coordinates)) own.long_fibered.push_back(level);
      const bool has_plain_fibers =
          tensor->format.level(level).kind == LevelKind::compressed && !is_batched(tensor->format);
      if (has_plain_fibers && has_twins(tensor->levels[level])) own.twinned.push_back(level);
    }
  }
  return localities;
}

}  // namespace tulle::plan
