#include "runtime/pack/cells.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "runtime/format/maps.hpp"

namespace tulle {
namespace {

constexpr int max_key_bits = 62;
constexpr int max_narrow_key_bits = 31;
/// Where the format has no leading dense level to count by, buckets are made to hold about this many entries.
constexpr std::int64_t entries_per_bucket = 16;
/// Shuffled entries are sorted in batches that fit the cache, of which one pass can fill only so many.
constexpr std::int64_t entries_per_batch = 1024;
constexpr int max_batch_bits = 11;
/// Blocks are looked up in a table if it has at most this many elements for each entry.
constexpr std::int64_t max_table_ratio = 2;

int bits_for(std::int64_t count) {
  return count <= 1 ? 0 : static_cast<int>(std::bit_width(static_cast<std::uint64_t>(count - 1)));
}

std::int64_t cell_count(const PackInput& input, int first, int end) {
  return std::accumulate(input.level_sizes.begin() + first, input.level_sizes.begin() + end, std::int64_t{1},
                         checked_product);
}

int key_bits(const PackInput& input, int first, int end) {
  int bits = 0;
  for (int level = first; level < end; ++level) bits += bits_for(input.level_sizes[level]);
  return bits;
}

/// 32 bits, if they hold the keys and every number on the way to them.
Type key_type(const PackInput& input, int bits, std::int64_t bucket_count) {
  const std::int64_t greatest =
      std::max({std::ranges::max(input.shape), std::ranges::max(input.level_sizes), bucket_count, input.values.size()});
  const auto has_wide_block = [](const Level& level) { return index_type(level.expression.block) != i32; };
  return bits > max_narrow_key_bits || std::ranges::any_of(input.format.levels(), has_wide_block)
             ? i64
             : index_type(greatest);
}

/// Each level in a field of whole bits, so that it can be read back by shifting.
Key bit_fields(const PackInput& input, int first, int end) {
  Key key;
  for (int level = first; level < end; ++level) {
    key.append(input.columns[level], std::int64_t{1} << bits_for(input.level_sizes[level]));
  }
  return key;
}

/// The place of an entry among all the cells of some full levels.
Key dense_offset(const PackInput& input, int first, int end) {
  Key key;
  for (int level = first; level < end; ++level) key.append(input.columns[level], input.level_sizes[level]);
  return key;
}

Buckets count_into_buckets(const PackInput& input, int leading, const Key& key, int bits) {
  const auto fill = [&](const Key& bucket, std::int64_t count) {
    return fill_buckets(bucket, count, key, key_type(input, bits, count), input.values);
  };
  if (leading > 0) return fill(dense_offset(input, 0, leading), cell_count(input, 0, leading));
  const int bucket_bits = std::min(bits_for(input.values.size() / entries_per_bucket), key_bits(input, 0, 1));
  Key high_bits = dense_offset(input, 0, 1);
  high_bits.coarsen(key_bits(input, 0, 1) - bucket_bits);
  return fill(high_bits, std::int64_t{1} << bucket_bits);
}

/// Buckets that only served the sort become the root's one group.
Cells without_columns(const Buckets& buckets, int leading) {
  Cells cells{leading, leading > 0 ? buckets.groups : Groups::allocate(1), {}, 1, buckets.values};
  cells.groups.starts()[0] = 0;
  cells.groups.starts()[cells.groups.count()] = buckets.keys.size();
  return cells;
}

Type column_type(const PackInput& input, int level) { return index_type(input.level_sizes[level]); }

/// Gives a column the coordinates that `from_key` finds in each key, counted as the level stores them.
template <class FromKey>
Buffer decode(const PackInput& input, int level, const Buffer& keys, const FromKey& from_key) {
  const std::int64_t start = expression_start(input.format.level(level).expression, input.shape);
  Buffer column = Buffer::allocate(column_type(input, level), keys.size());
  visit_key(column.type(), [&]<class Coordinate>(Coordinate) {
    for_each_part(keys.size(), [&](Interval part) {
      for_each_tile(part, [&](Interval tile) {
        Tile<std::int64_t> scratch;
        const std::int64_t* values = Indices(keys).load(tile, scratch.data());
        Coordinate* decoded = elements<Coordinate>(column) + tile.begin;
        for (std::int64_t k = 0; k < tile.size(); ++k) {
          decoded[k] = static_cast<Coordinate>(from_key(values[k]) + start);
        }
      });
    });
  });
  return column;
}

Cells from_bit_fields(const PackInput& input, const Buckets& buckets, int first, int end) {
  Cells cells = without_columns(buckets, first);
  for (int level = first; level < end; ++level) {
    const int shift = key_bits(input, level + 1, end);
    const std::uint64_t mask = (std::uint64_t{1} << key_bits(input, level, level + 1)) - 1;
    const auto field = [=](std::uint64_t key) { return static_cast<std::int64_t>((key >> shift) & mask); };
    const bool is_key = end - first == 1 && buckets.keys.type() == column_type(input, level) &&
                        input.format.level(level).expression.kind != ExpressionKind::difference;
    cells.columns.push_back(is_key ? buckets.keys : decode(input, level, buckets.keys, field));
  }
  return cells;
}

/// Scattering entries straight into many short fibers misses the cache, and sorting those mispredicts. Instead a few
/// hundred fibers are taken together, and sorted by digits within the cache.
Buckets sort_shuffled(const PackInput& input, int first, const Key& key, int bits) {
  const std::int64_t fibers = cell_count(input, 0, first);
  const int batch_bits = std::min(bits_for(input.values.size() / entries_per_batch), max_batch_bits);
  const int fiber_bits = std::max(bits_for(fibers) - batch_bits, 0);
  Key batch = dense_offset(input, 0, first);
  Key in_batch = batch;
  batch.coarsen(fiber_bits);
  in_batch.append(key, std::int64_t{1} << bits);
  in_batch.truncate(fiber_bits + bits);
  const Type type = key_type(input, fiber_bits + bits, fibers);
  Buckets buckets =
      sort_buckets(fill_buckets(batch, ((fibers - 1) >> fiber_bits) + 1, in_batch, type, input.values), input.combine);
  split_buckets(buckets, bits, fiber_bits, fibers);
  return buckets;
}

Cells sort_single_values(const PackInput& input, int first, int end) {
  const Key key = bit_fields(input, first, end);
  const int bits = key_bits(input, first, end);
  const std::int64_t count = input.values.size();
  // Entries in the order of either their fibers or their keys need one stable pass at most.
  const bool is_shuffled = first > 0 && count >= entries_per_batch && key_bits(input, 0, end) <= max_key_bits &&
                           !seems_to_ascend(dense_offset(input, 0, first), count) && !seems_to_ascend(key, count);
  const Buckets buckets = is_shuffled ? sort_shuffled(input, first, key, bits)
                                      : sort_buckets(count_into_buckets(input, first, key, bits), input.combine);
  return from_bit_fields(input, buckets, first, end);
}

Cells sort_blocks(const PackInput& input, int first, int block_level, int end) {
  const std::int64_t size = cell_count(input, block_level, end);
  const int name_bits = key_bits(input, first, block_level);
  const Blocking blocking{bits_for(size), size, std::int64_t{1} << name_bits, input.filler};
  Key key = bit_fields(input, first, block_level);
  key.append(dense_offset(input, block_level, end), std::int64_t{1} << blocking.offset_bits);
  const Buckets buckets = count_into_buckets(input, first, key, name_bits + blocking.offset_bits);
  Cells cells = from_bit_fields(input, collect_blocks(buckets, blocking, input.combine), first, block_level);
  cells.cell_size = size;
  return cells;
}

/// Coordinates with too many bits for one key are replaced by their rank among the entries.
Cells sort_by_rank(const PackInput& input, int first, int end) {
  std::vector<Buffer> columns;
  for (int level = first; level < end; ++level) {
    columns.push_back(materialise(input.columns[level], input.values.size()));
  }
  const Ranking ranking = rank_tuples(columns, input.values.size());
  Key key;
  key.append(LevelColumn({}, {input.values.size()}, {&ranking.ranks, 1}), input.values.size());
  const Buckets buckets =
      sort_buckets(count_into_buckets(input, first, key, bits_for(input.values.size())), input.combine);
  Cells cells = without_columns(buckets, first);
  for (int level = first; level < end; ++level) {
    const std::int64_t* column = elements<std::int64_t>(columns[level - first]);
    cells.columns.push_back(
        decode(input, level, buckets.keys, [&](std::int64_t rank) { return column[ranking.firsts[rank]]; }));
  }
  return cells;
}

}  // namespace

Buffer place_densely(const PackInput& input) {
  const int levels = input.format.level_count();
  Buffer result = Buffer::filled(input.filler, cell_count(input, 0, levels));
  if (input.values.size() == 0) return result;
  const Key offset = dense_offset(input, 0, levels);
  std::vector<bool> written(result.size());
  visit_opaque(result.type(), [&]<class Value>(Value) {
    for_each_tile({0, input.values.size()}, [&](Interval tile) {
      Tile<std::int64_t> scratch;
      const std::int64_t* places = offset.load(tile, scratch.data());
      for (std::int64_t k = 0; k < tile.size(); ++k) {
        const Value& value = elements<Value>(input.values)[(tile.begin + k) * input.values.stride()];
        place_value(elements<Value>(result)[places[k]], value, written[places[k]], input.combine);
        written[places[k]] = true;
      }
    });
  });
  return result;
}

Cells sort_into_cells(const PackInput& input) {
  const int first = leading_full_levels(input.format);
  const int block_level = first_block_level(input.format);
  const int end = input.format.level_count();
  if (key_bits(input, first, end) > max_key_bits) return sort_by_rank(input, first, end);
  const bool table_is_small =
      (std::int64_t{1} << key_bits(input, first, block_level)) <= max_table_ratio * input.values.size();
  return block_level < end && table_is_small ? sort_blocks(input, first, block_level, end)
                                             : sort_single_values(input, first, end);
}

}  // namespace tulle
