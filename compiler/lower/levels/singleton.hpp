#pragma once

#include "compiler/lower/levels/level.hpp"

namespace tulle::lower {

/// One coordinate at each position of the parent, so a run of equal parents is a fiber.
class SingletonLevel final : public Level {
 public:
  using Level::Level;

  Range children(const Range& parent) const override { return parent; }
};

}  // namespace tulle::lower
