#include "compiler/ir/interleave.hpp"

#include <algorithm>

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
  const auto is_local = [&](const Stmt& stmt) {
    return stmt.kind == Stmt::Kind::declare && same(stmt.target, totals[0]);
  };
  return totals.size() == 1 && std::ranges::none_of(body, is_local) ? totals[0] : Expr();
}

void retarget(Block& block, const Expr& from, const Expr& to) {
  for (Stmt& stmt : block) {
    if (stmt.target.node() == from.node()) stmt.target = to;
    retarget(stmt.body, from, to);
  }
}

}  // namespace

Block interleave(Block block) {
  for (Stmt& stmt : block) {
    stmt.body = interleave(std::move(stmt.body));
    const Expr total = stmt.schedule.interleave > 1 ? sole_total(stmt.body) : Expr();
    if (!total) continue;
    const Expr own = variable("total", total->type, true);
    retarget(stmt.body, total, own);
    stmt = {.kind = Stmt::Kind::callback,
            .value = call(fmt::format("sum_interleaved<{}>", stmt.schedule.interleave), total->type,
                          {stmt.value, stmt.end, total}),
            .parameters = {stmt.target, own},
            .body = std::move(stmt.body)};
  }
  return block;
}

}  // namespace tulle::ir
