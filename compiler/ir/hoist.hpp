#pragma once

#include "compiler/ir/stmt.hpp"

namespace tulle::ir {

/// Moves each preparation out of the counted loops for all of whose trips it would be the same.
Block hoist_preparations(Block block);

}  // namespace tulle::ir
