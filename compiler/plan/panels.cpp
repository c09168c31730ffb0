#include "compiler/plan/panels.hpp"

#include <algorithm>

namespace tulle::plan {
namespace {

/// This leaves room in a first-level cache for the rows that pass through it.
constexpr double panel_bytes = 26 << 10;
constexpr double min_rows = 64;
constexpr double min_panels = 2;
constexpr double min_panel_coordinates = 24;

/// Whether each panel's share of the reduction is found by arithmetic, and has entries in every row.
bool has_fixed_fibers(const Reduction& reduction) {
  const auto is_regular = [](const Visit& visit) { return visit.is_full() || visit.access->level(visit.level).n > 0; };
  const auto is_simple = [&](const Loop& loop) {
    return loop.reductions.empty() && std::ranges::all_of(loop.visits, is_regular);
  };
  const Term& term = *reduction.term;
  const Support& support = *term.body()->support;
  return term.indices.size() == 1 && !term.folds_skipped() && !reduction.loops[0].is_driven() &&
         std::ranges::all_of(reduction.loops, is_simple) &&
         (support.is_everywhere() || support.kind == Support::Kind::stored);
}

}  // namespace

std::optional<Panel> choose_panel(const Nest& nest, const Profile& profile) {
  if (nest.write != Write::located || nest.background || nest.loops.size() < 2) return std::nullopt;
  const Loop& rows = nest.loops.back();
  const Loop& tiled = nest.loops[nest.loops.size() - 2];
  if (!tiled.tile || rows.reductions.size() != 1 || trips_of(rows, profile) < min_rows) return std::nullopt;
  // Each panel loads and stores the result's tiles.
  if (nest.result->variables.back() != tiled.variable) return std::nullopt;
  const Reduction& reduction = rows.reductions[0];
  const Variable& variable = reduction.loops[0].variable;
  if (!has_fixed_fibers(reduction) || reduction.term->type != nest.body->type ||
      (nest.parallel && nest.parallel->reduces)) {
    return std::nullopt;
  }
  Panel panel;
  for (const AccessPtr& access : accesses_of(reduction.term)) {
    const bool is_shared = contains(access->indices, variable.index) &&
                           contains(access->indices, tiled.variable.index) &&
                           !contains(access->indices, rows.variable.index);
    if (is_shared && access->sparse_depth == 0 && access->operand->layout.type == nest.body->type)
      panel.copied.push_back(access);
  }
  const double coordinate_bytes = static_cast<double>(panel.copied.size() * size_of(nest.body->type)) *
                                  std::max(tiled.tile->width, tiled.tile->tail);
  if (panel.copied.empty() || coordinate_bytes * profile.size({variable.index}) < min_panels * panel_bytes) {
    return std::nullopt;
  }
  const std::int64_t block = std::max<std::int64_t>(variable.block, 1);
  panel.trips = static_cast<std::int64_t>(panel_bytes / coordinate_bytes) / block;
  return static_cast<double>(panel.trips * block) >= min_panel_coordinates ? std::optional(panel) : std::nullopt;
}

}  // namespace tulle::plan
