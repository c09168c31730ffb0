#pragma once

#include "compiler/lower/iteration.hpp"

namespace tulle::lower {

/// Runs the rows of a nest once for each panel; see `plan::Panel`.
class Panels {
 public:
  Panels(const plan::Nest& nest, Output& output) : nest_(nest), output_(output) {}

  bool repeats(const plan::Loop& loop) const { return nest_.panel && &loop == &nest_.panel->row_loop(nest_); }
  /// Emits the loop over the panels, which copies each and then runs `rows`.
  void for_each(const Scope& outer, const InScope& rows);
  /// Whether the loop takes a panel or a batch of rows at a time, and so keeps within its chunk already.
  bool bounds(const plan::Loop& loop) const {
    return nest_.panel && (&loop == &cut_loop() || (batch_ && repeats(loop)));
  }
  /// The coordinates that such a loop keeps within, unless it is given a piece of its fiber.
  std::optional<Range> range_of(const plan::Loop& loop) const;

  // These are for the scope of one row.
  /// Comes before each loop.
  void enter(const plan::Loop& loop, Scope& scope) const;
  bool carries(const plan::Reduction& reduction) const { return nest_.panel && reduction.loops.data() == &cut_loop(); }
  /// What the reduction starts from. Also asks for the memory of a later row, which the processor would not foresee.
  Reduced resume(Scope& scope) const;
  /// What the result gets: `value` after the last panel, and until then the reduction so far.
  ir::Expr suspend(const Scope& scope, const ir::Expr& value) const;

 private:
  const plan::Loop& cut_loop() const { return nest_.panel->cut_loop(nest_); }
  const plan::Reduction& carried() const { return nest_.loops.back().reductions[0]; }
  Range share_of(const plan::Loop& loop) const;
  ir::Expr is_first() const;
  void in_batches_of_rows(const ir::Builder::Body& panels);
  void each_panel(const Scope& outer, Scope scope, const InScope& rows);
  /// Leaves the sparse loop's driver with the panel's piece of its fiber. Gives whether earlier pieces had entries.
  ir::Expr cut_fiber(Scope& scope) const;
  void copy(const plan::AccessPtr& access, const Range& coordinates, const Scope& outer, const ir::Expr& panel) const;
  void prefetch_fiber(const plan::Access& access, const Scope& scope) const;

  const plan::Nest& nest_;
  Output& output_;
  Range range_;
  std::optional<Range> batch_;
  ir::Expr stops_;  ///< For each row of the batch, the position that its last piece ended at.
};

}  // namespace tulle::lower
