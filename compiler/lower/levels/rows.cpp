#include "compiler/lower/levels/rows.hpp"

namespace tulle::lower {
namespace {

using ir::Expr;

class SlotRows : public Level {
 public:
  SlotRows(Arguments& arguments, const plan::Operand& operand)
      : Level(arguments, operand, operand.stored->format.level_count() - 1) {}

  Entry entry(const Range& parent, const Range& /*fiber*/, const Expr& slot) const override {
    const Expr at = position(parent.begin, slot);
    const Expr column = coordinates()[at];
    return {at, column, ir::apply(ir::Op::not_equal, {column, ir::constant(Scalar(-1).cast(column->type))})};
  }

  bool has_no_gaps() const override { return true; }

 private:
  virtual Expr position(const Expr& row, const Expr& slot) const = 0;
};

/// `ell`: slots, then rows.
class EllRows final : public SlotRows {
 public:
  using SlotRows::SlotRows;

  Range children(const Range& /*parent*/) const override { return {0, arguments_.level_size(operand_, 0)}; }

 private:
  Expr position(const Expr& row, const Expr& slot) const override {
    return slot * arguments_.level_size(operand_, 1) + row;
  }
};

/// `sell`: the same within each slice of rows.
class SlicedRows final : public SlotRows {
 public:
  using SlotRows::SlotRows;

  Range children(const Range& parent) const override {
    return {0, (slice_start(parent.begin + height()) - slice_start(parent.begin)) / height()};
  }

 private:
  std::int64_t height() const { return operand_.stored->format.level(0).expression.block; }
  Expr slice_start(const Expr& row) const { return ir::cast(arguments_.positions(operand_, 1)[row / height()], i64); }
  Expr position(const Expr& row, const Expr& slot) const override {
    return slice_start(row) + slot * height() + row % height();
  }
};

/// `dia`: each diagonal is indexed by column, and may be stored shorter or longer than the matrix is wide.
class DiagonalRows final : public Level {
 public:
  DiagonalRows(Arguments& arguments, const plan::Operand& operand) : Level(arguments, operand, 0) {}

  Range children(const Range& /*parent*/) const override { return {0, arguments_.positions(operand_, 0)[1]}; }
  bool has_no_gaps() const override { return true; }

  Entry entry(const Range& parent, const Range& /*fiber*/, const Expr& diagonal) const override {
    const Expr offset = coordinates()[diagonal];
    const Expr column = parent.begin + (offset->type == u32 ? ir::cast(offset, i32) : offset);
    const Expr length = arguments_.level_size(operand_, 1);
    const Expr width = arguments_.extent({"columns", operand_.extents[1]});
    return {diagonal * length + column, column, ir::less(-1, column) && ir::less(column, ir::min(length, width))};
  }
};

}  // namespace

std::unique_ptr<Level> make_row_level(Arguments& arguments, const plan::Operand& operand) {
  const LevelExpression::Kind first = operand.stored->format.level(0).expression.kind;
  if (first == LevelExpression::Kind::difference) return std::make_unique<DiagonalRows>(arguments, operand);
  if (first == LevelExpression::Kind::slot) return std::make_unique<EllRows>(arguments, operand);
  return std::make_unique<SlicedRows>(arguments, operand);
}

}  // namespace tulle::lower
