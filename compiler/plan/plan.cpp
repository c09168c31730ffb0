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

}  // namespace

bool Loop::is_driven() const { return std::ranges::count(visits, Visit::How::drives, &Visit::how) != 0; }

const Visit* Loop::sole_driver() const {
  if (std::ranges::count(visits, Visit::How::drives, &Visit::how) != 1) return nullptr;
  const Visit& driver = *std::ranges::find(visits, Visit::How::drives, &Visit::how);
  return driver.finds_runs() ? nullptr : &driver;
}

const Visit* Loop::scanned_visit() const {
  const Visit* driver = sole_driver();
  return driver != nullptr && driver->access->is_scanned ? driver : nullptr;
}

std::vector<OperandPtr> Step::operands() const {
  if (repack) return {repack->source};
  if (digest) return {digest->source};
  std::vector<OperandPtr> read;
  for (const AccessPtr& access : accesses_of(nest->body)) extend(read, {access->operand});
  if (nest->digest) read.push_back(nest->digest);
  return read;
}

void for_each_loop(const Nest& nest, const std::function<void(const Loop&)>& visit) {
  for (const Reduction& reduction : nest.prologue) visit_loops(reduction.loops, visit);
  visit_loops(nest.loops, visit);
}

}  // namespace tulle::plan
