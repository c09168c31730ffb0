#include "compiler/ir/scatter.hpp"

#include <fmt/core.h>

#include "compiler/ir/runs.hpp"

namespace tulle::ir {
namespace {

bool only_updates_a_cell(const Block& body) {
  if (body.empty()) return false;
  const Stmt& last = body.back();
  return changes_only(std::span(body).first(body.size() - 1), {}) && last.op &&
         last.target->kind == ExprNode::Kind::element && (last.target->type == f32 || last.target->type == f64);
}

}  // namespace

Block batch_scatters(Block block) {
  return expanded(std::move(block), [](Stmt loop) {
    if (!loop.schedule.fiber.scatters || !only_updates_a_cell(loop.body)) return block_of(std::move(loop));
    const Stmt last = loop.body.back();
    const Type type = last.target->type;
    const Expr update = variable("update", type, true);
    loop.body.back() = {.value = method(update, "prepare", type, {last.target, last.value})};
    const Expr header =
        call(fmt::format("scattered<{}>", to_string(type)), type, {loop.value, loop.end, combiner(*last.op)});
    return in_groups(std::move(loop), header, update);
  });
}

}  // namespace tulle::ir
