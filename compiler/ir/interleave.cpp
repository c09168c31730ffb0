#include "compiler/ir/interleave.hpp"

#include <fmt/core.h>

#include "compiler/ir/runs.hpp"

namespace tulle::ir {
namespace {

/// The statement that updates a real variable or local array from outside; null unless there is exactly one.
const Stmt* sole_update(const Block& body) {
  std::vector<const Stmt*> updates;
  for_each_stmt(body, [&](const Stmt& stmt) {
    if (stmt.op && whole(stmt.target)->is_mutable && is_real(stmt.target->type)) updates.push_back(&stmt);
  });
  return updates.size() == 1 && !declares(body, whole(updates[0]->target)) ? updates[0] : nullptr;
}

/// Whether the body can run for a trip that is not the loop's, if what it adds to `total` is dropped.
bool only_updates(const Block& body, const Expr& total) {
  return changes_only(body, total) &&
         !any_expression(body, [](const Expr& part) { return part->kind == ExprNode::Kind::builtin; });
}

}  // namespace

Block interleave(Block block) {
  return expanded(std::move(block), [](Stmt loop) {
    const Stmt* update = loop.schedule.interleave > 1 ? sole_update(loop.body) : nullptr;
    if (update == nullptr) return block_of(std::move(loop));
    const Expr total = whole(update->target);
    const bool looks_back = loop.schedule.may_look_back && only_updates(loop.body, total);
    const Expr header = call(fmt::format("interleaved<{}{}>", loop.schedule.interleave, looks_back ? ", true" : ""),
                             total->type, {loop.value, loop.end, total, combiner(*update->op)});
    const Expr own = variable("total", total->type, true);
    replace(loop.body, total, own);
    return in_groups(std::move(loop), header, own);
  });
}

}  // namespace tulle::ir
