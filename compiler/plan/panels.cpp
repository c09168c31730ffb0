#include "compiler/plan/panels.hpp"

#include <algorithm>

namespace tulle::plan {
namespace {

/// These leave room in a first-level and a second-level cache for the rows that pass through it.
constexpr double near_panel_bytes = 26 << 10;
constexpr double far_panel_bytes = 256 << 10;
constexpr double min_rows = 64;
constexpr double min_panels = 2;
constexpr double min_panel_coordinates = 24;
/// The entries of each piece of a sparse fiber must repay its mispredicted end, and moving the tile that it carries.
constexpr double min_plain_piece = 5;
constexpr double min_carrying_piece = 9;
constexpr double min_far_piece = 20;
/// For fewer bytes, the second-level cache keeps up with the arithmetic.
constexpr double min_sparse_coordinate_bytes = 256;
constexpr double min_uses_of_a_coordinate = 8;

/// Whether each panel's share of the reduction is found by arithmetic, and has entries in every row.
bool has_fixed_fibers(const Reduction& reduction) {
  const auto is_regular = [](const Visit& visit) { return visit.is_full() || visit.access->level(visit.level).n > 0; };
  const auto is_simple = [&](const Loop& loop) {
    return loop.reductions.empty() && std::ranges::all_of(loop.visits, is_regular);
  };
  return !reduction.loops[0].is_driven() && std::ranges::all_of(reduction.loops, is_simple);
}

/// Whether each trip of `rows` has a sorted fiber of its own for `cut` to walk, and can go on where it stopped.
bool resumes_fibers(const Loop& rows, const Loop& cut) {
  const Visit* driver = cut.only_sparse_visit();
  if (driver == nullptr || rows.is_driven() || cut.may_be_full || !rows.variable.is_whole() || !cut.variable.is_whole())
    return false;
  const Access& access = *driver->access;
  const auto is_full = [&](const Level& level) { return traits(level.kind).full; };
  return access.kind(driver->level).has_positions && access.kind(driver->level).has_coordinates && !access.is_scanned &&
         !access.operand->stored && contains(access.indices, rows.variable.index) &&
         std::ranges::all_of(access.operand->format().levels().first(driver->level), is_full);
}

bool is_shared_by_rows(const Access& access, const Loop& rows, const Loop& cut) {
  return access.sparse_depth == 0 && contains(access.indices, cut.variable.index) &&
         !contains(access.indices, rows.variable.index);
}

/// How many of a sparse loop's coordinates a panel should have; 0 if none pays. Each selects `whole_bytes` of the
/// arrays, and `bytes` of them in one tile.
std::int64_t sparse_trips(const Loop& rows, const Loop& cut, double bytes, double whole_bytes, const Profile& profile) {
  const double min_piece = rows.reductions.empty() ? min_plain_piece : min_carrying_piece;
  const double extent = profile.size(cut.variable);
  const double density = trips_of(cut, profile) / extent;
  if (!profile.is_measured || bytes < min_sparse_coordinate_bytes ||
      density * profile.size(rows.variable) < min_uses_of_a_coordinate)
    return 0;
  const double near = near_panel_bytes / bytes;
  if (near * density >= min_piece) return extent >= min_panels * near ? static_cast<std::int64_t>(near) : 0;
  const double far = std::min(far_panel_bytes / bytes, extent);
  const bool spills = whole_bytes * extent > 4 * far_panel_bytes;
  return spills && far * density >= min_far_piece ? static_cast<std::int64_t>(far) : 0;
}

/// Cuts the reduction of the last loop, under a tile.
std::optional<Panel> carrying_panel(const Nest& nest, const Profile& profile) {
  const Loop& rows = nest.loops.back();
  const Loop& tiled = nest.loops[nest.loops.size() - 2];
  // Each panel loads and stores the result's tiles.
  if (nest.write != Write::located || nest.background || !tiled.tile || rows.reductions.size() != 1 ||
      nest.result->variables.back() != tiled.variable)
    return std::nullopt;
  const Reduction& reduction = rows.reductions[0];
  const Term& term = *reduction.term;
  const Support& support = *term.body()->support;
  if (term.type != nest.body->type || term.indices.size() != 1 || term.folds_skipped() ||
      (!support.is_everywhere() && support.kind != Support::Kind::stored))
    return std::nullopt;
  const Loop& cut = reduction.loops[0];
  Panel panel{.rows = static_cast<int>(nest.loops.size()) - 1};
  for (const AccessPtr& access : accesses_of(reduction.term)) {
    if (is_shared_by_rows(*access, rows, cut) && contains(access->indices, tiled.variable.index) &&
        access->operand->layout.type == term.type)
      panel.copied.push_back(access);
  }
  if (panel.copied.empty()) return std::nullopt;
  const auto lane_bytes = static_cast<double>(panel.copied.size() * size_of(term.type));
  const double bytes = lane_bytes * tiled.tile->elements();
  if (has_fixed_fibers(reduction)) {
    const std::int64_t block = std::max<std::int64_t>(cut.variable.block, 1);
    panel.trips = static_cast<std::int64_t>(near_panel_bytes / bytes) / block;
    if (trips_of(rows, profile) < min_rows || static_cast<double>(panel.trips * block) < min_panel_coordinates ||
        bytes * profile.size({cut.variable.index}) < min_panels * near_panel_bytes)
      return std::nullopt;
  } else if (resumes_fibers(rows, cut) && reduction.loops.size() == 1 && cut.reductions.empty()) {
    panel.trips = sparse_trips(rows, cut, bytes, lane_bytes * profile.size(tiled.variable), profile);
  }
  return panel.trips > 0 ? std::optional(panel) : std::nullopt;
}

/// Cuts one of the nest's own loops, whose trips need nothing from each other.
std::optional<Panel> plain_panel(const Nest& nest, int depth, const Profile& profile) {
  const Loop& rows = nest.loops[depth];
  const Loop& cut = nest.loops[depth + 1];
  if ((nest.write != Write::located && nest.write != Write::shared) || !rows.reductions.empty() || rows.tile ||
      !resumes_fibers(rows, cut))
    return std::nullopt;
  Indices outer;
  double lanes = 1;
  for (const Loop& loop : std::span(nest.loops).first(depth + 2)) {
    outer.push_back(loop.variable.index);
    if (loop.tile) lanes = loop.tile->elements();
  }
  std::vector<AccessPtr> arrays = accesses_of(nest.body);
  arrays.push_back(nest.result);
  double bytes = 0;
  for (const AccessPtr& array : arrays) {
    if (!is_shared_by_rows(*array, rows, cut)) continue;
    bytes += lanes * profile.cells(without(array->indices, outer)) *
             static_cast<double>(size_of(array->operand->layout.type));
  }
  const std::int64_t trips = sparse_trips(rows, cut, bytes, bytes, profile);
  return trips > 0 ? std::optional(Panel{depth, trips}) : std::nullopt;
}

}  // namespace

std::optional<Panel> choose_panel(const Nest& nest, const Profile& profile) {
  if (nest.loops.size() < 2) return std::nullopt;
  std::optional<Panel> panel = carrying_panel(nest, profile);
  for (int depth = 0; !panel && depth + 1 < std::ssize(nest.loops); ++depth) panel = plain_panel(nest, depth, profile);
  return panel;
}

}  // namespace tulle::plan
