#include "compiler/plan/scanning.hpp"

#include <algorithm>

namespace tulle::plan {
namespace {

bool may_repeat(const Access& access, int level) { return access.is_scanned && !access.level(level).unique; }

int occurrences(const TermPtr& term, const Access& access) {
  int count = 0;
  for_each_term(term, [&](const TermPtr& part) { count += part->access && part->access->key == access.key ? 1 : 0; });
  return count;
}

/// Whether the term of a sum of entries is the sum of their terms. A cast is not linear: it may round or wrap.
bool is_linear(const TermPtr& term, const Access& access) {
  if (term->access) return term->access->key == access.key && term->fill.same_as(0);
  const bool distributes = term->applies(Op::multiply) || term->applies(Op::negate) || term->reduces(Op::add);
  const auto is_linear_in_it = [&](const TermPtr& operand) { return is_linear(operand, access); };
  return distributes && occurrences(term, access) == 1 && std::ranges::any_of(term->operands, is_linear_in_it);
}

bool is_sound(const Visit& visit, const Loop& loop, const TermPtr& body, bool sums) {
  const Access& access = *visit.access;
  if (!access.is_scanned || visit.is_full()) return true;
  const auto is_it = [&](const AccessPtr& required) { return required->key == access.key; };
  const bool drives_alone =
      visit.how == Visit::How::drives && std::ranges::count(loop.visits, Visit::How::drives, &Visit::how) == 1;
  return drives_alone && std::ranges::any_of(required_accesses(*body->support), is_it) &&
         (!may_repeat(access, visit.level) || (sums && is_linear(body, access)));
}

bool are_sound(const std::vector<Reduction>& reductions);

bool are_sound(const std::vector<Loop>& loops, const TermPtr& body, bool sums) {
  return std::ranges::all_of(loops, [&](const Loop& loop) {
    return are_sound(loop.reductions) &&
           std::ranges::all_of(loop.visits, [&](const Visit& visit) { return is_sound(visit, loop, body, sums); });
  });
}

bool are_sound(const std::vector<Reduction>& reductions) {
  return std::ranges::all_of(reductions, [](const Reduction& reduction) {
    return are_sound(reduction.loops, reduction.term->body(), reduction.term->op == Op::add);
  });
}

/// The outer loops that must meet each coordinate once, in order.
std::span<const Loop> ordered_loops(const Nest& nest) {
  if (nest.write != Write::assembled && nest.write != Write::workspace) return {};
  return std::span(nest.loops).first(nest.result->sparse_depth - (nest.write == Write::workspace ? 1 : 0));
}

}  // namespace

bool accumulate_duplicates(Arrangement& arrangement, const std::optional<Scalar>& background) {
  for (const AccessPtr& access : accesses_of(arrangement.body)) {
    for (int level = 0; level < access->sparse_depth; ++level) {
      if (!may_repeat(*access, level) || !contains(arrangement.loops, access->variables[level])) continue;
      if (arrangement.accumulator.value_or(Op::add) != Op::add || !is_linear(arrangement.body, *access)) return false;
      if (background && !background->same_as(0)) return false;
      arrangement.accumulator = Op::add;
    }
  }
  return true;
}

bool scans_are_sound(const Nest& nest) {
  return std::ranges::none_of(ordered_loops(nest), &Loop::scanned_visit) && are_sound(nest.prologue) &&
         are_sound(nest.loops, nest.body, nest.accumulator == Op::add);
}

}  // namespace tulle::plan
