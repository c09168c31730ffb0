#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include <tulle/kernel/search.hpp>

#include "runtime/pack/buckets.hpp"
#include "runtime/storage/partition.hpp"

namespace tulle {
namespace {

/// In entries. Stores to scattered places retire one by one, while prefetches overlap.
constexpr std::int64_t prefetch_distance = 16;
constexpr std::int64_t min_long_bucket = 64;
constexpr std::int64_t min_entries_per_part = 1 << 13;

template <class Index>
bool descends_within(const Key& key, Interval tile) {
  Tile<Index> scratch;
  return falls(key.load(tile, scratch.data()), tile.size());
}

/// Records the end of each bucket that ends among the first `count` entries, which start at `origin`.
/// False if the buckets do not ascend.
template <class Index>
bool mark_ends(const Index* buckets, std::int64_t count, std::int64_t* ends, std::int64_t origin) {
  if (falls(buckets, count + 1)) return false;
  // Parts that each ascend may yet share a bucket, if the whole does not.
  const auto mark = [=](std::int64_t k) {
    std::atomic_ref(ends[buckets[k]]).store(origin + k + 1, std::memory_order_relaxed);
  };
  const std::int64_t inside = std::lower_bound(buckets, buckets + count, buckets[count]) - buckets;
  if ((buckets[count] - buckets[0]) * entries_per_search > inside) {
    for (std::int64_t k = 0; k < inside; ++k) mark(k);
    return true;
  }
  for (std::int64_t k = 0; k < inside; ++k) {
    k = kernel::search(buckets, k, inside, buckets[k] + 1) - 1;
    mark(k);
  }
  return true;
}

/// Entries that already come bucket by bucket stay where they are. False if they turn out not to.
template <class Index>
bool mark_buckets(const Key& bucket, const Key& key, const Buckets& result) {
  const std::int64_t count = result.keys.size();
  if (descends_within<Index>(bucket, {0, std::min(count, tile_size)})) return false;
  std::int64_t* const ends = result.groups.starts() + 1;
  std::fill_n(ends - 1, result.groups.count() + 1, 0);
  std::atomic<bool> ascends = true;
  for_each_part(count, [&](Interval part) {
    // Tiles overlap by one entry.
    for (std::int64_t begin = part.begin; begin < part.end && ascends; begin += tile_size - 1) {
      const Interval tile{begin, std::min({begin + tile_size, part.end + 1, count})};
      Tile<Index> scratch;
      const Index* buckets = bucket.load(tile, scratch.data());
      const std::int64_t last = tile.size() - 1;
      if (!mark_ends(buckets, last, ends, begin)) ascends = false;
      if (tile.end == count && part.end == count) std::atomic_ref(ends[buckets[last]]).store(count);
      const Interval own{begin, std::min(tile.end, part.end)};
      std::copy_n(key.load(own, scratch.data()), own.size(), elements<Index>(result.keys) + begin);
    }
  });
  std::inclusive_scan(ends, ends + result.groups.count(), ends, std::ranges::max);
  return ascends;
}

/// Turns each part's counts of some buckets into its first places in them, which begin at `total`.
template <class Index>
void place_buckets(Interval buckets, Index total, int parts, const Groups& groups, Index* cursors) {
  for_each_tile(buckets, [&](Interval tile) {
    const auto of_part = [&](int part) {
      return std::span(cursors + (part * groups.count()) + tile.begin, tile.size());
    };
    Tile<Index> next;
    const std::span own(next.data(), tile.size());
    std::ranges::copy(of_part(0), own.begin());
    for (int part = 1; part < parts; ++part) std::ranges::transform(own, of_part(part), own.begin(), std::plus());
    for (Index& place : own) total += std::exchange(place, total);
    std::ranges::copy(own, groups.starts() + tile.begin);
    for (int part = 0; part < parts; ++part) {
      Index* const counts = of_part(part).data();
      for (std::size_t k = 0; k < own.size(); ++k) own[k] += std::exchange(counts[k], own[k]);
    }
  });
}

template <class Index>
void count_parts(const Key& bucket, std::span<const std::int64_t> bounds, const Groups& groups, Index* cursors) {
  const Interval buckets{0, groups.count()};
  const int parts = static_cast<int>(bounds.size()) - 1;
  const int ranges = std::min(parts, chunk_count(buckets.size()));
  std::vector<std::atomic<Index>> firsts(ranges);
  for_each_chunk(parts, [&](int part) {
    Index* counts = cursors + (part * buckets.size());
    std::fill_n(counts, buckets.size(), 0);
    for_each_tile({bounds[part], bounds[part + 1]}, [&](Interval tile) {
      Tile<Index> scratch;
      const Index* own = bucket.load(tile, scratch.data());
      in_batches({0, tile.size()}, [=](std::int64_t k) { return own[k]; }, [=](Index at) { ++counts[at]; });
    });
    Index before = 0;
    for (int range = 1; range < ranges; ++range) {
      const auto [begin, end] = buckets.part(range - 1, ranges);
      firsts[range] += before = std::accumulate(counts + begin, counts + end, before);
    }
  });
  for_each_chunk(ranges, [&](int range) {
    place_buckets<Index>(buckets.part(range, ranges), firsts[range], parts, groups, cursors);
  });
  groups.starts()[buckets.end] = bounds.back() - bounds.front();
}

/// Some entries, and where entries go.
template <class Index, class Value>
struct Scatter {
  const Index* buckets;
  const Index* keys;
  const Value* values;
  Index* next;  ///< For each bucket.
  Index* placed_keys;
  Value* placed_values;

