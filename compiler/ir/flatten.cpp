#include "compiler/ir/flatten.hpp"

#include <algorithm>
#include <utility>

namespace tulle::ir {
namespace {

/// Moves each `flag = true` that is the body's only mention of the flag to `after`.
void hoist_flags(Stmt& loop, Block& after) {
  for (auto stmt = loop.body.begin(); stmt != loop.body.end();) {
    const bool raises_flag = stmt->kind == Stmt::Kind::assign && stmt->target->kind == ExprNode::Kind::variable &&
                             stmt->target->type == boolean && stmt->op.value_or(Op::logical_or) == Op::logical_or &&
                             stmt->value.is_true();
    if (!raises_flag || mentions({loop.body.begin(), stmt}, stmt->target) ||
        mentions({stmt + 1, loop.body.end()}, stmt->target)) {
      ++stmt;
      continue;
    }
    const Expr ran = less(loop.value, loop.end);
    if (!ran.is_false())
      after.push_back(ran.is_true() ? *stmt : Stmt{.kind = Stmt::Kind::branch, .value = ran, .body = {*stmt}});
    stmt = loop.body.erase(stmt);
  }
}

/// Whether the loop does nothing but run an inner one over the fiber of each parent in turn.
bool only_visits_fibers(const Stmt& loop) {
  if (loop.body.size() != 3 || loop.schedule.tiling) return false;
  const Stmt& begin = loop.body[0];
  const Stmt& end = loop.body[1];
  const Stmt& inner = loop.body[2];
  if (begin.kind != Stmt::Kind::declare || end.kind != Stmt::Kind::declare || inner.kind != Stmt::Kind::count)
    return false;
  const auto is_used = [&](const Expr& variable) { return mentions(inner.body, variable); };
  return adjacent_fibers(begin.value, end.value, loop.target).node() != nullptr && same(inner.value, begin.target) &&
         same(inner.end, end.target) && std::ranges::none_of(Exprs{loop.target, begin.target, end.target}, is_used);
}

Block coalesced(Stmt loop) {
  Block block = std::move(loop.body);
  const Expr start = block[0].value;
  block[0].value = replaced(start, loop.target, loop.value);
  block[1].value = replaced(start, loop.target, loop.end);
  block[2].schedule.fiber = {};  // The loop now spans several fibers, which may have the same coordinate.
  return block;
}

}  // namespace

Expr adjacent_fibers(const Expr& begin, const Expr& end, const Expr& counter) {
  if (begin->kind != ExprNode::Kind::element) return {};
  const Expr& positions = begin->operands[0];
  const Expr& parent = begin->operands[1];
  const auto is_counter = [&](const Expr& part) { return same(part, counter); };
  if (!same(end, positions[parent + 1])) return {};
  if (is_counter(parent)) return positions;
  const bool is_offset =
      parent->applies(Op::add) && is_counter(parent->operands[1]) && !any_part(parent->operands[0], is_counter);
  return is_offset ? address_of(positions[parent->operands[0]]) : Expr();
}

Block flatten(Block block) {
  return expanded(std::move(block), [](Stmt stmt) {
    if (stmt.kind != Stmt::Kind::count) return block_of(std::move(stmt));
    Block after;
    hoist_flags(stmt, after);
    Block loops = only_visits_fibers(stmt) ? coalesced(std::move(stmt)) : block_of(std::move(stmt));
    std::ranges::move(after, std::back_inserter(loops));
    return loops;
  });
}

}  // namespace tulle::ir
