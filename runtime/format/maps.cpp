#include "runtime/format/maps.hpp"

#include <algorithm>

#include "runtime/support/fail.hpp"

namespace tulle {

std::optional<int> find_level(std::span<const Level> levels, ExpressionKind kind) {
  const auto found = std::ranges::find(levels, kind, [](const Level& level) { return level.expression.kind; });
  return found == levels.end() ? std::nullopt : std::optional(static_cast<int>(found - levels.begin()));
}

int leading_full_levels(const Format& format) {
  return static_cast<int>(std::ranges::find_if_not(format.levels(), is_full) - format.levels().begin());
}

int first_block_level(const Format& format) {
  int level = format.level_count();
  while (level > 0 && is_full(format.level(level - 1))) --level;
  return level;
}

int run_end(const Format& format, int level) {
  int end = level + 1;
  while (end < format.level_count() && traits(format.level(end).kind).shares_parent) ++end;
  return end;
}

bool starts_interleaved_run(const Format& format, int level) {
  const LevelTraits& kind = traits(format.level(level).kind);
  return kind.has_coordinates && !kind.shares_parent && run_end(format, level) > level + 1 &&
         !format.level(level + 1).soa;
}

bool is_batched(const Format& format) { return format.level_count() > 0 && traits(format.level(0).kind).restarts; }

bool allows_duplicates(const Format& format) {
  for (int level = 0; level < format.level_count(); level = run_end(format, level)) {
    if (!format.level(run_end(format, level) - 1).unique) return true;
  }
  return false;
}

Format with_levels(const Format& format, std::vector<Level> levels) {
  return Format(format.order(), std::move(levels))
      .with_widths(format.position_width(), format.coordinate_width())
      .with_explicit_value(format.explicit_value())
      .with_implicit_value(format.implicit_value());
}

Format without_batches(const Format& format) {
  std::vector<Level> levels(format.levels().begin(), format.levels().end());
  for (Level& level : levels) {
    if (traits(level.kind).restarts) level.kind = LevelKind::dense;
  }
  return with_levels(format, std::move(levels));
}

std::int64_t expression_size(const LevelExpression& expression, const Shape& shape) {
  const std::int64_t extent = shape[expression.dimension];
  if (expression.kind == ExpressionKind::floordiv) return extent == 0 ? 0 : ((extent - 1) / expression.block) + 1;
  if (expression.kind == ExpressionKind::mod) return expression.block;
  if (expression.kind != ExpressionKind::difference) return extent;
  std::int64_t diagonals = 0;
  if (__builtin_sub_overflow(extent, expression_start(expression, shape), &diagonals)) {
    fail("a matrix of {} x {} has too many diagonals to number", shape[expression.subtracted], extent);
  }
  return diagonals;
}

std::int64_t expression_start(const LevelExpression& expression, const Shape& shape) {
  return expression.kind == ExpressionKind::difference ? std::min<std::int64_t>(1 - shape[expression.subtracted], 0)
                                                       : 0;
}

void find_cell(std::span<const Level> levels, std::span<const std::int64_t> level_coordinates,
               std::span<std::int64_t> cell) {
  // Padding may hold any number, so the arithmetic wraps.
  const auto add = [&](int dimension, std::uint64_t term) {
    cell[dimension] = static_cast<std::int64_t>(cell[dimension] + term);
  };
  std::ranges::fill(cell, 0);
  std::optional<std::size_t> difference;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    const LevelExpression& expression = levels[level].expression;
    const std::uint64_t coordinate = level_coordinates[level];
    switch (expression.kind) {
      case ExpressionKind::dimension:
      case ExpressionKind::mod: add(expression.dimension, coordinate); break;
      case ExpressionKind::floordiv: add(expression.dimension, coordinate * expression.block); break;
      case ExpressionKind::difference: difference = level; break;
      case ExpressionKind::slot: break;
    }
  }
  if (!difference) return;
  const LevelExpression& expression = levels[*difference].expression;
  const std::uint64_t offset = level_coordinates[*difference];
  const bool stores_minuend = std::ranges::any_of(levels, [&](const Level& level) {
    return level.expression.kind != ExpressionKind::difference && level.expression.dimension == expression.dimension;
  });
  if (stores_minuend) {
    add(expression.subtracted, cell[expression.dimension] - offset);
  } else {
    add(expression.dimension, cell[expression.subtracted] + offset);
  }
}

std::vector<std::int64_t> to_levels(const Format& format, std::span<const std::int64_t> cell) {
  const Format ordered = format.for_order(static_cast<int>(cell.size()));
  std::vector<std::int64_t> coordinates;
  for (const Level& level : ordered.levels()) {
    const auto& [kind, dimension, block, subtracted] = level.expression;
    switch (kind) {
      case ExpressionKind::dimension: coordinates.push_back(cell[dimension]); break;
      case ExpressionKind::floordiv: coordinates.push_back(cell[dimension] / block); break;
      case ExpressionKind::mod: coordinates.push_back(cell[dimension] % block); break;
      case ExpressionKind::difference: coordinates.push_back(cell[dimension] - cell[subtracted]); break;
      case ExpressionKind::slot: coordinates.push_back(0); break;
    }
  }
  return coordinates;
}

std::vector<std::int64_t> to_dimensions(const Format& format, std::span<const std::int64_t> level_coordinates) {
  std::vector<std::int64_t> cell(format.order());
  if (std::ssize(level_coordinates) != format.level_count()) {
    fail("{} coordinates were given for a format of {} levels", level_coordinates.size(), format.level_count());
  }
  find_cell(format.levels(), level_coordinates, cell);
  return cell;
}

}  // namespace tulle
