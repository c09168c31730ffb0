#pragma once

#include "compiler/ir/stmt.hpp"

namespace tulle::ir {

/// Moves each preparation out of a counted loop, if it would be the same for all the trips.
Block hoist_preparations(Block block);

}  // namespace tulle::ir
