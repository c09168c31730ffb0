// A stable sort of non-negative keys with their values, for ranges that fit the cache. One counting pass on the
// highest digit brings each key near its place, and ranking its neighbours finds that place.
#pragma once

#include <bit>
#include <numeric>
#include <vector>

#include "runtime/pack/ranks.hpp"
#include "runtime/support/batches.hpp"
#include "runtime/support/vectors.hpp"
#include "runtime/values/indices.hpp"

namespace tulle {

/// It keeps its scratch space from one range to the next.
template <class Key, class Value>
class Sorter {
 public:
  Sorter(Key* keys, Value* values) : keys_(keys), values_(values) {}

  void sort(Interval range) {
    make_room(range.size());
    unsorted_.push_back(range);
    while (!unsorted_.empty()) {
      const Interval next = unsorted_.back();
      unsorted_.pop_back();
      with_widest_vectors([this, next](auto bytes) { this->sort_by_digit<Ranker<Key, bytes>>(next); });
    }
  }

 private:
  /// Ranking more keys among each other costs more than another counting pass.
  static constexpr std::int64_t max_ranked_keys = 80;
  static constexpr int max_digit_bits = 12;

  struct Digit {
    Key least = 0;
    int shift = 0;
    Key count = 1;

    std::int64_t operator()(Key key) const { return (key - least) >> shift; }
  };

  void make_room(std::int64_t count) {
    if (count <= std::ssize(near_values_)) return;
    near_keys_.resize(count + (2 * rank_margin));
    near_values_.resize(count);
    places_.resize(count + rank_margin);
  }

  Key* near_keys() { return near_keys_.data() + rank_margin; }

  static Digit highest_digit(std::span<const Key> keys) {
    const auto [least, greatest] = bounds_of(keys);
    const auto bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(greatest - least)));
    const int wanted = std::ssize(keys) <= max_ranked_keys ? 0 : static_cast<int>(std::bit_width(keys.size())) - 1;
    const int shift = std::max(bits - std::min(wanted, max_digit_bits), 0);
    return {static_cast<Key>(least), shift, static_cast<Key>(((greatest - least) >> shift) + 1)};
  }

  /// Leaves the long runs of one digit for later.
  template <class Ranks>
  void sort_by_digit(Interval range) {
    Key* const keys = keys_ + range.begin;
    Value* const values = values_ + range.begin;
    const std::int64_t count = range.size();
    const Digit digit = highest_digit({keys, keys + count});
    bring_near(keys, values, count, digit);
    const Key* const near = near_keys();
    Key* const places = places_.data();
    const auto run_at = [=, this](std::int64_t at) {
      return Interval{starts_[digit(near[at])], starts_[digit(near[at]) + 1]};
    };
    for (std::int64_t first = 0; first < count;) {
      const Interval head = run_at(first);
      if (head.size() > max_ranked_keys || digit.shift == 0) {
        const std::int64_t end = digit.shift == 0 ? count : head.end;
        std::iota(places + head.begin, places + end, static_cast<Key>(head.begin));
        if (digit.shift > 0) unsorted_.push_back({range.begin + head.begin, range.begin + end});
        first = end;
        continue;
      }
      const Interval tail = run_at(std::min(first + Ranks::lanes, count) - 1);
      const std::int64_t end = tail.size() > max_ranked_keys ? tail.begin : tail.end;
      Ranks::rank(near, first, {head.begin, end}, places + first);
      first = std::min(first + Ranks::lanes, end);
    }
    in_batches(
        {0, count}, [=, from = near_values_.data()](std::int64_t k) { return Move{places[k], near[k], from[k].bits}; },
        store_moves(keys, values));
  }

  /// Copies the entries into the scratch space in the order of their digits, and records where each digit starts.
  void bring_near(const Key* keys, const Value* values, std::int64_t count, Digit digit) {
    std::fill_n(near_keys() + count, rank_margin, std::numeric_limits<Key>::max());
    if (digit.count == 1) {
      std::copy_n(keys, count, near_keys());
      std::copy_n(values, count, near_values_.data());
      starts_[1] = static_cast<Key>(count);
      return;
    }
    Key* const digits = places_.data();
    std::transform(keys, keys + count, digits, digit);
    Key* const next = starts_.data() + 1;
    std::fill_n(next, digit.count, 0);
    in_batches({0, count}, [=](std::int64_t k) { return digits[k]; }, [=](Key own) { ++next[own]; });
    std::exclusive_scan(next, next + digit.count, next, Key{0});
    in_batches(
        {0, count}, [=](std::int64_t k) { return Move{digits[k], keys[k], values[k].bits}; }, take_places(next),
        store_moves(near_keys(), near_values_.data()));
  }

  Key* keys_;
  Value* values_;
  std::vector<Interval> unsorted_;
  std::vector<Key> near_keys_;
  std::vector<Value> near_values_;
  std::vector<Key> places_;
  std::array<Key, (1 << max_digit_bits) + 1> starts_{};
};

}  // namespace tulle
