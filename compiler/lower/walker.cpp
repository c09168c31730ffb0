#include "compiler/lower/walker.hpp"

#include <fmt/core.h>

namespace tulle::lower {

using ir::Expr;
using How = plan::Visit::How;

std::string name_of(const plan::Variable& variable) {
  if (variable.is_whole()) return variable.index.name;
  return variable.index.name + (variable.part == plan::Variable::Part::floordiv ? "_block" : "_offset");
}

Expr cover(const plan::Visit& visit, const std::string& kind, ir::Exprs buffers, const Range& fiber, Output& output) {
  const plan::Variable& variable = visit.access->variables[visit.level];
  buffers.insert(buffers.begin(), {task(), output.scratch_blocks++, output.arguments.size(variable)});
  Expr table = output.prologue.object(fmt::format("{}_{}_table", visit.access->operand->name, name_of(variable)),
                                      "auto", ir::call(kind, i64, std::move(buffers)));
  output.code.prepare(ir::method(table, "cover", i64, {fiber.begin, fiber.end}));
  return table;
}

Walker::Walker(const plan::Visit& visit, const Scope& scope, Output& output)
    : visit_(visit),
      output_(output),
      code_(output.code),
      level_(make_level(output.arguments, *visit.access->operand, visit.level)) {
  const Cursor& parent = scope.cursor(*visit.access);
  const Expr has_parent = scope.given_facts(parent.present);
  parent_ = parent.run;
  const Range children = parent.piece.value_or(level_->children(parent_));
  fiber_ = {code_.let_index(name("begin"), ir::select(has_parent, children.begin, 0)),
            code_.let_index(name("end"), ir::select(has_parent, children.end, 0))};
}

std::string Walker::name(std::string_view role) const {
  return fmt::format("{}_{}_{}", access()->operand->name, name_of(access()->variables[visit_.level]), role);
}

Range Walker::within(const std::optional<Range>& chunk) const {
  if (!chunk) return fiber_;
  if (access()->is_scanned) {
    return {code_.let_index(name("first"), ir::apply(ir::Op::max, {fiber_.begin, chunk->begin})),
            code_.let_index(name("last"), ir::min(fiber_.end, chunk->end))};
  }
  const auto cut_at = [&](const Expr& target) {
    return visit_.level > 0 ? level_->clipped_search(fiber_, target) : level_->search(fiber_, target);
  };
  return {code_.let_index(name("first"), cut_at(chunk->begin)), code_.let_index(name("last"), cut_at(chunk->end))};
}

void Walker::prepare_to_drive() {
  if (!visit_.scans_for_runs) return;
  run_ends_ = code_.object(name("runs"), "auto", ir::call("RunEnds", i64, {level_->coordinates(), fiber_.end}));
}

void Walker::prepare_to_probe() {
  if (visit_.how == How::follows) state_ = code_.var(name("at"), fiber_.begin);
  if (visit_.how == How::looks_up) state_ = cover(visit_, "FiberTable", {level_->coordinates()}, fiber_, output_);
}

void Walker::probe(const Expr& target, Scope& scope) const {
  if (visit_.how == How::looks_up) {
    const Expr rank = code_.let(name("rank"), ir::method(state_, "rank", i64, {target}));
    arrive(fiber_.begin + rank - 1, code_.let(name("found"), ir::less(0, rank)), scope);
    return;
  }
  if (visit_.how == How::follows) code_.assign(state_, level_->seek(fiber_, state_, target));
  const Expr at = visit_.how == How::follows ? state_ : code_.let(name("at"), level_->search(fiber_, target));
  arrive(at, code_.let(name("found"), ir::less(at, fiber_.end) && ir::equal(coordinate(at), target)), scope);
}

Expr Walker::arrive(const Expr& at, const Expr& present, Scope& scope) const {
  Expr end = at + 1;
  if (!is_unique()) {
    const Expr found = run_ends_ ? ir::method(run_ends_, "next", i64, {at})
                                 : ir::call("run_end", i64, {level_->coordinates(), at, fiber_.end});
    end = code_.let(name("next"), ir::select(present, found, at));
  }
  Cursor& cursor = scope.cursor(*access());
  cursor = {visit_.level + 1, {at, end}, present, std::move(cursor.sparse_positions)};
  cursor.sparse_positions[visit_.level] = at;
  return end;
}

}  // namespace tulle::lower
