#include "compiler/ir/warps.hpp"

#include <algorithm>

namespace tulle::ir {
namespace {

using Kind = Stmt::Kind;

/// A variable that a loop only combines values into.
struct Total {
  Expr variable;
  Op op;
};

bool writes_memory(const Stmt& stmt) { return stmt.kind == Kind::assign && !whole(stmt.target)->is_mutable; }

/// How an assignment combines, and what, if it is a step of a reduction.
std::optional<std::pair<Op, Expr>> as_step(const Stmt& stmt) {
  if (stmt.op) return std::pair(*stmt.op, stmt.value);
  if (stmt.target->type == boolean && stmt.value.is_true()) return std::pair(Op::logical_or, stmt.value);
  if (stmt.value->applies(Op::add) && same(stmt.value->operands[0], stmt.target))
    return std::pair(Op::add, stmt.value->operands[1]);
  return std::nullopt;
}

/// Empty if the trips depend on each other in any other way.
std::optional<std::vector<Total>> totals_of(const Block& body) {
  std::vector<Total> totals;
  Exprs read;
  bool are_independent = true;
  for_each_stmt(body, [&](const Stmt& stmt) {
    are_independent &= stmt.kind != Kind::evaluate && stmt.kind != Kind::callback;
    if (stmt.kind != Kind::assign || writes_memory(stmt) || declares(body, whole(stmt.target))) {
      read.insert(read.end(), {stmt.target, stmt.value, stmt.end});
      return;
    }
    const auto step = as_step(stmt);
    are_independent &= step.has_value();
    if (!step) return;
    read.push_back(step->second);
    const auto known =
        std::ranges::find_if(totals, [&](const Total& total) { return same(total.variable, whole(stmt.target)); });
    if (known == totals.end()) totals.push_back({whole(stmt.target), step->first});
    else are_independent &= known->op == step->first;
  });
  for (const Total& total : totals) {
    const auto reads_it = [&](const Expr& expr) {
      return any_part(expr, [&](const Expr& part) { return same(part, total.variable); });
    };
    are_independent &= std::ranges::none_of(read, reads_it);
  }
  return are_independent ? std::optional(totals) : std::nullopt;
}

class Sharer {
 public:
  explicit Sharer(const WarpUse& use) : use_(use) {}

  Block shared(Block block, bool is_spread) const {
    Builder code;
    for (Stmt& stmt : block) {
      const auto totals = stmt.schedule.is_spread && !is_spread ? totals_of(stmt.body) : std::nullopt;
      stmt.body = shared(std::move(stmt.body), is_spread || totals);
      if (totals) spread(std::move(stmt), *totals, code);
      else code.append({writes_memory(stmt) ? written(stmt, is_spread) : stmt});
    }
    return std::move(code).finish();
  }

 private:
  static void spread(Stmt loop, const std::vector<Total>& totals, Builder& code) {
    for (const auto& [variable, op] : totals) {
      code.evaluate(method(warp(), "share", i64, {variable, constant(notation::identity(op, variable->type))}));
    }
    code.callback(method(warp(), "for_each", i64, {loop.value, loop.end}), {loop.target},
                  [&] { code.append(std::move(loop.body)); });
    for (const auto& [variable, op] : totals) code.evaluate(method(warp(), "gather", i64, {variable, combiner(op)}));
  }

  Stmt written(const Stmt& stmt, bool is_spread) const {
    if (!is_spread) {
      const bool is_alone = use_.lanes == 1 && !use_.tasks_share_cells && !use_.cuts_fibers;
      return is_alone ? stmt : Stmt{.value = write_through(warp(), stmt.target, stmt.value, stmt.op, use_)};
    }
    if (!stmt.op) return stmt;
    const std::string name = "combine_atomically<" + std::string(to_string(stmt.target->type)) + ">";
    return {.value = call(name, i64, {stmt.target, stmt.value, combiner(*stmt.op)})};
  }

  const WarpUse& use_;
};

}  // namespace

Expr warp() { return builtin("warp", i64); }

Expr write_through(const Expr& object, const Expr& place, const Expr& value, std::optional<Op> op, const WarpUse& use) {
  if (op) return method(object, use.tasks_share_cells ? "combine" : "update", i64, {place, value, combiner(*op)});
  if (use.joins_parts) return method(object, "settle", i64, {place, value, combiner(*use.joins_parts)});
  return method(object, "store", i64, {place, value});
}

Block share_among_lanes(Block block, const WarpUse& use) { return Sharer(use).shared(std::move(block), false); }

}  // namespace tulle::ir
