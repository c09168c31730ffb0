#pragma once

#include <memory>

#include "compiler/lower/arguments.hpp"

namespace tulle::lower {

/// Positions from `begin` up to `end`.
struct Range {
  ir::Expr begin;
  ir::Expr end;
};

struct Entry {
  ir::Expr position;
  ir::Expr coordinate;
  ir::Expr is_stored;  ///< False for padding.
};

/// How generated code reads one sparse level of one operand. A full level needs no class: its positions are
/// `parent * size + coordinate`.
class Level {
 public:
  Level(Arguments& arguments, const plan::Operand& operand, int number)
      : arguments_(arguments), operand_(operand), number_(number) {}
  virtual ~Level() = default;

  /// The fiber under a run of parent positions, which has more than one only in COO.
  virtual Range children(const Range& parent) const = 0;
  virtual ir::Expr coordinate(const Range& fiber, const ir::Expr& position) const;
  /// What a loop along the fiber finds at `at`.
  virtual Entry entry(const Range& /*parent*/, const Range& fiber, const ir::Expr& at) const {
    return {at, coordinate(fiber, at), ir::constant(true)};
  }
  /// The first position of the fiber from `from` on whose coordinate is at least `target`, or the fiber's end.
  virtual ir::Expr seek(const Range& fiber, const ir::Expr& from, const ir::Expr& target) const;
  /// The same, for a target that may lie anywhere.
  virtual ir::Expr search(const Range& fiber, const ir::Expr& target) const;
  /// The same, for one that is often outside the fiber.
  ir::Expr clipped_search(const Range& fiber, const ir::Expr& target) const;

  /// Whether the positions around a fiber hold valid coordinates too.
  virtual bool has_no_gaps() const;

  ir::Expr coordinate_count() const { return arguments_.coordinate_count(operand_, number_); }
  ir::Expr coordinates() const { return arguments_.coordinates(operand_, number_); }

 protected:
  const tulle::Level& description() const { return operand_.format().level(number_); }
  /// The fiber of `parent` as the positions give it, whether or not it starts where the one before it ends.
  Range listed_fiber(const ir::Expr& parent) const;

  Arguments& arguments_;
  const plan::Operand& operand_;

 private:
  int number_;
};

std::unique_ptr<Level> make_level(Arguments& arguments, const plan::Operand& operand, int number);

}  // namespace tulle::lower
