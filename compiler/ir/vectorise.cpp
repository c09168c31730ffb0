#include "compiler/ir/vectorise.hpp"

#include <unordered_map>
#include <unordered_set>
#include <utility>

#include <fmt/core.h>

#include "compiler/ir/warps.hpp"
#include "runtime/support/fail.hpp"

namespace tulle::ir {
namespace {

class TiledLoop {
 public:
  TiledLoop(Stmt loop, const std::optional<WarpUse>& warp)
      : loop_(std::move(loop)), warp_(warp), tiling_(*loop_.schedule.tiling), type_(tiling_.type) {}

  Stmt rewritten() && {
    if (tiling_.n > 0 && uses_tiles()) count_entries_of_groups();
    varying_ = {loop_.target.node()};
    for (std::size_t known = 0; std::exchange(known, varying_.size()) != varying_.size();) {
      for_each_stmt(loop_.body, [&](const Stmt& stmt) { classify(stmt); });
    }
    if (!uses_tiles()) return std::move(loop_);
    retype_narrow_values();
    widen(loop_.body);
    return {.kind = Stmt::Kind::callback,
            .value = header(),
            .parameters = {loop_.target, lanes_},
            .schedule = {.tiling = tiling_},
            .body = std::move(loop_.body)};
  }

 private:
  /// A pass that only counts has no values left.
  bool uses_tiles() const {
    bool found = false;
    for_each_stmt(loop_.body, [&](const Stmt& stmt) { found |= holds_values(stmt); });
    return found;
  }

  Expr header() const {
    const Exprs range = {loop_.value, loop_.end};
    if (warp_) {
      return method(warp(), fmt::format("for_tiles<{}, {}>", to_string(type_), same(loop_.value, 0)), type_, range);
    }
    const int extent = tiling_.extent;
    const std::string name = fmt::format("for_{}tiles<{}, {}, {}>", extent > 0 ? "exact_" : "", to_string(type_),
                                         tiling_.width, extent > 0 ? extent : tiling_.tail);
    return call(name, type_, extent > 0 ? Exprs{} : range);
  }

  /// The body is left to describe the first entry of the tile's first group.
  void count_entries_of_groups() {
    const Expr entry = variable("entry", i64);
    Block body = {{.kind = Stmt::Kind::declare, .target = loop_.target, .value = entry / tiling_.n}};
    for (Stmt& stmt : loop_.body) {
      if (stmt.kind != Stmt::Kind::count) {
        body.push_back(std::move(stmt));
        continue;
      }
      body.push_back({.kind = Stmt::Kind::declare, .target = stmt.target, .value = stmt.value});
      for (Stmt& inner : stmt.body) body.push_back(without_offset(std::move(inner)));
    }
    loop_ = {.target = entry, .value = loop_.value * tiling_.n, .end = loop_.end * tiling_.n, .body = std::move(body)};
  }

  /// Each lane has its own offset in its group, so coordinates stand for the start of the group.
  Stmt without_offset(Stmt stmt) {
    if (stmt.kind != Stmt::Kind::declare || stmt.target->type != i64) return stmt;
    const bool is_offset = stmt.value->kind == ExprNode::Kind::element;
    if (is_offset || is_picked(stmt.value)) picked_.insert(stmt.target.node());
    if (is_offset) offsets_ = address_of(std::exchange(stmt.value, 0));
    return stmt;
  }

  bool is_picked(const Expr& expr) const {
    return any_part(expr, [&](const Expr& part) { return picked_.contains(part.node()); });
  }

  /// Whether the target is in the lanes' type, or is read into it or written from it.
  bool holds_values(const Stmt& stmt) const {
    if (stmt.target.node() == nullptr) return false;
    if (stmt.target->type == type_) return true;
    return stmt.target->type != i64 && stmt.target->type != boolean && (varies(stmt.target) || varies(stmt.value));
  }

  bool varies(const Expr& expr) const {
    return any_part(expr, [&](const Expr& part) { return varying_.contains(part.node()); });
  }

  void classify(const Stmt& stmt) {
    if (stmt.kind == Stmt::Kind::declare) local_.emplace(stmt.target.node(), stmt.value);
    if (is_local(stmt.target) && varies(stmt.value)) varying_.insert(whole(stmt.target).node());
  }

  /// A variable that is loaded from narrower values holds them as lanes.
  void retype_narrow_values() {
    Exprs narrow;
    for_each_stmt(loop_.body, [&](const Stmt& stmt) {
      if (stmt.kind == Stmt::Kind::declare && stmt.target->type != type_ && holds_values(stmt))
        narrow.push_back(stmt.target);
    });
    for (const Expr& original : narrow) {
      const Expr wide = variable(original->name, type_, original->is_mutable);
      replace(loop_.body, original, wide);
      varying_.erase(original.node());
      varying_.insert(wide.node());
      local_.emplace(wide.node(), local_.extract(original.node()).mapped());
    }
  }

