// The sorting stages of `pack`. Entries are first counted into buckets, and each bucket is then put in order.
#pragma once

#include <cstdint>

#include "runtime/levels/level.hpp"
#include "runtime/pack/keys.hpp"
#include "runtime/values/arrays.hpp"

namespace tulle {

struct Buckets {
  Groups groups;  ///< Each bucket's elements.
  Buffer keys;    ///< Non-negative `i32` or `i64`.
  Buffer values;
  bool shares_values = false;  ///< Whether `values` is still the caller's buffer, which must not be written.
};

/// Thrown when two entries meet and there is no combiner. `pack` finds out which they were.
struct DuplicateFound : std::exception {};

template <class Value>
void place_value(Value& place, const Value& value, bool is_taken, Combiner combine) {
  if (!is_taken) [[likely]] {
    place = value;
  } else if (combine != nullptr) {
    combine(&place, &value);
  } else {
    throw DuplicateFound();
  }
}

/// A stable counting sort by `bucket`, whose values are below `bucket_count`. All is computed in `key_type`.
Buckets fill_buckets(const Key& bucket, std::int64_t bucket_count, const Key& key, Type key_type, const Buffer& values);

/// Leaves each bucket with ascending, distinct keys.
Buckets sort_buckets(Buckets buckets, Combiner combine);

/// Keys whose low bits are an offset in a dense block of values, and whose other bits name the block.
struct Blocking {
  int offset_bits = 0;
  std::int64_t size = 1;        ///< How many values a block has.
  std::int64_t name_count = 0;  ///< How many blocks a bucket can have. Each thread takes a table of that size.
  Scalar filler;
};

/// Leaves each bucket with the ascending, distinct names of its blocks as keys, and a block of values for each.
Buckets collect_blocks(const Buckets& buckets, const Blocking& blocking, Combiner combine);

/// Calls `task(buckets)` on ranges of buckets that hold about equally many elements, in parallel.
template <class Task>
void for_each_bucket_range(const Groups& groups, const Task& task) {
  const std::int64_t* starts = groups.starts();
  const Interval all{0, starts[groups.count()]};
  const int chunks = chunk_count(all.end);
  const auto boundary = [&](int chunk) -> std::int64_t {
    if (chunk == chunks) return groups.count();
    return std::lower_bound(starts, starts + groups.count(), all.part(chunk, chunks).begin) - starts;
  };
  for_each_chunk(chunks, [&](int chunk) { task(Interval{boundary(chunk), boundary(chunk + 1)}); });
}

/// Calls `store(load(k))` for each k. Loading a few first keeps the loads from waiting on stores to unknown places.
template <class Load, class Store>
[[gnu::always_inline]] inline void store_in_batches(Interval range, const Load& load, const Store& store) {
  std::int64_t k = range.begin;
  for (; k + 4 <= range.end; k += 4) {
    const auto first = load(k);
    const auto second = load(k + 1);
    const auto third = load(k + 2);
    const auto fourth = load(k + 3);
    store(first);
    store(second);
    store(third);
    store(fourth);
  }
  for (; k < range.end; ++k) store(load(k));
}

template <class Visitor>
decltype(auto) visit_key(Type type, const Visitor& visitor) {
  return type == i32 ? visitor(std::int32_t{}) : visitor(std::int64_t{});
}

}  // namespace tulle
