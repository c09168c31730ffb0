#include "compiler/lower/values.hpp"

#include "runtime/support/fail.hpp"

namespace tulle::lower {
namespace {

using ir::Op;
using plan::Support;
using plan::Term;

ir::Expr value_offset(const plan::Access& access, const Scope& scope, Arguments& arguments) {
  const plan::Operand& operand = *access.operand;
  const Cursor& cursor = scope.cursor(access);
  if (!operand.layout.strided_values) return cursor.run.begin;
  const int last = access.level_count() - access.sparse_depth;
  const auto stride = [&](int number) {
    return number == last && operand.layout.unit_last_stride ? ir::Expr(1) : arguments.value_stride(operand, number);
  };
  ir::Expr offset =
      access.sparse_depth > 0 ? cursor.sparse_positions.at(access.sparse_depth - 1) * stride(0) : ir::Expr(0);
  for (int number = 1; number <= last; ++number) {
    offset = offset + scope.coordinate(access.variables[access.sparse_depth + number - 1]) * stride(number);
  }
  return offset;
}

ir::Expr read(const Term& term, const Scope& scope, Arguments& arguments) {
  const plan::Access& access = *term.access;
  const Cursor& cursor = scope.cursor(access);
  if (cursor.value) return cursor.value;
  if (const CopiedPanel& panel = cursor.panel; panel.values)
    return panel.values[scope.coordinate({panel.index}) - panel.start];
  ensure(cursor.level == access.level_count(), "an access is resolved before it is read");
  const std::optional<Scalar>& uniform = access.operand->format().explicit_value();
  const ir::Expr stored = uniform ? ir::constant(uniform->cast(term.type))
                                  : arguments.values(*access.operand)[value_offset(access, scope, arguments)];
  return ir::select(scope.given_facts(cursor.present), stored, ir::constant(term.fill));
}

/// A load that `&&` or `||` may skip would keep its loop from being vectorised.
ir::Expr apply_without_branch(Op op, ir::Exprs operands) {
  using Kind = ir::ExprNode::Kind;
  const bool may_skip = (op == Op::logical_and || op == Op::logical_or) && operands[0]->kind != Kind::constant &&
                        operands[1]->kind == Kind::element;
  if (!may_skip) return ir::apply(op, std::move(operands));
  return ir::call(op == Op::logical_and ? "both" : "either", boolean, std::move(operands));
}

ir::Expr computed(const Term& term, const Scope& scope, Arguments& arguments) {
  if (term.op == Op::pattern) return ir::constant(true);
  if (term.op == Op::masked || term.op == Op::densify) return value_of(*term.operands.back(), scope, arguments);
  if (term.op == Op::cast) return ir::cast(value_of(*term.body(), scope, arguments), term.type);
  ir::Exprs operands;
  for (const plan::TermPtr& operand : term.operands) operands.push_back(value_of(*operand, scope, arguments));
  if (term.op == Op::divide && is_integer(term.type)) {
    operands.push_back(ir::builtin("task.divided_by_zero", boolean));
    return ir::call(fmt::format("divide<{}>", to_string(term.type)), term.type, std::move(operands));
  }
  const bool has_second_annihilator =
      operands.size() == 2 && term.is_annihilated_by(1) && !term.annihilated_value(1).same_as(term.fill);
  ir::Expr value = apply_without_branch(term.op, std::move(operands));
  if (!has_second_annihilator) return value;
  return ir::select(presence(*term.operands[1]->support, scope, arguments), value,
                    ir::constant(term.annihilated_value(1)));
}

ir::Expr application(const Term& term, const Scope& scope, Arguments& arguments) {
  // Most operators give their own fill from their operands' fills. These do not, if the other operand is NaN.
  const bool needs_check = term.op == Op::pattern || term.op == Op::masked || term.is_annihilated_by(0) ||
                           (term.operands.size() == 2 && term.is_annihilated_by(1));
  const ir::Expr present = needs_check ? presence(*term.support, scope, arguments) : ir::constant(true);
  if (present.is_true()) return computed(term, scope, arguments);
  Scope inside = scope;
  inside.assume(present);
  return ir::select(present, computed(term, inside, arguments), ir::constant(term.fill));
}

}  // namespace

ir::Expr presence(const Support& support, const Scope& scope, Arguments& arguments) {
  if (support.kind == Support::Kind::stored) return scope.given_facts(scope.cursor(*support.access).present);
  if (support.kind == Support::Kind::test) {
    return scope.knows(support.indices) ? scope.given_facts(value_of(*support.condition, scope, arguments))
                                        : ir::constant(true);
  }
  if (support.kind == Support::Kind::reduced) {
    if (const Reduced* reduced = scope.reduced(support.bound)) return scope.given_facts(reduced->found);
  }
  const bool is_union = support.kind == Support::Kind::any;
  ir::Expr joined = ir::constant(!is_union);
  for (const plan::SupportPtr& part : support.parts) {
    const ir::Expr own = presence(*part, scope, arguments);
    joined = is_union ? joined || own : joined && own;
  }
  return scope.given_facts(joined);
}

ir::Expr value_of(const Term& term, const Scope& scope, Arguments& arguments) {
  if (term.is_constant()) return ir::constant(term.fill);
  if (term.kind == Term::Kind::index) return scope.coordinate({term.indices[0]});
  if (term.kind == Term::Kind::reduce) return scope.reduced(term.indices)->value;
  return term.access ? read(term, scope, arguments) : application(term, scope, arguments);
}

ir::Expr position_below(ir::Expr parent, const plan::Access& access, int level, const Scope& scope,
                        Arguments& arguments) {
  for (const plan::Variable& variable : std::span(access.variables).subspan(level)) {
    parent = parent * arguments.size(variable) + scope.coordinate(variable);
  }
  return parent;
}

void load_resolved_values(const plan::TermPtr& term, Scope& scope, Arguments& arguments, ir::Builder& code) {
  plan::for_each_term(term, [&](const plan::TermPtr& part) {
    if (!part->access || scope.cursor(*part->access).level < part->access->level_count()) return;
    const plan::Access& access = *part->access;
    const std::string name =
        access.operand->name + "_" + (access.indices.empty() ? "value" : plan::names_of(access.indices, ""));
    const ir::Expr value = code.let(name, value_of(*part, scope, arguments));
    scope.cursor(access).value = value;
  });
}

}  // namespace tulle::lower
