#include "compiler/plan/distribute.hpp"

#include <algorithm>

namespace tulle::plan {
namespace {

/// Each split doubles the other factors, so a product of many sums stops here.
constexpr int max_splits = 16;

/// Whether the term is zero at all but some values of `index`.
bool is_sparse_along(const Term& term, const Index& index) {
  if (term.applies(Op::add) || term.applies(Op::subtract)) {
    return std::ranges::all_of(term.operands, [&](const TermPtr& addend) { return is_sparse_along(*addend, index); });
  }
  return contains(term.support->indices, index) && term.fill.same_as(0);
}

bool has_sparse_addend(const Term& term, const Index& index) {
  const auto is_or_has_one = [&](const TermPtr& operand) {
    return is_sparse_along(*operand, index) || has_sparse_addend(*operand, index);
  };
  const bool distributes = term.applies(Op::add) || term.applies(Op::subtract) || term.applies(Op::multiply);
  return distributes && std::ranges::any_of(term.operands, is_or_has_one);
}

/// The sum or difference, among the factors of `term`, that hides a sparse addend; null if there is none.
TermPtr mixed_factor(const TermPtr& term, const Index& index) {
  if (!term->applies(Op::multiply)) {
    return !is_sparse_along(*term, index) && has_sparse_addend(*term, index) ? term : nullptr;
  }
  if (std::ranges::any_of(term->operands, [&](const TermPtr& factor) { return is_sparse_along(*factor, index); })) {
    return nullptr;
  }
  const TermPtr left = mixed_factor(term->operands[0], index);
  return left ? left : mixed_factor(term->operands[1], index);
}

TermPtr with_factor(const TermPtr& term, const TermPtr& factor, const TermPtr& replacement) {
  if (term == factor) return replacement;
  if (!term->applies(Op::multiply)) return term;
  return map_operands(term, [&](const TermPtr& part) { return with_factor(part, factor, replacement); });
}

TermPtr split(const TermPtr& sum, const std::function<TermPtr(const TermPtr&)>& copy, int& splits) {
  if (!sum->reduces(Op::add) || splits == max_splits) return sum;
  for (const Index& index : sum->indices) {
    const TermPtr factor = mixed_factor(sum->body(), index);
    // An absent infinity annihilates the sum that it is in, which its parts would not.
    if (!factor || factor->is_annihilated_by(0) || factor->is_annihilated_by(1)) continue;
    ++splits;
    const auto part = [&](int side) {
      return make_reduce(Op::add, sum->indices, with_factor(sum->body(), factor, factor->operands[side]));
    };
    return make_apply(factor->op, {split(part(0), copy, splits), split(copy(part(1)), copy, splits)});
  }
  return sum;
}

}  // namespace

TermPtr distribute(const TermPtr& reduction, const std::function<TermPtr(const TermPtr&)>& copy) {
  // A sum that only folds in a constant already skips the cells that nothing stores.
  const bool follows_entries =
      reduction->folds_skipped() && std::ranges::all_of(accesses_of(reduction), [&](const AccessPtr& access) {
        return without(reduction->indices, access->pattern_indices).empty();
      });
  int splits = 0;
  return follows_entries ? reduction : split(reduction, copy, splits);
}

}  // namespace tulle::plan
