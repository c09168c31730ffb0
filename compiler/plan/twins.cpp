#include "compiler/plan/twins.hpp"

#include <algorithm>

namespace tulle::plan {
namespace {

constexpr int max_twins = 3;
constexpr double min_twinned_fiber = 12;

/// A smaller operand is likely to be in the last cache.
constexpr double min_prefetched_entries = 1 << 19;

/// The sparse level that the innermost loop walks, if its fibers have twins.
const Visit* twinned_visit(const Loop& loop, const Profile& profile) {
  const Visit* driver = loop.only_sparse_visit();
  if (driver == nullptr || loop.may_be_full || !loop.reductions.empty()) return nullptr;
  const Access& access = *driver->access;
  const Operand& operand = *access.operand;
  const bool lies_plainly = access.level(driver->level).kind == LevelKind::compressed && driver->level > 0 &&
                            !operand.stored && !operand.layout.strided_positions && !operand.layout.strided_coordinates;
  const bool has_twins = contains(operand.locality.twinned, driver->level);
  return lies_plainly && has_twins && trips_of(loop, profile) >= min_twinned_fiber ? driver : nullptr;
}

}  // namespace

std::optional<int> vectors_suiting_twins(const Loop& fiber, const Profile& profile) {
  if (twinned_visit(fiber, profile) == nullptr) return std::nullopt;
  return profile.vector_registers / (max_twins + 1);
}

void choose_twins(Nest& nest, const Profile& profile) {
  if ((nest.write != Write::located && nest.write != Write::shared) || nest.loops.empty() || nest.panel) return;
  std::vector<Reduction>& reductions = nest.loops.back().reductions;
  if (reductions.size() > 1 || (reductions.empty() ? !nest.accumulator : reductions[0].loops.size() > 1)) return;
  Loop& fiber = reductions.empty() ? nest.loops.back() : reductions[0].loops[0];
  const Visit* driver = twinned_visit(fiber, profile);
  if (driver == nullptr || (nest.parallel && nest.parallel->variable == fiber.variable)) return;
  const auto rows = std::ranges::find(nest.loops, driver->access->variables[driver->level - 1], &Loop::variable);
  const auto tiled = std::ranges::find_if(nest.loops, [](const Loop& loop) { return loop.tile.has_value(); });
  const bool is_large = driver->access->operand->entries() >= min_prefetched_entries;
  // Without tiles, a sum is bound by reading its fibers, which twins do not shorten. So is a large scatter.
  if (rows == nest.loops.end() || rows->unroll > 1 || (tiled == nest.loops.end() && (!reductions.empty() || is_large)))
    return;
  // The fiber's loop must be the first in the rows' body, or in that of a tile.
  const auto is_in_the_way = [&](const Loop& loop) {
    return (&loop != &nest.loops.back() && !loop.reductions.empty()) ||
           (&loop != &*rows && &loop != &fiber && !loop.tile);
  };
  if (std::any_of(rows, nest.loops.end(), is_in_the_way)) return;
  const int vectors = tiled != nest.loops.end() ? tiled->tile->vectors(profile) : 1;
  // Beside a tile for each twin, the registers hold the one that they share, and a factor.
  rows->twins = {driver->access, driver->level, std::min(max_twins, ((profile.vector_registers - 1) / vectors) - 1),
                 is_large};
  if (rows->twins.most > 1) fiber.prefetched.clear();
}

}  // namespace tulle::plan
