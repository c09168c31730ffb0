#pragma once

#include "compiler/ir/stmt.hpp"

namespace tulle::ir {

/// Turns each loop that has a tiling into calls on register tiles, with all that is nested in it. No branch or bound
/// in there may depend on the loop's counter, and each element that does must be adjacent to the next.
Block vectorise(Block block, const std::optional<WarpUse>& warp = {});

}  // namespace tulle::ir
