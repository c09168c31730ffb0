#include "compiler/ir/twins.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "compiler/ir/flatten.hpp"
#include "compiler/ir/simplify.hpp"

namespace tulle::ir {
namespace {

using Kind = Stmt::Kind;

bool is_declaration(const Stmt& stmt) { return stmt.kind == Kind::declare; }

/// The loop over the fiber, if only declarations and a tiled loop come before it.
const Stmt* fiber_loop(const Block& body) {
  const auto first = std::ranges::find_if_not(body, is_declaration);
  const auto is_computed_total = [](const Stmt& stmt) {
    return stmt.target->is_mutable && stmt.value->kind != ExprNode::Kind::constant;
  };
  if (first == body.end() || first->kind != Kind::count || std::any_of(body.begin(), first, is_computed_total))
    return nullptr;
  return first->schedule.tiling ? fiber_loop(first->body) : &*first;
}

class Pairer {
 public:
  Pairer(const Stmt& rows, const Stmt& fiber) : rows_(rows), fiber_(fiber) {}

  /// Empty if the loops have another shape.
  Block paired() && {
    const Expr begin = declared_value(rows_.body, fiber_.value);
    const Expr end = declared_value(rows_.body, fiber_.end);
    const Expr positions = adjacent_fibers(begin, end, rows_.target);
    const auto read = std::ranges::find_if(fiber_.body, [&](const Stmt& stmt) { return reads_coordinate(stmt); });
    const auto is_local = [&](const Expr& part) { return declares(rows_.body, part); };
    const auto is_foreign = [&](const Expr& part) { return part->is_mutable && !is_local(part); };
    if (!positions || any_part(positions, is_local) || read == fiber_.body.end() ||
        any_expression(rows_.body, is_foreign))
      return {};
    coordinate_ = *read;
    const Expr header = call(fmt::format("for_twins<{}>", rows_.schedule.twins.most), i64,
                             {positions, coordinates(), rows_.value, rows_.end, call("streams", i64, streams())});
    code_.callback(header, {first_, twins_}, [&] { pair(rows_.body); });
    return std::move(code_).finish();
  }

 private:
  const Expr& coordinates() const { return rows_.schedule.twins.coordinates; }

  bool reads_coordinate(const Stmt& stmt) const {
    return is_declaration(stmt) && same(stmt.value, coordinates()[fiber_.target]);
  }

  Exprs streams() const {
    Exprs buffers;
    any_expression(rows_.schedule.twins.prefetches ? fiber_.body : Block(), [&](const Expr& part) {
      const auto is_listed = [&](const Expr& buffer) { return same(buffer, whole(part)); };
      if (part->kind == ExprNode::Kind::element && same(part->operands[1], fiber_.target) &&
          std::ranges::none_of(buffers, is_listed))
        buffers.push_back(whole(part));
      return false;
    });
    return buffers;
  }

  static Expr declared_value(const Block& block, const Expr& variable) {
    Expr value = variable;
    for_each_stmt(block, [&](const Stmt& stmt) {
      if (is_declaration(stmt) && same(stmt.target, variable)) value = stmt.value;
    });
    return value;
  }

  void pair(const Block& body) {
    const auto [names, totals] = std::pair(names_.size(), totals_.size());
    auto stmt = body.begin();
    for (; is_declaration(*stmt); ++stmt) {
      if (stmt->target->is_mutable) declare_total(*stmt);
      else names_.push_back(*stmt);
    }
    if (&*stmt == &fiber_) walk_fiber();
    else code_.nest(head_of(*stmt), [&] { pair(stmt->body); });
    for_each_twin({stmt + 1, body.end()});
    names_.resize(names);
    totals_.resize(totals);
  }

  static Stmt head_of(const Stmt& loop) {
    return {
        .kind = Kind::count, .target = loop.target, .value = loop.value, .end = loop.end, .schedule = loop.schedule};
  }

  void declare_total(const Stmt& total) {
    const Expr maker = call("twin_totals", total.target->type, {total.value, twins_});
    totals_.emplace_back(total.target, code_.array(total.target->name, maker));
  }

  void walk_fiber() {
    const auto of_first = [&](const Expr& bound) {
      return code_.let_index(bound->name, replaced(declared_value(names_, bound), rows_.target, first_));
    };
    Stmt loop = head_of(fiber_);
    loop.target = variable(fiber_.target->name, i64);
    loop.value = of_first(fiber_.value);
    loop.end = of_first(fiber_.end);
    Block body = fiber_.body;
    std::erase_if(body, [&](const Stmt& stmt) { return reads_coordinate(stmt); });
    replace(body, fiber_.target, loop.target + twin_ * (loop.end - loop.value));
    code_.nest(loop, [&] {
      code_.append({{.kind = Kind::declare, .target = coordinate_.target, .value = coordinates()[loop.target]}});
      if (updates_one_cell(body)) update_once(std::move(body));
      else for_each_twin(body);
    });
  }

  /// Whether all the twins update the same cell, and do nothing else.
  bool updates_one_cell(const Block& body) const {
    if (body.empty() || !body.back().op || body.back().target->kind != ExprNode::Kind::element) return false;
    const auto differs = [&](const Expr& part) {
      return same(part, rows_.target) || same(part, twin_) || declares(names_, part) || declares(body, part);
    };
    return std::all_of(body.begin(), body.end() - 1, is_declaration) && !any_part(body.back().target, differs);
  }

  void update_once(Block body) {
    Stmt& update = body.back();
    const Expr terms = code_.var("terms", neutral(*update.op, update.target->type));
    const Expr cell = std::exchange(update.target, terms);
    for_each_twin(body);
    code_.assign(cell, terms, update.op);
  }

  void for_each_twin(const Block& statements) {
    if (statements.empty()) return;
    Block body = with_own_names(names_, statements);
    for (const auto& [total, array] : totals_) replace(body, total, array[twin_]);
    replace(body, rows_.target, first_ + twin_);
    const auto run = [&](const Expr& twin) {
      replace(body, twin_, twin);
      code_.append(std::move(body));
    };
    code_.count("twin", 0, method(twins_, "count", i64), run, {.unroll = rows_.schedule.twins.most});
  }

  const Stmt& rows_;
  const Stmt& fiber_;
  Stmt coordinate_;
  Builder code_;
  Expr first_ = variable(rows_.target->name, i64);
  Expr twins_ = variable("twins", i64);
  Expr twin_ = variable("twin", i64);  ///< Stands for the counter of each loop over the twins.
  Block names_;
  std::vector<std::pair<Expr, Expr>> totals_;  ///< Each variable, and the array that replaces it.
};

}  // namespace

Block pair_twins(Block block) {
  return expanded(std::move(block), [](Stmt rows) {
    const Stmt* fiber = rows.schedule.twins.most > 1 ? fiber_loop(rows.body) : nullptr;
    Block paired = fiber != nullptr ? Pairer(rows, *fiber).paired() : Block();
    return paired.empty() ? block_of(std::move(rows)) : paired;
  });
}

}  // namespace tulle::ir
