#include "compiler/ir/expr.hpp"

#include <algorithm>
#include <array>

#include "runtime/support/fail.hpp"

namespace tulle::ir {
namespace {

using Kind = ExprNode::Kind;

bool is_constant(const Expr& expr, std::int64_t value) {
  return expr->kind == Kind::constant && expr->value.same_as(value);
}

Expr index_operation(Op op, Type type, const Expr& a, const Expr& b) {
  ensure(is_integer(a->type) && is_integer(b->type), "positions and coordinates are integers");
  if (a->kind == Kind::constant && b->kind == Kind::constant && op != Op::modulo) {
    const Scalar folded = *notation::fold(op, std::array{a->value, b->value});
    return type == boolean ? constant(folded) : Expr(folded.as<std::int64_t>());
  }
  return Expr({.kind = Kind::apply, .type = type, .is_index = true, .op = op, .operands = {a, b}});
}

Expr logical(Op op, const Expr& a, const Expr& b) {
  ensure(a->type == boolean && b->type == boolean, "logic is on conditions");
  const bool neutral = op == Op::logical_and;
  if (is_constant(a, neutral) || is_constant(b, !neutral)) return b;
  if (is_constant(b, neutral) || is_constant(a, !neutral) || same(a, b)) return a;
  return Expr({.kind = Kind::apply, .type = boolean, .op = op, .operands = {a, b}});
}

}  // namespace

Expr::Expr(std::int64_t index) : Expr({.is_index = true, .value = index}) {}
Expr::Expr(ExprNode node) : node_(std::make_shared<const ExprNode>(std::move(node))) {}

bool Expr::is_true() const { return is_constant(*this, 1); }
bool Expr::is_false() const { return is_constant(*this, 0); }

Expr Expr::operator[](const Expr& index) const {
  return Expr({.kind = Kind::element, .type = node_->type, .operands = {*this, index}});
}

Expr constant(const Scalar& value) { return Expr({.type = value.type(), .value = value}); }

Expr variable(std::string name, Type type, bool is_mutable) {
  return Expr({.kind = Kind::variable, .type = type, .is_mutable = is_mutable, .name = std::move(name)});
}

Expr builtin(std::string name, Type type) {
  return Expr({.kind = Kind::builtin, .type = type, .name = std::move(name)});
}

Expr address_of(const Expr& element) {
  return Expr({.kind = Kind::address, .type = element->type, .operands = {element}});
}

Expr call(std::string function, Type type, Exprs arguments) {
  return Expr({.kind = Kind::call, .type = type, .name = std::move(function), .operands = std::move(arguments)});
}

Expr method(const Expr& object, std::string name, Type type, Exprs arguments) {
  arguments.insert(arguments.begin(), object);
  return Expr({.kind = Kind::method, .type = type, .name = std::move(name), .operands = std::move(arguments)});
}

Expr cast(const Expr& value, Type type) {
  if (value->type == type) return value;
  if (value->kind == Kind::constant) return constant(value->value.cast(type));
  return Expr({.kind = Kind::apply, .type = type, .op = Op::cast, .operands = {value}});
}

Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false) {
  ensure(condition->type == boolean, "a selection has a condition");
  if (condition.is_true() || same(if_true, if_false)) return if_true;
  if (condition.is_false()) return if_false;
  if (if_true->type == boolean && if_false.is_false()) return condition && if_true;
  return Expr(
      {.kind = Kind::apply, .type = if_false->type, .op = Op::select, .operands = {condition, if_true, if_false}});
}

Expr combiner(Op op) {
  if (op == Op::add || op == Op::multiply) return builtin(op == Op::add ? "Add{}" : "Multiply{}", i64);
  if (op == Op::min || op == Op::max) return builtin(op == Op::min ? "Min{}" : "Max{}", i64);
  return builtin(op == Op::logical_and ? "And{}" : "Or{}", i64);
}

