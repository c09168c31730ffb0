#include "compiler/plan/parallel.hpp"

#include <algorithm>

#include "compiler/plan/warps.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::plan {
namespace {

/// A loop with fewer trips cannot be balanced, so a longer one further in is cut instead.
constexpr double enough_trips = 64;
constexpr double enough_trips_for_a_gpu = 1024;
/// Finding a chunk's part of a fiber costs as much as clearing and combining this much of a partial result.
constexpr double partial_bytes_per_search = 64;
/// Where coordinates are scattered, few fibers lie wholly in one chunk, and their parts' ends are hard to predict.
constexpr double partial_bytes_per_scattered_search = 512;
/// Beside more updates of each row, its partial results cost little.
constexpr double max_updates_per_row = 48;

std::vector<const Loop*> cuttable_loops(const Nest& nest) {
  std::vector<const Loop*> loops;
  const auto add = [&](const std::vector<Loop>& candidates) {
    for (const Loop& loop : candidates) {
      const Visit* scanned = loop.scanned_visit();
      if (loop.variable.part != Variable::Part::mod && (scanned == nullptr || scanned->level == 0)) {
        loops.push_back(&loop);
      }
    }
  };
  add(nest.loops);
  if (nest.write == Write::assembled || nest.write == Write::workspace) {
    // Chunks append to one range each, so they must follow the result's first level.
    const bool follows_first_level = nest.write == Write::assembled || nest.result->sparse_depth > 1;
    loops.resize(follows_first_level ? 1 : 0);
    return loops;
  }
  if (!can_compute_in_parts(nest)) return loops;
  const auto add_own = [&](const std::vector<Reduction>& reductions) {
    if (!reductions.empty() && reductions.back().term == nest.body) add(reductions.back().loops);
  };
  add_own(nest.loops.empty() ? nest.prologue : nest.loops.back().reductions);
  return loops;
}

Parallel cut(const Nest& nest, const Loop& loop, const Profile& profile) {
  const Variable& variable = loop.variable;
  Parallel parallel{variable, nest.write != Write::collected && !contains(nest.result->indices, variable.index)};
  parallel.repeats_outer_loops = runs_of(loop, nest, profile) >= enough_trips;
  if (const Visit* scanned = loop.scanned_visit()) {
    const bool repeats = !scanned->access->level(0).unique && nest.write != Write::collected;
    return {variable, parallel.reduces || repeats, scanned->access, 0, true};
  }
  for (const AccessPtr& access : accesses_of(nest.body)) {
    const auto level = std::ranges::find(access->variables, variable) - access->variables.begin();
    if (level >= access->sparse_depth || access->operand->stored) continue;
    if (parallel.guide && parallel.guide->operand->entries() >= access->operand->entries()) continue;
    parallel.guide = access;
    parallel.guide_level = static_cast<int>(level);
  }
  return parallel;
}

/// Whether chunks should each walk all the fibers around this loop, to own a range of the result that it scatters to.
bool spares_partials(const Nest& nest, const Loop& loop, const Profile& profile) {
  const Visit* driver = loop.sole_driver();
  if (profile.is_for_gpu || driver == nullptr || driver->access->is_scanned || cut(nest, loop, profile).reduces)
    return false;
  const Operand& result = *nest.result->operand;
  const double bytes = result.entries() * static_cast<double>(size_of(result.layout.type));
  const bool is_scattered = contains(driver->access->operand->locality.scattered, driver->level);
  const double bytes_per_search = is_scattered ? partial_bytes_per_scattered_search : partial_bytes_per_search;
  const double rows = profile.size(loop.variable);
  const double runs = runs_of(loop, nest, profile);
  return rows >= enough_trips && bytes >= bytes_per_search * runs &&
         runs * trips_of(loop, profile) <= max_updates_per_row * rows;
}

}  // namespace

bool can_compute_in_parts(const Nest& nest) {
  const Term& body = *nest.body;
  return nest.write != Write::collected && body.kind == Term::Kind::reduce && !body.folds_skipped() &&
         nest.reducer() == body.op && nest.background.value_or(body.fill).same_as(body.fill);
}

std::optional<Parallel> choose_parallel(const Nest& nest, const std::optional<std::string>& wanted,
                                        const Profile& profile) {
  std::vector<const Loop*> loops = cuttable_loops(nest);
  if (profile.is_for_gpu && !has_atomics(nest))
    std::erase_if(loops, [&](const Loop* loop) { return cut(nest, *loop, profile).reduces; });
  if (wanted ? wanted->empty() : loops.empty()) return std::nullopt;
  if (!wanted) {
    const double enough = profile.is_for_gpu ? enough_trips_for_a_gpu : enough_trips;
    const auto merit = [&](const Loop* loop) { return std::min(steps_of(*loop, profile), enough); };
    Parallel outermost = cut(nest, *std::ranges::max(loops, {}, merit), profile);
    if (!outermost.reduces) return outermost;
    const auto inner =
        std::ranges::find_if(loops, [&](const Loop* loop) { return spares_partials(nest, *loop, profile); });
    return inner != loops.end() ? cut(nest, **inner, profile) : outermost;
  }
  std::string possible;
  for (const Loop* loop : loops) {
    if (loop->variable.name() == *wanted) return cut(nest, *loop, profile);
    possible += fmt::format("'{}' or ", loop->variable.name());
  }
  fail("with these loops, parallel can be {}null, but not '{}'", possible, *wanted);
}

}  // namespace tulle::plan
