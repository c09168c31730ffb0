#include "compiler/plan/plan.hpp"

#include <algorithm>

namespace tulle::plan {
namespace {

void visit_loops(const std::vector<Loop>& loops, const std::function<void(const Loop&)>& visit) {
  for (const Loop& loop : loops) {
    visit(loop);
    for (const Reduction& reduction : loop.reductions) visit_loops(reduction.loops, visit);
  }
}

void visit_reductions(std::vector<Reduction>& reductions, const std::function<void(Reduction&)>& visit) {
  for (Reduction& reduction : reductions) {
    visit(reduction);
    for (Loop& loop : reduction.loops) visit_reductions(loop.reductions, visit);
  }
}

/// 0 if `wanted` is not among the loops or inside them.
double runs_among(const Loop& wanted, const std::vector<Loop>& loops, const Profile& profile) {
  double runs = 1;
  for (const Loop& loop : loops) {
    if (&loop == &wanted) return runs;
    runs *= steps_of(loop, profile);
    for (const Reduction& inner : loop.reductions) {
      if (const double inside = runs_among(wanted, inner.loops, profile); inside > 0) return runs * inside;
    }
  }
  return 0;
}

}  // namespace

bool Reduction::is_count() const {
  return term->op == Op::add && term->body()->is_one_where_present() &&
         std::ranges::none_of(loops, [](const Loop& loop) { return loop.tile.has_value(); });
}

int Tile::vectors(const Profile& profile) const {
  const int bytes = elements() * static_cast<int>(size_of(type));
  return (bytes + profile.vector_bytes - 1) / profile.vector_bytes;
}

bool Loop::is_digested() const {
  return std::ranges::any_of(visits, [](const Visit& visit) { return visit.digest != nullptr; });
}

bool Loop::is_driven() const { return std::ranges::count(visits, Visit::How::drives, &Visit::how) != 0; }

const Visit* Loop::sole_driver() const {
  if (std::ranges::count(visits, Visit::How::drives, &Visit::how) != 1) return nullptr;
  const Visit& driver = *std::ranges::find(visits, Visit::How::drives, &Visit::how);
  return driver.finds_runs() ? nullptr : &driver;
}

const Visit* Loop::only_sparse_visit() const {
  const Visit* driver = sole_driver();
  const auto is_plain = [&](const Visit& visit) { return &visit == driver || visit.is_full(); };
  return std::ranges::all_of(visits, is_plain) ? driver : nullptr;
}

const Visit* Loop::scanned_visit() const {
  const Visit* driver = sole_driver();
  return driver != nullptr && driver->access->is_scanned ? driver : nullptr;
}

const Loop& Panel::row_loop(const Nest& nest) const { return nest.loops[rows]; }

const Loop& Panel::cut_loop(const Nest& nest) const {
  return carries(nest) ? row_loop(nest).reductions[0].loops[0] : nest.loops[rows + 1];
}

bool Panel::carries(const Nest& nest) const { return rows + 1 == std::ssize(nest.loops); }

std::vector<OperandPtr> Step::operands() const {
  if (repack) return {repack->source};
  if (digest) return {digest->source};
  std::vector<OperandPtr> read;
  for (const AccessPtr& access : accesses_of(nest->body)) extend(read, {access->operand});
  for_each_loop(*nest, [&](const Loop& loop) {
    for (const Visit& visit : loop.visits) {
      if (visit.digest) extend(read, {visit.digest});
    }
  });
  return read;
}

double Plan::cost() const {
  double sum = 0;
  for (const Step& step : steps) sum += step.cost;
  return sum;
}

double trips_of(const Loop& loop, const Profile& profile) {
  double density = loop.is_driven() ? 0 : 1;
  for (const Visit& visit : loop.visits) {
    if (visit.how == Visit::How::drives) density += profile.density(*visit.access, visit.level);
  }
  return profile.size(loop.variable) * std::min(density, 1.0);
}

double steps_of(const Loop& loop, const Profile& profile) {
  if (!loop.tile) return trips_of(loop, profile);
  return loop.tile->width > 0 ? std::max(profile.size(loop.variable) / loop.tile->width, 1.0) : 1;
}

double runs_of(const Loop& loop, const Nest& nest, const Profile& profile) {
  double runs = runs_among(loop, nest.loops, profile);
  for (const Reduction& reduction : nest.prologue) runs += runs_among(loop, reduction.loops, profile);
  return runs;
}

void for_each_loop(const Nest& nest, const std::function<void(const Loop&)>& visit) {
  for (const Reduction& reduction : nest.prologue) visit_loops(reduction.loops, visit);
  visit_loops(nest.loops, visit);
}

void for_each_reduction(Nest& nest, const std::function<void(Reduction&)>& visit) {
  visit_reductions(nest.prologue, visit);
  for (Loop& loop : nest.loops) visit_reductions(loop.reductions, visit);
}

}  // namespace tulle::plan
