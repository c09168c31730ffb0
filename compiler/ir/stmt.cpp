#include "compiler/ir/stmt.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

namespace tulle::ir {
namespace {

using Kind = Stmt::Kind;

bool is_fixed_name(const Expr& value) {
  return value->kind == ExprNode::Kind::constant || (value->kind == ExprNode::Kind::variable && !value->is_mutable);
}

}  // namespace

void for_each_stmt(std::span<const Stmt> block, const std::function<void(const Stmt&)>& visit) {
  for (const Stmt& stmt : block) {
    visit(stmt);
    for_each_stmt(stmt.body, visit);
  }
}

Block expanded(Block block, const std::function<Block(Stmt)>& expand) {
  Block result;
  for (Stmt& stmt : block) {
    stmt.body = expanded(std::move(stmt.body), expand);
    std::ranges::move(expand(std::move(stmt)), std::back_inserter(result));
  }
  return result;
}

Block block_of(Stmt stmt) {
  Block block;
  block.push_back(std::move(stmt));
  return block;
}

bool any_expression(std::span<const Stmt> block, const std::function<bool(const Expr&)>& holds) {
  return std::ranges::any_of(block, [&](const Stmt& stmt) {
    return any_part(stmt.target, holds) || any_part(stmt.value, holds) || any_part(stmt.end, holds) ||
           any_expression(stmt.body, holds);
  });
}

bool declares(std::span<const Stmt> block, const Expr& variable) {
  bool found = false;
  for_each_stmt(block,
                [&](const Stmt& stmt) { found |= stmt.kind == Stmt::Kind::declare && same(stmt.target, variable); });
  return found;
}

bool changes_only(std::span<const Stmt> block, const Expr& total) {
  bool has_other_effects = false;
  for_each_stmt(block, [&](const Stmt& stmt) {
    const bool is_own =
        stmt.kind == Kind::assign && (stmt.target.node() == total.node() || declares(block, stmt.target));
    has_other_effects |= stmt.body.empty() && stmt.kind != Kind::declare && !is_own;
  });
  return !has_other_effects;
}

bool mentions(std::span<const Stmt> block, const Expr& variable) {
  return any_expression(block, [&](const Expr& part) { return part.node() == variable.node(); });
}

void replace(Block& block, const Expr& original, const Expr& value) {
  for (Stmt& stmt : block) {
    for (Expr* expr : {&stmt.target, &stmt.value, &stmt.end}) *expr = replaced(*expr, original, value);
    replace(stmt.body, original, value);
  }
}

Expr Builder::declare(Expr variable, const Expr& value, std::string type_name) {
  block_.push_back({.kind = Kind::declare, .target = variable, .value = value, .type_name = std::move(type_name)});
  return variable;
}

Expr Builder::let(std::string name, const Expr& value) {
  return is_fixed_name(value) ? value : declare(variable(std::move(name), value->type), value);
}

Expr Builder::let_index(std::string name, const Expr& value) {
  return is_fixed_name(value) ? value : declare(variable(std::move(name), i64), value);
}

Expr Builder::var(std::string name, const Expr& initial) {
  return declare(variable(std::move(name), initial->type, true), initial);
}

Expr Builder::array(std::string name, std::int64_t size, const Expr& initial) {
  return array(std::move(name), call(fmt::format("repeated<{}>", size), initial->type, {initial}));
}

Expr Builder::array(std::string name, const Expr& maker) {
  return declare(variable(std::move(name), maker->type, true), maker, "auto");
}

Expr Builder::object(std::string name, std::string type_name, const Expr& initial) {
  return declare(variable(std::move(name), initial->type), initial, std::move(type_name));
}

void Builder::assign(const Expr& target, const Expr& value, std::optional<Op> op) {
  block_.push_back({.kind = Kind::assign, .target = target, .value = value, .op = op});
}

void Builder::increment(const Expr& target, const Expr& step) { assign(target, target + step); }

void Builder::evaluate(const Expr& value) { block_.push_back({.value = value}); }

void Builder::prepare(const Expr& value) { block_.push_back({.value = value, .is_preparation = true}); }

void Builder::append(Block statements) { std::ranges::move(statements, std::back_inserter(block_)); }

void Builder::nest(Stmt stmt, const Body& body) {
  Block outer = std::exchange(block_, {});
  body();
  stmt.body = std::exchange(block_, std::move(outer));
  block_.push_back(std::move(stmt));
}

void Builder::count(std::string name, const Expr& begin, const Expr& end, const std::function<void(const Expr&)>& body,
                    const Schedule& schedule) {
  const Expr counter = variable(std::move(name), i64);
  nest({.kind = Kind::count, .target = counter, .value = begin, .end = end, .schedule = schedule},
       [&] { body(counter); });
}

void Builder::repeat(const Expr& condition, const Body& body) {
  nest({.kind = Kind::repeat, .value = condition}, body);
}

void Builder::branch(const Expr& condition, const Body& body) {
  if (condition.is_true()) body();
  else if (!condition.is_false()) nest({.kind = Kind::branch, .value = condition}, body);
}

void Builder::choose(const Body& branches) { nest({.kind = Kind::choice}, branches); }

void Builder::callback(const Expr& call, Exprs parameters, const Body& body) {
  nest({.kind = Kind::callback, .value = call, .parameters = std::move(parameters)}, body);
}

}  // namespace tulle::ir
