// The sorting stages of `pack`. Entries are first counted into buckets, and each bucket is then put in order.
#pragma once

#include <cstdint>

#include "runtime/levels/level.hpp"
#include "runtime/pack/combine.hpp"
#include "runtime/pack/keys.hpp"
#include "runtime/support/batches.hpp"
#include "runtime/values/arrays.hpp"

namespace tulle {

struct Buckets {
  Groups groups;  ///< Each bucket's elements.
  Buffer keys;    ///< Non-negative `i32` or `i64`.
  Buffer values;
  bool shares_values = false;  ///< Whether `values` is still the caller's buffer, which must not be written.
};

/// Searching for the end of a bucket costs as much as marking this many entries.
constexpr std::int64_t entries_per_search = 48;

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

/// From samples of the `count` entries.
bool seems_to_ascend(const Key& key, std::int64_t count);

/// How many parts `count` entries are worth cutting into, if each part counts every bucket.
int counting_parts(std::int64_t count, std::int64_t bucket_count);

/// Sets `groups`, and gives for each part of the entries, then each bucket, where the part's first entry of it goes.
/// `bounds` delimits the parts.
Buffer count_buckets(const Key& bucket, Type key_type, std::span<const std::int64_t> bounds, const Groups& groups);

/// A stable counting sort by `bucket`, whose values are below `bucket_count`. All is computed in `key_type`.
Buckets fill_buckets(const Key& bucket, std::int64_t bucket_count, const Key& key, Type key_type, const Buffer& values);

/// Leaves each bucket with ascending, distinct keys.
Buckets sort_buckets(Buckets buckets, Combiner combine);

/// Makes a bucket of each value of the sorted keys' high bits, of which there are `count` in all.
void split_buckets(Buckets& buckets, int low_bits, int high_bits, std::int64_t count);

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

template <class Visitor>
decltype(auto) visit_key(Type type, const Visitor& visitor) {
  return type == i32 ? visitor(std::int32_t{}) : visitor(std::int64_t{});
}

}  // namespace tulle
