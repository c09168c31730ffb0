#include "runtime/pack/transpose.hpp"

#include <algorithm>

#include <tulle/kernel/search.hpp>

#include "runtime/pack/buckets.hpp"
#include "runtime/storage/partition.hpp"
#include "runtime/storage/values.hpp"

namespace tulle {
namespace {

/// Threads that fill the same short buckets fight over their cache lines. Where fibers are long enough, each thread
/// takes a range of the buckets instead, and finds its share of every fiber. These are entries for each thread.
constexpr std::int64_t min_share_of_a_fiber = 10;
constexpr std::int64_t max_share_of_a_bucket = 40;
/// A smaller result is likely to be in the cache.
constexpr std::int64_t min_prefetched_entries = 80'000;
/// What follows a shorter bucket is likely to be another thread's.
constexpr std::int64_t min_prefetched_bucket = 6;

/// What one thread moves.
struct Share {
  Interval fibers;
  std::optional<Interval> buckets;
};

bool lists_fibers(const Format& format) {
  const auto has_levels_of = [&](const Format& preset) {
    return std::ranges::equal(format.levels(), preset.for_order(2).levels());
  };
  return format.order() == 2 && !format.explicit_value() && (has_levels_of(csr) || has_levels_of(csc));
}

template <class Index>
void list_entries(const Indices& positions, const Index* buckets, Interval fibers, std::optional<Interval> wanted,
                  Tile<Interval>& entries) {
  Tile<std::int64_t> scratch;
  const std::int64_t* ends = positions.load({fibers.begin + 1, fibers.end + 1}, scratch.data());
  for (std::int64_t k = 0, begin = positions[fibers.begin]; k < fibers.size(); begin = ends[k++]) {
    const auto cut_at = [&](std::int64_t bound) { return kernel::clipped_search(buckets, begin, ends[k], bound); };
    entries[k] = wanted ? Interval{cut_at(wanted->begin), cut_at(wanted->end)} : Interval{begin, ends[k]};
  }
}

template <class Index, class Value, bool Prefetches>
void scatter_fibers(const Indices& positions, const Index* buckets, const Buffer& from, Share share, Index* next,
                    const Buckets& result) {
  const Value* const values = elements<Value>(from);
  Index* const placed_keys = elements<Index>(result.keys);
  Value* const placed_values = elements<Value>(result.values);
  const auto prefetch = [=](const auto& move) {
    return Prefetches ? prefetch_behind(placed_keys, placed_values)(move) : move;
  };
  // A fiber has each bucket once, so a batch may read all its cursors before it moves any.
  const auto scatter = [=](Interval entries, Index fiber) __attribute__((always_inline)) {
    in_batches(
        entries,
        [=](std::int64_t at) {
          return Move{std::int64_t{next[buckets[at]]}, std::int64_t{buckets[at]}, values[at].bits};
        },
        [=](const auto& move) { return next[move.key] = static_cast<Index>(move.place + 1), move; }, prefetch,
        [=](const auto& move) {
          placed_keys[move.place] = fiber;
          placed_values[move.place].bits = move.bits;
        });
  };
  Tile<Interval> entries;
  // Not `for_each_tile`: as a closure, this loop takes up to 40% longer.
  for (std::int64_t first = share.fibers.begin; first < share.fibers.end; first += tile_size) {
    const std::int64_t count = std::min(tile_size, share.fibers.end - first);
    list_entries(positions, buckets, {first, first + count}, share.buckets, entries);
    for (std::int64_t k = 0; k < count; ++k) scatter(entries[k], static_cast<Index>(first + k));
  }
}

}  // namespace

std::optional<Storage> exchange_levels(const Storage& source, const Format& format) {
  if (!lists_fibers(source.format) || !lists_fibers(format) || source.format.level(0) == format.level(0)) {
    return std::nullopt;
  }
  const std::int64_t count = value_count(source);
  const std::int64_t fibers = source.level_size(0);
  const Type type = index_type(std::max({count, fibers, source.level_size(1)}));
  const Indices positions(source.levels[1].positions);
  const Buffer buckets = adjacent(source.levels[1].coordinates.slice(0, count), type);
  const Buffer values = adjacent(position_values(source));
  const Buckets result{Groups::allocate(source.level_size(1)), Buffer::allocate(type, count),
                       Buffer::allocate(source.type, count)};

  const int parts = counting_parts(count, result.groups.count());
  const std::vector<std::int64_t> bounds = balanced_bounds(source, 0, fibers, parts);
  std::vector<std::int64_t> firsts;
  for (const std::int64_t fiber : bounds) firsts.push_back(positions[fiber]);
  Key bucket;
  bucket.append(LevelColumn({}, {result.groups.count()}, {&buckets, 1}), result.groups.count());
  const Buffer cursors = count_buckets(bucket, type, firsts, result.groups);
  visit_key(type, [&]<class Index>(Index) {
    const bool prefetches = count >= std::max(min_prefetched_entries, min_prefetched_bucket * result.groups.count());
    const auto scatter = visit_opaque(source.type, [&]<class Value>(Value) {
      return prefetches ? &scatter_fibers<Index, Value, true> : &scatter_fibers<Index, Value, false>;
    });
    const std::int64_t share = count / chunk_count(count);
    if (share >= min_share_of_a_fiber * fibers && share <= max_share_of_a_bucket * result.groups.count()) {
      return for_each_bucket_range(result.groups, [&](Interval range) {
        scatter(positions, elements<Index>(buckets), values, {{0, fibers}, range}, elements<Index>(cursors), result);
      });
    }
    for_each_chunk(parts, [&](int part) {
      scatter(positions, elements<Index>(buckets), values, {{bounds[part], bounds[part + 1]}},
              elements<Index>(cursors) + (part * result.groups.count()), result);
    });
  });
  return with_index_widths(
      {source.shape, format, source.type, {{}, {result.groups.buffer(), result.keys}}, result.values}, format);
}

}  // namespace tulle