Expr neutral(Op op, Type type) {
  return constant(op == Op::add && is_real(type) ? Scalar(-0.0).cast(type) : notation::identity(op, type));
}

Expr apply(Op op, Exprs operands) {
  if (op == Op::select) return select(operands[0], operands[1], operands[2]);
  if (op == Op::logical_and || op == Op::logical_or) return logical(op, operands[0], operands[1]);
  ensure(operands.front()->type == operands.back()->type, "an operator's operands have one type");
  if (op == Op::multiply && is_constant(operands[0], 1)) return operands[1];
  if (op == Op::multiply && is_constant(operands[1], 1)) return operands[0];
  const Type type = notation::describe(op).family == notation::Family::comparison ? boolean : operands[0]->type;
  return Expr({.kind = Kind::apply, .type = type, .op = op, .operands = std::move(operands)});
}

Expr operator+(const Expr& a, const Expr& b) {
  if (is_constant(a, 0)) return b;
  if (is_constant(b, 0)) return a;
  const bool adds_constants =
      a->applies(Op::add) && a->is_index && a->operands[1]->kind == Kind::constant && b->kind == Kind::constant;
  return adds_constants ? a->operands[0] + (a->operands[1] + b) : index_operation(Op::add, i64, a, b);
}

Expr operator-(const Expr& a, const Expr& b) {
  return is_constant(b, 0) ? a : index_operation(Op::subtract, i64, a, b);
}

Expr operator*(const Expr& a, const Expr& b) {
  if (is_constant(a, 0) || is_constant(b, 1)) return a;
  if (is_constant(b, 0) || is_constant(a, 1)) return b;
  return index_operation(Op::multiply, i64, a, b);
}

Expr operator/(const Expr& a, const Expr& b) { return is_constant(b, 1) ? a : index_operation(Op::divide, i64, a, b); }
Expr operator%(const Expr& a, const Expr& b) { return index_operation(Op::modulo, i64, a, b); }
Expr min(const Expr& a, const Expr& b) { return index_operation(Op::min, i64, a, b); }
Expr less(const Expr& a, const Expr& b) { return index_operation(Op::less, boolean, a, b); }
Expr equal(const Expr& a, const Expr& b) {
  return same(a, b) ? constant(true) : index_operation(Op::equal, boolean, a, b);
}

Expr operator&&(const Expr& a, const Expr& b) { return logical(Op::logical_and, a, b); }
Expr operator||(const Expr& a, const Expr& b) { return logical(Op::logical_or, a, b); }

const Expr& whole(const Expr& target) {
  return target.node() != nullptr && target->kind == Kind::element ? target->operands[0] : target;
}

bool same(const Expr& a, const Expr& b) {
  if (a.node() == b.node()) return true;
  if (a->kind != b->kind || a->kind == Kind::variable || a->type != b->type) return false;
  if (a->kind == Kind::constant) return std::memcmp(a->value.data(), b->value.data(), size_of(a->type)) == 0;
  return a->op == b->op && a->name == b->name && std::ranges::equal(a->operands, b->operands, same);
}

bool any_part(const Expr& expr, const std::function<bool(const Expr&)>& holds) {
  if (!expr) return false;
  return holds(expr) ||
         std::ranges::any_of(expr->operands, [&](const Expr& operand) { return any_part(operand, holds); });
}

Expr rewrite(const Expr& expr, const std::function<Expr(const Expr&)>& change) {
  if (!expr) return expr;
  if (Expr changed = change(expr)) return changed;
  if (expr->operands.empty()) return expr;
  ExprNode copy = *expr.node();
  for (Expr& operand : copy.operands) operand = rewrite(operand, change);
  return Expr(std::move(copy));
}

Expr replaced(const Expr& expr, const Expr& original, const Expr& value) {
  return rewrite(expr, [&](const Expr& part) { return same(part, original) ? value : Expr(); });
}

}  // namespace tulle::ir
