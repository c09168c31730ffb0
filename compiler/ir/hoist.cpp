#include "compiler/ir/hoist.hpp"

#include <algorithm>

#include "compiler/ir/simplify.hpp"

namespace tulle::ir {
namespace {

/// The statement with the names that it needs, if no trip of the loop can change them; otherwise nothing.
Block invariant_copy(const Stmt& loop, Block::const_iterator stmt) {
  Block names;
  std::copy_if(loop.body.begin(), stmt, std::back_inserter(names),
               [](const Stmt& earlier) { return earlier.kind == Stmt::Kind::declare && !earlier.target->is_mutable; });
  Block copy = with_own_names(names, {*stmt});
  const auto varies = [&](const Expr& part) { return part->is_mutable || same(part, loop.target); };
  return any_expression(copy, varies) ? Block() : copy;
}

}  // namespace

Block hoist_preparations(Block block) {
  return expanded(std::move(block), [](Stmt loop) {
    Block hoisted;
    for (auto stmt = loop.body.begin(); loop.kind == Stmt::Kind::count && stmt != loop.body.end();) {
      const Block copy = stmt->is_preparation ? invariant_copy(loop, stmt) : Block();
      hoisted.insert(hoisted.end(), copy.begin(), copy.end());
      stmt = copy.empty() ? stmt + 1 : loop.body.erase(stmt);
    }
    if (hoisted.empty()) return block_of(std::move(loop));
    // Preparing for no trips could take longer than all the rest.
    Builder code;
    code.branch(less(loop.value, loop.end), [&] {
      code.append(std::move(hoisted));
      code.append(block_of(std::move(loop)));
    });
    return std::move(code).finish();
  });
}

}  // namespace tulle::ir
