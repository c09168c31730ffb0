#include "runtime/pack/transpose.hpp"

#include <algorithm>

#include <tulle/kernel/search.hpp>

#include "runtime/pack/buckets.hpp"
#include "runtime/storage/partition.hpp"
#include "runtime/storage/values.hpp"

namespace tulle {
namespace {

/// Threads that fill the same buckets fight over their cache lines. Where fibers have this many entries for each
/// thread, each takes a range of the buckets instead, and finds its share of every fiber.
constexpr std::int64_t min_share_of_a_fiber = 10;

/// What one thread moves.
struct Share {
  Interval fibers;
  std::optional<Interval> buckets;
};

template <class Index>
Interval within(const Index* coordinates, Interval fiber, Interval range) {
  const auto cut_at = [&](std::int64_t bound) {
    if (fiber.empty() || coordinates[fiber.begin] >= bound) return fiber.begin;
    return coordinates[fiber.end - 1] < bound ? fiber.end : kernel::search(coordinates, fiber.begin, fiber.end, bound);
  };
  return {cut_at(range.begin), cut_at(range.end)};
}

bool lists_fibers(const Format& format) {
  const auto has_levels_of = [&](const Format& preset) {
    return std::ranges::equal(format.levels(), preset.for_order(2).levels());
  };
  return format.order() == 2 && !format.explicit_value() && (has_levels_of(csr) || has_levels_of(csc));
}

template <class Index, class Value>
void scatter_fibers(const Indices& positions, const Index* buckets, const Buffer& from, Share share, Index* next,
                    const Buckets& result) {
  const Value* values = elements<Value>(from);
  const Interval fibers = share.fibers;
  const std::int64_t run_length = (positions[fibers.end] - positions[fibers.begin]) / (result.groups.count() + 1);
  const auto prefetch = prefetch_runs(elements<Index>(result.keys), elements<Value>(result.values), run_length);
  const auto store = store_moves(elements<Index>(result.keys), elements<Value>(result.values));
  for_each_tile(fibers, [=](Interval tile) {
    Tile<std::int64_t> scratch;
    const std::int64_t* ends = positions.load({tile.begin + 1, tile.end + 1}, scratch.data());
    for (std::int64_t k = 0, begin = positions[tile.begin]; k < tile.size(); begin = ends[k++]) {
      const auto fiber = static_cast<Index>(tile.begin + k);
      const Interval own = share.buckets ? within(buckets, {begin, ends[k]}, *share.buckets) : Interval{begin, ends[k]};
      // A fiber has each bucket once, so a batch may read all its cursors before it moves any.
      in_batches(
          own, [=](std::int64_t at) { return Move{next[buckets[at]], buckets[at], values[at].bits}; },
          [=](const auto& move) {
            next[move.key] = move.place + 1;
            return Move{move.place, fiber, move.bits};
          },
          prefetch, store);
    }
  });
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
    const auto scatter = visit_opaque(source.type, []<class Value>(Value) { return &scatter_fibers<Index, Value>; });
    if (count >= min_share_of_a_fiber * chunk_count(count) * fibers) {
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
