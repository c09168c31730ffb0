#include "compiler/tune/layouts.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "runtime/format/maps.hpp"

namespace tulle::tuning {
namespace {

using Levels = std::vector<Level>;

constexpr std::array<std::pair<int, int>, 14> block_sizes{
    {{8, 8}, {6, 6}, {5, 5}, {4, 4}, {3, 3}, {4, 2}, {2, 4}, {8, 1}, {1, 8}, {2, 2}, {4, 1}, {1, 4}, {2, 1}, {1, 2}}};
constexpr std::array<std::pair<int, int>, 3> group_sizes{{{2, 4}, {1, 4}, {2, 8}}};
constexpr std::array slice_heights = {4, 8, 16};
/// The widest panel whose coordinates fit 16 bits, signed or not.
constexpr std::int64_t panel_width = 1 << 15;
/// Above this order, dimensions are only rotated, and all levels but the first are of one kind.
constexpr int max_enumerated_order = 4;

std::vector<Levels> level_orders(int order, LevelKind kind) {
  std::vector<int> dimensions(order);
  std::iota(dimensions.begin(), dimensions.end(), 0);
  const auto advance = [&] {
    if (order <= max_enumerated_order) return std::ranges::next_permutation(dimensions).found;
    std::ranges::rotate(dimensions, dimensions.begin() + 1);
    return dimensions.front() != 0;
  };
  std::vector<Levels> orders;
  do {
    Levels& levels = orders.emplace_back();
    for (const int dimension : dimensions) levels.push_back({{.dimension = dimension}, kind});
  } while (advance());
  return orders;
}

/// CSR with the last dimension cut into panels: inside each row, or outside all of them.
std::vector<Format> panelled_layouts(int order) {
  const LevelExpression panel{ExpressionKind::floordiv, order - 1, panel_width};
  Levels inside;
  for (int dimension = 0; dimension + 1 < order; ++dimension) inside.push_back({{.dimension = dimension}});
  inside.push_back({{ExpressionKind::mod, order - 1, panel_width}, LevelKind::compressed});
  Levels outside = inside;
  inside.insert(inside.end() - 1, {panel, LevelKind::compressed});
  outside.insert(outside.begin(), {panel});
  return {{order, inside}, {order, outside}};
}

void add_every_kind(Levels levels, int level, std::vector<Format>& layouts) {
  const auto order = static_cast<int>(levels.size());
  if (level == order) {
    layouts.emplace_back(order, std::move(levels));
    return;
  }
  for (const LevelKind kind :
       {LevelKind::dense, LevelKind::compressed, LevelKind::singleton, LevelKind::loose_compressed}) {
    const bool continues_run = traits(kind).shares_parent;
    if (continues_run && (level == 0 || is_full(levels[level - 1]))) continue;
    if (order > max_enumerated_order && level > 1 && kind != levels[1].kind) continue;
    levels[level].kind = kind;
    levels[level].soa = continues_run;
    if (level > 0) levels[level - 1].unique = !continues_run;
    add_every_kind(levels, level + 1, layouts);
  }
}

}  // namespace

std::vector<Format> blocked_layouts(int order) {
  std::vector<Format> layouts;
  if (order < 2) return layouts;
  for (const auto& [rows, columns] : block_sizes) layouts.push_back(bsr(rows, columns));
  for (const auto& [kept, size] : group_sizes) layouts.push_back(nm(kept, size));
  return layouts;
}

std::vector<Format> sliced_layouts(int order) {
  std::vector<Format> layouts;
  if (order != 2) return layouts;
  for (const int height : slice_heights) layouts.push_back(sell(height));
  layouts.push_back(ell);
  return layouts;
}

std::vector<Format> other_layouts(const Shape& shape) {
  const auto order = static_cast<int>(shape.size());
  std::vector<Format> layouts;
  if (order > 1 && shape.back() >= 2 * panel_width) layouts = panelled_layouts(order);
  if (order == 2) layouts.insert(layouts.begin(), dia);
  for (const LevelKind first : {LevelKind::dense, LevelKind::compressed}) {
    for (Levels levels : level_orders(order, LevelKind::compressed)) {
      levels.front().kind = first;
      layouts.emplace_back(order, std::move(levels));
    }
  }
  layouts.insert(layouts.end(), {csr, coo, dense});
  return layouts;
}

std::vector<Format> dense_layouts(int order) {
  std::vector<Format> layouts;
  for (const Levels& levels : level_orders(order, LevelKind::dense)) layouts.emplace_back(order, levels);
  return layouts;
}

std::vector<Format> every_layout(int order) {
  std::vector<Format> layouts;
  for (const Levels& levels : level_orders(order, LevelKind::dense)) add_every_kind(levels, 0, layouts);
  return layouts;
}

std::vector<int> widths_for(std::int64_t greatest) {
  std::vector<int> widths;
  for (const int width : {8, 16, 32}) {
    if (greatest >> width == 0) widths.push_back(width);
  }
  widths.push_back(64);
  return widths;
}

}  // namespace tulle::tuning
