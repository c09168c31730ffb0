#include <algorithm>
#include <atomic>
#include <utility>

#include "runtime/pack/buckets.hpp"

namespace tulle {
namespace {

/// In entries. Stores to scattered places retire one by one, while prefetches overlap.
constexpr std::int64_t prefetch_distance = 24;

template <class Index>
bool ascends(const Key& bucket, std::int64_t count) {
  const auto descends_within = [&](std::int64_t begin) {
    const Interval tile{begin, std::min(begin + tile_size, count)};
    Tile<Index> scratch;
    const Index* buckets = bucket.load(tile, scratch.data());
    Index signs = 0;
    for (std::int64_t k = 1; k < tile.size(); ++k) signs |= buckets[k] - buckets[k - 1];
    return signs < 0;
  };
  if (descends_within(0)) return false;
  std::atomic<bool> ascending = true;
  for_each_part(count, [&](Interval part) {
    // Tiles overlap by one entry.
    for (std::int64_t begin = part.begin; begin < part.end && ascending; begin += tile_size - 1) {
      if (descends_within(begin)) ascending = false;
    }
  });
  return ascending;
}

/// Entries that already come bucket by bucket stay where they are.
template <class Index>
void mark_buckets(const Key& bucket, const Key& key, const Buckets& result) {
  const std::int64_t count = result.keys.size();
  std::int64_t* starts = result.groups.starts();
  for_each_part(count, [&](Interval part) {
    Tile<Index> scratch;
    std::int64_t latest = part.begin == 0 ? -1 : *bucket.load({part.begin - 1, part.begin}, scratch.data());
    for_each_tile(part, [&](Interval tile) {
      const Index* buckets = bucket.load(tile, scratch.data());
      std::int64_t current = latest;
      for (std::int64_t k = 0; k < tile.size(); ++k) {
        while (current < buckets[k]) starts[++current] = tile.begin + k;
      }
      latest = current;
      std::copy_n(key.load(tile, scratch.data()), tile.size(), elements<Index>(result.keys) + tile.begin);
    });
    if (part.end == count) std::fill(starts + latest + 1, starts + result.groups.count() + 1, count);
  });
}

/// Finds, for each chunk of the entries, where its first entry of each bucket goes.
template <class Index>
void count_buckets(const Key& bucket, const Groups& groups, std::int64_t count, int chunks, Index* cursors) {
  const std::int64_t bucket_count = groups.count();
  for_each_chunk(chunks, [&](int chunk) {
    Index* counts = cursors + (chunk * bucket_count);
    std::fill_n(counts, bucket_count, 0);
    for_each_tile(Interval{0, count}.part(chunk, chunks), [&](Interval tile) {
      Tile<Index> scratch;
      const Index* buckets = bucket.load(tile, scratch.data());
      store_in_batches({0, tile.size()}, [=](std::int64_t k) { return buckets[k]; }, [=](Index at) { ++counts[at]; });
    });
  });
  std::int64_t* starts = groups.starts();
  Index total = 0;
  for (std::int64_t index = 0; index < bucket_count; ++index) {
    starts[index] = total;
    for (int chunk = 0; chunk < chunks; ++chunk) total += std::exchange(cursors[(chunk * bucket_count) + index], total);
  }
  starts[bucket_count] = total;
}

template <class Index, class Value>
void scatter_part(const Key& bucket, const Key& key, const Buffer& values, Interval part, Index* next,
                  const Buckets& result) {
  auto* placed_keys = elements<Index>(result.keys);
  auto* placed_values = elements<Value>(result.values);
  for_each_tile(part, [&](Interval tile) {
    Tile<Index> places;
    Tile<Index> scratch;
    const Index* buckets = bucket.load(tile, places.data());
    const Index* keys = key.load(tile, scratch.data());
    const Value* from = elements<Value>(values) + tile.begin;
    Index* place = places.data();
    store_in_batches(
        {0, tile.size()}, [=](std::int64_t k) { return std::pair(k, buckets[k]); },
        [=](const auto& entry) { place[entry.first] = next[entry.second]++; });
    for (std::int64_t k = 0, size = tile.size(); k < size; ++k) {
      const Index ahead = place[std::min(k + prefetch_distance, size - 1)];
      __builtin_prefetch(placed_keys + ahead, 1);
      __builtin_prefetch(placed_values + ahead, 1);
      const Index at = place[k];
      placed_keys[at] = keys[k];
      placed_values[at] = from[k];
    }
  });
}

template <class Index>
void scatter(const Key& bucket, const Key& key, const Buffer& values, const Buckets& result) {
  const std::int64_t count = values.size();
  const std::int64_t bucket_count = result.groups.count();
  // Each chunk counts every bucket, which must not cost more than its entries do.
  const auto chunks = static_cast<int>(std::clamp<std::int64_t>(2 * count / bucket_count, 1, chunk_count(count)));
  const Buffer cursors = Buffer::allocate(type_of<Index>(), chunks * bucket_count);
  count_buckets(bucket, result.groups, count, chunks, elements<Index>(cursors));
  const auto scatter_values =
      visit_opaque(values.type(), []<class Value>(Value) { return &scatter_part<Index, Value>; });
  for_each_chunk(chunks, [&](int chunk) {
    scatter_values(bucket, key, values, Interval{0, count}.part(chunk, chunks),
                   elements<Index>(cursors) + (chunk * bucket_count), result);
  });
}

}  // namespace

Buckets fill_buckets(const Key& bucket, std::int64_t bucket_count, const Key& key, Type key_type,
                     const Buffer& values) {
  Buckets result{Groups::allocate(bucket_count), Buffer::allocate(key_type, values.size()), adjacent(values)};
  visit_key(key_type, [&]<class Index>(Index) {
    if (ascends<Index>(bucket, values.size())) {
      mark_buckets<Index>(bucket, key, result);
      result.shares_values = result.values.data() == values.data();
    } else {
      const Buffer unsorted = std::exchange(result.values, Buffer::allocate(values.type(), values.size()));
      scatter<Index>(bucket, key, unsorted, result);
    }
  });
  return result;
}

}  // namespace tulle
