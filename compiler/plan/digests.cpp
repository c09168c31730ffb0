#include "compiler/plan/digests.hpp"

#include <algorithm>

namespace tulle::plan {
namespace {

/// Shorter fibers seldom have two coordinates in one word. Counting gains more than marking, since it needs no more.
constexpr double min_marked_fiber = 5;
constexpr double min_counted_fiber = 4;
/// A digest takes a pass over all the fibers, however few of them the loops reach.
constexpr double min_visits_per_fiber = 1.5;

std::ptrdiff_t sparse_visits(const Loop& loop) {
  return std::ranges::count_if(loop.visits, [](const Visit& visit) { return !visit.access->kind(visit.level).full; });
}

bool revisits_fibers(const Loop& loop, const Nest& nest, const Profile& profile) {
  const Visit& driver = *loop.sole_driver();
  return runs_of(loop, nest, profile) >=
         min_visits_per_fiber * (driver.level > 0 ? driver.access->operand->counts[driver.level - 1] : 1);
}

bool can_digest(const Loop& loop, const Term& body, double min_fiber, const Profile& profile) {
  const Visit* driver = loop.sole_driver();
  if (driver == nullptr || driver->access->is_scanned || !loop.variable.is_whole() || !is_product(*body.support)) {
    return false;
  }
  const LevelTraits& kind = driver->access->kind(driver->level);
  return kind.has_positions && kind.appendable && trips_of(loop, profile) >= min_fiber;
}

}  // namespace

std::vector<Loop*> digested_loops(Nest& nest, const Profile& profile) {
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
  std::erase_if(loops, [&](const Loop* loop) { return !revisits_fibers(*loop, nest, profile); });
  return loops;
}

Layout digest_layout(const Operand& source) {
  const int width = std::max(source.format().position_width(), source.format().coordinate_width()) > 32 ? 64 : 32;
  return {Format(2, {{{.dimension = 0}}, {{.dimension = 1}, LevelKind::loose_compressed}}).with_widths(width, width),
          u64};
}

}  // namespace tulle::plan
