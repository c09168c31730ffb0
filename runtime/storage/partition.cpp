#include "runtime/storage/partition.hpp"

#include <algorithm>
#include <ranges>
#include <utility>

#include "runtime/support/chunks.hpp"
#include "runtime/values/indices.hpp"

namespace tulle {
namespace {

/// Below the first level, coordinates do not rise with positions, so their spread is estimated from samples.
constexpr int samples_per_chunk = 32;
/// Starting a fiber, and mispredicting its end, costs about as much as this many entries.
constexpr std::int64_t entries_per_fiber = 6;

std::int64_t share(std::int64_t total, int part, int parts) { return Interval{0, total}.part(part, parts).begin; }

/// Finds the ancestors of a tensor's entries.
class Ancestry {
 public:
  explicit Ancestry(const Storage& storage) : storage_(storage) {
    for (int level = -1; level < storage.format.level_count(); ++level) {
      counts_.push_back(storage.position_count(level));
    }
    for (int level = 1; level < storage.format.level_count() && entry_count() > 0; ++level) {
      descents_.push_back({Indices(storage.levels[level].positions), kind(level).has_positions ? 0 : fanout(level)});
    }
  }

  std::int64_t entry_count() const { return counts_.back(); }

  /// False if there are no entries, or a level's fibers may lie in any order.
  bool is_traceable() const {
    for (int level = 0; level < storage_.format.level_count(); ++level) {
      if (kind(level).has_positions && storage_.levels[level].positions.size() != counts_[level] + 1) return false;
    }
    return entry_count() > 0;
  }

  std::int64_t root_count() const { return counts_[1]; }

  /// What the first `roots` positions of the first level cost, in entries.
  std::int64_t work_before(std::int64_t roots) const {
    std::int64_t fibers = 0;
    std::int64_t positions = roots;
    for (const Descent& level : descents_) {
      if (level.fanout > 0) positions *= level.fanout;
      else fibers += std::exchange(positions, level.positions[positions]);
    }
    return positions + (entries_per_fiber * fibers);
  }

  std::int64_t ancestor(std::int64_t entry, int level) const {
    for (int below = storage_.format.level_count() - 1; below > level; --below) entry = parent(entry, below);
    return entry;
  }

  std::int64_t coordinate(std::int64_t position, int level) const {
    if (kind(level).has_coordinates) return storage_.levels[level].coordinates.integer(position);
    if (!kind(level).has_positions) return position % fanout(level);
    return position - storage_.levels[level].positions.integer(parent(position, level));
  }

 private:
  /// From a level's parents to their children.
  struct Descent {
    Indices positions;
    std::int64_t fanout;  ///< 0 if the positions tell.
  };

  const LevelTraits& kind(int level) const { return traits(storage_.format.level(level).kind); }
  std::int64_t fanout(int level) const { return counts_[level + 1] / counts_[level]; }

  std::int64_t parent(std::int64_t position, int level) const {
    if (!kind(level).has_positions) return position / fanout(level);
    const Buffer& positions = storage_.levels[level].positions;
    const auto parents = std::views::iota(std::int64_t{0}, counts_[level] - 1);
    const auto ends_before = [&](std::int64_t parent) { return positions.integer(parent + 1) <= position; };
    return static_cast<std::int64_t>(std::ranges::partition_point(parents, ends_before) - parents.begin());
  }

  const Storage& storage_;
  std::vector<std::int64_t> counts_;  ///< Of positions, from the root down.
  std::vector<Descent> descents_;
};

std::vector<std::int64_t> root_cuts(const Ancestry& ancestry, int count) {
  const std::int64_t total = ancestry.work_before(ancestry.root_count());
  const auto roots = std::views::iota(std::int64_t{0}, ancestry.root_count() - 1);
  std::vector<std::int64_t> cuts(count);
  for (int cut = 1; cut < count; ++cut) {
    const auto ends_before = [&, work = share(total, cut, count)](std::int64_t root) {
      return ancestry.work_before(root + 1) <= work;
    };
    cuts[cut] = ancestry.coordinate(std::ranges::partition_point(roots, ends_before) - roots.begin(), 0);
  }
  return cuts;
}

std::vector<std::int64_t> sampled_cuts(const Ancestry& ancestry, int level, int count) {
  std::vector<std::int64_t> samples(count);
  for (int sample = 1; sample < count; ++sample) {
    // Evenly spaced samples would all fall at the same place in rows of equal length.
    const std::int64_t jitter = share(ancestry.entry_count() / count, sample * 40503 % 65536, 65536);
    const std::int64_t entry = share(ancestry.entry_count(), sample, count) + jitter;
    samples[sample] = ancestry.coordinate(ancestry.ancestor(entry, level), level);
  }
  return samples;
}

}  // namespace

std::vector<std::int64_t> even_bounds(std::int64_t extent, int chunks) {
  std::vector<std::int64_t> bounds(chunks + 1);
  for (int chunk = 0; chunk <= chunks; ++chunk) bounds[chunk] = share(extent, chunk, chunks);
  return bounds;
}

std::vector<std::int64_t> balanced_bounds(const Storage& guide, int level, std::int64_t extent, int chunks) {
  std::vector<std::int64_t> bounds = even_bounds(extent, chunks);
  if (chunks == 1) return bounds;
  const Ancestry ancestry(guide);
  if (!ancestry.is_traceable()) return bounds;
  const int per_chunk = level == 0 ? 1 : samples_per_chunk;
  std::vector<std::int64_t> samples =
      level == 0 ? root_cuts(ancestry, chunks) : sampled_cuts(ancestry, level, chunks * per_chunk);
  std::ranges::sort(samples);
  for (int chunk = 1; chunk < chunks; ++chunk) {
    bounds[chunk] = std::clamp<std::int64_t>(samples[static_cast<std::size_t>(chunk) * per_chunk], 0, extent);
  }
  return bounds;
}

}  // namespace tulle
