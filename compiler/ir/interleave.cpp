#include "compiler/ir/interleave.hpp"

#include <fmt/core.h>

namespace tulle::ir {
namespace {

/// Null unless there is exactly one.
Expr sole_total(const Block& body) {
  Exprs totals;
  for_each_stmt(body, [&](const Stmt& stmt) {
    const bool adds =
        stmt.kind == Stmt::Kind::assign && stmt.op == Op::add && stmt.target->kind == ExprNode::Kind::variable;
    if (adds && is_real(stmt.target->type)) totals.push_back(stmt.target);
  });
  return totals.size() == 1 && !declares(body, totals[0]) ? totals[0] : Expr();
}

/// Whether the body can run for a trip that is not the loop's, if what it adds to `total` is dropped.
bool only_adds_to(const Block& body, const Expr& total) {
  bool has_other_effects = any_expression(body, [](const Expr& part) { return part->kind == ExprNode::Kind::builtin; });
  for_each_stmt(body, [&](const Stmt& stmt) {
    const bool is_own = stmt.kind == Stmt::Kind::assign && (same(stmt.target, total) || declares(body, stmt.target));
    has_other_effects |= stmt.body.empty() && stmt.kind != Stmt::Kind::declare && !is_own;
  });
  return !has_other_effects;
}

}  // namespace

Block interleave(Block block) {
  for (Stmt& stmt : block) {
    stmt.body = interleave(std::move(stmt.body));
    const Expr total = stmt.schedule.interleave > 1 ? sole_total(stmt.body) : Expr();
    if (!total) continue;
    const Expr own = variable("total", total->type, true);
    const bool looks_back = stmt.schedule.may_look_back && only_adds_to(stmt.body, total);
    replace(stmt.body, total, own);
    stmt = {.kind = Stmt::Kind::callback,
            .value = call(fmt::format("sum_interleaved<{}{}>", stmt.schedule.interleave, looks_back ? ", true" : ""),
                          total->type, {stmt.value, stmt.end, total}),
            .parameters = {stmt.target, own},
            .body = std::move(stmt.body)};
  }
  return block;
}

}  // namespace tulle::ir
