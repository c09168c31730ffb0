#pragma once

#include "compiler/lower/levels/level.hpp"

namespace tulle::lower {

/// `compressed` and `loose_compressed`: positions delimit each fiber's coordinates.
class CompressedLevel final : public Level {
 public:
  using Level::Level;

  Range children(const Range& parent) const override { return listed_fiber(parent.begin); }
};

}  // namespace tulle::lower
