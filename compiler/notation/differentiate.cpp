#include "compiler/notation/differentiate.hpp"

#include <ranges>
#include <set>

#include "compiler/notation/derivatives.hpp"
#include "compiler/notation/single_assignment.hpp"
#include "compiler/notation/sparsity.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::notation {
namespace {

/// The gradient of the loss by a subexpression, at each value of the indices in scope there.
struct Adjoint {
  Expr value;
  Names scope;
};

/// What one use of a tensor adds to its gradient.
struct Contribution {
  Names cell;
  Expr value;
};

bool reads_unreduced(const Expr& expr, const Expr& wanted) {
  if (expr.kind == Expr::Kind::access) return expr.tensor == wanted.tensor && index_names(expr) == index_names(wanted);
  const auto reads = [&](const Expr& operand) { return reads_unreduced(operand, wanted); };
  return expr.kind == Expr::Kind::apply && std::ranges::any_of(expr.operands, reads);
}

class Differentiator {
 public:
  Differentiator(const Program& program, const GradientRequest& request)
      : request_(request), names_(program), ragged_(request.ragged), active_(request.operands) {
    for (const std::string& tensor : united(request.operands, request.outputs)) {
      if (const std::string name = request.prefix + tensor; names_.take(name) != name) {
        fail("the gradient of {} would be {}, which the program uses; choose another prefix", tensor, name);
      }
    }
    forward_ = to_single_assignment(program, names_);
    for (const TensorUse& tensor : program.tensors) {
      if (contains(request.sparse, tensor.name)) sparsity_.declare(tensor.name, tensor.order);
      if (contains(request.sparse, request.prefix + tensor.name)) {
        sparsity_.declare(request.prefix + tensor.name, tensor.order);
      }
    }
  }

  GradientProgram run() && {
    for (const Statement& statement : forward_.statements) go_forward(statement);
    for (const std::string& output : request_.outputs) seed(output);
    for (const Statement& statement : forward_.statements | std::views::reverse) go_back(statement);
    for (const std::string& operand : request_.operands) deliver(operand);
    return {std::move(statements_), std::move(forward_.origins)};
  }

 private:
  void go_forward(const Statement& statement) {
    const std::string& version = statement.result.tensor;
    const std::string& tensor = forward_.origins.at(version);
    if (is_active(statement.value) && !contains(request_.discrete, tensor)) active_.push_back(version);
    if (contains(request_.ragged, tensor)) ragged_.push_back(version);
    for (const Expr& read : accesses_in(statement.value)) {
      if (contains(ragged_, read.tensor)) ragged_.push_back(version);
      first_accesses_.try_emplace(read.tensor, read);
    }
    first_accesses_.try_emplace(version, statement.result);
    emit(statement);
  }

  bool is_active(const Expr& expr) const {
    for (int position = 0; position < std::ssize(expr.operands); ++position) {
      if (passes_gradient(expr, position) && is_active(expr.operands[position])) return true;
    }
    return expr.kind == Expr::Kind::access && contains(active_, expr.tensor);
  }

  void seed(const std::string& output) {
    const std::string& version = forward_.latest.at(output);
    if (!contains(active_, version)) return;
    const Names cell = every_cell(version);
    Expr given = conjugated(access(request_.prefix + output, cell));
    // The gradient of an operand that is updated overwrites the one that was given.
    if (contains(request_.operands, output)) given = define(request_.prefix + "given", cell, given);
    contributions_[version].push_back({cell, given});
  }

  void go_back(const Statement& statement) {
    const std::string& tensor = statement.result.tensor;
    if (!contributions_.contains(tensor)) return;
    if (!adjoints_.contains(tensor)) adjoints_[tensor] = sum_contributions(tensor, is_masked(tensor));
    const Names cell = index_names(statement.result);
    const Expr adjoint = access(adjoints_.at(tensor), cell);
    source_ = accesses_in(statement.value);
    descend(statement.value, {statement.update == Op::subtract ? -adjoint : adjoint, united({}, cell)});
  }

