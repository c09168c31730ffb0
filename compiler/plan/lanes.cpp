#include "compiler/plan/lanes.hpp"

#include <algorithm>
#include <array>

namespace tulle::plan {
namespace {

using notation::Family;

/// A processor's tiles have these and more.
constexpr std::array warp_operators = {Op::add, Op::subtract, Op::multiply, Op::divide, Op::negate, Op::min,
                                       Op::max, Op::abs,      Op::select,   Op::masked, Op::densify};

constexpr std::array complex_operators = {Op::add,  Op::subtract, Op::multiply, Op::negate,
                                          Op::conj, Op::masked,   Op::densify};

}  // namespace

bool is_contiguous(const Access& access, const Variable& variable) {
  const Index& index = variable.index;
  if (!contains(access.indices, index)) return true;
  const bool is_last = access.variables.back() == variable || access.variables.back() == Variable{index};
  return is_last && access.sparse_depth < access.level_count() && std::ranges::count(access.indices, index) == 1 &&
         (!variable.is_whole() || !contains(access.pattern_indices, index)) && access.operand->layout.unit_last_stride;
}

bool is_strided(const Access& access, const Variable& variable) {
  return variable.is_whole() && access.sparse_depth == 0 && std::ranges::all_of(access.variables, &Variable::is_whole);
}

bool Lanes::compute(const TermPtr& term) const {
  if (!contains(term->free, variable.index)) return true;
  if (term->type != type || term->kind == Term::Kind::index) return false;
  if (term->access) return read(*term->access);
  if (term->folds_skipped() && (is_for_gpu || (term->op != Op::min && term->op != Op::max))) return false;
  if (is_complex(type)) return contains(complex_operators, term->op) && compute(term->operands);
  const bool is_common = contains(warp_operators, term->op);
  if (is_for_gpu) return is_common && compute(term->operands);
  if (term->applies(Op::cast)) return convert(*term->body());
  if (term->applies(Op::select)) return compare(*term->operands[0]) && compute(std::span(term->operands).subspan(1));
  const bool is_function = term->op == Op::pow || notation::describe(term->op).family == Family::transcendental;
  return (is_common || is_function) && compute(term->operands);
}

bool Lanes::compute(std::span<const TermPtr> terms) const {
  return std::ranges::all_of(terms, [&](const TermPtr& term) { return compute(term); });
}

bool Lanes::read(const Access& access) const {
  return (grouped != nullptr && access.key == grouped->key) || is_contiguous(access, variable) ||
         (may_gather && is_strided(access, variable));
}

bool Lanes::compare(const Term& term) const {
  return !contains(term.free, variable.index) ||
         (notation::describe(term.op).family == Family::comparison && compute(term.operands));
}

bool Lanes::convert(const Term& term) const {
  if (term.type == boolean) return compare(term);
  const bool is_picked = grouped != nullptr && term.access && term.access->key != grouped->key;
  return term.access && !is_complex(term.type) && size_of(term.type) <= size_of(f32) && !is_picked &&
         !term.access->operand->format().explicit_value() && read(*term.access);
}

}  // namespace tulle::plan
