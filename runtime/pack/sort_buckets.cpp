#include <algorithm>
#include <atomic>
#include <numeric>
#include <utility>

#include <tulle/kernel/search.hpp>

#include "runtime/pack/buckets.hpp"
#include "runtime/pack/sorter.hpp"

namespace tulle {
namespace {

/// Counts the neighbours that are `related`, without a branch on the keys.
template <class KeyType, class Relation>
std::int64_t count_neighbours(const KeyType* keys, Interval range, Relation related) {
  return with_widest_vectors([=](auto /*bytes*/) {
    KeyType count = 0;
    for (std::int64_t k = range.begin + 1; k < range.end; ++k) count += related(keys[k - 1], keys[k]) ? 1 : 0;
    return count;
  });
}

/// The same within the buckets of a range. One long loop and a correction spare a short loop for each bucket.
template <class KeyType, class Relation>
bool any_neighbours(const KeyType* keys, const std::int64_t* starts, Interval buckets, Relation related) {
  const Interval all{starts[buckets.begin], starts[buckets.end]};
  std::int64_t count = count_neighbours(keys, all, related);
  for (std::int64_t bucket = buckets.begin + 1; bucket < buckets.end; ++bucket) {
    const std::int64_t first = starts[bucket];
    if (first > starts[bucket - 1] && first < all.end) count -= related(keys[first - 1], keys[first]) ? 1 : 0;
  }
  return count > 0;
}

/// Returns whether any bucket has a key twice.
template <class KeyType, class Value>
bool sort_each(const Buckets& buckets) {
  auto* keys = elements<KeyType>(buckets.keys);
  const std::int64_t* starts = buckets.groups.starts();
  std::atomic<bool> repeats = false;
  for_each_bucket_range(buckets.groups, [&](Interval range) {
    if (!any_neighbours(keys, starts, range, std::greater_equal())) return;
    Sorter sorter(keys, elements<Value>(buckets.values));
    for (std::int64_t bucket = range.begin; bucket < range.end; ++bucket) {
      const Interval own{starts[bucket], starts[bucket + 1]};
      if (!std::is_sorted(keys + own.begin, keys + own.end)) sorter.sort(own);
    }
    if (any_neighbours(keys, starts, range, std::equal_to())) repeats = true;
  });
  return repeats;
}

template <class KeyType, class Value>
void merge_repeats(Buckets& buckets, Combiner combine) {
  if (combine == nullptr) throw DuplicateFound();
  auto* keys = elements<KeyType>(buckets.keys);
  auto* values = elements<Value>(buckets.values);
  std::int64_t* starts = buckets.groups.starts();
  std::int64_t kept = 0;
  for (std::int64_t bucket = 0; bucket < buckets.groups.count(); ++bucket) {
    for (std::int64_t k = std::exchange(starts[bucket], kept); k < starts[bucket + 1]; ++k) {
      if (kept > starts[bucket] && keys[kept - 1] == keys[k]) {
        combine(&values[kept - 1], &values[k]);
      } else {
        keys[kept] = keys[k];
        values[kept++] = values[k];
      }
    }
  }
  starts[buckets.groups.count()] = kept;
  buckets.keys = buckets.keys.slice(0, kept);
  buckets.values = buckets.values.slice(0, kept);
}

}  // namespace

Buckets sort_buckets(Buckets buckets, Combiner combine) {
  if (std::exchange(buckets.shares_values, false)) buckets.values = buckets.values.copy_as(buckets.values.type());
  visit_key(buckets.keys.type(), [&]<class KeyType>(KeyType) {
    visit_opaque(buckets.values.type(), [&]<class Value>(Value) {
      if (sort_each<KeyType, Value>(buckets)) merge_repeats<KeyType, Value>(buckets, combine);
    });
  });
  return buckets;
}

void split_buckets(Buckets& buckets, int low_bits, int high_bits, std::int64_t count) {
  const Groups split = Groups::allocate(count);
  split.starts()[0] = 0;
  visit_key(buckets.keys.type(), [&]<class KeyType>(KeyType) {
    for_each_bucket_range(buckets.groups, [&, low_bits](Interval range) {
      KeyType* const keys = elements<KeyType>(buckets.keys);
      const auto mask = static_cast<KeyType>((std::int64_t{1} << low_bits) - 1);
      for (std::int64_t bucket = range.begin; bucket < range.end; ++bucket) {
        const auto [begin, end] = buckets.groups[bucket];
        const std::span ends(split.starts() + 1 + (bucket << high_bits),
                             split.starts() + 1 + std::min((bucket + 1) << high_bits, count));
        // A long fiber's end is found by search, and a short one's by marking each entry.
        if (end - begin > entries_per_search * std::ssize(ends)) {
          for (std::int64_t fiber = 0, at = begin; fiber < std::ssize(ends); ++fiber) {
            ends[fiber] = at = kernel::search(keys, at, end, (fiber + 1) << low_bits);
          }
        } else {
          std::ranges::fill(ends, begin);
          in_batches(
              {begin, end}, [=](std::int64_t k) { return std::pair(keys[k] >> low_bits, k + 1); },
              [=](const auto& entry) { ends[entry.first] = entry.second; });
          std::inclusive_scan(ends.begin(), ends.end(), ends.begin(), std::ranges::max);
        }
        with_widest_vectors([own = std::span(keys + begin, keys + end), mask](auto /*bytes*/) {
          for (KeyType& key : own) key &= mask;
        });
      }
    });
  });
  buckets.groups = split;
}

}  // namespace tulle
