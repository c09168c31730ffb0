#include <algorithm>
#include <limits>

#include "tests/random/generator/draw.hpp"

namespace tulle::tests {
namespace {

using Kind = LevelExpression::Kind;
using Levels = std::vector<Level>;

constexpr int largest_block = 4;

/// What is written may fill a whole group.
int kept_of(Dice& dice, const TensorModel& model, int group) {
  return model.is_written ? group : dice.between(1, group);
}

Format draw_jagged(Dice& dice, int order) {
  const Format format = jagged.for_order(order);
  Levels levels(format.levels().begin(), format.levels().end());
  levels[1].loose = dice.percent(40);
  return {order, levels};
}

Format draw_preset(Dice& dice, const TensorModel& model) {
  const auto order = static_cast<int>(model.shape.size());
  const auto block = [&] { return dice.between(1, largest_block); };
  if (dice.percent(6)) {
    const int group = dice.between(2, largest_block);
    return nm(kept_of(dice, model, group), group);
  }
  if (order == 1) return dice.pick({dense, csf, coo});
  // A later statement would range over rows whose lengths the manual does not fix.
  if (dice.percent(6) && !(model.is_written && model.is_read)) return draw_jagged(dice, order);
  const int rows = block();
  const int columns = block();
  return dice.pick({csr, csr, csr, csr, csc, csc, dcsr, dcsc, coo, coo, csf, csf, bsr(rows, columns),
                    bsc(rows, columns), ell, sell(rows), dia});
}

/// Dense levels for the dimensions in any order, some of them split.
Levels draw_map(Dice& dice, int order) {
  Levels levels;
  for (int dimension = 0; dimension < order; ++dimension) levels.push_back({{.dimension = dimension}});
  dice.shuffle(levels);
  for (int level = order - 1; level >= 0; --level) {
    if (!dice.percent(18)) continue;
    LevelExpression& split = levels[level].expression;
    split = {Kind::floordiv, split.dimension, dice.between(2, largest_block)};
    const Level remainder{{Kind::mod, split.dimension, split.block}};
    levels.insert(levels.begin() + dice.between(level + 1, static_cast<int>(levels.size())), remainder);
  }
  return levels;
}

/// A compressed level, and the singletons that follow it.
void draw_run(Dice& dice, std::span<Level> run) {
  const bool soa = dice.percent(60);
  const bool ordered = dice.percent(75);
  for (Level& level : run) {
    level = {
        .expression = level.expression, .kind = LevelKind::singleton, .unique = false, .ordered = ordered, .soa = soa};
  }
  run.front().kind = dice.percent(20) ? LevelKind::loose_compressed : LevelKind::compressed;
  run.front().soa = false;
  run.back().unique = dice.percent(75);
  run.back().ordered &= dice.percent(90);
}

Format draw_levels(Dice& dice, const TensorModel& model) {
  const auto order = static_cast<int>(model.shape.size());
  Levels levels = draw_map(dice, order);
  if (Level& last = levels.back(); last.expression.kind == Kind::mod && dice.percent(15)) {
    last.kind = LevelKind::structured;
    last.m = static_cast<int>(last.expression.block);
    last.n = kept_of(dice, model, last.m);
    return {order, levels};
  }
  std::span<Level> rest = levels;
  while (rest.size() > 1 && dice.percent(8)) {
    rest.front().kind = LevelKind::batch;
    rest = rest.subspan(1);
  }
  while (!rest.empty()) {
    const bool sparse = dice.percent(55);
    const int length = sparse && dice.percent(35) ? dice.between(1, static_cast<int>(rest.size())) : 1;
    if (sparse) draw_run(dice, rest.first(length));
    rest = rest.subspan(length);
  }
  return {order, levels};
}

int draw_position_width(Dice& dice, const Shape& shape) {
  // Each level's positions may hold padding, duplicates and gaps.
  std::int64_t most = 1;
  for (const std::int64_t extent : shape) most *= 2 * (extent + largest_block);
  const int width = dice.pick({0, 8, 16, 32, 64});
  return width < 32 && most >= (1 << width) / 2 ? 0 : width;
}

Scalar draw_implicit_value(Dice& dice, Type type) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  if (type == boolean) return 1;
  return is_real(type) ? dice.pick({1.0, 2.0, infinity, infinity, -infinity}) : dice.pick({1.0, 2.0});
}

}  // namespace

Format draw_format(Dice& dice, const TensorModel& model, Type type) {
  const auto order = static_cast<int>(model.shape.size());
  if (order == 0 || dice.percent(order == 1 ? 45 : 25)) return dense.for_order(order);
  Format format = (dice.percent(55) ? draw_preset(dice, model) : draw_levels(dice, model)).for_order(order);
  if (format.is_dense()) return format;
  if (dice.percent(30)) {
    const int position_width = draw_position_width(dice, model.shape);
    format = format.with_widths(position_width, dice.pick({0, 8, 16, 32, 64}));
  }
  if (dice.percent(12)) format = format.with_implicit_value(draw_implicit_value(dice, type));
  const LevelKind last = format.levels().back().kind;
  if (!model.is_written && traits(last).has_coordinates && last != LevelKind::structured && dice.percent(8)) {
    format = format.with_explicit_value(type == boolean ? 1 : dice.between(1, 2));
  }
  return format;
}

}  // namespace tulle::tests
