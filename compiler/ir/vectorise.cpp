#include "compiler/ir/vectorise.hpp"

#include <unordered_set>
#include <utility>

#include <fmt/core.h>

namespace tulle::ir {
namespace {

std::string_view combiner_name(Op op) {
  if (op == Op::add) return "Add";
  if (op == Op::multiply) return "Multiply";
  return op == Op::min ? "Min" : "Max";
}

class TiledLoop {
 public:
  explicit TiledLoop(Stmt loop)
      : loop_(std::move(loop)), type_(loop_.schedule.tiling->type), varying_{loop_.target.node()} {
    for (std::size_t known = 0; std::exchange(known, varying_.size()) != varying_.size();) {
      for_each_stmt(loop_.body, [&](const Stmt& stmt) { classify(stmt); });
    }
  }

  Stmt rewritten() && {
    bool uses_tiles = false;
    for_each_stmt(loop_.body, [&](const Stmt& stmt) { uses_tiles |= has_lane_type(stmt); });
    if (!uses_tiles) return std::move(loop_);
    widen(loop_.body);
    const auto [type, width, tail, extent] = *loop_.schedule.tiling;
    const std::string name = fmt::format("for_{}tiles<{}, {}, {}>", extent > 0 ? "exact_" : "", to_string(type), width,
                                         extent > 0 ? extent : tail);
    return {.kind = Stmt::Kind::callback,
            .value = call(name, type, extent > 0 ? Exprs{} : Exprs{loop_.value, loop_.end}),
            .parameters = {loop_.target, lanes_},
            .body = std::move(loop_.body)};
  }

 private:
  bool has_lane_type(const Stmt& stmt) const { return stmt.target.node() != nullptr && stmt.target->type == type_; }

  bool varies(const Expr& expr) const {
    return any_part(expr, [&](const Expr& part) { return varying_.contains(part.node()); });
  }

  void classify(const Stmt& stmt) {
    if (stmt.kind == Stmt::Kind::declare) local_.insert(stmt.target.node());
    if (local_.contains(stmt.target.node()) && varies(stmt.value)) varying_.insert(stmt.target.node());
  }

  Expr with_tile_loads(const Expr& expr) const {
    return rewrite(expr, [&](const Expr& part) {
      const bool is_load = part->kind == ExprNode::Kind::element && varies(part);
      return is_load ? method(lanes_, "load", type_, {address_of(part)}) : Expr();
    });
  }

  void widen(Block& block) const {
    for (Stmt& stmt : block) {
      widen(stmt.body);
      if (!has_lane_type(stmt)) continue;
      const Expr value = with_tile_loads(stmt.value);
      if (stmt.kind == Stmt::Kind::declare && varies(stmt.target)) {
        stmt.type_name = stmt.target->is_mutable ? "auto" : "const auto";
        stmt.value = varies(stmt.value) ? value : method(lanes_, "splat", type_, {value});
      } else if (local_.contains(stmt.target.node())) {
        stmt.value = value;
      } else if (varies(stmt.target)) {
        const Expr stored = stmt.op ? apply(*stmt.op, {with_tile_loads(stmt.target), value}) : value;
        stmt = {.value = method(lanes_, "store", type_, {address_of(stmt.target), stored})};
      } else {
        // Every lane updates the same variable or cell: the loop is a reduction.
        const Expr identity = constant(notation::identity(*stmt.op, type_));
        stmt.value = method(lanes_, "reduce", type_,
                            {value, builtin(fmt::format("{}{{}}", combiner_name(*stmt.op)), type_), identity});
      }
    }
  }

  Stmt loop_;
  Type type_;
  Expr lanes_ = variable("lanes", type_);
  std::unordered_set<const ExprNode*> varying_;
  std::unordered_set<const ExprNode*> local_;
};

}  // namespace

Block vectorise(Block block) {
  for (Stmt& stmt : block) {
    if (stmt.schedule.tiling) stmt = TiledLoop(std::move(stmt)).rewritten();
    else stmt.body = vectorise(std::move(stmt.body));
  }
  return block;
}

}  // namespace tulle::ir
