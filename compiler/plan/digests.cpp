#include "compiler/plan/digests.hpp"

#include <algorithm>
#include <ranges>

namespace tulle::plan {
namespace {

/// Shorter fibers seldom have two coordinates in one word. Counting gains more than marking, since it needs no more.
constexpr double min_marked_fiber = 5;
constexpr double min_counted_fiber = 4;
/// A digest takes a pass over all the fibers, however few of them the loops reach.
constexpr double min_visits_per_fiber = 1.5;

bool is_sparse(const Visit& visit) { return !visit.is_full(); }

std::ptrdiff_t sparse_visits(const Loop& loop) { return std::ranges::count_if(loop.visits, is_sparse); }

bool repays_digest(const Visit& visit, double runs) {
  const Access& access = *visit.access;
  const LevelTraits& kind = access.kind(visit.level);
  return !access.is_scanned && kind.has_positions && kind.appendable &&
         runs >= min_visits_per_fiber * (visit.level > 0 ? access.operand->counts[visit.level - 1] : 1);
}

bool can_digest(const Loop& loop, const Term& body, double min_fiber, const Profile& profile) {
  return loop.sole_driver() != nullptr && loop.variable.is_whole() && is_product(*body.support) &&
         trips_of(loop, profile) >= min_fiber;
}

}  // namespace

std::vector<Visit*> digested_visits(Nest& nest, const Profile& profile) {
  std::vector<Loop*> loops;
  if (nest.write == Write::workspace) {
    Loop& loop = nest.loops.back();
    if (loop.variable == nest.result->variables.back() && sparse_visits(loop) == 1 &&
        can_digest(loop, *nest.body, min_marked_fiber, profile)) {
      loops.push_back(&loop);
    }
  }
  for_each_reduction(nest, [&](Reduction& reduction) {
    Loop& loop = reduction.loops.back();
    const auto tables = std::ranges::count(loop.visits, Visit::How::looks_up, &Visit::how);
    const bool is_cut = nest.parallel && nest.parallel->variable == loop.variable;
    if (reduction.is_count() && loop.reductions.empty() && !is_cut && tables > 0 && sparse_visits(loop) == tables + 1 &&
        can_digest(loop, *reduction.term->body(), min_counted_fiber, profile)) {
      loops.push_back(&loop);
    }
  });
  std::vector<Visit*> visits;
  for (Loop* loop : loops) {
    auto sparse = loop->visits | std::views::filter(is_sparse);
    const auto repays = [runs = runs_of(*loop, nest, profile)](const Visit& visit) {
      return repays_digest(visit, runs);
    };
    if (!std::ranges::all_of(sparse, repays)) continue;
    for (Visit& visit : sparse) visits.push_back(&visit);
  }
  return visits;
}

Layout digest_layout(const Operand& source) {
  const int width = std::max(source.format().position_width(), source.format().coordinate_width()) > 32 ? 64 : 32;
  return {Format(2, {{{.dimension = 0}}, {{.dimension = 1}, LevelKind::loose_compressed}}).with_widths(width, width),
          u64};
}

}  // namespace tulle::plan