  void descend(const Expr& expr, const Adjoint& adjoint) {
    if (!is_active(expr)) return;
    if (expr.kind == Expr::Kind::access) {
      const Names cell = index_names(expr);
      return contributions_[expr.tensor].push_back({cell, summed_to(cell, adjoint, is_masked(expr.tensor))});
    }
    if (expr.kind == Expr::Kind::reduce) {
      Adjoint inner = expr.op == Op::add ? Adjoint{adjoint.value, united(adjoint.scope, index_names(expr))}
                                         : through_reduction(expr, adjoint);
      inner.value = within_domain(expr, inner.value);
      return descend(expr.operands[0], inner);
    }
    for (int position = 0; position < std::ssize(expr.operands); ++position) {
      if (!passes_gradient(expr, position) || !is_active(expr.operands[position])) continue;
      descend(expr.operands[position], {pull_back(expr, position, adjoint.value, request_.is_complex), adjoint.scope});
    }
  }

  static Expr within_domain(const Expr& reduction, const Expr& value) {
    return reduction.operands.size() > 1 ? pattern(reduction.operands[1]) * value : value;
  }

  /// For `min`, `max` and `prod`. The terms are stored: computed twice, they might round apart and miss the extremum.
  Adjoint through_reduction(const Expr& reduction, const Adjoint& outer) {
    const Names free = free_indices(reduction);
    const Names bound = index_names(reduction);
    const Names scope = united(free, bound);
    const Expr weight = define(request_.prefix + "reduction", free, summed_to(free, outer));
    const auto where_needed = [&](const Expr& value) {
      return sparsity_.is_sparse(weight) ? pattern(weight) * value : value;
    };
    const Expr& body = reduction.operands[0];
    const Expr term = body.kind == Expr::Kind::access
                          ? body
                          : define("terms", scope, anchored(where_needed(within_domain(reduction, body)), scope));
    const auto reduce = [&](const std::string& name, Op op, const Expr& value) {
      Expr again = reduction;
      again.op = op;
      again.operands[0] = anchored(value, scope);
      return define(name, free, where_needed(again));
    };
    if (reduction.op == Op::multiply) {
      const Expr is_zero = equals(term, literal(0));
      const Expr nonzero = select(is_zero, literal(1), term);
      const Expr zeros = reduce("zeros", Op::add, select(is_zero, literal(1), literal(0)));
      const Expr product = reduce("product", Op::multiply, nonzero);
      return {weight * select(equals(zeros, is_zero), product / nonzero, literal(0)), scope};
    }
    // Only stored entries count as ties, so that the work follows them.
    const Expr is_extreme = equals(term, reduce("extremum", reduction.op, term));
    const Expr ties = reduce("ties", Op::add, pattern(term) * select(is_extreme, literal(1), literal(0)));
    return {pattern(term) * select(is_extreme, weight / ties, literal(0)), scope};
  }

  /// `gets_mask` says that a pattern will be put in front, and fix the extents of `cell`.
  Expr summed_to(const Names& cell, const Adjoint& adjoint, bool gets_mask = false) const {
    const Expr term = anchored(adjoint.value, adjoint.scope, gets_mask ? cell : Names());
    return reduced(Op::add, without(adjoint.scope, cell), term);
  }

  /// A derivative may have lost the operands that told the indices in scope how far to range.
  Expr anchored(Expr value, const Names& scope, const Names& fixed = {}) const {
    for (const Expr& source : source_) {
      Names unfixed = without(scope, fixed);
      for (const Expr& read : accesses_in(value)) unfixed = without(std::move(unfixed), index_names(read));
      const bool fixes_one = without(unfixed, index_names(source)) != unfixed;
      if (fixes_one || (contains(ragged_, source.tensor) && !reads_unreduced(value, source))) {
        value = value * anchor(source, scope);
      }
    }
    return value;
  }

