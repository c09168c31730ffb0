#include "compiler/notation/sparsity.hpp"

namespace tulle::notation {

void Sparsity::declare(const std::string& tensor, int order) { sparse_dimensions_[tensor].assign(order, true); }

void Sparsity::assign(const Statement& statement) {
  const Names subscripts = index_names(statement.result);
  const bool is_diagonal = united({}, subscripts) != subscripts;
  Names sparse = is_diagonal ? subscripts : sparse_indices(statement.value);
  if (statement.update && !is_sparse(statement.result)) sparse.clear();
  std::vector<bool>& dimensions = sparse_dimensions_[statement.result.tensor];
  dimensions.clear();
  for (const std::string& index : subscripts) dimensions.push_back(contains(sparse, index));
}

Names Sparsity::sparse_indices(const Expr& expr) const {
  Names sparse;
  if (expr.kind == Expr::Kind::access && sparse_dimensions_.contains(expr.tensor)) {
    for (std::size_t dimension = 0; dimension < expr.indices.size(); ++dimension) {
      if (sparse_dimensions_.at(expr.tensor)[dimension]) sparse.push_back(expr.indices[dimension].name);
    }
  }
  const bool reduces = expr.kind == Expr::Kind::reduce;
  for (const Expr& operand : expr.operands) {
    const Names own = sparse_indices(operand);
    const bool is_condition = expr.applies(Op::select) && &operand == expr.operands.data();
    const bool is_factor = expr.applies(Op::multiply) || expr.applies(Op::logical_and) ||
                           (expr.applies(Op::divide) && &operand != expr.operands.data());
    if (own.empty() && !reduces && !is_factor && !is_condition && operand.kind != Expr::Kind::literal) return {};
    sparse = united(std::move(sparse), own);
  }
  if (!reduces) return sparse;
  // The sums of a matrix's rows are mostly present.
  const Names kept = without(sparse, index_names(expr));
  return kept.size() < 2 && kept != sparse ? Names() : kept;
}

}  // namespace tulle::notation
