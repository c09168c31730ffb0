#pragma once

#include "compiler/lower/iteration.hpp"

namespace tulle::lower {

/// Runs the last loop of a nest once for each panel; see `plan::Panel`.
class Panels {
 public:
  Panels(const plan::Nest& nest, Output& output) : nest_(nest), output_(output) {}

  /// Emits the loop over the panels, which copies each and then runs `rows`.
  void for_each(const Scope& outer, const InScope& rows);

  // These are for the scope of one row.
  bool carries(const plan::Reduction& reduction) const { return nest_.panel && &reduction == &carried(); }
  /// What the reduction starts from. Also asks for the memory of a later row, which the processor would not foresee.
  ir::Expr resume(const Scope& scope) const;
  /// What the result gets: `value` after the last panel, and until then the reduction so far.
  ir::Expr suspend(const Scope& scope, const ir::Expr& value) const;
  /// The panel's range, if `loop` is the one that panels cut.
  std::optional<Range> range_of(const plan::Loop& loop) const;

 private:
  const plan::Reduction& carried() const { return nest_.loops.back().reductions[0]; }
  void copy(const plan::AccessPtr& access, const Range& coordinates, const Scope& outer, const ir::Expr& panel) const;
  void prefetch_fiber(const plan::Access& access, const Scope& scope) const;

  const plan::Nest& nest_;
  Output& output_;
  Range range_;
};

}  // namespace tulle::lower
