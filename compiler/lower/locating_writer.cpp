#include <algorithm>

#include "compiler/lower/values.hpp"
#include "compiler/lower/walker.hpp"
#include "compiler/lower/writer.hpp"

namespace tulle::lower {
namespace {

using ir::Expr;
using plan::Loop;
using Body = ir::Builder::Body;

/// More would not stay in registers.
constexpr std::int64_t max_subtotals = 8;

class LocatingWriter final : public Writer {
 public:
  LocatingWriter(const plan::Nest& nest, Output& output)
      : nest_(nest), result_(*nest.result), arguments_(output.arguments), code_(output.code) {}

  void around(int depth, const Scope& scope, const Body& inner) override {
    if (nest_.paints_rows && depth == 0) {
      const Range rows = nest_.parallel ? chunk_range() : Range{0, arguments_.size(nest_.loops[0].variable)};
      next_row_ = code_.var("unpainted", rows.begin);
      inner();
      return paint(next_row_, rows.end);
    }
    if (nest_.paints_rows && depth == 1) paint_up_to(scope.coordinate(nest_.loops[0].variable));
    if (!subtotals_ && can_hold_cells(depth)) hold_cells(depth, scope, inner);
    else inner();
  }

  void write(const Scope& scope, const Expr& value) override {
    if (subtotals_) return code_.assign(subtotal(scope), value, nest_.accumulator);
    const Expr fiber =
        nest_.pattern ? scope.cursor(*nest_.pattern).sparse_positions.at(result_.sparse_depth - 1) : Expr(0);
    const Expr position = position_below(fiber, result_, result_.sparse_depth, scope, arguments_);
    code_.assign(arguments_.values(*result_.operand)[position], value, nest_.accumulator);
  }

 private:
  bool fills_blocks(const plan::Index& index) const {
    return std::ranges::any_of(nest_.loops,
                               [&](const Loop& loop) { return loop.variable.index == index && loop.fills_block; });
  }

  /// `count` trips of the first loop from `first` on.
  void paint_trips(const Expr& first, const Expr& count) {
    const plan::Variable& variable = nest_.loops[0].variable;
    const std::int64_t block = variable.is_whole() ? 1 : variable.block;
    const Expr row = first * block;
    if (variable.is_whole() || fills_blocks(variable.index)) return paint_rows(row, count * block);
    const Expr left = code_.let("rows_left", arguments_.extent(variable.index) - row);
    code_.branch(ir::less(count * block, left), [&] { paint_rows(row, count * block); });
    code_.branch(ir::less(left, count * block + 1), [&] { paint_rows(row, left); });
  }

  void paint_rows(const Expr& first, const Expr& count) {
    Expr cells = 1;
    for (const plan::Variable& level : std::span(result_.variables).subspan(1)) cells = cells * arguments_.size(level);
    const Expr start = ir::address_of(arguments_.values(*result_.operand)[first * cells]);
    code_.evaluate(ir::call("paint", i64, {start, count * cells, ir::constant(*nest_.background)}));
  }

  void paint(const Expr& begin, const Expr& end) {
    code_.branch(ir::less(begin, end), [&] { paint_trips(begin, end - begin); });
  }

  /// The row itself is painted apart from those that were skipped, since its size may be a constant.
  void paint_up_to(const Expr& row) {
    if (nest_.loops[0].is_driven()) paint(next_row_, row);
    paint_trips(row, 1);
    code_.assign(next_row_, row + 1);
  }

  bool is_reduced(const Loop& loop) const { return !contains(result_.indices, loop.variable.index); }

  /// Whether the loops from `depth` on only accumulate, into one cell or the cells of an unrolled block.
  bool can_hold_cells(int depth) const {
    const std::span inside = std::span(nest_.loops).subspan(depth);
    const auto is_tiled = [](const Loop& loop) { return loop.tile.has_value(); };
    if (nest_.pattern || inside.empty() || !is_reduced(inside[0]) ||
        std::ranges::any_of(std::span(nest_.loops).first(depth), is_tiled)) {
      return false;
    }
    std::int64_t cells = 1;
    return std::ranges::all_of(inside, [&](const Loop& loop) {
      return is_reduced(loop) ||
             (loop.is_unrolled_block() && !is_tiled(loop) && (cells *= loop.variable.block) <= max_subtotals);
    });
  }

  /// They add up on their own, so that each cell's chain of additions stays short and in registers.
  void hold_cells(int depth, const Scope& scope, const Body& inner) {
    held_.clear();
    std::int64_t cells = 1;
    for (const Loop& loop : std::span(nest_.loops).subspan(depth)) {
      if (is_reduced(loop)) continue;
      held_.push_back(loop.variable);
      cells *= loop.variable.block;
    }
    const Expr start = ir::neutral(*nest_.accumulator, nest_.body->type);
    subtotals_ = held_.empty() ? code_.var("subtotal", start) : code_.array("subtotals", cells, start);
    inner();
    release(held_, scope);
  }

  void release(std::span<const plan::Variable> offsets, const Scope& scope) {
    if (offsets.empty()) {
      const Expr value = subtotal(scope);
      subtotals_ = {};
      return write(scope, value);
    }
    const plan::Variable& offset = offsets[0];
    const auto body = [&](const Expr& coordinate) {
      Scope inside = scope;
      inside.bind(offset, coordinate);
      const Expr whole = scope.block_start(offset) + coordinate;
      inside.bind({offset.index}, whole);
      code_.branch(fills_blocks(offset.index) ? ir::constant(true) : ir::less(whole, arguments_.extent(offset.index)),
                   [&] { release(offsets.subspan(1), inside); });
    };
    code_.count(name_of(offset), 0, offset.block, body, {.unroll = static_cast<int>(offset.block)});
  }

  Expr subtotal(const Scope& scope) const {
    Expr place = 0;
    for (const plan::Variable& offset : held_) place = place * offset.block + scope.coordinate(offset);
    return held_.empty() ? subtotals_ : subtotals_[place];
  }

  const plan::Nest& nest_;
  const plan::Access& result_;
  Arguments& arguments_;
  ir::Builder& code_;
  Expr next_row_;  ///< The first that has no background yet.
  Expr subtotals_;
  plan::Variables held_;  ///< The offsets that subscript them.
};

}  // namespace

std::unique_ptr<Writer> make_locating_writer(const plan::Nest& nest, Output& output) {
  return std::make_unique<LocatingWriter>(nest, output);
}

}  // namespace tulle::lower
