#include "compiler/notation/implicit_sums.hpp"

#include <algorithm>

#include "runtime/support/caret.hpp"

namespace tulle::notation {
namespace {

bool lists(const std::vector<IndexUse>& indices, const std::string& name) {
  return std::ranges::find(indices, name, &IndexUse::name) != indices.end();
}

bool uses(const Expr& expr, const std::string& name) {
  if (lists(expr.indices, name)) return expr.kind != Expr::Kind::reduce;
  return std::ranges::any_of(expr.operands, [&](const Expr& operand) { return uses(operand, name); });
}

void collect_indices(const Expr& expr, std::vector<IndexUse>& found) {
  for (const IndexUse& index : expr.indices) {
    if (!lists(found, index.name)) found.push_back(index);
  }
  for (const Expr& operand : expr.operands) collect_indices(operand, found);
}

Expr summed(Expr body, std::vector<IndexUse> indices) {
  if (indices.empty()) return body;
  Expr sum{.kind = Expr::Kind::reduce, .op = Op::add, .offset = body.offset, .indices = std::move(indices)};
  sum.operands.push_back(std::move(body));
  return sum;
}

[[noreturn]] void refuse_ambiguous(const Expr& expr, const IndexUse& index, std::string_view text) {
  Expr inside = expr;
  for (Expr& operand : inside.operands) {
    if (uses(operand, index.name)) operand = summed(operand, {index});
    if (expr.kind == Expr::Kind::reduce) break;  // What follows the body is the domain.
  }
  fail_at(text, expr.offset, "the sum over {} is ambiguous: write {} or {}", index.name,
          to_string(summed(expr, {index})), to_string(inside));
}

/// Whether the sum stays outside `expr`; otherwise it enters each operand that uses the index.
bool stops_at(const Expr& expr, const IndexUse& index, std::string_view text) {
  if (expr.operands.empty() || expr.applies(Op::pattern)) return true;
  if (expr.applies(Op::add) || expr.applies(Op::subtract) || expr.applies(Op::negate)) return false;
  if (expr.applies(Op::multiply) || expr.applies(Op::divide)) {
    const bool left = uses(expr.operands[0], index.name);
    const bool right = uses(expr.operands[1], index.name);
    if (left || expr.applies(Op::multiply)) return left && right;
  }
  refuse_ambiguous(expr, index, text);
}

Expr push_sums(Expr expr, const std::vector<IndexUse>& indices, std::string_view text) {
  std::vector<IndexUse> here;
  std::vector<IndexUse> deeper;
  for (const IndexUse& index : indices) {
    if (uses(expr, index.name)) (stops_at(expr, index, text) ? here : deeper).push_back(index);
  }
  if (!deeper.empty()) {
    for (Expr& operand : expr.operands) operand = push_sums(std::move(operand), deeper, text);
  }
  return summed(std::move(expr), std::move(here));
}

}  // namespace

Statement make_sums_explicit(Statement statement, std::string_view text) {
  std::vector<IndexUse> indices;
  collect_indices(statement.value, indices);
  std::erase_if(indices, [&](const IndexUse& index) { return lists(statement.result.indices, index.name); });
  statement.value = push_sums(std::move(statement.value), indices, text);
  return statement;
}

}  // namespace tulle::notation
