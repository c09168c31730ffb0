#pragma once

#include "compiler/ir/stmt.hpp"

namespace tulle::ir {

/// Keeps each variable that only sums tiles spread over lanes, until it is read. Where a loop asks for it, a few of its
/// trips then have their lanes added together at once. Tiled loops must already be vectorised.
Block defer_lane_sums(Block block);

}  // namespace tulle::ir