  void into_long_buckets(std::int64_t count) const {
    in_batches(
        {0, count}, [*this](std::int64_t k) { return Move{buckets[k], keys[k], values[k].bits}; }, take_places(next),
        prefetch_behind(placed_keys, placed_values), store_moves(placed_keys, placed_values));
  }

  /// The places are all found first, so that they can be prefetched.
  void into_short_buckets(std::int64_t count) const {
    std::array<Index, tile_size + prefetch_distance> places;
    Index* const place = places.data();
    in_batches(
        {0, count}, [*this](std::int64_t k) { return std::pair(k, buckets[k]); },
        [*this](const auto& entry) { return std::pair(entry.first, next[entry.second]++); },
        [=](const auto& entry) { place[entry.first] = entry.second; });
    std::fill_n(place + count, prefetch_distance, 0);
    const auto load = [=, *this](std::int64_t k) {
      __builtin_prefetch(placed_keys + place[k + prefetch_distance], 1);
      __builtin_prefetch(placed_values + place[k + prefetch_distance], 1);
      return Move{place[k], keys[k], values[k].bits};
    };
    in_batches({0, count}, load, store_moves(placed_keys, placed_values));
  }
};

template <class Index, class Value>
void scatter_part(const Key& bucket, const Key& key, const Buffer& values, Interval part, Index* next,
                  const Buckets& result) {
  for_each_tile(part, [&](Interval tile) {
    Tile<Index> buckets;
    Tile<Index> keys;
    const Scatter<Index, Value> scatter{bucket.load(tile, buckets.data()),    key.load(tile, keys.data()),
                                        elements<Value>(values) + tile.begin, next,
                                        elements<Index>(result.keys),         elements<Value>(result.values)};
    if (part.size() >= min_long_bucket * result.groups.count()) scatter.into_long_buckets(tile.size());
    else scatter.into_short_buckets(tile.size());
  });
}

template <class Index>
void scatter(const Key& bucket, const Key& key, const Buffer& values, const Buckets& result) {
  const int parts = counting_parts(values.size(), result.groups.count());
  const std::vector<std::int64_t> bounds = even_bounds(values.size(), parts);
  const Buffer cursors = count_buckets(bucket, type_of<Index>(), bounds, result.groups);
  const auto scatter_values =
      visit_opaque(values.type(), []<class Value>(Value) { return &scatter_part<Index, Value>; });
  for_each_chunk(parts, [&](int part) {
    scatter_values(bucket, key, values, {bounds[part], bounds[part + 1]},
                   elements<Index>(cursors) + (part * result.groups.count()), result);
  });
}

}  // namespace

int counting_parts(std::int64_t count, std::int64_t bucket_count) {
  // Counting every bucket must not cost a part more than its entries do, nor sharing cache lines more than it saves.
  const std::int64_t affordable = count / std::max(bucket_count / 2, min_entries_per_part);
  return static_cast<int>(std::clamp<std::int64_t>(affordable, 1, chunk_count(count)));
}

Buffer count_buckets(const Key& bucket, Type key_type, std::span<const std::int64_t> bounds, const Groups& groups) {
  Buffer cursors = Buffer::allocate(key_type, (std::ssize(bounds) - 1) * groups.count());
  visit_key(key_type, [&]<class Index>(Index) { count_parts(bucket, bounds, groups, elements<Index>(cursors)); });
  return cursors;
}

bool seems_to_ascend(const Key& key, std::int64_t count) {
  const auto descends_at = [&](std::int64_t begin) {
    return descends_within<std::int64_t>(key, {begin, std::min(begin + tile_size, count)});
  };
  return !descends_at(0) && !descends_at(count / 4);
}

Buckets fill_buckets(const Key& bucket, std::int64_t bucket_count, const Key& key, Type key_type,
                     const Buffer& values) {
  Buckets result{Groups::allocate(bucket_count), Buffer::allocate(key_type, values.size()), adjacent(values)};
  visit_key(key_type, [&]<class Index>(Index) {
    if (mark_buckets<Index>(bucket, key, result)) {
      result.shares_values = result.values.data() == values.data();
    } else {
      const Buffer unsorted = std::exchange(result.values, Buffer::allocate(values.type(), values.size()));
      scatter<Index>(bucket, key, unsorted, result);
    }
  });
  return result;
}

}  // namespace tulle
