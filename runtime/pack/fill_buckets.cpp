#include <algorithm>
#include <atomic>
#include <utility>

#include "runtime/pack/buckets.hpp"

namespace tulle {
namespace {

std::int64_t key_of(const Key& key, std::int64_t entry) {
  Tile values;
  key.load({entry, entry + 1}, values);
  return values[0];
}

bool ascends(const Key& bucket, std::int64_t count) {
  std::atomic<bool> ascending = true;
  for_each_part(count, [&](Interval part) {
    // Tiles overlap by one entry.
    for (std::int64_t begin = part.begin; begin < part.end && ascending; begin += tile_size - 1) {
      const Interval tile{begin, std::min(begin + tile_size, count)};
      Tile buckets;
      bucket.load(tile, buckets);
      std::int64_t signs = 0;
      for (std::int64_t k = 1; k < tile.size(); ++k) signs |= buckets[k] - buckets[k - 1];
      if (signs < 0) ascending = false;
    }
  });
  return ascending;
}

/// Entries that already come bucket by bucket stay where they are.
void mark_buckets(const Key& bucket, const Key& key, const Buckets& result) {
  const std::int64_t count = result.keys.size();
  std::int64_t* starts = result.groups.starts();
  for_each_part(count, [&](Interval part) {
    std::int64_t latest = part.begin == 0 ? -1 : key_of(bucket, part.begin - 1);
    for_each_tile(part, [&](Interval tile) {
      Tile values;
      bucket.load(tile, values);
      for (std::int64_t k = 0; k < tile.size(); ++k) {
        while (latest < values[k]) starts[++latest] = tile.begin + k;
      }
      key.load(tile, values);
      Indices(result.keys).store(tile, values);
    });
    if (part.end == count) std::fill(starts + latest + 1, starts + result.groups.count() + 1, count);
  });
}

/// For each chunk of the entries, where its first entry of each bucket goes.
template <class Cursor>
std::vector<Buffer> count_buckets(const Key& bucket, const Groups& groups, std::int64_t count, int chunks) {
  std::vector<Buffer> cursors(chunks);
  for_each_chunk(chunks, [&](int chunk) {
    cursors[chunk] = Buffer::allocate(type_of<Cursor>(), groups.count());
    auto* counts = elements<Cursor>(cursors[chunk]);
    std::fill_n(counts, groups.count(), 0);
    for_each_tile(Interval{0, count}.part(chunk, chunks), [&](Interval tile) {
      Tile buckets;
      bucket.load(tile, buckets);
      for (std::int64_t k = 0; k < tile.size(); ++k) ++counts[buckets[k]];
    });
  });
  Cursor total = 0;
  for (std::int64_t index = 0; index < groups.count(); ++index) {
    groups.starts()[index] = total;
    for (const Buffer& counts : cursors) total += std::exchange(elements<Cursor>(counts)[index], total);
  }
  groups.starts()[groups.count()] = total;
  return cursors;
}

template <class KeyType, class Value>
void place(const Tile& places, const Tile& keys, const Buffer& values, Interval tile, const Buckets& result) {
  const std::int64_t stride = values.stride();
  const Value* from = elements<Value>(values) + (tile.begin * stride);
  auto* placed_keys = elements<KeyType>(result.keys);
  auto* placed_values = elements<Value>(result.values);
  for (std::int64_t k = 0, size = tile.size(); k < size; ++k) {
    placed_keys[places[k]] = static_cast<KeyType>(keys[k]);
    placed_values[places[k]] = from[k * stride];
  }
}

template <class Cursor>
void scatter(const Key& bucket, const Key& key, const Buffer& values, const Buckets& result) {
  const std::int64_t count = values.size();
  // Each chunk counts every bucket, which must not cost more than its entries do.
  const auto chunks =
      static_cast<int>(std::clamp<std::int64_t>(2 * count / result.groups.count(), 1, chunk_count(count)));
  const std::vector<Buffer> cursors = count_buckets<Cursor>(bucket, result.groups, count, chunks);
  const auto place_tile = visit_key(result.keys.type(), [&]<class KeyType>(KeyType) {
    return visit_opaque(values.type(), []<class Value>(Value) { return &place<KeyType, Value>; });
  });
  for_each_chunk(chunks, [&](int chunk) {
    auto* next = elements<Cursor>(cursors[chunk]);
    for_each_tile(Interval{0, count}.part(chunk, chunks), [&](Interval tile) {
      Tile places;
      Tile keys;
      bucket.load(tile, places);
      key.load(tile, keys);
      for (std::int64_t k = 0; k < tile.size(); ++k) places[k] = next[places[k]]++;
      place_tile(places, keys, values, tile, result);
    });
  });
}

}  // namespace

Buckets fill_buckets(const Key& bucket, std::int64_t bucket_count, const Key& key, Type key_type,
                     const Buffer& values) {
  Buckets result{Groups::allocate(bucket_count), Buffer::allocate(key_type, values.size())};
  if (ascends(bucket, values.size())) {
    mark_buckets(bucket, key, result);
    result.values = adjacent(values);
    result.shares_values = result.values.data() == values.data();
  } else {
    result.values = Buffer::allocate(values.type(), values.size());
    visit_key(index_type(values.size()), [&]<class Cursor>(Cursor) { scatter<Cursor>(bucket, key, values, result); });
  }
  return result;
}

}  // namespace tulle
