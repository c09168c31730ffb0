// Turns an entry's coordinates into the integers that it is sorted and placed by.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <tulle/storage.hpp>

#include "runtime/values/indices.hpp"

namespace tulle {

/// The coordinate of every entry in one level, counted from the level's first, and computed when it is read.
class LevelColumn {
 public:
  /// For a slot, `columns` has the slots after the dimensions.
  LevelColumn(const LevelExpression& expression, const Shape& shape, std::span<const Buffer> columns);
  /// As `Indices::load`.
  template <class Index>
  const Index* load(Interval tile, Index* scratch) const;
  /// Writes `sum[k] + weight * coordinate`, which may wrap. `sum` may be `result`.
  template <class Index>
  void add_to(const Index* sum, std::int64_t weight, Interval tile, Index* result) const;

 private:
  LevelExpression expression_;
  std::int64_t start_;
  Indices first_;
  Indices subtracted_;
};

/// A number whose digits are level coordinates.
class Key {
 public:
  Key() = default;

  /// Adds a least significant digit, which is below `radix`.
  void append(const LevelColumn& column, std::int64_t radix) { append(Key(Digit{column, 1}), radix); }
  /// Adds the digits of `low`, whose value is below `radix`.
  void append(const Key& low, std::int64_t radix);
  /// Drops that many low bits from the number.
  void coarsen(int bits) { dropped_bits_ = bits; }
  /// Keeps only that many low bits, so that a number too wide for an `Index` can be computed in one.
  void truncate(int bits) { mask_ = (std::int64_t{1} << bits) - 1; }
  /// As `Indices::load`.
  template <class Index>
  const Index* load(Interval tile, Index* scratch) const;

 private:
  struct Digit {
    LevelColumn column;
    std::int64_t weight;
  };
  explicit Key(const Digit& digit) : digits_{digit} {}

  std::vector<Digit> digits_;  ///< The last has the weight 1.
  int dropped_bits_ = 0;
  std::int64_t mask_ = -1;
};

/// The entries in lexicographic order of several columns of any size; equal ones keep their order.
struct Ranking {
  Buffer ranks;                      ///< For each entry, how many distinct tuples are less than its own.
  std::vector<std::int64_t> firsts;  ///< For each rank, the first entry that has it.
};
Ranking rank_tuples(std::span<const Buffer> columns, std::int64_t count);

Buffer materialise(const LevelColumn& column, std::int64_t count);

}  // namespace tulle
