#include "compiler/ir/lane_sums.hpp"

#include <algorithm>
#include <optional>
#include <unordered_map>

#include <fmt/core.h>

#include "compiler/ir/simplify.hpp"

namespace tulle::ir {
namespace {

using Kind = Stmt::Kind;

bool sums_a_tile(const Stmt& stmt) {
  return stmt.op == Op::add && stmt.value->kind == ExprNode::Kind::method && stmt.value->name == "reduce" &&
         is_real(stmt.value->type);
}

class Deferrer {
 public:
  explicit Deferrer(const Block& block) {
    for_each_stmt(block, [&](const Stmt& stmt) {
      if (stmt.schedule.tiling) note_extent(stmt);
      if (stmt.kind != Kind::assign || !whole(stmt.target)->is_mutable) return;
      only_sums_tiles_.try_emplace(whole(stmt.target).node(), true).first->second &= sums_a_tile(stmt);
    });
  }

  Block rewritten(Block block) const {
    Block result;
    for (Stmt& stmt : block) {
      const std::optional<std::size_t> sum = stmt.schedule.shares_lane_sums ? leading_sum(stmt.body) : std::nullopt;
      if (sum) {
        std::ranges::move(with_shared_sums(std::move(stmt), *sum), std::back_inserter(result));
      } else {
        stmt.body = rewritten(std::move(stmt.body));
        result.push_back(deferred(std::move(stmt)));
      }
    }
    return result;
  }

 private:
  void note_extent(const Stmt& tiles) {
    const int extent = tiles.schedule.tiling->n > 0 ? 0 : tiles.schedule.tiling->extent;
    for_each_stmt(tiles.body, [&](const Stmt& stmt) {
      if (!sums_a_tile(stmt)) return;
      int& common = extents_.try_emplace(whole(stmt.target).node(), extent).first->second;
      if (common != extent) common = 0;
    });
  }

  bool is_deferred(const Expr& target) const {
    const auto found = only_sums_tiles_.find(whole(target).node());
    return found != only_sums_tiles_.end() && found->second;
  }

  Stmt deferred(Stmt stmt) const {
    if (stmt.kind == Kind::declare && is_deferred(stmt.target)) {
      stmt.type_name = "auto";
      const std::string start = fmt::format("lane_sums<{}>", extents_.at(stmt.target.node()));
      stmt.value = rewrite(stmt.value, [&](const Expr& part) {
        return part->kind == ExprNode::Kind::constant ? call(start, part->type, {part}) : Expr();
      });
      return stmt;
    }
    stmt.value = rewrite(stmt.value, [&](const Expr& part) {
      return is_deferred(part) ? call("sum_of_lanes", part->type, {part}) : Expr();
    });
    if (stmt.kind == Kind::assign && is_deferred(stmt.target)) {
      const Exprs& parts = stmt.value->operands;
      stmt.value = method(parts[0], "fold", stmt.value->type, {parts.begin() + 1, parts.end()});
    }
    return stmt;
  }

  /// Where a body declares a sum, if it starts with declarations and then the tiles of that sum, and these depend on
  /// nothing that an earlier trip could change.
  std::optional<std::size_t> leading_sum(const Block& body) const {
    const auto tiles = std::ranges::find_if(body, [](const Stmt& stmt) { return stmt.kind != Kind::declare; });
    const auto sum = std::find_if(body.begin(), tiles, [&](const Stmt& stmt) { return is_deferred(stmt.target); });
    if (sum == tiles || tiles == body.end() || tiles->kind != Kind::callback || !sum->type_name.empty()) return {};
    const Block spread = without_unused({body.begin(), tiles + 1}, tiles - body.begin());
    const auto may_change = [&](const Expr& part) { return part->is_mutable && !same(part, sum->target); };
    bool is_finished = mentions({tiles, 1}, sum->target) && !any_expression(spread, may_change);
    for_each_stmt({tiles + 1, body.end()},
                  [&](const Stmt& stmt) { is_finished &= stmt.target.node() != sum->target.node(); });
    return is_finished ? std::optional(sum - body.begin()) : std::nullopt;
  }

  Block with_shared_sums(Stmt loop, std::size_t declared_at) const {
    const Expr sum = loop.body[declared_at].target;
    Block use = std::move(loop.body);
    use.erase(use.begin() + static_cast<std::ptrdiff_t>(declared_at));
    const auto tiles = std::ranges::find(use, Kind::callback, &Stmt::kind);
    const auto declarations = static_cast<std::size_t>(tiles - use.begin());
    Block spread = rewritten(without_unused({use.begin(), tiles + 1}, declarations));
    use.erase(tiles);
    const Expr total = variable(sum->name, sum->type);
    replace(use, sum, total);
    const Expr closure = variable(sum->name + "_lanes", sum->type);
    return {{.kind = Kind::closure, .target = closure, .parameters = {loop.target, sum}, .body = std::move(spread)},
            {.kind = Kind::callback,
             .value = call(fmt::format("for_lane_sums<{}>", to_string(sum->type)), sum->type,
                           {loop.value, loop.end, closure}),
             .parameters = {loop.target, total},
             .body = rewritten(without_unused(std::move(use), declarations))}};
  }

  std::unordered_map<const ExprNode*, bool> only_sums_tiles_;
  std::unordered_map<const ExprNode*, int> extents_;  ///< Of the tiles that a variable sums; 0 if unknown.
};

}  // namespace

Block defer_lane_sums(Block block) {
  const Deferrer deferrer(block);
  return deferrer.rewritten(std::move(block));
}

}  // namespace tulle::ir
