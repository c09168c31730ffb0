// What is known at one place in a loop nest. Each loop hands a copy down to those inside it.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "compiler/lower/levels/level.hpp"
#include "compiler/plan/term.hpp"

namespace tulle::lower {

/// The values of an access for a range of one index.
struct CopiedPanel {
  ir::Expr values;
  plan::Index index;
  ir::Expr start;
};

/// How far an access has been followed.
struct Cursor {
  int level = 0;  ///< The next to visit.
  Range run{0, 1};
  ir::Expr present = ir::constant(true);     ///< Where this is false, `run` means nothing.
  std::map<int, ir::Expr> sparse_positions;  ///< By level.
  ir::Expr value;                            ///< Once it has been loaded.
  CopiedPanel panel;
  std::optional<Range> piece;  ///< Stands for the fiber of the next level.
};

struct Reduced {
  ir::Expr value;
  ir::Expr found;  ///< Whether any term was present.
};

class Scope {
 public:
  void bind(const plan::Variable& variable, const ir::Expr& coordinate) { coordinates_[variable.name()] = coordinate; }
  bool knows(const plan::Indices& indices) const;
  ir::Expr coordinate(const plan::Variable& variable) const;
  /// The first coordinate of the block that `offset` is a place in.
  ir::Expr block_start(const plan::Variable& offset) const;

  Cursor& cursor(const plan::Access& access) { return cursors_[access.key]; }
  const Cursor& cursor(const plan::Access& access) const;

  void mirror(const plan::Access& access, const plan::Access& leader);

  // A reduction is known by the first index that it binds.
  void remember(const plan::Term& reduction, Reduced result) {
    reductions_[reduction.indices[0].name] = std::move(result);
  }
  const Reduced* reduced(const plan::Indices& bound) const;

  void assume(const ir::Expr& condition);
  /// `condition`, or true if it follows from what is assumed.
  ir::Expr given_facts(const ir::Expr& condition) const;

 private:
  std::map<std::string, ir::Expr> coordinates_;
  std::map<std::string, Cursor> cursors_;
  std::map<std::string, Reduced> reductions_;
  ir::Exprs facts_;
};

}  // namespace tulle::lower
