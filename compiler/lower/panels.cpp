#include "compiler/lower/panels.hpp"

#include <algorithm>

#include "compiler/lower/values.hpp"
#include "compiler/lower/walker.hpp"

namespace tulle::lower {
namespace {

using ir::Expr;

constexpr int rows_ahead = 2;
/// Their tiles of the result stay in the second-level cache from one panel to the next.
constexpr int rows_in_batch = 512;

}  // namespace

void Panels::for_each(const Scope& outer, const InScope& rows) {
  ir::Builder& code = output_.code;
  const plan::Variable& variable = cut_loop().variable;
  Scope scope = outer;
  for (const plan::AccessPtr& access : nest_.panel->copied) {
    const Expr room = ir::call("panel_of", nest_.body->type,
                               {ir::constant(Scalar(0).cast(nest_.body->type)), task(), output_.scratch_blocks++,
                                nest_.panel->trips * std::max<std::int64_t>(variable.block, 1)});
    scope.cursor(*access).panel = {code.array(access->operand->name + "_panel", room), variable.index};
  }
  const Expr has_room = nest_.panel->copied.empty()
                            ? ir::constant(true)
                            : ir::apply(ir::Op::logical_not, {ir::builtin("task.out_of_memory", boolean)});
  code.branch(has_room, [&] {
    if (cut_loop().is_driven()) in_batches_of_rows([&] { each_panel(outer, scope, rows); });
    else each_panel(outer, scope, rows);
  });
}

Range Panels::share_of(const plan::Loop& loop) const {
  return chunk_of(nest_, loop).value_or(Range{0, output_.arguments.size(loop.variable)});
}

Expr Panels::is_first() const { return ir::equal(range_.begin, share_of(cut_loop()).begin); }

void Panels::in_batches_of_rows(const ir::Builder::Body& panels) {
  ir::Builder& code = output_.code;
  const Range all = share_of(nest_.panel->row_loop(nest_));
  stops_ = code.array("stops", rows_in_batch, ir::constant(std::int64_t{0}));
  code.count("batch", 0, (all.end - all.begin + (rows_in_batch - 1)) / rows_in_batch, [&](const Expr& number) {
    const Expr begin = code.let("batch_begin", all.begin + number * rows_in_batch);
    batch_ = {begin, code.let("batch_end", ir::min(begin + rows_in_batch, all.end))};
    panels();
  });
}

void Panels::each_panel(const Scope& outer, Scope scope, const InScope& rows) {
  ir::Builder& code = output_.code;
  const plan::Variable& variable = cut_loop().variable;
  const std::int64_t trips = nest_.panel->trips;
  const std::int64_t block = std::max<std::int64_t>(variable.block, 1);
  const Range all = share_of(cut_loop());
  // Even an empty reduction has a panel, which writes the result.
  code.count("panel", 0, code.let("panels", ir::apply(ir::Op::max, {(all.end - all.begin + (trips - 1)) / trips, 1})),
             [&](const Expr& number) {
               range_.begin = code.let("panel_begin", all.begin + number * trips);
               range_.end = code.let("panel_end", ir::min(range_.begin + trips, all.end));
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

void Panels::enter(const plan::Loop& loop, Scope& scope) const {
  if (batch_ && &loop == &cut_loop() && !nest_.panel->carries(nest_)) cut_fiber(scope);
}

Expr Panels::cut_fiber(Scope& scope) const {
  const plan::Loop& loop = cut_loop();
  ir::Builder& code = output_.code;
  const Walker driver(*loop.sole_driver(), scope, output_);
  const Range whole = driver.within({});
  const Expr stop = stops_[scope.coordinate(nest_.panel->row_loop(nest_).variable) - batch_->begin];
  const std::optional<Range> chunk = chunk_of(nest_, loop);
  const Expr start = chunk ? driver.level().clipped_search(whole, chunk->begin) : whole.begin;
  const Expr first = code.let(driver.name("first"), ir::select(is_first(), start, stop));
  const Expr last = code.let(driver.name("last"),
                             ir::call("skim", i64, {driver.level().coordinates(), first, whole.end, range_.end}));
  code.assign(stop, last);
  scope.cursor(*driver.access()).piece = {first, last};
  return ir::less(start, first);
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

Reduced Panels::resume(Scope& scope) const {
  const Expr found = batch_ ? cut_fiber(scope) : ir::constant(false);
  if (!batch_) {
    for (const plan::AccessPtr& access : accesses_of(carried().term)) prefetch_fiber(*access, scope);
  }
  const Expr result = output_.arguments.values(*nest_.result->operand);
  const plan::Variable& rows = nest_.loops.back().variable;
  const plan::Tile& tile = *nest_.loops[nest_.loops.size() - 2].tile;
  Scope later = scope;
  later.bind(rows, scope.coordinate(rows) + rows_ahead);
  output_.code.evaluate(ir::call(
      "prefetch", i64, {result, position_below(0, *nest_.result, 0, later, output_.arguments), tile.elements()}));
  const Expr so_far = result[position_below(0, *nest_.result, 0, scope, output_.arguments)];
  return {ir::select(is_first(), ir::constant(carried().term->fill), so_far), found};
}

Expr Panels::suspend(const Scope& scope, const Expr& value) const {
  if (!nest_.panel || !nest_.panel->carries(nest_)) return value;
  const Expr is_last = ir::equal(range_.end, share_of(cut_loop()).end);
  return ir::select(is_last, value, scope.reduced(carried().term->indices)->value);
}

std::optional<Range> Panels::range_of(const plan::Loop& loop) const {
  if (repeats(loop)) return batch_;
  return batch_ ? std::nullopt : std::optional(range_);
}

}  // namespace tulle::lower
