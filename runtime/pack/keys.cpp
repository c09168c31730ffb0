#include "runtime/pack/keys.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "runtime/format/maps.hpp"
#include "runtime/values/arrays.hpp"

namespace tulle {
namespace {

/// Replaces each value by its quotient or its remainder.
void divide(std::span<std::int64_t> values, std::int64_t divisor, bool keeps_quotient, bool fits_32_bits) {
  const auto apply = [&](const auto& quotient_of) {
    if (keeps_quotient) {
      for (std::int64_t& value : values) value = quotient_of(value);
    } else {
      for (std::int64_t& value : values) value -= quotient_of(value) * divisor;
    }
  };
  const auto unsigned_divisor = static_cast<std::uint64_t>(divisor);
  if (std::has_single_bit(unsigned_divisor)) {
    const int shift = std::countr_zero(unsigned_divisor);
    const auto mask = keeps_quotient ? ~std::uint64_t{0} : unsigned_divisor - 1;
    for (std::int64_t& value : values) {
      value = static_cast<std::int64_t>((static_cast<std::uint64_t>(value) & mask) >> (keeps_quotient ? shift : 0));
    }
  } else if (fits_32_bits) {
    // Multiplying by the rounded-up reciprocal is exact for 32-bit numbers, and much faster than dividing.
    const __uint128_t reciprocal = (~std::uint64_t{0} / unsigned_divisor) + 1;
    apply([&](std::uint64_t value) { return static_cast<std::int64_t>((reciprocal * value) >> 64); });
  } else {
    apply([&](std::int64_t value) { return value / divisor; });
  }
}

}  // namespace

LevelColumn::LevelColumn(const LevelExpression& expression, const Shape& shape, std::span<const Buffer> columns)
    : expression_(expression),
      start_(expression_start(expression, shape)),
      fits_32_bits_(index_type(std::max(shape[expression.dimension], expression.block)) == i32),
      first_(expression.kind == ExpressionKind::slot ? columns.back() : columns[expression.dimension]),
      subtracted_(columns[expression.subtracted]) {}

void LevelColumn::load(Interval tile, Tile& values) const {
  first_.load(tile, values);
  if (expression_.block > 0) {
    divide(std::span(values).first(tile.size()), expression_.block, expression_.kind == ExpressionKind::floordiv,
           fits_32_bits_);
  } else if (expression_.kind == ExpressionKind::difference) {
    Tile subtracted;
    subtracted_.load(tile, subtracted);
    for (std::int64_t k = 0; k < tile.size(); ++k) values[k] -= subtracted[k] + start_;
  }
}

void Key::append(const Key& low, std::int64_t radix) {
  for (Digit& digit : digits_) digit.weight = checked_product(digit.weight, radix);
  digits_.insert(digits_.end(), low.digits_.begin(), low.digits_.end());
}

void Key::load(Interval tile, Tile& values) const {
  const std::span<std::int64_t> used = std::span(values).first(tile.size());
  if (digits_.empty()) {
    std::ranges::fill(used, 0);
    return;
  }
  digits_.back().column.load(tile, values);
  for (const auto& [column, weight] : std::span(digits_).first(digits_.size() - 1)) {
    Tile digits;
    column.load(tile, digits);
    if (std::has_single_bit(static_cast<std::uint64_t>(weight))) {
      const int shift = std::countr_zero(static_cast<std::uint64_t>(weight));
      for (std::size_t k = 0; k < used.size(); ++k) used[k] += digits[k] << shift;
    } else {
      for (std::size_t k = 0; k < used.size(); ++k) used[k] += digits[k] * weight;
    }
  }
  if (dropped_bits_ == 0) return;
  for (std::int64_t& value : used)
    value = static_cast<std::int64_t>(static_cast<std::uint64_t>(value) >> dropped_bits_);
}

Ranking rank_tuples(std::span<const Buffer> columns, std::int64_t count) {
  const std::vector<Indices> tuples(columns.begin(), columns.end());
  const auto less = [&](std::int64_t a, std::int64_t b) {
    for (const Indices& column : tuples) {
      if (column[a] != column[b]) return column[a] < column[b];
    }
    return false;
  };
  std::vector<std::int64_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  if (!std::ranges::is_sorted(order, less)) std::ranges::stable_sort(order, less);
  Ranking ranking{Buffer::allocate(i64, count)};
  for (const std::int64_t entry : order) {
    if (ranking.firsts.empty() || less(ranking.firsts.back(), entry)) ranking.firsts.push_back(entry);
    elements<std::int64_t>(ranking.ranks)[entry] = std::ssize(ranking.firsts) - 1;
  }
  return ranking;
}

Buffer materialise(const LevelColumn& column, std::int64_t count) {
  Buffer result = Buffer::allocate(i64, count);
  for_each_tile({0, count}, [&](Interval tile) {
    Tile values;
    column.load(tile, values);
    Indices(result).store(tile, values);
  });
  return result;
}

}  // namespace tulle
