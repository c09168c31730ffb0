#pragma once

#include "compiler/lower/levels/level.hpp"

namespace tulle::lower {

/// Each fiber holds the coordinates from 0 up to its own length, so none is stored.
class RaggedLevel final : public Level {
 public:
  using Level::Level;

  Range children(const Range& parent) const override { return listed_fiber(parent.begin); }
  ir::Expr coordinate(const Range& fiber, const ir::Expr& position) const override { return position - fiber.begin; }
  ir::Expr seek(const Range& fiber, const ir::Expr& /*from*/, const ir::Expr& target) const override {
    return search(fiber, target);
  }
  ir::Expr search(const Range& fiber, const ir::Expr& target) const override {
    return ir::min(fiber.begin + target, fiber.end);
  }
};

}  // namespace tulle::lower