  /// An absent cell depends on nothing, so a gradient is needed only where the tensor has entries.
  bool is_masked(const std::string& tensor) { return sparsity_.is_sparse(access(tensor, every_cell(tensor))); }

  /// Returns the name of the sum.
  std::string sum_contributions(const std::string& tensor, bool masks) {
    const std::vector<Contribution>& terms = contributions_[tensor];
    if (terms.size() == 1 && terms[0].value.kind == Expr::Kind::access &&
        index_names(terms[0].value) == terms[0].cell && united({}, terms[0].cell) == terms[0].cell) {
      return terms[0].value.tensor;
    }
    const std::string name = names_.take(request_.prefix + tensor);
    // Only an update leaves alone the cells that a ragged operand lacks.
    bool has_started = terms.empty() || (terms.size() > 1 && !ragged_.empty());
    if (has_started)
      emit({access(name, every_cell(tensor)), std::nullopt, zeros_like(access(tensor, every_cell(tensor)))});
    for (const auto& [cell, value] : terms) {
      const std::optional<Op> update = std::exchange(has_started, true) ? std::optional(Op::add) : std::nullopt;
      emit({access(name, cell), update, masks ? pattern(access(tensor, cell)) * value : value});
    }
    return name;
  }

  void deliver(const std::string& operand) {
    const bool is_sparse = contains(request_.sparse, operand);
    const std::vector<Contribution>& terms = contributions_[operand];
    const bool is_direct = terms.size() == 1 && united({}, terms[0].cell) == terms[0].cell;
    const Names cell = is_direct ? terms[0].cell : every_cell(operand);
    Expr total = conjugated(is_direct ? terms[0].value : access(sum_contributions(operand, is_sparse), cell));
    if (is_sparse) {
      // Every entry gets a gradient, even where another operand or a select leaves the product absent.
      const bool has_gaps =
          !std::ranges::all_of(accesses_in(total), [&](const Expr& read) { return is_dense_input(read); });
      total = pattern(access(operand, cell)) * total;
      if (has_gaps) total = zeros_like(access(operand, cell)) + total;
    }
    emit({access(request_.prefix + operand, cell), std::nullopt, total});
  }

  bool is_dense_input(const Expr& read) const {
    return !assigned_.contains(read.tensor) && !contains(request_.sparse, read.tensor);
  }

  static Expr zeros_like(const Expr& read) { return literal(0) * pattern(read); }

  /// As in PyTorch, a complex gradient points uphill: it applies the conjugate transpose of the derivative.
  Expr conjugated(const Expr& value) const { return request_.is_complex ? applied(Op::conj, value) : value; }

  Names every_cell(const std::string& tensor) {
    Expr& first = first_accesses_.at(tensor);
    first = access(tensor, distinct_subscripts(first, names_));
    return index_names(first);
  }

  Expr define(const std::string& name, const Names& cell, const Expr& value) {
    const Expr result = access(names_.take(name), cell);
    emit({result, std::nullopt, value});
    return result;
  }

  void emit(const Statement& statement) {
    sparsity_.assign(statement);
    assigned_.insert(statement.result.tensor);
    statements_.push_back(statement);
  }

  const GradientRequest& request_;
  FreshNames names_;
  SingleAssignment forward_;
  Sparsity sparsity_;
  Names ragged_;  ///< With those computed from one, which may be ragged too.
  Names active_;  ///< The tensors that vary with the chosen operands.
  std::set<std::string> assigned_;
  std::map<std::string, Expr> first_accesses_;
  std::map<std::string, std::vector<Contribution>> contributions_;
  std::map<std::string, std::string> adjoints_;
  std::vector<Expr> source_;  ///< The accesses of the statement that is being differentiated.
  std::vector<Statement> statements_;
};

}  // namespace

GradientProgram differentiate(const Program& program, const GradientRequest& request) {
  return Differentiator(program, request).run();
}

}  // namespace tulle::notation
