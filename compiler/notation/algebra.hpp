// Builds and inspects expressions, for passes that write notation.
#pragma once

#include <algorithm>
#include <concepts>
#include <string>
#include <utility>
#include <vector>

#include "compiler/notation/syntax.hpp"
#include "runtime/support/lists.hpp"

namespace tulle::notation {

using Names = std::vector<std::string>;

/// The subscripts of an access, or the indices of a reduction.
inline Names index_names(const Expr& expr) {
  Names names;
  for (const IndexUse& index : expr.indices) names.push_back(index.name);
  return names;
}

inline Names free_indices(const Expr& expr) {
  Names names;
  for (const Expr& operand : expr.operands) names = united(std::move(names), free_indices(operand));
  return expr.kind == Expr::Kind::reduce ? without(names, index_names(expr)) : united(names, index_names(expr));
}

inline void collect_accesses(const Expr& expr, std::vector<Expr>& found) {
  if (expr.kind == Expr::Kind::access) found.push_back(expr);
  for (const Expr& operand : expr.operands) collect_accesses(operand, found);
}

inline std::vector<Expr> accesses_in(const Expr& expr) {
  std::vector<Expr> found;
  collect_accesses(expr, found);
  return found;
}

inline Expr literal(const Scalar& value) { return {.value = value}; }

inline Expr access(std::string tensor, const Names& indices) {
  Expr expr{.kind = Expr::Kind::access, .tensor = std::move(tensor)};
  for (const std::string& name : indices) expr.indices.push_back({name});
  return expr;
}

template <std::same_as<Expr>... Operands>
Expr applied(Op op, Operands... operands) {
  Expr expr{.kind = Expr::Kind::apply, .op = op};
  (expr.operands.push_back(std::move(operands)), ...);
  return expr;
}

/// `body` itself if there are no indices.
inline Expr reduced(Op op, const Names& indices, Expr body) {
  if (indices.empty()) return body;
  Expr expr = applied(op, std::move(body));
  expr.kind = Expr::Kind::reduce;
  expr.indices = access("", indices).indices;
  return expr;
}

inline Expr operator+(const Expr& a, const Expr& b) { return applied(Op::add, a, b); }
inline Expr operator-(const Expr& a, const Expr& b) { return applied(Op::subtract, a, b); }
inline Expr operator*(const Expr& a, const Expr& b) { return applied(Op::multiply, a, b); }
inline Expr operator/(const Expr& a, const Expr& b) { return applied(Op::divide, a, b); }
inline Expr operator-(const Expr& a) { return applied(Op::negate, a); }
inline Expr equals(const Expr& a, const Expr& b) { return applied(Op::equal, a, b); }
inline Expr pattern(const Expr& a) { return applied(Op::pattern, a); }
inline Expr select(const Expr& condition, const Expr& a, const Expr& b) { return applied(Op::select, condition, a, b); }

/// The constant 1, spelled so that it gives the indices of `source` their extents, and keeps them within ragged rows.
inline Expr anchor(const Expr& source, const Names& scope) {
  return applied(Op::logical_or, literal(1), reduced(Op::logical_or, without(free_indices(source), scope), source));
}

}  // namespace tulle::notation
