#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <numeric>
#include <utility>

#include "runtime/pack/buckets.hpp"

namespace tulle {
namespace {

/// Up to this many keys, comparing every pair in vector registers beats any sort that branches.
constexpr std::int64_t max_ranked_keys = 96;
constexpr int max_digit_bits = 12;

/// A stable sort of one bucket at a time, with scratch space that it keeps.
template <class KeyType, class Value>
class BucketSorter {
 public:
  void sort(std::span<KeyType> keys, Value* values) {
    if (keys_.size() < keys.size() + lanes) {
      keys_.resize(keys.size() + lanes);
      values_.resize(keys.size());
    }
    std::fill_n(std::ranges::copy(keys, keys_.begin()).out, lanes, std::numeric_limits<KeyType>::max());
    std::copy_n(values, keys.size(), values_.data());
    if (std::ssize(keys) <= max_ranked_keys) {
      sort_by_rank(keys, values);
    } else {
      sort_by_digits(keys, values);
    }
  }

 private:
  static constexpr std::size_t lanes = 8;

  void sort_by_rank(std::span<KeyType> keys, Value* values) {
    const std::size_t padded = (keys.size() + lanes - 1) / lanes * lanes;
    const KeyType* const unsorted = keys_.data();
    std::array<std::uint8_t, max_ranked_keys> ties{};
    for (std::size_t k = 0; k < keys.size(); ++k) {
      const KeyType key = unsorted[k];
      KeyType rank = 0;
      for (std::size_t other = 0; other < padded; ++other) rank += unsorted[other] < key ? 1 : 0;
      const KeyType place = rank + ties[rank]++;
      keys[place] = key;
      values[place] = values_[k];
    }
  }

  /// Only the last pass moves keys and values. Those before it order their numbers.
  void sort_by_digits(std::span<KeyType> keys, Value* values) {
    const KeyType* const unsorted = keys_.data();
    KeyType least = keys[0];
    KeyType greatest = keys[0];
    for (const KeyType key : keys) {
      least = std::min(least, key);
      greatest = std::max(greatest, key);
    }
    const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(greatest - least)));
    // A pass visits every digit, so there should be few more digits than keys.
    const int widest = std::min(static_cast<int>(std::bit_width(keys.size())) + 1, max_digit_bits);
    const int passes = (bits + widest - 1) / widest;
    const Interval all{0, std::ssize(keys)};
    orders_.resize(std::max(orders_.size(), 2 * keys.size()));
    KeyType* order = orders_.data();
    KeyType* next_order = order + keys.size();
    for (int pass = 0; pass < passes; ++pass, std::swap(order, next_order)) {
      const int shift = bits * pass / passes;
      const KeyType radix = KeyType{1} << ((bits * (pass + 1) / passes) - shift);
      const auto load = [=](std::int64_t k) {
        return std::pair<std::int64_t, std::int64_t>(k, ((unsorted[k] - least) >> shift) & (radix - 1));
      };
      std::array<KeyType, 1 << max_digit_bits> next;
      const auto take_place = [&](auto entry) { return entry.second = next[entry.second]++, entry; };
      std::fill_n(next.begin(), radix, 0);
      in_batches(all, load, take_place);
      std::exclusive_scan(next.begin(), next.begin() + radix, next.begin(), KeyType{0});
      const auto scatter = [&](const auto& store) {
        if (pass == 0) in_batches(all, load, take_place, store);
        else in_batches(all, [=](std::int64_t k) { return load(order[k]); }, take_place, store);
      };
      if (pass + 1 < passes) {
        scatter([=](const auto& entry) { next_order[entry.second] = static_cast<KeyType>(entry.first); });
      } else {
        scatter([=, from = values_.data()](const auto& entry) {
          keys[entry.second] = unsorted[entry.first];
          values[entry.second] = from[entry.first];
        });
      }
    }
  }

  std::vector<KeyType> orders_;
  std::vector<KeyType> keys_;
  std::vector<Value> values_;
};

/// Counts the neighbours that are `related`, without a branch on the keys.
template <class KeyType, class Relation>
std::int64_t count_neighbours(const KeyType* keys, Interval range, Relation related) {
  std::int64_t count = 0;
  for (std::int64_t k = range.begin + 1; k < range.end; ++k) count += related(keys[k - 1], keys[k]) ? 1 : 0;
  return count;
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
    BucketSorter<KeyType, Value> sorter;
    for (std::int64_t bucket = range.begin; bucket < range.end; ++bucket) {
      const std::span<KeyType> own(keys + starts[bucket], keys + starts[bucket + 1]);
      if (!std::ranges::is_sorted(own)) sorter.sort(own, elements<Value>(buckets.values) + starts[bucket]);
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
      for (std::int64_t bucket = range.begin; bucket < range.end; ++bucket) {
        const auto [begin, end] = buckets.groups[bucket];
        const std::span ends(split.starts() + 1 + (bucket << high_bits),
                             split.starts() + 1 + std::min((bucket + 1) << high_bits, count));
        std::ranges::fill(ends, begin);
        in_batches(
            {begin, end}, [=](std::int64_t k) { return std::pair(keys[k] >> low_bits, k + 1); },
            [=](const auto& entry) { ends[entry.first] = entry.second; });
        std::inclusive_scan(ends.begin(), ends.end(), ends.begin(), std::ranges::max);
        std::for_each(keys + begin, keys + end,
                      [mask = (std::int64_t{1} << low_bits) - 1](KeyType& key) { key &= mask; });
      }
    });
  });
  buckets.groups = split;
}

}  // namespace tulle
