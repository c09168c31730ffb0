#pragma once

#include "compiler/lower/levels/level.hpp"

namespace tulle::lower {

/// N:M sparsity: every fiber has `n` coordinates.
class StructuredLevel final : public Level {
 public:
  using Level::Level;

  Range children(const Range& parent) const override {
    const ir::Expr begin = parent.begin * description().n;
    return {begin, begin + description().n};
  }
};

}  // namespace tulle::lower
