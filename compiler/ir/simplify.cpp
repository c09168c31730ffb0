#include "compiler/ir/simplify.hpp"

#include <unordered_set>

namespace tulle::ir {
namespace {

class Liveness {
 public:
  explicit Liveness(const Block& block) {
    // A loop can carry a use back to an earlier assignment.
    for (std::size_t known = 0; mark(block) && live_.size() != known;) known = live_.size();
  }

  void sweep(Block& block) const {
    std::erase_if(block, [&](Stmt& stmt) {
      sweep(stmt.body);
      return stmt.body.empty() && !has_live_effect(stmt);
    });
  }

 private:
  bool has_live_effect(const Stmt& stmt) const {
    if (stmt.kind == Stmt::Kind::evaluate || stmt.kind == Stmt::Kind::callback) return true;
    if (stmt.kind != Stmt::Kind::declare && stmt.kind != Stmt::Kind::assign) return false;
    return stmt.target->kind != ExprNode::Kind::variable || live_.contains(stmt.target.node());
  }

  /// Whether any statement of the block is needed.
  bool mark(const Block& block) {
    bool is_needed = false;
    for (auto stmt = block.rbegin(); stmt != block.rend(); ++stmt) {
      if (!mark(stmt->body) && !has_live_effect(*stmt)) continue;
      is_needed = true;
      for (const Expr& expr : {stmt->target, stmt->value, stmt->end}) {
        any_part(expr, [&](const Expr& part) {
          if (part->kind == ExprNode::Kind::variable) live_.insert(part.node());
          return false;
        });
      }
    }
    return is_needed;
  }

  std::unordered_set<const ExprNode*> live_;
};

}  // namespace

Block without_dead_code(Block block) {
  Liveness(block).sweep(block);
  return block;
}

Block without_unused(Block block, std::size_t declarations) {
  for (auto stmt = block.begin() + static_cast<std::ptrdiff_t>(declarations); stmt != block.begin();) {
    --stmt;
    if (!mentions({stmt + 1, block.end()}, stmt->target)) stmt = block.erase(stmt);
  }
  return block;
}

Block with_own_names(const Block& names, const Block& statements) {
  Block block = names;
  block.insert(block.end(), statements.begin(), statements.end());
  for (const Stmt& name : names) replace(block, name.target, variable(name.target->name, name.target->type));
  return without_unused(std::move(block), names.size());
}

}  // namespace tulle::ir
