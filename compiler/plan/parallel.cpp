#include "compiler/plan/parallel.hpp"

#include <algorithm>

#include "compiler/plan/warps.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::plan {
namespace {

/// A loop with fewer trips cannot be balanced, so a longer one further in is cut instead.
constexpr double enough_trips = 64;
constexpr double enough_trips_for_a_gpu = 1024;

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
    const bool follows_first_level = nest.write == Write::assembled || nest.result->level_count() > 1;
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

double trips(const Loop& loop, const Profile& profile) {
  const double size = profile.size(loop.variable);
  if (loop.tile) return size / (loop.tile->width > 0 ? loop.tile->width : size);
  return trips_of(loop, profile);
}

Parallel cut(const Nest& nest, const Loop& loop) {
  const Variable& variable = loop.variable;
  Parallel parallel{variable, nest.write != Write::collected && !contains(nest.result->indices, variable.index)};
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
    std::erase_if(loops, [&](const Loop* loop) { return cut(nest, *loop).reduces; });
  if (wanted ? wanted->empty() : loops.empty()) return std::nullopt;
  if (!wanted) {
    const double enough = profile.is_for_gpu ? enough_trips_for_a_gpu : enough_trips;
    const auto merit = [&](const Loop* loop) { return std::min(trips(*loop, profile), enough); };
    return cut(nest, *std::ranges::max(loops, {}, merit));
  }
  std::string possible;
  for (const Loop* loop : loops) {
    if (loop->variable.name() == *wanted) return cut(nest, *loop);
    possible += fmt::format("'{}' or ", loop->variable.name());
  }
  fail("with these loops, parallel can be {}null, but not '{}'", possible, *wanted);
}

}  // namespace tulle::plan
