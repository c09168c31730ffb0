#include "compiler/plan/digests.hpp"

#include <algorithm>
#include <ranges>

namespace tulle::plan {
namespace {

/// Shorter fibers seldom have two coordinates in one word. Counting gains more than marking, since it needs no more.
constexpr double min_marked_fiber = 5;
constexpr double min_counted_fiber = 4;
/// The ends of still shorter ones are easy to predict.
constexpr double min_intersected_fiber = 1.5;
constexpr double max_intersected_fiber = 24;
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

bool walks_a_product(const Loop& loop, const Term& body) {
  return loop.sole_driver() != nullptr && loop.variable.is_whole() && is_product(*body.support);
}

/// Those that only count which of their driver's coordinates are in the fibers that they look up.
std::vector<Loop*> counting_loops(Nest& nest) {
  std::vector<Loop*> loops;
  for_each_reduction(nest, [&](Reduction& reduction) {
    Loop& loop = reduction.loops.back();
    const auto tables = std::ranges::count(loop.visits, Visit::How::looks_up, &Visit::how);
    const bool is_cut = nest.parallel && nest.parallel->variable == loop.variable;
    if (reduction.is_count() && loop.reductions.empty() && !is_cut && tables > 0 && sparse_visits(loop) == tables + 1 &&
        walks_a_product(loop, *reduction.term->body())) {
      loops.push_back(&loop);
    }
  });
  return loops;
}

bool suits_registers(const Visit& visit, const Profile& profile) {
  const Access& access = *visit.access;
  const Operand& operand = *access.operand;
  const Level& level = access.level(visit.level);
  const double fiber = profile.density(access, visit.level) * profile.size(access.variables[visit.level]);
  return level.kind == LevelKind::compressed && level.unique && !access.is_scanned && !operand.stored &&
         operand.format().coordinate_width() == 32 && !operand.layout.strided_coordinates &&
         fiber >= min_intersected_fiber && fiber <= max_intersected_fiber &&
         !contains(operand.locality.long_fibered, visit.level);
}

}  // namespace

void choose_intersections(Nest& nest, const Profile& profile) {
  const auto suits = [&](const Visit& visit) { return visit.is_full() || suits_registers(visit, profile); };
  for (Loop* loop : counting_loops(nest))
    loop->intersects =
        profile.intersects_vectors && sparse_visits(*loop) == 2 && std::ranges::all_of(loop->visits, suits);
}

std::vector<Visit*> digested_visits(Nest& nest, const Profile& profile) {
  std::vector<Loop*> loops;
  if (nest.write == Write::workspace) {
    Loop& loop = nest.loops.back();
    if (loop.variable == nest.result->variables.back() && sparse_visits(loop) == 1 &&
        walks_a_product(loop, *nest.body) && trips_of(loop, profile) >= min_marked_fiber) {
      loops.push_back(&loop);
    }
  }
  for (Loop* loop : counting_loops(nest)) {
    if (!loop->intersects && trips_of(*loop, profile) >= min_counted_fiber) loops.push_back(loop);
  }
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
