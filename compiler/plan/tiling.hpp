#pragma once

#include <map>
#include <optional>
#include <string>

#include "compiler/plan/plan.hpp"
#include "compiler/plan/profile.hpp"

namespace tulle::plan {

using TileWidths = std::map<std::string, int>;

/// Gives register tiles to dense loops whose iterations can run side by side, with whatever is inside them: the
/// innermost such loops, or those wanted. Throws if one of those cannot have a tile.
TileWidths choose_tiles(Nest& nest, const std::optional<TileWidths>& wanted, const Profile& profile);

}  // namespace tulle::plan
