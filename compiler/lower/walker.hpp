#pragma once

#include <memory>
#include <optional>
#include <string>

#include "compiler/lower/iteration.hpp"

namespace tulle::lower {

/// As generated code calls it.
std::string name_of(const plan::Variable& variable);

/// A table of the kind named, for the visit's level, which now covers `fiber` of the buffers.
ir::Expr cover(const plan::Visit& visit, const std::string& kind, ir::Exprs buffers, const Range& fiber,
               Output& output);

/// One fiber of a sparse level, and a position in it.
class Walker {
 public:
  Walker(const plan::Visit& visit, const Scope& scope, Output& output);

  std::string name(std::string_view role) const;
  const plan::AccessPtr& access() const { return visit_.access; }
  const Level& level() const { return *level_; }
  bool is_unique() const { return !visit_.finds_runs(); }
  ir::Expr coordinate(const ir::Expr& at) const { return level_->coordinate(fiber_, at); }
  Entry entry(const ir::Expr& at) const { return level_->entry(parent_, fiber_, at); }

  /// The positions whose coordinates lie in `chunk`; for a scanned operand, those that lie in it themselves.
  Range within(const std::optional<Range>& chunk) const;

  // These set up what driving and probing need, before the loop.
  void prepare_to_drive();
  void prepare_to_probe();
  void probe(const ir::Expr& target, Scope& scope) const;

  /// Moves the access's cursor down to `at`, and gives the end of the run of equal coordinates there.
  ir::Expr arrive(const ir::Expr& at, const ir::Expr& present, Scope& scope) const;

 private:
  const plan::Visit& visit_;
  Output& output_;
  ir::Builder& code_;
  std::shared_ptr<const Level> level_;
  Range parent_;
  Range fiber_;
  ir::Expr state_;  ///< A follower's position, or a table.
  ir::Expr run_ends_;
};

}  // namespace tulle::lower
