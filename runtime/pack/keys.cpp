#include "runtime/pack/keys.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>
#include <utility>

#include "runtime/format/maps.hpp"
#include "runtime/support/vectors.hpp"
#include "runtime/values/arrays.hpp"

namespace tulle {
namespace {

/// Bits of a number, which are what a block of a power of two makes of it.
template <class Unsigned>
struct BitField {
  int shift = 0;
  Unsigned mask = ~Unsigned{0};

  Unsigned operator()(Unsigned value) const { return (value >> shift) & mask; }

  template <class Index>
  void extract(const Index* values, std::int64_t count, Index* fields) const {
    with_widest_vectors([=, *this](auto /*bytes*/) { std::transform(values, values + count, fields, *this); });
  }
};

template <class Unsigned>
std::optional<BitField<Unsigned>> as_bit_field(const LevelExpression& expression) {
  const auto block = static_cast<Unsigned>(expression.block);
  if (!std::has_single_bit(block)) return std::nullopt;
  if (expression.kind == ExpressionKind::floordiv) return BitField<Unsigned>{std::countr_zero(block)};
  return BitField<Unsigned>{0, block - 1};
}

/// Writes each value's quotient, or its remainder.
template <class Index>
void divide(const Index* values, std::span<Index> results, const LevelExpression& expression) {
  using Unsigned = std::make_unsigned_t<Index>;
  const auto divisor = static_cast<Unsigned>(expression.block);
  const auto apply = [&, keeps_quotient = expression.kind == ExpressionKind::floordiv](const auto& quotient_of) {
    for (std::size_t k = 0; k < results.size(); ++k) {
      const Unsigned value = values[k];
      const Unsigned quotient = quotient_of(value);
      results[k] = static_cast<Index>(keeps_quotient ? quotient : value - (quotient * divisor));
    }
  };
  if (const auto field = as_bit_field<Unsigned>(expression)) {
    field->extract(values, std::ssize(results), results.data());
  } else if constexpr (sizeof(Index) == sizeof(std::uint32_t)) {
    // Multiplying by the rounded-up reciprocal is exact for 32-bit numbers, and much faster than dividing.
    const __uint128_t reciprocal = (~std::uint64_t{0} / divisor) + 1;
    apply([&](Unsigned value) { return static_cast<Unsigned>((reciprocal * value) >> 64); });
  } else {
    apply([&](Unsigned value) { return value / divisor; });
  }
}

}  // namespace

LevelColumn::LevelColumn(const LevelExpression& expression, const Shape& shape, std::span<const Buffer> columns)
    : expression_(expression),
      start_(expression_start(expression, shape)),
      first_(expression.kind == ExpressionKind::slot ? columns.back() : columns[expression.dimension]),
      subtracted_(columns[expression.subtracted]) {}

template <class Index>
const Index* LevelColumn::load(Interval tile, Index* scratch) const {
  const Index* values = first_.load(tile, scratch);
  if (expression_.block > 0) {
    divide(values, std::span(scratch, tile.size()), expression_);
    return scratch;
  }
  if (expression_.kind != ExpressionKind::difference) return values;
  Tile<Index> other;
  const Index* subtracted = subtracted_.load(tile, other.data());
  for (std::int64_t k = 0; k < tile.size(); ++k) scratch[k] = values[k] - subtracted[k] - static_cast<Index>(start_);
  return scratch;
}

template <class Index>
void LevelColumn::add_to(const Index* sum, std::int64_t weight, Interval tile, Index* result) const {
  using Unsigned = std::make_unsigned_t<Index>;
  Tile<Index> scratch;
  const auto own_field = as_bit_field<Unsigned>(expression_);
  const Index* values = own_field ? first_.load(tile, scratch.data()) : load(tile, scratch.data());
  const auto factor = static_cast<Unsigned>(weight);
  with_widest_vectors([=, field = own_field.value_or(BitField<Unsigned>{}), size = tile.size()](auto /*bytes*/) {
    for (std::int64_t k = 0; k < size; ++k) result[k] = static_cast<Index>(sum[k] + (factor * field(values[k])));
  });
}

void Key::append(const Key& low, std::int64_t radix) {
  for (Digit& digit : digits_) digit.weight = checked_product(digit.weight, radix);
  digits_.insert(digits_.end(), low.digits_.begin(), low.digits_.end());
}

template <class Index>
const Index* Key::load(Interval tile, Index* scratch) const {
  const std::int64_t size = tile.size();
  if (digits_.empty()) return std::fill_n(scratch, size, 0) - size;
  const Index* sum = digits_.back().column.load(tile, scratch);
  for (const Digit& digit : std::span(digits_).first(digits_.size() - 1)) {
    digit.column.add_to(std::exchange(sum, scratch), digit.weight, tile, scratch);
  }
  if (dropped_bits_ == 0 && mask_ == -1) return sum;
  using Unsigned = std::make_unsigned_t<Index>;
  BitField<Unsigned>{dropped_bits_, static_cast<Unsigned>(mask_)}.extract(sum, size, scratch);
  return scratch;
}
template const std::int32_t* Key::load(Interval, std::int32_t*) const;
template const std::int64_t* Key::load(Interval, std::int64_t*) const;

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
    Tile<std::int64_t> scratch;
    std::copy_n(column.load(tile, scratch.data()), tile.size(), elements<std::int64_t>(result) + tile.begin);
  });
  return result;
}

}  // namespace tulle
