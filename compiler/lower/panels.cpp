#include "compiler/lower/panels.hpp"

#include <algorithm>

#include "compiler/lower/values.hpp"

namespace tulle::lower {
namespace {

using ir::Expr;

constexpr int rows_ahead = 2;

}  // namespace

void Panels::for_each(const Scope& outer, const InScope& rows) {
  ir::Builder& code = output_.code;
  const plan::Variable& variable = carried().loops[0].variable;
  const std::int64_t trips = nest_.panel->trips;
  const std::int64_t block = std::max<std::int64_t>(variable.block, 1);
  const Expr size = output_.arguments.size(variable);
  Scope scope = outer;
  for (const plan::AccessPtr& access : nest_.panel->copied) {
    const Expr zero = ir::constant(Scalar(0).cast(nest_.body->type));
    scope.cursor(*access).panel = {code.array(access->operand->name + "_panel", trips * block, zero), variable.index};
  }
  // Even an empty reduction has a panel, which writes the result.
  code.count("panel", 0, code.let("panels", ir::apply(ir::Op::max, {(size + (trips - 1)) / trips, 1})),
             [&](const Expr& number) {
               range_.begin = code.let("panel_begin", number * trips);
               range_.end = code.let("panel_end", ir::min(range_.begin + trips, size));
               const Range coordinates{range_.begin * block,
                                       ir::min(range_.end * block, output_.arguments.extent(variable.index))};
               for (const plan::AccessPtr& access : nest_.panel->copied) {
                 CopiedPanel& panel = scope.cursor(*access).panel;
                 panel.start = coordinates.begin;
                 copy(access, coordinates, outer, panel.values);
               }
               rows(scope);
             });
}

void Panels::copy(const plan::AccessPtr& access, const Range& coordinates, const Scope& outer,
                  const Expr& panel) const {
  plan::Loop loop{{carried().term->indices[0]}};
  for (int level = outer.cursor(*access).level; level < access->level_count(); ++level)
    loop.visits.push_back({access, level});
  const plan::TermPtr read = plan::make_read(access);
  emit_loop({loop, outer, coordinates}, *read, output_, [&](const Scope& inside) {
    output_.code.assign(panel[inside.coordinate(loop.variable) - coordinates.begin],
                        value_of(*read, inside, output_.arguments));
  });
}

void Panels::prefetch_fiber(const plan::Access& access, const Scope& scope) const {
  const plan::Operand& operand = *access.operand;
  const Cursor& cursor = scope.cursor(access);
  const plan::Variable& variable = carried().loops[0].variable;
  const bool lies_in_rows = contains(access.indices, nest_.loops.back().variable.index) &&
                            cursor.level + std::ssize(carried().loops) == access.level_count() &&
                            access.variables[cursor.level] == variable && !operand.layout.strided_values &&
                            !operand.layout.strided_coordinates && !operand.format().explicit_value();
  if (!lies_in_rows) return;
  const int last = access.level_count() - 1;
  const std::int64_t n = access.level(last).n;
  const Expr per_trip = n > 0 ? n : std::max<std::int64_t>(variable.block, 1);
  const Expr start = ((cursor.run.begin + rows_ahead) * output_.arguments.size(variable) + range_.begin) * per_trip;
  const auto prefetch = [&](const Expr& buffer) {
    output_.code.evaluate(ir::call("prefetch", i64, {buffer, start, per_trip * nest_.panel->trips}));
  };
  prefetch(output_.arguments.values(operand));
  if (n > 0) prefetch(output_.arguments.coordinates(operand, last));
}

Expr Panels::resume(const Scope& scope) const {
  for (const plan::AccessPtr& access : accesses_of(carried().term)) prefetch_fiber(*access, scope);
  const Expr result = output_.arguments.values(*nest_.result->operand);
  const plan::Variable& rows = nest_.loops.back().variable;
  const plan::Tile& tile = *nest_.loops[nest_.loops.size() - 2].tile;
  Scope later = scope;
  later.bind(rows, scope.coordinate(rows) + rows_ahead);
  output_.code.evaluate(ir::call(
      "prefetch", i64,
      {result, position_below(0, *nest_.result, 0, later, output_.arguments), std::max(tile.width, tile.tail)}));
  return ir::select(ir::equal(range_.begin, 0), ir::constant(carried().term->fill),
                    result[position_below(0, *nest_.result, 0, scope, output_.arguments)]);
}

Expr Panels::suspend(const Scope& scope, const Expr& value) const {
  if (!nest_.panel) return value;
  const Expr is_last = ir::equal(range_.end, output_.arguments.size(carried().loops[0].variable));
  return ir::select(is_last, value, scope.reduced(carried().term->indices)->value);
}

std::optional<Range> Panels::range_of(const plan::Loop& loop) const {
  return nest_.panel && &loop == carried().loops.data() ? std::optional(range_) : std::nullopt;
}

}  // namespace tulle::lower
