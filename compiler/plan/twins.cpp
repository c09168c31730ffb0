#include "compiler/plan/twins.hpp"

#include <algorithm>

namespace tulle::plan {
namespace {

constexpr int max_twins = 3;
constexpr double min_twinned_fiber = 12;

/// The sparse level that the innermost loop walks, if its fibers have twins and nothing else is sparse along it.
const Visit* twinned_visit(const Loop& loop, const Profile& profile) {
  const Visit* driver = loop.sole_driver();
  const auto is_plain = [&](const Visit& visit) { return &visit == driver || visit.is_full(); };
  if (driver == nullptr || loop.may_be_full || !loop.reductions.empty() || !std::ranges::all_of(loop.visits, is_plain))
    return nullptr;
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
  // A sum of single values is bound by reading its fibers, which twins do not shorten.
  if (rows == nest.loops.end() || rows->unroll > 1 || (tiled == nest.loops.end() && !reductions.empty())) return;
  const int vectors = tiled != nest.loops.end() ? tiled->tile->vectors(profile) : 1;
  // Beside a tile for each twin, the registers hold the one that they share, and a factor.
  rows->twins = {driver->access, driver->level, std::min(max_twins, ((profile.vector_registers - 1) / vectors) - 1)};
  if (rows->twins.most > 1) fiber.prefetched.clear();
}

}  // namespace tulle::plan
