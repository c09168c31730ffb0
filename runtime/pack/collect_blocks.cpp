// Blocks are few beside their entries, so only their names are sorted, and each value is then put straight in place.
#include <algorithm>
#include <cstring>
#include <utility>

#include <tulle/kernel/sort.hpp>

#include "runtime/pack/buckets.hpp"

namespace tulle {
namespace {

/// Writes each bucket's sorted names at the start of its part of `names`, and returns where they go once closed up.
template <class KeyType>
Groups name_blocks(const Buckets& buckets, const Blocking& blocking, KeyType* names) {
  const KeyType* keys = elements<KeyType>(buckets.keys);
  Groups blocks = Groups::allocate(buckets.groups.count());
  for_each_bucket_range(buckets.groups, [&, offset_bits = blocking.offset_bits](Interval range) {
    std::vector<KeyType> last_seen_in(blocking.name_count, -1);
    for (std::int64_t bucket = range.begin; bucket < range.end; ++bucket) {
      const Interval group = buckets.groups[bucket];
      KeyType* end = names + group.begin;
      // Without branches: whether a name is new is hard to predict.
      in_batches(
          group, [=](std::int64_t k) -> KeyType { return keys[k] >> offset_bits; },
          [seen = last_seen_in.data(), own = static_cast<KeyType>(bucket)](KeyType name) {
            return std::pair(name, std::exchange(seen[name], own) != own);
          },
          [&](const auto& entry) {
            *end = entry.first;
            end += entry.second;
          });
      kernel::sort_keys(names + group.begin, end - (names + group.begin));
      blocks.starts()[bucket] = end - (names + group.begin);
    }
  });
  std::int64_t total = 0;
  for (std::int64_t bucket = 0; bucket < blocks.count(); ++bucket) {
    total += std::exchange(blocks.starts()[bucket], total);
  }
  blocks.starts()[blocks.count()] = total;
  return blocks;
}

template <class KeyType, class Value>
void fill_blocks(const Buckets& buckets, const Blocking& blocking, const KeyType* names, Combiner combine,
                 const Buckets& result) {
  const bool overwrites = combine == combiner(buckets.values.type(), Duplicates::last);
  Value filler;
  std::memcpy(&filler, blocking.filler.data(), sizeof filler);
  for_each_bucket_range(buckets.groups, [&, offset_bits = blocking.offset_bits, size = blocking.size](Interval range) {
    const KeyType* keys = elements<KeyType>(buckets.keys);
    const Value* values = elements<Value>(buckets.values);
    const KeyType offset_mask = (KeyType{1} << offset_bits) - 1;
    std::vector<std::int64_t> block_starts(blocking.name_count);
    std::vector<std::uint8_t> written;
    for (std::int64_t bucket = range.begin; bucket < range.end; ++bucket) {
      const Interval group = buckets.groups[bucket];
      const Interval blocks = result.groups[bucket];
      Value* placed = elements<Value>(result.values) + (blocks.begin * size);
      std::copy_n(names + group.begin, blocks.size(), elements<KeyType>(result.keys) + blocks.begin);
      std::fill_n(placed, blocks.size() * size, filler);
      for (std::int64_t rank = 0; rank < blocks.size(); ++rank) block_starts[names[group.begin + rank]] = rank * size;
      const auto place_of = [=, starts = block_starts.data()](std::int64_t k) {
        return starts[keys[k] >> offset_bits] + (keys[k] & offset_mask);
      };
      if (overwrites) {
        in_batches(
            group, [=](std::int64_t k) { return std::pair(place_of(k), +values[k].bits); },
            [=](const auto& entry) { placed[entry.first].bits = entry.second; });
        continue;
      }
      written.assign(blocks.size() * size, 0);
      for (std::int64_t k = group.begin; k < group.end; ++k) {
        const std::int64_t place = place_of(k);
        place_value(placed[place], values[k], std::exchange(written[place], 1) != 0, combine);
      }
    }
  });
}

}  // namespace

Buckets collect_blocks(const Buckets& buckets, const Blocking& blocking, Combiner combine) {
  return visit_key(buckets.keys.type(), [&]<class KeyType>(KeyType) {
    const Buffer names = Buffer::allocate(buckets.keys.type(), buckets.keys.size());
    const Groups blocks = name_blocks(buckets, blocking, elements<KeyType>(names));
    const std::int64_t count = blocks.start(blocks.count());
    Buckets result{blocks, Buffer::allocate(names.type(), count),
                   Buffer::allocate(buckets.values.type(), checked_product(count, blocking.size))};
    visit_opaque(buckets.values.type(), [&]<class Value>(Value) {
      fill_blocks<KeyType, Value>(buckets, blocking, elements<KeyType>(names), combine, result);
    });
    return result;
  });
}

}  // namespace tulle