  bool is_local(const Expr& target) const { return local_.contains(whole(target).node()); }

  /// How far a position moves from one lane to the next.
  Expr step_of(const Expr& position) const {
    if (tiling_.n > 0 || same(position, loop_.target)) return 1;
    if (!varies(position)) return 0;
    if (position->kind == ExprNode::Kind::variable) return step_of(local_.at(position.node()));
    const Exprs& parts = position->operands;
    if (position->applies(Op::add)) return step_of(parts[0]) + step_of(parts[1]);
    ensure(position->applies(Op::multiply), "a tile's positions are linear");
    return varies(parts[0]) ? step_of(parts[0]) * parts[1] : parts[0] * step_of(parts[1]);
  }

  Expr load(const Expr& element) const {
    if (is_picked(element)) {
      return method(lanes_, fmt::format("template pick<{}, {}>", tiling_.n, tiling_.m), type_,
                    {address_of(element), offsets_});
    }
    const Expr step = step_of(element->operands[1]);
    return step.is_true() ? method(lanes_, "load", type_, {address_of(element)})
                          : method(lanes_, "gather", type_, {address_of(element), step});
  }

  Expr store(const Expr& element, const Expr& value) const {
    const Expr step = step_of(element->operands[1]);
    return step.is_true() ? method(lanes_, "store", type_, {address_of(element), value})
                          : method(lanes_, "scatter", type_, {address_of(element), step, value});
  }

  Expr update(const Expr& element, Op op, const Expr& value) const {
    if (element->type != type_ || !step_of(element->operands[1]).is_true())
      return store(element, apply(op, {load(element), value}));
    const Expr address = address_of(element);
    return method(lanes_, "restore", type_, {address, apply(op, {method(lanes_, "reload", type_, {address}), value})});
  }

  /// Loads and stores convert, so casts are left with nothing to do.
  Expr in_lanes(const Expr& expr) const {
    return rewrite(expr, [&](const Expr& part) {
      if (!varies(part)) return part;
      if (part->kind == ExprNode::Kind::element) return is_local(part) ? part : load(part);
      const Exprs& parts = part->operands;
      if (part->applies(Op::select)) return chosen(parts[0], parts[1], parts[2]);
      if (!part->applies(Op::cast)) return Expr();
      return parts[0]->type == boolean ? chosen(parts[0], 1, 0) : in_lanes(parts[0]);
    });
  }

  Expr operand(const Expr& value) const { return varies(value) ? in_lanes(value) : cast(value, type_); }

  Expr chosen(const Expr& condition, const Expr& if_true, const Expr& if_false) const {
    if (!varies(condition)) return select(condition, operand(if_true), operand(if_false));
    return method(lanes_, "choose", type_, {in_lanes(condition), operand(if_true), operand(if_false)});
  }

  void widen(Block& block) const {
    for (Stmt& stmt : block) {
      widen(stmt.body);
      if (!holds_values(stmt)) continue;
      const Expr value = operand(stmt.value);
      if (stmt.kind == Stmt::Kind::declare && varies(stmt.target)) {
        const auto splat = [&](const Expr& number) { return method(lanes_, "splat", type_, {number}); };
        const bool is_array = !std::exchange(stmt.type_name, stmt.target->is_mutable ? "auto" : "const auto").empty();
        if (is_array) {
          Exprs arguments = value->operands;
          arguments[0] = splat(arguments[0]);
          stmt.value = call(value->name, type_, std::move(arguments));
        } else {
          stmt.value = varies(stmt.value) ? value : splat(value);
        }
      } else if (is_local(stmt.target)) {
        stmt.value = value;
      } else if (varies(stmt.target) && warp_) {
        stmt = {.value = write_through(lanes_, address_of(stmt.target), value, stmt.op, *warp_)};
      } else if (varies(stmt.target)) {
        stmt = {.value = stmt.op ? update(stmt.target, *stmt.op, value) : store(stmt.target, value)};
      } else {
        // Every lane updates the same variable or cell: the loop is a reduction.
        const Expr identity = constant(notation::identity(*stmt.op, type_));
        stmt.value = method(lanes_, "reduce", type_, {value, combiner(*stmt.op), identity});
      }
    }
  }

  Stmt loop_;
  std::optional<WarpUse> warp_;
  Tiling tiling_;
  Type type_;
  Expr lanes_ = variable("lanes", type_);
  std::unordered_set<const ExprNode*> varying_;
  std::unordered_map<const ExprNode*, Expr> local_;  ///< With their first values.
  std::unordered_set<const ExprNode*> picked_;       ///< The coordinates that depend on an offset.
  Expr offsets_;
};

}  // namespace

Block vectorise(Block block, const std::optional<WarpUse>& warp) {
  for (Stmt& stmt : block) {
    if (stmt.schedule.tiling) stmt = TiledLoop(std::move(stmt), warp).rewritten();
    else stmt.body = vectorise(std::move(stmt.body), warp);
  }
  return block;
}

}  // namespace tulle::ir
