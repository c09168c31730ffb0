// Blocks are few beside their entries, so only their names are sorted, and each value is then put straight in place.
#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include <tulle/kernel/sort.hpp>

#include "runtime/pack/buckets.hpp"
#include "runtime/support/vectors.hpp"

namespace tulle {
namespace {

/// Scanning this many flags costs less than listing and sorting one entry's name.
constexpr std::int64_t flags_per_entry = 8;

/// Finds the ascending, distinct names of one bucket after another.
template <class KeyType>
class Namer {
 public:
  explicit Namer(const Blocking& blocking)
      : offset_bits_(blocking.offset_bits),
        is_seen_(blocking.name_count + word),
        sorting_bits_((blocking.name_count / 64) + 1) {}

  /// Gives the end of what it wrote.
  KeyType* name(std::span<const KeyType> keys, KeyType* names) {
    if (keys.empty()) return names;
    const auto [least, greatest] = with_widest_vectors([=](auto /*bytes*/) { return bounds_of(keys); });
    const Interval span{least >> offset_bits_, (greatest >> offset_bits_) + 1};
    return span.size() <= flags_per_entry * std::ssize(keys) ? by_scanning(keys, span, names) : by_sorting(keys, names);
  }

 private:
  static constexpr int word = sizeof(std::uint64_t);

  KeyType* by_scanning(std::span<const KeyType> keys, Interval span, KeyType* end) {
    std::uint8_t* const is_seen = is_seen_.data();
    in_batches(
        {0, std::ssize(keys)}, [=, bits = offset_bits_](std::int64_t k) { return keys[k] >> bits; },
        [=](KeyType name) { is_seen[name] = 1; });
    for (std::int64_t first = span.begin; first < span.end; first += word) {
      std::uint64_t flags = 0;
      std::memcpy(&flags, is_seen + first, word);
      std::memset(is_seen + first, 0, word);
      for (; flags != 0; flags &= flags - 1) *end++ = static_cast<KeyType>(first + (std::countr_zero(flags) / word));
    }
    return end;
  }

  KeyType* by_sorting(std::span<const KeyType> keys, KeyType* names) {
    std::uint8_t* const is_seen = is_seen_.data();
    KeyType* end = names;
    // Without branches: whether a name is new is hard to predict.
    in_batches(
        {0, std::ssize(keys)}, [=, bits = offset_bits_](std::int64_t k) -> KeyType { return keys[k] >> bits; },
        [=](KeyType name) { return std::pair(name, 1 - std::exchange(is_seen[name], 1)); },
        [&](const auto& entry) {
          *end = entry.first;
          end += entry.second;
        });
    for (const KeyType name : std::span(names, end)) is_seen[name] = 0;
    kernel::sort_keys(names, end - names, sorting_bits_.data(), std::ssize(sorting_bits_));
    return end;
  }

  int offset_bits_;
  std::vector<std::uint8_t> is_seen_;
  std::vector<kernel::u64> sorting_bits_;
};

/// Writes each bucket's sorted names at the start of its part of `names`, and returns where they go once closed up.
template <class KeyType>
Groups name_blocks(const Buckets& buckets, const Blocking& blocking, KeyType* names) {
  const KeyType* keys = elements<KeyType>(buckets.keys);
  Groups blocks = Groups::allocate(buckets.groups.count());
  for_each_bucket_range(buckets.groups, [&](Interval range) {
    Namer<KeyType> namer(blocking);
    for (std::int64_t bucket = range.begin; bucket < range.end; ++bucket) {
      const auto [begin, end] = buckets.groups[bucket];
      blocks.starts()[bucket] = namer.name({keys + begin, keys + end}, names + begin) - (names + begin);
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
      fill_range(blocking.filler, placed, 0, blocks.size() * size);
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
